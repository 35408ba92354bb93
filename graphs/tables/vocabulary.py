"""The words that head columns, as regular expressions for squashed headings: lower case, letters and digits only."""

# The words for each end of a link. The usual ones beat the others, which may head a date, say.
USUAL_ENDS = {"source": "source|src|from", "target": "target|destination|dest|dst|tgt|to"}
OTHER_ENDS = {
    "source": (
        "old|origin|referr?er|referring|linking|parent|prev|citing|start|node1|id1|inlink|backlink"
        "|(?:found|seen|discovered)(?:on|at|in)"
        "|quelle?|von|ursprungs?|herkunft|verweisende|gefundenauf|orige[nm]|origine|fuente|desde|fonte|sorgente|bron"
        "|źródło|zdroj|källa|kilde|lähde|forrás|sursă|kaynak|sumber|nguồn|πηγή|источник|откуда|джерело"
        "|ソース|リンク元|参照元|来源|來源|源|소스|출처"
    ),
    "target": (
        "new|child|curr|cited|end|node2|id2"
        "|ziel|nach|destino|hasta|hacia|cible|destinazione|alvo|doel|bestemming|naar"
        "|cel|cíl|mål|kohde|cél|destinație|hedef|tujuan|đích|προορισμόσ|назначение|цель|куда|призначення"
        "|宛先|リンク先|ターゲット|目标|目標|目的地|대상|타겟"
    ),
}
# Words that may stand around those, as in `source_url`, `Referring page URL` or `URL de destino`.
FILLERS = (
    "(?:id|url|uri|node|page|host|domain|name|vertex|address|link|linked|first|(?:in)?links(?=from|to)"
    "|seite|adresse|knoten|p[aá]gina|nodo|(?<=url)d[ei']?|(?<=page)de?|(?<=gina)d[ei]?|страница|页面|网址|地址|ページ)*"
)

# `Page URL` beside `Link URL` is a page and a link that was found on it, though neither word names an end.
PAGE = "(?:page|url|uri|address|seite|p[aá]gina)+"
LINK_ON_PAGE = (
    "(?:out|outgoing|outbound|external|internal|broken)?(?:link|href|hyperlink|lien|enlace)s?(?:url|uri)?"
    f"|(?:linked|verlinkte){PAGE}"
)

# What a list of pages has in its first column, and in its others.
IDENTIFIER = "(?:id|node|vertex|page|url|uri|address|host|domain|site|name|key|title|article)+"
MEASURE = (
    "(?:n|num|numberof|total|avg|mean)?(?:page|in|out)?"
    "(?:views|visits|visitors|sessions|clicks|hits|traffic|degree|count|freq|frequency|rank|score|centrality"
    "|size|length|bytes|components|pages|nodes|value|total|position|level|year|age|price)"
)
ATTRIBUTE = "label|category|class|group|cluster|community|component|section|type|kind|topic|lang|language|colou?r|date"
PAGE_FACT = (
    r"(http)?status(code)?|responsecode|contenttype|mimetype|(page|meta)?(title|description)\d?|h[12]\d?|wordcount"
    r"|indexab\w+|(unique)?(in|out)links|(crawl|click)?depth|canonical\w*|lastmod\w*|metarobots\d?|impressions"
)
# Part of a heading that speaks of other pages.
RELATION = (
    "link|href|ref|next|succ|neighbo|adj|friend|follow|cite|depend|redirect|related|also|other|id$|node|vertex|page|url"
)

LINK_TYPE = (
    "(link|resource|element|edge)?(typ[eo]?|kind|tag|element|art|soort|tür|тип|タイプ|種類|类型|類型|유형)(name)?"
)
LINK_TEXT = "anchor|anker|ancr|ancla|text|title|titel|titre|label|alt|name|keyword|анкор|アンカー|锚"

# The first cell of a spreadsheet's last row.
TOTAL = "(?:grand|sub)?total[es]?|sum|summe|gesamt|gesamtergebnis|totaal|suma|somme|итого|всего|合計|合计|总计"
