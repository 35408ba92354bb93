"""What a response means for ranking: a page and its links, a redirect, or nothing."""

import re

from crawlrank.graphs.interpreters.captures import CaptureCollector, PageLinks
from crawlrank.graphs.web import crawl
from crawlrank.graphs.web.capture_facts import CaptureFacts, http_status
from crawlrank.graphs.web.robots import robots_directives
from crawlrank.graphs.web.urls import resolved
from crawlrank.pipeline.readers.archives.headers import Headers, canonical_link
from crawlrank.pipeline.readers.archives.messages import Document, Request, Response
from crawlrank.pipeline.readers.archives.refresh import refresh_target

_NO_NEWS = {206, 304}  # a byte range, and "not modified"
_METHOD_IN_URL = re.compile(r"[?&]__wb_method=([a-zA-Z]+)")  # as pywb and Browsertrix mark what is not a GET


def add_response(found: CaptureCollector, response: Response, request: Request | None) -> None:
    """Only successful HTML is a page, but any readable answer to a GET replaces an older one."""
    record = response.record
    if response.status in _NO_NEWS:
        return
    page = response.document or Document()
    directives = robots_directives([*response.headers.all("x-robots-tag"), *page.robots])
    facts = CaptureFacts(http_status(str(response.status)), _robots(response, directives), page.title)
    if _method(response, request) != "GET":
        if page.hrefs:
            found.left_out["not_get"] += len(page.hrefs)
    elif target := _redirect_target(response):
        # Redirects to different places often have the same body, so its digest does not identify the capture.
        digest = None if response.status in crawl.REDIRECT_STATUSES else record.digest
        if found.capture(record.target, crawl.OTHER_CAPTURE, record.time, digest, facts):
            found.add_target(target, crawl.REDIRECT_RESPONSE)
    elif record.type == "revisit":
        found.capture(record.target, crawl.REVISIT, record.time, record.digest, facts)
    elif response.is_undecodable:
        found.left_out["undecodable_body"] += 1
    else:
        kind = crawl.PAGE_CAPTURE if response.document else crawl.OTHER_CAPTURE
        if found.capture(record.target, kind, record.time, record.digest, facts) and response.is_success:
            _add_links(found, page, response.headers, follows_none="nofollow" in directives)


def _robots(response: Response, directives: set[str]) -> int:
    if not response.is_success:
        return crawl.ROBOTS_UNKNOWN
    return crawl.NOINDEX if "noindex" in directives else crawl.INDEX


def _method(response: Response, request: Request | None) -> str:
    if marked := _METHOD_IN_URL.search(response.record.target):
        return marked[1].upper()
    if request and request.method:
        return request.method
    announces_a_body = bool(response.headers.last("content-length").strip(" 0"))
    return "HEAD" if response.is_empty and announces_a_body else "GET"


def _redirect_target(response: Response) -> str | None:
    if response.status in crawl.REDIRECT_STATUSES:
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


def _add_links(found: CaptureCollector, page: Document, headers: Headers, follows_none: bool) -> None:
    if page.hrefs:
        kinds = bytearray([crawl.NOFOLLOW if follows_none else crawl.LINK]) * len(page.hrefs)
        for index in page.nofollow:
            kinds[index] = crawl.NOFOLLOW
        found.add(PageLinks(page.hrefs, kinds, page.positions), page.base)
    if page.canonical:
        found.add_target(page.canonical, crawl.CANONICAL, page.base)
    elif canonical := canonical_link(headers):
        found.add_target(canonical, crawl.CANONICAL)  # A header's URL is not relative to <base>.
