"""Reads an archive's records with FastWARC, and yields batches of the captures in them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from fastwarc.warc import ArchiveIterator, WarcRecord

from crawlrank.graphs.interpreters.captures import CaptureCollector
from crawlrank.graphs.tables.batch import BadRow, Batch
from crawlrank.graphs.web.urls import WEB
from crawlrank.pipeline.readers.archives.arc import ArcAsWarc
from crawlrank.pipeline.readers.archives.bodies import UndecodableBody, decoded_body, starts_as_markup
from crawlrank.pipeline.readers.archives.headers import Headers
from crawlrank.pipeline.readers.archives.markup import html_document
from crawlrank.pipeline.readers.archives.messages import (
    MAX_RECORD,
    BadRecord,
    DamagedArchive,
    Message,
    Record,
    Request,
    Response,
)
from crawlrank.pipeline.readers.archives.pairing import RequestPairing
from crawlrank.pipeline.readers.archives.responses import add_response
from crawlrank.pipeline.readers.archives.wat import wat_message
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.sources.streams import opened

MAX_HEADERS = 1 << 20
BATCH_RECORDS = 20_000
_CUT_SHORT = "the archive is cut short in this record"
_METHOD = re.compile(rb"\s*([a-zA-Z-]+) ")


def read_archive(file: InputFile, is_arc: bool) -> Iterator[Batch]:
    pairing = RequestPairing()
    found = CaptureCollector()
    count = 0  # records since the last batch
    damage = None
    with opened(file) as stream:
        warc: Any = ArcAsWarc(stream) if is_arc else stream
        try:
            for record in ArchiveIterator(warc, parse_http=False, stream_detect=False, max_header_len=MAX_HEADERS):
                bad = []
                try:
                    if message := _message(record):
                        pairing.add(message)
                except BadRecord as problem:
                    bad.append(BadRow(count + 1, str(problem), record.headers.get("WARC-Target-URI") or ""))
                count += 1
                for response, request in pairing.release():
                    add_response(found, response, request)
                if found.is_full or count >= BATCH_RECORDS or bad:
                    yield replace(found.batch(), bad=bad, span=count)
                    found = CaptureCollector()
                    count = 0
        except (OSError, DamagedArchive) as error:
            if getattr(error, "errno", None):
                raise  # The disk or the network failed, and the archive may be sound.
            damage = f"{error}. Nothing after it can be read"

    for response, request in pairing.release(everything=True):
        if found.is_full:
            yield found.batch()
            found = CaptureCollector()
        add_response(found, response, request)
    damage = stream.damage or damage
    bad = [BadRow(count + 1, damage, fatal=stream.is_refused, is_last=True)] if damage else []
    yield replace(found.batch(), bad=bad, span=count)


def _message(record: WarcRecord) -> Message | None:
    record_type = record.headers.get("WARC-Type")
    if record_type is None or "Content-Length" not in record.headers:
        raise DamagedArchive(_CUT_SHORT)
    content_type = (record.headers.get("Content-Type") or "").lower()
    if record_type == "request":
        return _request(record)
    if record_type in ("response", "revisit", "resource") and "application/http" in content_type:
        return _response(record)
    if record_type == "resource" and "html" in content_type:
        return _resource(record)
    if record_type == "metadata" and "json" in content_type:
        return wat_message(_content(record))
    _skip(record)
    return None


def _request(record: WarcRecord) -> Request:
    start = record.reader.read(32)
    _skip(record, already_read=len(start))
    method = _METHOD.match(start)
    return Request(_about(record), method[1].decode().upper() if method else "")


def _response(record: WarcRecord) -> Response:
    about = _about(record)
    try:
        record.parse_http(auto_decode="none", max_header_len=MAX_HEADERS, quirks_mode=True)
    except OSError as error:
        raise BadRecord(f"its HTTP headers cannot be read: {error}") from None
    http = record.http_headers
    if http is None:
        response = Response(about, 0, Headers([]))
    else:
        response = Response(about, http.status_code or 0, Headers(http.items()))
    if response.should_hold_page:
        _read_page(response, _content(record))
    else:
        _skip(record)
    return response


def _resource(record: WarcRecord) -> Response | None:
    """A resource record is a page without HTTP headers. Crawlers keep logs and screenshots under other schemes."""
    about = _about(record)
    if not about.target.lower().startswith(WEB):
        _skip(record)
        return None
    response = Response(about, 200, Headers([("Content-Type", record.headers["Content-Type"])]))
    _read_page(response, _content(record))
    return response


def _about(record: WarcRecord) -> Record:
    return Record.from_headers(Headers(record.headers.items()))


def _read_page(response: Response, body: bytes) -> None:
    response.is_empty = not body
    try:
        page = decoded_body(body, response.headers) if body else body
    except UndecodableBody:
        response.is_undecodable = True
        return
    content_type = response.headers.last("content-type")
    if content_type or starts_as_markup(page):
        response.document = html_document(page, content_type, response.record.target)


def _content(record: WarcRecord) -> bytes:
    length = record.content_length
    if length > MAX_RECORD:
        raise BadRecord(f"the page is larger than {MAX_RECORD >> 20} MiB, which is the limit")
    content = record.reader.read(length)
    if len(content) < length:
        raise DamagedArchive(_CUT_SHORT)
    return content


def _skip(record: WarcRecord, already_read: int = 0) -> None:
    """Go through the record to its end, to learn whether it is whole."""
    length = record.content_length
    if already_read + record.consume() < length:
        raise DamagedArchive(_CUT_SHORT)
