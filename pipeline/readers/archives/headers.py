"""HTTP and WARC headers, which may repeat."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, get_args

# Only these are kept, which saves time and memory. The type checker refuses a look-up of any other.
Name = Literal[
    "content-encoding", "content-length", "content-type", "link", "location", "refresh", "transfer-encoding",
    "x-robots-tag", "warc-concurrent-to", "warc-date", "warc-payload-digest", "warc-record-id", "warc-target-uri",
    "warc-type",
]  # fmt: skip
_KEPT = frozenset(get_args(Name))

# One link of a Link header (RFC 8288), and one parameter of a link. Quoted values may hold commas and semicolons.
_LINK = re.compile(r'<([^<>]*+)>((?:"(?:\\.|[^"\\])*+"?|[^",<])*+)')
_PARAMETER = re.compile(r';\s*+([^\s=;]++)\s*+(?:=\s*+("(?:\\.|[^"\\])*+"?|[^;]*+))?')


class Headers:
    def __init__(self, fields: Iterable[tuple[str, str]]) -> None:
        self.values: dict[str, list[str]] = {}
        self.size = 0  # roughly, in bytes of memory
        for name, value in fields:
            name = name.lower()
            if name in _KEPT:
                self.values.setdefault(name, []).append(value if value.isascii() else _as_utf8(value))
                self.size += len(value) + 200

    def all(self, name: Name) -> Sequence[str]:
        return self.values.get(name, ())

    def last(self, name: Name) -> str:
        """Return the header's last value, or an empty string."""
        values = self.values.get(name)
        return values[-1] if values else ""


def has_relation(rel: str, relation: str) -> bool:
    """Whether a `rel` value holds the word. Pages often put commas between the words."""
    return relation in rel.lower().replace(",", " ").split()


def canonical_link(headers: Headers) -> str | None:
    """Return the target of the first `Link: <target>; rel=canonical`."""
    for value in headers.all("link"):
        for target, text in _LINK.findall(value):
            # Reversed, because the first of a repeated parameter counts.
            parameters = {name.lower(): given.strip('" \t') for name, given in reversed(_PARAMETER.findall(text))}
            is_about_another_url = bool(parameters.get("anchor"))
            if has_relation(parameters.get("rel", ""), "canonical") and not is_about_another_url:
                return str(target)
    return None


def _as_utf8(value: str) -> str:
    """Header parsers read Latin-1, but servers send URLs in UTF-8, and browsers read them so."""
    try:
        return value.encode("latin-1").decode()
    except UnicodeError:
        return value
