"""What the headings of a table by page say: which column names the page, which count traffic, and which hold facts."""

import re

from crawlrank.graphs.tables.headings import squashed

# All patterns are for squashed headings: English first, then German, French, Spanish, Italian and Portuguese.
_PAGE = (
    "(top|landing|full|destination)?(node|page|url|uri|address|host|domain|vertex)s?(id|url|name|path|location)?"
    "(andscreenclass|querystring)?|id|name|path|loc"
    "|adresse|(diehäufigsten|ziel)?seiten?|seitenpfad.*|pageslespluspopulaires|chemindelapage.*"
    "|dirección|p[aá]ginas?(principales)?|rutadepágina.*|indirizzo|endereço"
)
_OTHER_PAGE = "redirect|canonic|kanoni|canónic|canoniq|weiterleit|umleit|redirec|relnext|relprev|hreflang|referr|parent"

# Whole counts, in the order in which they stand for a page's traffic.
_TRAFFIC = (
    "clicks|klicks|clics?|cliques",
    "sessions|sitzungen|sesiones|sessioni|sessões",
    "visits|besuche|visite?s|visitas",
    "users|visitors|nutzer|besucher|utilisateurs|visiteurs|usuarios|visitantes|utenti|usuários",
    "(screen)?(page)?views|(seiten)?aufrufe|(pages)?vues|(númerodevisitasa)?p[aá]ginas?vistas|vistas|visualizzazioni",
)
_OTHER_COUNTS = "impressions|impressionen|impresiones|impressioni|impressões|entrances|exits|bounces|hits|eventcount"
_AMOUNTS = (
    "traffic|conversions|conversiones|keyevents|transactions|transaktionen|transacciones|purchases|goalcompletions"
    "|(purchase)?revenue|(gesamt)?umsatz|revenus?|ingresos"
)
# Words that may stand around those. A part, such as the new users, can be summed but is not the page's traffic.
_WHOLE = (
    r"(ga4?|gsc|url|total|totale?s|sum|of|all|organic|active|unique|last\d+(days|months)"
    "|aktive|insgesamt|actifs|activos)*"
)
_PART = r"(new|returning|engaged|neue|nouveaux|nuevos|previous\d+(days|months))?"

STATUS_CODE = "(http|response)?statuscode|httpstatus|httpcode|responsecode|codehttp|codedestatut|códigoderespuesta"
INDEXABILITY = "indexability|(is)?indexable|indexierbarkeit|indexabilité|indexabilidade?|indicizzabilità"
INDEXABILITY_STATUS = (
    "indexabilitystatus|indexierbarkeitsstatus|statutdindexabilité|estadodeindexabilidad"
    "|statodiindicizzabilità|statusdeindexabilidade"
)
ROBOTS = r"(metarobots|xrobotstag)\d*"
TITLE = "(title|titel|titre|título|titolo)1?"


def heading_is(pattern: str, heading: str) -> bool:
    return bool(re.fullmatch(pattern, squashed(heading)))


def names_the_page(heading: str) -> bool:
    return heading_is(_PAGE, heading)


def names_another_page(heading: str) -> bool:
    """Such as `Redirect URL`: it holds URLs, but not the one that the row is about."""
    return bool(re.search(_OTHER_PAGE, squashed(heading)))


def is_count(heading: str) -> bool:
    """Whether it counts clicks, sessions or the like, which are whole numbers."""
    return _measures("|".join([*_TRAFFIC, _OTHER_COUNTS]), heading)


def is_summed(heading: str) -> bool:
    """Whether the values of several rows add up to the page's."""
    return is_count(heading) or _measures(_AMOUNTS, heading)


def traffic_heading(headings: list[str]) -> str | None:
    """The one that best stands for a page's traffic."""
    for words in (*_TRAFFIC, "traffic"):
        for heading in headings:
            if "%" not in heading and heading_is(f"{_WHOLE}({words}){_WHOLE}", heading):
                return heading
    return None


def _measures(words: str, heading: str) -> bool:
    return "%" not in heading and heading_is(f"{_WHOLE}{_PART}({words}){_PART}{_WHOLE}", heading)
