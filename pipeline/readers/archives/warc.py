"""WARC and WAT archives, read by FastWARC: a file to a task."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from fastwarc.warc import ArchiveIterator

from crawlrank.graphs.tables.captures import CaptureCollector
from crawlrank.pipeline.readers.archives.responses import (
    MAX_RECORD,
    BadRecord,
    add_response,
    add_wat,
    html_document,
    lowered,
    may_be_html,
)
from crawlrank.pipeline.readers.batch import BadRow, Batch
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.sources.streams import opened

MAX_HEADERS = 1 << 20
BATCH_RECORDS = 20_000


class _CutShort(Exception):
    def __init__(self) -> None:
        super().__init__("the archive is cut short in this record")


@dataclass(frozen=True)
class WarcPiece:
    file: InputFile

    def batches(self) -> Iterator[Batch]:
        found, bad, count, damage = CaptureCollector(), list[BadRow](), 0, None
        with opened(self.file) as stream:
            try:
                records = ArchiveIterator(stream, parse_http=False, stream_detect=False, max_header_len=MAX_HEADERS)  # type: ignore[arg-type]
                for record in records:
                    try:
                        _add(found, record)
                    except BadRecord as problem:
                        bad.append(BadRow(count + 1, str(problem), record.headers.get("WARC-Target-URI") or ""))
                    count += 1
                    if found.is_full or count >= BATCH_RECORDS or bad:
                        yield replace(found.batch(), bad=bad, span=count)
                        found, bad, count = CaptureCollector(), [], 0
            except (OSError, _CutShort) as error:
                if getattr(error, "errno", None):
                    raise
                damage = f"{error}. Nothing after it can be read"
        if problem_found := stream.damage or damage:
            bad.append(BadRow(count + 1, problem_found, fatal=stream.is_refused, is_last=True))
        yield replace(found.batch(), bad=bad, span=count)


def _add(found: CaptureCollector, record: Any) -> None:
    kind = record.headers.get("WARC-Type")
    if kind is None or "Content-Length" not in record.headers:
        raise _CutShort
    if kind == "metadata" and "json" in record.headers.get("Content-Type", ""):
        add_wat(found, _body(record, True))
    elif kind in ("response", "revisit") and "application/http" in record.headers.get("Content-Type", "").lower():
        about = lowered(record.headers.items())
        try:
            record.parse_http(auto_decode="none", max_header_len=MAX_HEADERS, quirks_mode=True)
        except OSError as error:
            raise BadRecord(f"its HTTP headers cannot be read: {error}") from None
        http = record.http_headers
        status, headers = (http.status_code or 0, lowered(http.items())) if http is not None else (0, {})
        wanted = 200 <= status < 300 and may_be_html(headers)
        body = _body(record, wanted)
        add_response(found, about, status, headers, lambda: html_document(body, headers) if wanted else None)
    else:
        _body(record, False)


def _body(record: Any, wanted: bool) -> bytes:
    """Go through the record to its end, to learn whether it is whole."""
    length = record.content_length
    if wanted and length > MAX_RECORD:
        raise BadRecord(f"the page is larger than {MAX_RECORD >> 20} MiB, which is the limit")
    body = record.reader.read(length) if wanted else b""
    if (len(body) if wanted else record.consume()) < length:
        raise _CutShort
    return bytes(body)
