"""An HTTP response as a capture, from a WARC record's HTML or from a WAT record's JSON."""

import codecs
import json
import re
import string
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from io import BytesIO
from typing import Any, NamedTuple
from urllib.parse import quote

from fastwarc import stream_io
from selectolax.lexbor import LexborHTMLParser

from crawlrank.graphs import crawl
from crawlrank.graphs.tables.captures import CaptureCollector, microseconds
from crawlrank.pipeline.readers.text.lines import undecodable_bytes

MAX_RECORD, MANY_TAGS = 64 << 20, 10_000
_MERE_CONTAINER = re.compile(
    rb"<(?!(?:a|area|base|link|meta|html|head|body|title|script|style|textarea|template|xmp"
    rb"|iframe|plaintext|no\w+)[\s/>])[a-z][^\s/<>\"']*",
    re.IGNORECASE,
)
_REDIRECTS, _NO_NEWS = {301, 302, 303, 307, 308}, {206, 304}
_DECODERS: dict[str, Callable[[Any], Any]] = {
    "chunked": stream_io.ChunkedReader,
    "gzip": stream_io.GzipReader,
    "x-gzip": stream_io.GzipReader,
    "deflate": lambda body: stream_io.GzipReader(body, zlib=True),
    "br": stream_io.BrotliReader,
    "zstd": stream_io.ZstdReader,
}
_CHARSET = re.compile(rb"charset\s*=\s*[\"']?([\w-]{1,40})", re.IGNORECASE)
_META_CHARSET = re.compile(rb"<meta[^<>]{0,200}" + _CHARSET.pattern, re.IGNORECASE)
_REFRESH = re.compile(r"\s*0\s*[;,]\s*url\s*=\s*['\"]?([^'\"]+)['\"]?\s*", re.IGNORECASE)
_NOFOLLOW = re.compile(r"(^|[\s,])nofollow([\s,]|$)", re.IGNORECASE)
_ROBOTS_NOFOLLOW = re.compile(r"^[^:]*\bnofollow\b|^\s*none\s*$|^(?!\s*\w+\s*:).*\bnofollow\b", re.IGNORECASE)


class BadRecord(Exception):
    pass


class Document(NamedTuple):
    anchors: Iterable[tuple[str, str | None]]  # href and rel
    base: str | None = None
    canonical: str | None = None
    robots: str = ""
    refresh: str | None = None  # where it sends a browser at once


def add_response(
    found: CaptureCollector,
    record: Mapping[str, str],
    status: int,
    headers: Mapping[str, str],
    document: Callable[[], Document | None],
) -> None:
    """Header names are in lower case. Only successful HTML is a page, but any response replaces an older one."""
    address, time = record.get("warc-target-uri", "").strip("<>"), microseconds(record.get("warc-date"))
    digest = record.get("warc-payload-digest")
    if status in _NO_NEWS:
        return
    if status in _REDIRECTS and headers.get("location"):
        if found.capture(address, crawl.OTHER_CAPTURE, time):
            found.add([(headers["location"], crawl.REDIRECT_RESPONSE)])
    elif record.get("warc-type") == "revisit":
        found.capture(address, crawl.REVISIT, time, digest)
    elif not 200 <= status < 300 or (page := document()) is None:
        found.capture(address, crawl.OTHER_CAPTURE, time, digest)
    elif page.refresh:
        if found.capture(address, crawl.OTHER_CAPTURE, time, digest):
            found.add([(page.refresh, crawl.REDIRECT_RESPONSE)], page.base)
    elif found.capture(address, crawl.PAGE_CAPTURE, time, digest):
        barred = any(_ROBOTS_NOFOLLOW.search(rule[:1000]) for rule in (page.robots, headers.get("x-robots-tag", "")))
        links = [
            (href, crawl.NOFOLLOW if barred or (rel and _NOFOLLOW.search(rel)) else crawl.LINK)
            for href, rel in page.anchors
        ]
        found.add(links + ([(page.canonical, crawl.CANONICAL)] if page.canonical else []), page.base)


def may_be_html(headers: Mapping[str, str]) -> bool:
    return "html" in headers.get("content-type", "html").lower()


def html_document(body: bytes, headers: Mapping[str, str]) -> Document | None:
    codings = f"{headers.get('content-encoding', '')},{headers.get('transfer-encoding', '')}".lower().split(",")
    for coding in reversed(codings[-4:]):
        body = _decoded(body, coding.strip())
    if "content-type" not in headers and not re.match(rb"(\xef\xbb\xbf)?\s*<", body[:512]):
        return None
    encoding = _encoding(body, headers.get("content-type", ""))
    markup = body if encoding == "utf-8" else body.decode(encoding, "replace").encode(errors="replace")
    if len(markup) > 3 * MANY_TAGS and markup.count(b"<") > MANY_TAGS:
        # Building a tree takes time by the square of its depth. Elements that cannot affect links become empty ones.
        markup = _MERE_CONTAINER.sub(b"<br", markup)
    tree = LexborHTMLParser(markup)
    anchors, first = [], dict[str, str]()
    for node in tree.css(
        "a[href],area[href],base[href],link[rel~=canonical i][href],meta[name=robots i],meta[http-equiv=refresh i]"
    ):
        attributes, tag = node.attributes, node.tag
        if tag in ("a", "area"):
            anchors.append((attributes.get("href") or "", attributes.get("rel")))
        elif tag == "meta" and "http-equiv" in attributes:
            if (
                (refresh := _REFRESH.fullmatch(attributes.get("content") or ""))
                and node.parent
                and node.parent.tag == "head"
            ):
                first.setdefault("refresh", refresh[1])
        elif tag == "meta":
            first["meta"] = ",".join(filter(None, (first.get("meta"), attributes.get("content"))))
        else:
            first.setdefault(str(tag), attributes.get("href") or "")
    if encoding not in ("utf-8", "utf-16"):
        anchors = [(href if href.isascii() else _with_query_in(encoding, href), rel) for href, rel in anchors]
    return Document(anchors, first.get("base"), first.get("link"), first.get("meta", ""), first.get("refresh"))


def _encoding(body: bytes, content_type: str) -> str:
    """As a browser decides: by a byte-order mark, the header or a meta element, or else by whether it is UTF-8."""
    if body.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-8" if body.startswith(codecs.BOM_UTF8) else "utf-16"
    declared = _CHARSET.search(content_type.encode(errors="replace")) or _META_CHARSET.search(body, 0, 1 << 17)
    with suppress(LookupError, UnicodeError):
        if declared and b"<a".decode(declared[1].decode(), "replace") == "<a":
            name = codecs.lookup(declared[1].decode()).name
            return "cp1252" if name in ("iso8859-1", "ascii") else name
    return "cp1252" if len(undecodable_bytes(body)) else "utf-8"


def _with_query_in(encoding: str, href: str) -> str:
    """A browser sends a URL's query in the page's own encoding."""
    path, mark, query = href.partition("#")[0].partition("?")
    return path + mark + quote(query.strip(), string.punctuation, encoding, "replace")


def add_wat(found: CaptureCollector, body: bytes) -> None:
    if b"HTTP-Response-Metadata" not in body:
        return
    try:
        envelope = json.loads(body.decode(errors="replace"))["Envelope"]
        response = envelope["Payload-Metadata"].get("HTTP-Response-Metadata")
        if response is None:
            return
        headers, html = lowered(response.get("Headers", {}).items()), response.get("HTML-Metadata")
        status = int(response.get("Response-Message", {}).get("Status", 200))
        page = _wat_document(html or {}) if html is not None or "html" in headers.get("content-type", "") else None
        record = lowered(envelope["WARC-Header-Metadata"].items())
    except (ValueError, KeyError, TypeError, AttributeError, IndexError, RecursionError) as error:
        raise BadRecord(f"this is not WAT metadata ({type(error).__name__}: {error})") from None
    add_response(found, record, status, headers, lambda: page)


def lowered(headers: Iterable[tuple[str, Any]]) -> dict[str, str]:
    return {name.lower(): str(value[-1] if isinstance(value, list) else value) for name, value in headers}


def _wat_document(html: dict[str, Any]) -> Document:
    head = html.get("Head", {})
    links = [link for link in html.get("Links", []) if link.get("path") in ("A@/href", "AREA@/href") and "url" in link]
    canonicals = (
        str(link["url"])
        for link in head.get("Link", [])
        if link.get("rel", "").lower() == "canonical" and "url" in link
    )
    robots = (meta.get("content", "") for meta in head.get("Metas", []) if meta.get("name", "").lower() == "robots")
    anchors = [(str(link["url"]).replace("&amp;", "&"), str(link.get("rel", ""))) for link in links]
    return Document(anchors, head.get("Base") and str(head["Base"]), next(canonicals, None), ",".join(robots))


def _decoded(body: bytes, coding: str) -> bytes:
    """As much as decodes. Crawlers often store a decoded body under its old headers, or only its start."""
    if coding not in _DECODERS or (coding == "chunked" and not re.match(rb"[0-9a-fA-F]+(;[^\n]*| *\r?)\n", body[:200])):
        return body
    decoded = bytearray()
    with suppress(OSError):
        reader = _DECODERS[coding](BytesIO(body))
        while len(decoded) <= MAX_RECORD and (block := reader.read(4096 + len(decoded) // 8)):
            decoded += block
    if len(decoded) > MAX_RECORD:
        raise BadRecord(f"the page expands past {MAX_RECORD >> 20} MiB, which is the limit")
    return bytes(decoded) or body
