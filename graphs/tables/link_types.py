"""The words by which crawlers say what a row is, and the column that holds them."""

import re

from crawlrank.graphs.tables.cells import TRUTH, Kind, present
from crawlrank.graphs.tables.headings import LinkColumns, column_headed, squashed
from crawlrank.graphs.tables.sample import TableSample

# These are all matched against squashed words.
HYPERLINK = re.compile(
    "a?href|hyperlink|hyperlien|lienhypertexte|hiperv[ií]nculo|hiperenlace|collegamentoipertestuale|hiperlink"
    "|hiperligação|hiperłącze"
)
REDIRECT = re.compile("redirec|metarefresh|hsts|weiterleitung|umleitung|reindirizz|omleiding|przekierowanie")
CANONICAL = re.compile("[ck]an[oóô]ni")
ASSET = re.compile(
    "css|stylesheet|js|javascript|script|img|images?|bild|imagen|immagine|imagem|afbeelding|obraz|font|iframe|swf"
)

_TYPE_HEADING = re.compile("(link|resource|element|edge)?(typ[eo]?|kind|tag|element)(name)?")
_TEXT_HEADING = re.compile("anchor|anker|ancr|ancla|text|title|titel|titre|label|alt|name|keyword")
_ASSET_URL = re.compile(r"\.(css|m?js|png|jpe?g|gif|svg|webp|avif|ico|woff2?)(\?|$)", re.IGNORECASE)
_FEW_WORDS = 20


def is_asset_word(word: str) -> bool:
    return bool(ASSET.fullmatch(squashed(word)))


def holds_truth_values(cells: list[str]) -> bool:
    """Whether a column holds true and false, in words."""
    values = {value.lower() for value in present(cells)}
    return bool(values) and all(value in TRUTH and len(value) > 3 for value in values)


def is_backlink_report(sample: TableSample) -> bool:
    """Ahrefs lists only hyperlinks there, and `image` is the type of one around a picture."""
    return column_headed(sample.headings, "referringpageurl") is not None


def link_type_column(sample: TableSample, link: LinkColumns) -> int | None:
    """A column beside the link that says, or may say further down, that some rows are images or scripts."""
    if is_backlink_report(sample):
        return None
    others = [column for column in sample.columns_of(Kind.WORD) if column not in link]
    for column in others:
        if _names_assets(sample, column, link):
            return column
    for column in others:
        if _TYPE_HEADING.fullmatch(squashed(sample.heading(column))):
            return column
    return None


def _names_assets(sample: TableSample, column: int, link: LinkColumns) -> bool:
    """An anchor text may be `CSS` too, so a word alone is not enough."""
    cells = sample.columns[column]
    heading = squashed(sample.heading(column))
    targets = [target for word, target in zip(cells, sample.columns[link.target], strict=False) if is_asset_word(word)]
    if not targets:
        return False
    if _TYPE_HEADING.fullmatch(heading):
        return True
    if _TEXT_HEADING.search(heading) or sample.kinds[link.target] != Kind.URL:
        return False
    if heading or column < min(link.ends):
        return len(set(cells)) <= _FEW_WORDS
    return any(map(_ASSET_URL.search, targets))
