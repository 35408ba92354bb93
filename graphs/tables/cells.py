"""What a cell looks like, and what a column of cells mostly holds."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Any

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.columns import TEXT, to_numpy, whole
from crawlrank.graphs.arrays.kernel import Array


class Kind(StrEnum):
    NUMBER = "number"
    URL = "URL"
    ARROW = "arrow"  # as in `a -> b`
    WORD = "word"
    EMPTY = "empty"


# What R, pandas, databases, logs and spreadsheets write for a missing value.
MISSING_MARKS = frozenset(
    {"NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NaT", "\\N", "null", "NULL", "Null", "(null)", "None", "none", "nil"}
    | {"undefined", "-", "#N/A", "#NV", "#REF!", "#VALUE!", "#NAME?"}
)

# The next three patterns are used by Python on a sample, and by Arrow on whole columns.
INTEGER_LIST = r"""^([\[({][-\d\s,;'"]*[\])}]|-?\d+((\s*[,;|]\s*|\s+)-?\d+)+[,;|]?)$"""
# A query may quote a whole URL, so only a separator that stands before any query makes a list.
URL_LIST = (
    r"""^([\[({]\s*([\])}]$|['"]?(https?:/|/))|https?://[^?#\s]*(\s*[,;|]\s*|\s+|@@)https?://|/[^?#\s]*[,;|]\s*/)"""
)
INTEGER_AS_FLOAT = r"^(-?\d{1,15})\.0$"  # a float with more digits may have been rounded

_PATTERNS = {
    Kind.NUMBER: re.compile(r"[+-]?(\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?"),
    Kind.URL: re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]{0,20}://|www\.|/)\S*"),
    Kind.ARROW: re.compile("-+>|=>|→"),
}
_INTEGER = re.compile(r"-?(0|[1-9]\d*)(\.0)?")  # 007 is a word
_WEB_URL = re.compile("https?://")
_HREF = re.compile(
    r"https?://|[#?]|\.\.?$|[^\s/]*/|(mailto|tel|sms|javascript|data|ftp|file):|\S+\.(s?html?|php|aspx?|jsp|pdf)\b",
    re.IGNORECASE,
)
_LONGEST_CELL = 500  # no more of a cell is looked at

_TRUE = "true t 1 1.0 yes y wahr ja vrai oui verdadero sí si vero sì verdadeiro sim waar prawda tak sant истина"
_FALSE = "false f 0 0.0 no n falsch nein faux non falso não onwaar nee fałsz nie falskt ложь"
TRUTH = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)
"""By word, in lower case. Spreadsheets save true and false in their own language."""


def kind_of(cell: str) -> Kind:
    for kind, pattern in _PATTERNS.items():
        if pattern.fullmatch(cell[:_LONGEST_CELL]):
            return kind
    return Kind.WORD


def is_number_or_url(cell: str) -> bool:
    return kind_of(cell) in (Kind.NUMBER, Kind.URL)


def is_integer(cell: str) -> bool:
    return bool(_INTEGER.fullmatch(cell[:_LONGEST_CELL]))


def is_href(cell: str) -> bool:
    """Whether a link in HTML could hold this: a URL, a relative one, or something like `mailto:`."""
    return bool(_HREF.match(cell[:_LONGEST_CELL])) or kind_of(cell) == Kind.URL


def is_list(cell: str) -> bool:
    start = cell[:_LONGEST_CELL]
    return bool(re.match(INTEGER_LIST, start) or re.match(URL_LIST, start))


def present(cells: Sequence[str]) -> list[str]:
    """The cells that are neither empty nor a mark for a missing value."""
    if all(cells) and MISSING_MARKS.isdisjoint(cells):
        return list(cells)
    return [cell for cell in cells if cell and cell not in MISSING_MARKS]


def share(test: Callable[[str], Any], cells: Sequence[str]) -> float:
    """The share of the cells that pass a test, or 0 if there are none."""
    passing = sum(count for cell, count in Counter(cells).items() if test(cell))
    return passing / max(len(cells), 1)


def usual_kind(values: Sequence[str]) -> Kind:
    """What nine in ten of a column's values are. Relative URLs count as URLs where they stand among others."""
    if not values:
        return Kind.EMPTY
    if "".join(values).isdigit():
        return Kind.NUMBER
    if all(map(_WEB_URL.match, values)):
        return Kind.URL
    kinds = Counter(map(kind_of, values))
    if kinds[Kind.URL] and share(is_href, values) >= 0.9:
        return Kind.URL
    kind, count = kinds.most_common(1)[0]
    return kind if count >= 0.9 * len(values) else Kind.WORD


def cell_text(value: Any) -> str:
    """A value of a typed table, as a text file would hold it."""
    if isinstance(value, float | np.floating):
        if np.isnan(value):
            return ""
        return str(int(value) if value.is_integer() else value)
    if isinstance(value, bytes):
        return value[:_LONGEST_CELL].decode(errors="replace")
    return "" if value is None else str(value)[:_LONGEST_CELL]


def coded(column: pa.Array | pa.ChunkedArray, code: Callable[[str], int], dtype: type = np.uint8) -> Array:
    """A small number for each cell of a column of few words. `code` gets each word once, trimmed and in lower case."""
    encoded = whole(whole(column).cast(TEXT).dictionary_encode(null_encoding="encode"))
    codes = [code((word or "").strip().lower()) for word in encoded.dictionary.to_pylist()]
    return np.array(codes, dtype)[to_numpy(encoded.indices)]
