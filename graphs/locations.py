"""The parts of a location that may be secret: a URL's user name, password and query.

People paste passwords into URLs without percent-encoding them, so a password may hold any character, and
the standard's rule that the host ends at the first `/`, `?` or `#` is not enough. Each `@` is tried as the
end of the login. Where that leaves doubt, more is hidden rather than less.
"""

import ipaddress
import re
from typing import NamedTuple
from urllib.parse import urlsplit

_SCHEME = r"[A-Za-z][A-Za-z0-9+._-]+"
_START = re.compile(rf"\s*(?:{_SCHEME}::)*({_SCHEME})://?")  # pathlib turns `://` into `:/`
_NEXT_IN_CHAIN = re.compile(rf"::(?=(?:{_SCHEME}::)*{_SCHEME}://)")


class Url(NamedTuple):
    """Its four parts, joined, are the URL as it was written."""

    start: str  # `https://`, after any of fsspec's wrappers such as `simplecache::`
    login: str  # `user:password@`, or empty
    place: str  # the host, port and path
    query: str  # from the `?` on, or empty
    is_misread: bool  # libraries would take a part of the login for the host

    @property
    def scheme(self) -> str:
        return self.start.rpartition("::")[2].partition(":")[0].strip().lower()

    @property
    def public(self) -> str:
        return self.start + (self.place or "...")


def urls_in(location: str) -> list[Url]:
    """No URL for a path, and several for one of fsspec's chains, such as `zip://a.csv::https://host/a.zip`."""
    urls = []
    while start := _START.match(location):
        rest = location[start.end() :]
        following = _NEXT_IN_CHAIN.search(rest)
        is_web = start[1].lower() in ("http", "https")
        if following is None or (is_web and "?" in rest[: following.start()]):
            urls.append(_parsed(start[0], rest, is_web))
            break
        urls.append(_parsed(start[0], rest[: following.start()], is_web))
        location = rest[following.end() :]
    return urls


def without_secrets(location: str) -> str:
    urls = urls_in(location)
    if not any(url.login or url.query for url in urls):
        return location
    return "::".join(url.public for url in urls)


def _parsed(start: str, rest: str, is_web: bool) -> Url:
    standard = _authority(rest).rfind("@") + 1
    if ":" not in _authority(rest) or "@" not in rest[standard:]:
        return _cut(start, rest, standard, is_web, is_misread=False)

    # There is a password or a port, and an `@` after the place where the standard ends the host.
    after_ats = [found.end() for found in re.finditer("@", rest)]
    hosts = {at: host for at in (0, *after_ats) if (host := _host(rest[at:]))}
    for at, host in hosts.items():
        if (at == 0 or ":" in rest[:at]) and _is_surely_a_host(host):
            return _cut(start, rest, at, is_web, is_misread=at != standard)
    last = after_ats[-1]
    if any("?" in rest[at:last] for at in hosts):  # the last `@` may be in the query, so no part is safe to show
        return Url(start, rest[:last], "", rest[last:], is_misread=standard not in hosts)
    return _cut(start, rest, last, is_web, is_misread=standard not in hosts)


def _cut(start: str, rest: str, host_at: int, is_web: bool, is_misread: bool) -> Url:
    """Only on the web does `#` start a fragment. Elsewhere it is part of a file's name."""
    place = re.split("[?#]" if is_web else "[?]", rest[host_at:], maxsplit=1)[0]
    return Url(start, rest[:host_at], place, rest[host_at + len(place) :], is_misread)


def _authority(text: str) -> str:
    return re.split("[/?#]", text, maxsplit=1)[0]


def _host(text: str) -> str | None:
    """The host, if the text starts with one, and with a valid port or none."""
    authority = _authority(text)
    if "@" in authority or authority.endswith(":"):
        return None
    try:
        parts = urlsplit(f"//{authority}")
        return parts.hostname if parts.port != 0 else None
    except ValueError:
        return None


def _is_surely_a_host(name: str) -> bool:
    """A bare word might as well be a user name, or a piece of a password."""
    from publicsuffixlist import PublicSuffixList

    try:
        ipaddress.ip_address(name)
    except ValueError:
        return name == "localhost" or PublicSuffixList(accept_unknown=False).privatesuffix(name) is not None
    return True
