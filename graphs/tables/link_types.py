"""The words by which crawlers say what a row is, and the column that holds them."""

import re

from crawlrank.graphs.tables.cells import TRUTH, Kind, is_href, present, share
from crawlrank.graphs.tables.headings import LinkColumns, column_headed, has_known_pair, is_headed, squashed
from crawlrank.graphs.tables.sample import TableSample
from crawlrank.graphs.tables.vocabulary import LINK_TEXT, LINK_TYPE

# These are all matched against squashed words.
HYPERLINK = re.compile(
    "a?href|hyperlink|hyperlien|lienhypertexte|hiperv[ií]nculo|hiperenlace|collegamentoipertestuale|hiperlink"
    "|hiperligação|hiperłącze"
)
REDIRECT = re.compile("redirec|metarefresh|hsts|weiterleitung|umleitung|reindirizz|omleiding|przekierowanie")
CANONICAL = re.compile("[ck]an[oóô]ni")
ASSET = re.compile(
    "css|stylesheet|js|javascript|script|img|images?|bild|imagen|immagine|imagem|afbeelding|obraz|font|iframe|swf"
    "|resim|görsel|изображение|картинка|画像|图片|图像|圖片|이미지"
)

ASSET_URL = r"(?i)\.(css|m?js|png|jpe?g|gif|svg|webp|avif|ico|woff2?)(\?|$)"  # for Python and for Arrow

FEW_WORDS = 20  # the most that a column of link types holds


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
    if others and not _links_web_pages(sample, link):
        # Among people or concepts, a type such as `image` or `css` is the user's own word.
        others = [column for column in others if is_headed(sample, column, LINK_TYPE)]
        others = [column for column in others if _holds(sample, column, HYPERLINK)]
    for column in others:
        if asset_type(sample, column, link) is not None:
            return column
    return next((column for column in others if _seems_link_type(sample, column, link)), None)


def asset_type(sample: TableSample, column: int, link: LinkColumns) -> str | None:
    """A word of this column that marks rows as images or scripts: by its meaning, or by where those rows lead."""
    targets_by_word: dict[str, list[str]] = {}
    for word, target in zip(sample.columns[column], sample.columns[link.target], strict=False):
        targets_by_word.setdefault(word, []).append(target)
    known = [word for word in targets_by_word if is_asset_word(word)]
    is_type = is_headed(sample, column, LINK_TYPE)
    if known and is_type:
        return known[0]
    if not is_type and (_is_link_text(sample, column) or len(targets_by_word) > FEW_WORDS):
        return None  # an anchor text may be `CSS` too
    is_before_link = column < min(link.ends)
    for word in known:
        if sample.heading(column) or is_before_link or any(map(_is_asset_url, targets_by_word[word])):
            return word
    words_repeat = 2 * len(targets_by_word) <= len(sample)
    if not (is_type or is_before_link or words_repeat):
        return None
    unknown = [word for word, targets in targets_by_word.items() if word and share(_is_asset_url, targets) >= 0.8]
    if not is_type and len(unknown) == len(targets_by_word):
        return None  # the column does not set these rows apart
    return next((word for word in unknown if not HYPERLINK.fullmatch(squashed(word))), None)


def _seems_link_type(sample: TableSample, column: int, link: LinkColumns) -> bool:
    """By its heading, by its word for a hyperlink, or by standing where Screaming Frog puts it in every language."""
    if is_headed(sample, column, LINK_TYPE):
        return True
    if _is_link_text(sample, column) or len(set(sample.columns[column])) > FEW_WORDS:
        return False
    is_in_place = column == 0 and link.ends == (1, 2) and not has_known_pair(sample.headings)
    return is_in_place or _holds(sample, column, HYPERLINK)


def _links_web_pages(sample: TableSample, link: LinkColumns) -> bool:
    if any(sample.kinds[column] == Kind.URL for column in link.ends):
        return True
    return share(lambda name: is_href(name) or _is_asset_url(name), sample.values[link.target]) >= 0.5


def _holds(sample: TableSample, column: int, words: re.Pattern[str]) -> bool:
    return any(words.fullmatch(squashed(word)) for word in set(sample.columns[column]))


def _is_link_text(sample: TableSample, column: int) -> bool:
    return bool(re.search(LINK_TEXT, squashed(sample.heading(column))))


def _is_asset_url(name: str) -> bool:
    return bool(re.search(ASSET_URL, name))
