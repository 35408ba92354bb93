"""Finds the links, the title and the meta elements in a page's HTML."""

import string
from urllib.parse import quote

from selectolax.lexbor import LexborNode
from w3lib.encoding import html_to_unicode

from crawlrank.graphs.web.capture_facts import page_title
from crawlrank.pipeline.readers.archives.headers import has_relation
from crawlrank.pipeline.readers.archives.landmarks import Landmarks
from crawlrank.pipeline.readers.archives.marked_tree import MARKER_ATTRIBUTE, marked_tree
from crawlrank.pipeline.readers.archives.messages import Document

# Each selector is tried on every element, so a few wide ones are faster than many exact ones.
_WANTED = f"[href],[{MARKER_ATTRIBUTE}]:not([href]),meta,title:not(svg *,math *)"


def html_document(body: bytes, content_type: str, url: str) -> Document:
    encoding, text = html_to_unicode(content_type, body, url=url)
    hrefs: list[str] = []
    nofollow = []
    robots = []
    refreshes = []
    base = canonical = title = None
    landmarks = Landmarks()
    for node in marked_tree(text.encode()).css(_WANTED):
        tag = node.tag
        attributes = node.attributes
        if tag in ("a", "area"):
            if "rel" in attributes and has_relation(attributes["rel"] or "", "nofollow"):
                nofollow.append(len(hrefs))
            hrefs.append(attributes.get("href") or "")
        elif MARKER_ATTRIBUTE in attributes:
            marked = (attributes[MARKER_ATTRIBUTE] or "").lower()
            if marked.startswith("/"):
                landmarks.end(marked[1:], len(hrefs))
            else:
                landmarks.start(marked, attributes.get("role"), len(hrefs))
        elif tag == "meta":
            if (attributes.get("name") or "").lower() == "robots":
                robots.append(attributes.get("content") or "")
            elif (attributes.get("http-equiv") or "").lower() == "refresh" and not _is_in_noscript(node):
                refreshes.append(attributes.get("content") or "")
        elif tag == "link":
            if canonical is None and "canonical" in (attributes.get("rel") or "").lower().split():
                canonical = attributes.get("href") or ""
        elif tag == "base" and base is None:
            base = attributes.get("href") or ""
        elif tag == "title" and title is None and not landmarks.open_tags.get("svg"):
            title = page_title(node.text())
    if not encoding.startswith("utf-"):
        hrefs = [href if href.isascii() else _with_query_in(encoding, href) for href in hrefs]
    return Document(hrefs, nofollow, landmarks.positions(len(hrefs)), base, canonical, robots, refreshes, title or "")


def _is_in_noscript(node: LexborNode) -> bool:
    return node.parent is not None and node.parent.tag == "noscript"


def _with_query_in(encoding: str, href: str) -> str:
    """A browser sends a URL's query in the page's own encoding."""
    path, mark, query = href.partition("#")[0].partition("?")
    return path + mark + quote(query.strip(), string.punctuation, encoding, "replace")
