"""URLs as browsers read them (WHATWG, by ada), and their hosts and domains."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, texts, to_arrow, to_numpy

WEB = "http://", "https://"
_AUTHORITY = r"^\s*(?P<start>(?:(?:[a-zA-Z][a-zA-Z0-9+.-]*:)?//)?[^/?#\\]*)"
_PLAIN = r"^https?://([a-z0-9-]+\.)*[a-z][a-z0-9-]*$"  # a host that parsing would leave as it is
_BARE_HOST = re.compile(r"(?!\d+$)[^@:]+|[^@:]*\.[^@:]*:\d+|localhost:\d+|\[[^]]*\](:\d+)?")


def resolved(base: str, href: str) -> str | None:
    """The URL that a link leads to, without its fragment; or None if it does not parse."""
    import ada_url

    try:
        return str(ada_url.join_url(base, href).partition("#")[0])
    except ValueError:
        return None


def normalized(names: pa.Array) -> pa.Array:
    """Web URLs in their standard spelling, without fragments. Other names are unchanged."""
    if names.type != TEXT:
        return names
    return _each(names, _normalized_url)


def _normalized_url(name: str) -> str:
    if not name[:8].lower().startswith(WEB):
        return name
    return resolved(name, name) or name


def hosts(names: pa.Array, then: Callable[[str], str | None] | None = None) -> pa.Array:
    """Each name's host, or `then` of it, or null. Each distinct scheme and authority is parsed once."""
    starts = pc.extract_regex(names.cast(TEXT), _AUTHORITY).field(0).dictionary_encode()
    distinct = starts.dictionary
    plain = pc.and_not(pc.match_substring_regex(distinct, _PLAIN), pc.match_substring(distinct, "xn--"))
    found = pc.replace_substring_regex(distinct, "^https?://", "")
    if plain.false_count:
        found = pc.replace_with_mask(found, pc.invert(plain), _each(distinct.filter(pc.invert(plain)), host_of))
    if then is not None:
        found = _each(found, lambda host: then(host) if host else None)
    return found.take(to_arrow(to_numpy(starts.indices)))


def host_of(name: str) -> str | None:
    """Of a URL or a bare host: in lower case and punycode, without user, port or final dot."""
    import ada_url

    _, slashes, authority = name.strip().partition("//")
    if not slashes:
        authority = name.strip().partition("/")[0]
        if re.fullmatch("[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*", authority):
            authority = f"[{authority}]"
        if not _BARE_HOST.fullmatch(authority):
            return None
    try:
        return str(ada_url.parse_url(f"http://{authority}", ["hostname"])["hostname"]).rstrip(".") or None
    except ValueError:
        return None


def domain_of(host: str) -> str:
    """The registrable domain. An IP address or a public suffix is its own."""
    is_address = host.startswith("[") or host.rpartition(".")[2].isdigit()
    return host if is_address else _suffix_list().privatesuffix(host) or host


@cache
def _suffix_list() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


def _each(names: pa.Array, function: Callable[[str], str | None]) -> pa.Array:
    results = [function(name) for name in names.to_pylist()]
    is_present = np.array([result is not None for result in results], bool)
    return texts([result or "" for result in results]).take(to_arrow(np.arange(len(results)), is_present))
