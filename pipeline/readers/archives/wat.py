"""WAT records: JSON that describes one record of a WARC or ARC file."""

import html
import json
import re
from html.entities import html5
from typing import Any

from crawlrank.graphs.web.capture_facts import page_title
from crawlrank.pipeline.readers.archives.arc import iso_date
from crawlrank.pipeline.readers.archives.headers import Headers, has_relation
from crawlrank.pipeline.readers.archives.messages import BadRecord, Document, Message, Record, Request, Response

_CHARACTER_REFERENCE = re.compile(r"&(?:#[0-9]{1,8}|#[xX][0-9a-fA-F]{1,8}|(?P<name>[a-zA-Z0-9]{1,32}));")


def wat_message(content: bytes) -> Message | None:
    if b"HTTP-Response-Metadata" not in content and b"HTTP-Request-Metadata" not in content:
        return None
    try:
        envelope = json.loads(content.decode(errors="replace"))["Envelope"]
        payload = envelope["Payload-Metadata"]
        if "HTTP-Response-Metadata" in payload:
            return _response(_record(envelope), payload["HTTP-Response-Metadata"])
        if "HTTP-Request-Metadata" in payload:
            method = payload["HTTP-Request-Metadata"].get("Request-Message", {}).get("Method", "")
            return Request(_record(envelope), method.upper())
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise BadRecord(f"this is not WAT metadata ({type(error).__name__}: {error})") from None
    return None


def _record(envelope: dict[str, Any]) -> Record:
    if arc := envelope.get("ARC-Header-Metadata"):
        fields = {"WARC-Type": "response", "WARC-Target-URI": arc["Target-URI"], "WARC-Date": iso_date(arc["Date"])}
    else:
        fields = envelope["WARC-Header-Metadata"]
    return Record.from_headers(_headers(fields))


def _headers(fields: dict[str, Any]) -> Headers:
    """A repeated header is a list of values."""
    pairs = []
    for name, value in fields.items():
        if isinstance(value, list):
            pairs += [(name, str(each)) for each in value]
        else:
            pairs.append((name, str(value)))
    return Headers(pairs)


def _response(record: Record, metadata: dict[str, Any]) -> Response:
    status = int(metadata.get("Response-Message", {}).get("Status", 200))
    response = Response(record, status, _headers(metadata.get("Headers", {})))
    if response.should_hold_page:
        page = metadata.get("HTML-Metadata")
        response.is_empty = not page and str(metadata.get("Entity-Length")) == "0"
        if page is not None or response.headers.last("content-type"):
            response.document = _document(page or {})
    return response


def _document(page: dict[str, Any]) -> Document:
    head = page.get("Head", {})
    links = [link for link in page.get("Links", []) if link.get("path") in ("A@/href", "AREA@/href") and "url" in link]
    canonicals = (
        _unescaped(link["url"])
        for link in head.get("Link", [])
        if has_relation(link.get("rel", ""), "canonical") and "url" in link
    )
    return Document(
        hrefs=[_unescaped(link["url"]) for link in links],
        nofollow=[
            index for index, link in enumerate(links) if "rel" in link and has_relation(str(link["rel"]), "nofollow")
        ],
        base=_unescaped(head["Base"]) if head.get("Base") else None,
        canonical=next(canonicals, None),
        robots=_meta_contents(head, "name", "robots"),
        refreshes=_meta_contents(head, "http-equiv", "refresh"),
        title=page_title(_unescaped(head.get("Title") or "")),
    )


def _meta_contents(head: dict[str, Any], attribute: str, value: str) -> list[str]:
    metas = head.get("Metas", [])
    return [_unescaped(meta.get("content", "")) for meta in metas if meta.get(attribute, "").lower() == value]


def _unescaped(value: object) -> str:
    """Decode character references, which some WAT writers leave as they stand in the page.

    `html.unescape` alone follows the rules for text, and would turn the query `?a&copy=1` into `?a©=1`.
    """
    text = str(value)
    return _CHARACTER_REFERENCE.sub(_character, text) if "&" in text else text


def _character(reference: re.Match[str]) -> str:
    if reference["name"]:
        return html5.get(f"{reference['name']};", reference[0])
    return html.unescape(reference[0])
