"""Refreshes, from a `Refresh` header or a meta element, by the HTML standard's "shared declarative refresh steps"."""

import re
from collections.abc import Iterable

from crawlrank.graphs.web.urls import WEB, resolved

_REFRESH = re.compile(
    r"""
    \s*+ (?=[\d.]) (?P<seconds>\d*+) [\d.]*+    # a fraction of a second is ignored
    (?: $ | (?=[\s;,]) \s*+ [;,]? \s*+ )
    (?: url \s*+ = \s*+ )?
    (?: "(?P<double>[^"]*) | '(?P<single>[^']*) | (?P<bare>.*) )
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL | re.ASCII,
)


def refresh_target(url: str, refreshes: Iterable[tuple[str, str]]) -> str | None:
    """Return the other web page to which the page at `url` sends a browser at once, if there is one.

    Each refresh comes with the URL that it is relative to. A browser obeys only the first that parses.
    """
    for refresh, base in refreshes:
        match = _REFRESH.match(refresh)
        if match is None:
            continue
        href = match["double"] or match["single"] or match["bare"]
        target = resolved(base, href) if href else url
        if target is None:
            continue
        is_immediate = not match["seconds"].strip("0")
        if is_immediate and target.startswith(WEB) and target != resolved(url, url):
            return target
        return None
    return None
