"""Gives each link the position of the innermost landmark around it, such as `nav` or `role=banner`."""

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


class Landmarks:
    """Follows the starts and ends of a page's elements. Each comes with the number of links before it."""

    def __init__(self) -> None:
        self.position = CONTENT  # of the next link
        self.is_in_content = False  # inside an article or the main landmark
        self.stack: list[tuple[str, int, bool]] = []  # each open element's tag, and those two values outside it
        self.open_tags: dict[str, int] = {}  # how many of each are open
        self.settled = bytearray()  # the positions of the links before the last change of position

    def start(self, tag: str, role_attribute: str | None, link_count: int) -> None:
        if tag in OPTIONAL_END_TAGS and self.stack and self.stack[-1][0] == tag:
            self.end(tag, link_count)
        self.stack.append((tag, self.position, self.is_in_content))
        self.open_tags[tag] = self.open_tags.get(tag, 0) + 1
        role = explicit_role(role_attribute) if role_attribute else None
        if role is None and not (self.is_in_content and tag in ("header", "footer")):
            role = ROLE_BY_TAG.get(tag)
        if role in ("article", "main"):
            self.is_in_content = True
        if role in POSITION_BY_ROLE:
            self._change_position(POSITION_BY_ROLE[role], link_count)

    def end(self, tag: str, link_count: int) -> None:
        """End the innermost element with this tag, if there is one, and all that were left open inside it."""
        while self.open_tags.get(tag):
            ended, position, self.is_in_content = self.stack.pop()
            self.open_tags[ended] -= 1
            if position != self.position:
                self._change_position(position, link_count)
            if ended == tag:
                break

    def positions(self, link_count: int) -> bytes:
        """A byte for each of the page's links, once all have been seen."""
        self._change_position(CONTENT, link_count)
        return bytes(self.settled)

    def _change_position(self, position: int, link_count: int) -> None:
        self.settled += self.position.to_bytes() * (link_count - len(self.settled))
        self.position = position


def explicit_role(role_attribute: str) -> str | None:
    """The first of the attribute's words that bears on positions."""
    for word in role_attribute.lower().split():
        if word in ROLES:
            return word
    return None
