"""Parses HTML into a tree in which markers stand where landmarks start and end.

An element with `_tag=nav` marks a start, and has the landmark's `role` if that has one; `_tag=/nav` marks an end. One
query then finds links and markers in document order, and no link has to look through its ancestors.
"""

import re

from selectolax.lexbor import LexborHTMLParser

from crawlrank.pipeline.readers.archives.landmarks import OPTIONAL_END_TAGS, ROLE_BY_TAG, ROLES, explicit_role

MARKER_ATTRIBUTE = "_tag"
MANY_TAGS = 10_000
_LANDMARKS = ",".join([*ROLE_BY_TAG, "[role]"])

# The start of any tag that can neither hold a link nor change how its content is parsed.
_PLAIN_TAG = re.compile(
    rb"<(?!(?:a|area|base|link|meta|html|head|body|title|script|style|textarea|template|xmp"
    rb"|iframe|plaintext|no\w+)[\s/>])[a-z][^\s/<>\"']*",
    re.IGNORECASE,
)
_TITLE = re.compile(rb"<title[\s>](?:[^<]++|<(?!/?title))*+</title", re.IGNORECASE)
_ROLE = re.compile(rb"""role\s*+=\s*+["']?[a-z ]{0,40}?(?:%b)""" % "|".join(sorted(ROLES)).encode())
_VOID_TAGS = frozenset({"br", "col", "embed", "hr", "img", "input", "source", "track", "wbr"})
# Besides landmarks: those whose end closes a landmark that was left open, and `svg`, which has titles of its own.
_ALWAYS_MARKED = frozenset({*ROLE_BY_TAG, "div", "section", "svg"})
_LISTS_AND_TABLES = frozenset({"ul", "ol", "dl", "table", "tr"})
_MAX_MARKED_TAGS = 50
_MAX_TAG_BYTES = 2000


def marked_tree(markup: bytes) -> LexborHTMLParser:
    if len(markup) > 3 * MANY_TAGS and markup.count(b"<") > MANY_TAGS:
        return LexborHTMLParser(_flattened(markup))
    tree = LexborHTMLParser(markup)
    _insert_markers(tree)
    return tree


def _insert_markers(tree: LexborHTMLParser) -> None:
    for node in tree.css(_LANDMARKS):
        tag = node.tag or ""
        attributes = node.attributes
        if MARKER_ATTRIBUTE in attributes:
            continue  # A node is listed once for each selector that it matches.
        role = explicit_role(attributes.get("role") or "")
        # As on a flattened page, only plain elements can be landmarks: no link, and not the whole body.
        if tag in ROLE_BY_TAG or (role and _PLAIN_TAG.match(f"<{tag}>".encode())):
            node.attrs[MARKER_ATTRIBUTE] = tag
            end = tree.create_node("br")
            end.attrs[MARKER_ATTRIBUTE] = f"/{tag}"
            node.insert_after(end, move=True)


def _flattened(markup: bytes) -> bytes:
    """Turn tags into markers or plain `<br>`, which do not nest. Building a tree takes time by its depth squared."""
    markup = _TITLE.sub(_with_tags_escaped, markup, count=1)
    names = "|".join(map(re.escape, sorted(_tags_to_mark(markup))))
    before_name = re.compile(rf"<(?=/?(?:{names})[\s>])".encode(), re.IGNORECASE)
    markup = before_name.sub(f"<br {MARKER_ATTRIBUTE}=".encode(), markup)
    return _PLAIN_TAG.sub(b"<br", markup)


def _with_tags_escaped(title: re.Match[bytes]) -> bytes:
    """What looks like a tag in a title is text, and must not be rewritten."""
    return _PLAIN_TAG.sub(lambda tag: b"&lt;" + tag[0][1:], title[0])


def _tags_to_mark(markup: bytes) -> set[str]:
    """If one `ul` has a role, all must be marked: only so can its end tag be told from theirs."""
    lowered = markup.lower()
    tags = set(_ALWAYS_MARKED)
    for role in _ROLE.finditer(lowered):
        start = lowered.rfind(b"<", max(role.start() - _MAX_TAG_BYTES, 0), role.start())
        if start >= 0 and (tag := _PLAIN_TAG.match(lowered, start, role.start())):
            tags.add(tag[0][1:].decode(errors="replace"))
        if len(tags) >= _MAX_MARKED_TAGS:
            break
    if tags & OPTIONAL_END_TAGS:
        tags |= _LISTS_AND_TABLES
    return tags - _VOID_TAGS
