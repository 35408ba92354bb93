"""What a response means for ranking: a page and its links, a redirect, or nothing."""

import re

from crawlrank.graphs.interpreters.captures import CaptureCollector
from crawlrank.graphs.web import crawl
from crawlrank.graphs.web.urls import resolved
from crawlrank.pipeline.readers.archives.headers import canonical_link, has_relation
from crawlrank.pipeline.readers.archives.messages import Document, Request, Response
from crawlrank.pipeline.readers.archives.refresh import refresh_target
from crawlrank.pipeline.readers.archives.robots import robots_directives

_REDIRECTS = {301, 302, 303, 307, 308}
_NO_NEWS = {206, 304}  # a byte range, and "not modified"
_METHOD_IN_URL = re.compile(r"[?&]__wb_method=([a-zA-Z]+)")  # as pywb and Browsertrix mark what is not a GET


def add_response(found: CaptureCollector, response: Response, request: Request | None) -> None:
    """Only successful HTML is a page, but any readable answer to a GET replaces an older one."""
    record = response.record
    if response.status in _NO_NEWS:
        return
    if _method(response, request) != "GET":
        if response.document and response.document.anchors:
            found.left_out["not_get"] += len(response.document.anchors)
    elif target := _redirect_target(response):
        # Redirects to different places often have the same body, so its digest does not identify the capture.
        digest = None if response.status in _REDIRECTS else record.digest
        if found.capture(record.target, crawl.OTHER_CAPTURE, record.time, digest):
            found.add([(target, crawl.REDIRECT_RESPONSE)])
    elif record.type == "revisit":
        found.capture(record.target, crawl.REVISIT, record.time, record.digest)
    elif response.is_undecodable:
        found.left_out["undecodable_body"] += 1
    else:
        kind = crawl.PAGE_CAPTURE if response.document else crawl.OTHER_CAPTURE
        if found.capture(record.target, kind, record.time, record.digest) and response.is_success:
            _add_links(found, response)


def _method(response: Response, request: Request | None) -> str:
    if marked := _METHOD_IN_URL.search(response.record.target):
        return marked[1].upper()
    if request and request.method:
        return request.method
    announces_a_body = bool(response.headers.last("content-length").strip(" 0"))
    return "HEAD" if response.is_empty and announces_a_body else "GET"


def _redirect_target(response: Response) -> str | None:
    if response.status in _REDIRECTS:
        return response.headers.last("location") or None
    if not response.is_success:
        return None
    url = response.record.target
    refreshes = [(refresh, url) for refresh in response.headers.all("refresh")]
    page = response.document
    if page and page.refreshes:
        base = resolved(url, page.base or url) or url
        refreshes += [(refresh, base) for refresh in page.refreshes]
    return refresh_target(url, refreshes)


def _add_links(found: CaptureCollector, response: Response) -> None:
    page = response.document or Document()
    follows_none = "nofollow" in robots_directives([*response.headers.all("x-robots-tag"), *page.robots])
    links = [
        (href, crawl.NOFOLLOW if follows_none or (rel and has_relation(rel, "nofollow")) else crawl.LINK)
        for href, rel in page.anchors
    ]
    if page.canonical:
        links.append((page.canonical, crawl.CANONICAL))
    if links:
        found.add(links, page.base)
    if not page.canonical and (canonical := canonical_link(response.headers)):
        found.add([(canonical, crawl.CANONICAL)])  # A header's URL is not relative to <base>.
