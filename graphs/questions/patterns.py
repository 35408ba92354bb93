"""Choose pages by pattern.

`*` matches anything, and every other character only itself, so a pattern without `*` names one page.
A pattern that starts with `/` is matched against a URL's path and query, and any other against the whole name.
`re:` starts a regular expression, which is searched for in the whole name. It is RE2, so time is linear.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, to_numpy
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.model.label_index import LabelIndex

REGEX_MARK = "re:"
SCHEME = r"(?:[a-zA-Z][a-zA-Z0-9+.-]*:)?//"


def looks_like_pattern(label: Any) -> bool:
    return isinstance(label, str) and ("*" in label or label.startswith(("/", REGEX_MARK)))


def matching_pages(label_index: LabelIndex, patterns: Sequence[Any]) -> Array:
    """A mask of the pages that match any of the patterns. Raises `InputError` for one that matches no page."""
    is_matched = np.zeros(len(label_index.names), bool)
    for pattern in patterns:
        pages = _matches(label_index, pattern)
        if not len(pages):
            raise InputError(f"no page matches {shown(pattern)}. {_advice(label_index, pattern)}")
        is_matched[pages] = True
    return is_matched


def any_matching_pages(label_index: LabelIndex, patterns: Sequence[Any]) -> Array:
    """As `matching_pages`, where a pattern may match none."""
    is_matched = np.zeros(len(label_index.names), bool)
    for pattern in patterns:
        is_matched[_matches(label_index, pattern)] = True
    return is_matched


def text_parts(label_index: LabelIndex) -> Iterator[pa.Array]:
    """All pages' labels as text, in page order, a part of the name table at a time."""
    if label_index.objects is not None:
        yield label_index.printable(np.arange(len(label_index.names)))
    else:
        yield from (part.cast(TEXT) for part in label_index.names.parts)


def example_name(label_index: LabelIndex) -> str:
    """A page's name, for a message. The first is often a bare home page, so this is the middle one."""
    return shown(label_index.printable(np.array([len(label_index.names) // 2]))[0].as_py())


def _matches(label_index: LabelIndex, pattern: Any) -> Array:
    if not isinstance(pattern, str):  # an integer, or a NetworkX node
        return _page_named(label_index, pattern)
    if pattern.startswith(REGEX_MARK):
        try:
            return _search(text_parts(label_index), pattern.removeprefix(REGEX_MARK))
        except (pa.ArrowInvalid, UnicodeError) as error:
            raise InputError(f"{shown(pattern)} is not a regular expression that RE2 takes: {error}") from None
    parts = text_parts(label_index)
    if pattern.startswith("/"):
        parts = (pc.replace_substring_regex(part, f"^{SCHEME}[^/?#]*/?", "/", max_replacements=1) for part in parts)
    elif "*" not in pattern and len(pages := _page_named(label_index, pattern)):
        return pages
    literals = pattern.encode(errors="replace").decode().split("*")
    return _search(parts, f"(?s)^{'.*'.join(map(re.escape, literals))}$")


def _page_named(label_index: LabelIndex, label: Any) -> Array:
    pages = label_index.find([label])
    return pages[pages >= 0]


def _search(parts: Iterator[pa.Array], regex: str) -> Array:
    return np.flatnonzero(np.concatenate([to_numpy(pc.match_substring_regex(part, regex)) for part in parts]))


def _advice(label_index: LabelIndex, pattern: Any) -> str:
    example = f"Pages have names such as {example_name(label_index)}"
    if not isinstance(pattern, str) or pattern.startswith(REGEX_MARK):
        return example
    return f"{example}. A pattern must match a whole name, or a whole path if it starts with /; * matches anything"
