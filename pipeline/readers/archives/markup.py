"""Finds the links and the meta elements in a page's HTML."""

import re
import string
from urllib.parse import quote

from selectolax.lexbor import LexborHTMLParser, LexborNode
from w3lib.encoding import html_to_unicode

from crawlrank.pipeline.readers.archives.messages import Document

MANY_TAGS = 10_000
# The start of any tag that can neither hold a link nor change how its content is parsed.
_PLAIN_TAG = re.compile(
    rb"<(?!(?:a|area|base|link|meta|html|head|body|title|script|style|textarea|template|xmp"
    rb"|iframe|plaintext|no\w+)[\s/>])[a-z][^\s/<>\"']*",
    re.IGNORECASE,
)
_WANTED = "a[href],area[href],base[href],link[rel~=canonical i][href],meta[name=robots i],meta[http-equiv=refresh i]"


def html_document(body: bytes, content_type: str, url: str) -> Document:
    encoding, text = html_to_unicode(content_type, body, url=url)
    markup = text.encode()
    if len(markup) > 3 * MANY_TAGS and markup.count(b"<") > MANY_TAGS:
        # Building a tree takes time by the square of its depth, and <br> elements do not nest.
        markup = _PLAIN_TAG.sub(b"<br", markup)

    anchors = []
    robots = []
    refreshes = []
    first_href: dict[str | None, str] = {}
    for node in LexborHTMLParser(markup).css(_WANTED):
        tag = node.tag
        attributes = node.attributes
        if tag in ("a", "area"):
            anchors.append((attributes.get("href") or "", attributes.get("rel")))
        elif tag != "meta":
            first_href.setdefault(tag, attributes.get("href") or "")
        elif (attributes.get("name") or "").lower() == "robots":
            robots.append(attributes.get("content") or "")
        elif not _is_in_noscript(node):
            refreshes.append(attributes.get("content") or "")
    if not encoding.startswith("utf-"):
        anchors = [(href if href.isascii() else _with_query_in(encoding, href), rel) for href, rel in anchors]
    return Document(anchors, first_href.get("base"), first_href.get("link"), robots, refreshes)


def _is_in_noscript(node: LexborNode) -> bool:
    return node.parent is not None and node.parent.tag == "noscript"


def _with_query_in(encoding: str, href: str) -> str:
    """A browser sends a URL's query in the page's own encoding."""
    path, mark, query = href.partition("#")[0].partition("?")
    return path + mark + quote(query.strip(), string.punctuation, encoding, "replace")
