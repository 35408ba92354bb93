"""Gives each link the position of the innermost landmark around it, such as `nav` or `role=banner`."""

from collections import Counter
from typing import NamedTuple

from crawlrank.graphs.web.positions import ASIDE, CONTENT, FOOTER, HEADER, NAVIGATION

POSITION_BY_ROLE = {
    "navigation": NAVIGATION,
    "banner": HEADER,
    "contentinfo": FOOTER,
    "complementary": ASIDE,
    "main": CONTENT,
}
# An article is no landmark, but it keeps a header or footer element inside it from being one.
ROLE_BY_TAG = {
    "nav": "navigation",
    "header": "banner",
    "footer": "contentinfo",
    "aside": "complementary",
    "main": "main",
    "article": "article",
}
ROLES = frozenset(ROLE_BY_TAG.values())
OPTIONAL_END_TAGS = frozenset({"p", "li", "dt", "dd", "tr", "td", "th"})


class _Element(NamedTuple):
    tag: str
    position: int  # of the links in it
    is_in_content: bool  # it is an article or the main landmark, or is inside one


class Landmarks:
    """Follows the starts and ends of a page's elements. Each comes with the number of links before it."""

    def __init__(self) -> None:
        self.stack = [_Element("", CONTENT, False)]
        self.open_tags: Counter[str] = Counter()
        self.settled = bytearray()  # the positions of the links before the last start or end

    def start(self, tag: str, role_attribute: str | None, link_count: int) -> None:
        if tag in OPTIONAL_END_TAGS and self.stack[-1].tag == tag:
            self.end(tag, link_count)
        self._settle(link_count)
        parent = self.stack[-1]
        role = explicit_role(role_attribute)
        if role is None and not (parent.is_in_content and tag in ("header", "footer")):
            role = ROLE_BY_TAG.get(tag)
        position = POSITION_BY_ROLE.get(role or "", parent.position)
        self.stack.append(_Element(tag, position, parent.is_in_content or role in ("article", "main")))
        self.open_tags[tag] += 1

    def end(self, tag: str, link_count: int) -> None:
        """End the innermost element with this tag, if there is one, and all that were left open inside it."""
        if not self.open_tags[tag]:
            return
        self._settle(link_count)
        ended = None
        while ended != tag:
            ended = self.stack.pop().tag
            self.open_tags[ended] -= 1

    def positions(self, link_count: int) -> bytes:
        """A byte for each of the page's links."""
        self._settle(link_count)
        return bytes(self.settled)

    def _settle(self, link_count: int) -> None:
        if link_count > len(self.settled):
            self.settled += bytes([self.stack[-1].position]) * (link_count - len(self.settled))


def explicit_role(role_attribute: str | None) -> str | None:
    """The first of the attribute's words that bears on positions."""
    if not role_attribute:
        return None
    return next((word for word in role_attribute.lower().split() if word in ROLES), None)
