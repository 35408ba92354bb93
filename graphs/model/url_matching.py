"""Which page each name in a user's table stands for, though the table may spell URLs otherwise than the graph."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, texts, to_arrow, to_numpy
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.model.label_index import LabelIndex
from crawlrank.graphs.names.name_table import NameTable
from crawlrank.graphs.names.near import near_names
from crawlrank.graphs.web.urls import normalized

# How a name came to its page, the most direct way first.
OWN_NAME, RESPELLED, FOLDED = range(3)

WEB_URL = "(?i)^https?://"
_ORIGIN = "^(?P<origin>https?://[^/?#]+)"
_STANDARD_URL = r"^https?://[a-z0-9.-]+(/([\w~,=&?+-][\w~,=&?+.%-]*)?)+$"  # `normalized` would leave it as it is
_ESCAPED_LETTERS = "(%[89A-Fa-f][0-9A-Fa-f])+"
_INCIDENTAL = r"^(https?://)?(www\.)?|/?(#.*)?$"  # the parts in which two spellings of a URL most often differ
_SAMPLE = 100_000  # pages that are looked at, to find the usual origin or an example


class Matches(NamedTuple):
    """Each array has an entry for each name."""

    pages: Array  # or -1
    ways: Array  # `OWN_NAME`, `RESPELLED` or `FOLDED`
    urls: pa.Array  # as `TEXT`; where no page was found, as a whole URL in its standard spelling


def match_names(label_index: LabelIndex, names: pa.Array) -> Matches:
    """`names` are integers or `TEXT`, without nulls."""
    if label_index.objects is not None:
        return Matches(label_index.find(names.to_pylist()), np.full(len(names), OWN_NAME), names.cast(TEXT))
    urls = names.cast(TEXT)
    pages = label_index.find_names(urls)

    def try_again(is_wanted: pa.Array, respell: Callable[[pa.Array], pa.Array]) -> pa.Array:
        """Look for the unmatched among the wanted URLs in another spelling, and return `urls` with that spelling."""
        again = to_numpy(is_wanted) & (pages < 0)
        if not again.any():
            return urls
        respelled = respell(urls.filter(to_arrow(again)))
        pages[again] = label_index.find_names(respelled)
        return pc.replace_with_mask(urls, to_arrow(again), respelled)

    urls = try_again(pc.starts_with(urls, "/"), partial(_under_usual_origin, label_index.names))
    is_as_spelled = pages >= 0
    is_unusual = pc.and_not(pc.match_substring_regex(urls, WEB_URL), pc.match_substring_regex(urls, _STANDARD_URL))
    urls = try_again(is_unusual, normalized)
    unescaped = try_again(pc.match_substring_regex(urls, _ESCAPED_LETTERS), _with_plain_letters)
    urls = pc.if_else(to_arrow(pages >= 0), unescaped, urls)

    ways = np.where(is_as_spelled, OWN_NAME, RESPELLED)
    others = np.flatnonzero(label_index.names.find(urls) != pages)
    ways[others] = FOLDED
    if label_index.settings.normalize_urls:
        is_own = label_index.names.find(normalized(urls.take(to_arrow(others)))) == pages[others]
        ways[others[is_own]] = RESPELLED
    return Matches(pages, ways, urls)


def _under_usual_origin(names: NameTable, paths: pa.Array) -> pa.Array:
    origins = pc.extract_regex(_some_names(names), _ORIGIN).drop_null().field(0)
    if not len(origins):
        return paths
    counts = origins.value_counts()
    origin = counts.field("values")[int(np.argmax(to_numpy(counts.field("counts"))))]
    return pc.binary_join_element_wise(origin, paths, texts([""])[0])


def _with_plain_letters(urls: pa.Array) -> pa.Array:
    """With é for %C3%A9, as Screaming Frog writes it."""
    return texts([re.sub(_ESCAPED_LETTERS, lambda found: unquote(found[0]), url) for url in urls.to_pylist()])


def _some_names(names: NameTable) -> pa.Array:
    return names.take(np.arange(0, len(names), len(names) // _SAMPLE + 1)).cast(TEXT)


def most_alike(label_index: LabelIndex, names: pa.Array) -> tuple[str, str]:
    """One of these `TEXT` names, which are no pages, and a page that shows best how the two sides differ."""
    names = names.sort()
    if label_index.objects is not None:
        return names[0].as_py(), label_index.printable(np.arange(1))[0].as_py()
    pages = _some_names(label_index.names)
    for pattern in _INCIDENTAL, r"^(https?://)?[^/]*|/?([?#].*)?$":  # the second leaves only the path
        own, theirs = (pc.replace_substring_regex(pc.utf8_lower(each), pattern, "") for each in (names, pages))
        places = pc.index_in(own, theirs)
        rows = pc.indices_nonzero(places.is_valid())
        if len(rows) and pc.match_substring(pages, "/").true_count:
            row = rows[0].as_py()
            return names[row].as_py(), pages[places[row].as_py()].as_py()
    urls = names.filter(pc.match_substring(names, "/"))
    name = (urls if len(urls) else names)[0].as_py()
    near = near_names(label_index.names, name, 1)
    return name, str(near[0]) if near else pages[0].as_py()
