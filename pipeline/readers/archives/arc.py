"""ARC files, versions 1 and 2, rewritten as WARC while they are read.

An ARC record is one line, `URL IP-address date content-type ... length`, and then that many bytes. Version 2 only
adds fields before the length. FastWARC reads neither version, and warcio only the first.
"""

import io
import re
from collections.abc import Iterator
from typing import Any

from crawlrank.pipeline.readers.archives.messages import DamagedArchive
from crawlrank.pipeline.readers.sources.streams import Stream

_MAX_LINE = 1 << 18
_BLOCK = 1 << 16
# Old crawlers left spaces in URLs and content types, so the fields are found by the address and date between them.
_ADDRESS_AND_DATE = re.compile(rb" \S*+ (\d{12,17}) ")
_SCHEME = re.compile(rb"[a-zA-Z][a-zA-Z0-9+.-]*:")


class ArcAsWarc:
    """A readable file of WARC records, one for each record of the ARC file."""

    def __init__(self, stream: Stream) -> None:
        self.blocks = _warc_blocks(io.BufferedReader(_RawStream(stream), _BLOCK))
        self.pending = b""
        self.position = 0

    def read(self, count: int) -> bytes:
        # A read never runs on into the next record, so damage is reported at the record that has it.
        available = self.pending or next(self.blocks, b"")
        block = available[:count]
        self.pending = available[count:]
        self.position += len(block)
        return block

    def tell(self) -> int:
        return self.position


class _RawStream(io.RawIOBase):
    """Lets `io.BufferedReader` read lines from a `Stream`."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self.stream.read(len(buffer))
        buffer[: len(block)] = block
        return len(block)


def iso_date(date: str) -> str:
    """Of an ARC date, `YYYYMMDDhhmmss`, which some crawlers wrote without seconds or with a fraction."""
    return f"{date[:8]}T{date[8:14]}Z"


def _warc_blocks(arc: io.BufferedReader) -> Iterator[bytes]:
    while line := arc.readline(_MAX_LINE):
        if line.isspace():
            continue
        url, date, content_type, length = _fields(line)
        start = arc.read(min(length, _BLOCK))
        if start[:100].lstrip().startswith(b"HTTP/"):
            record_type = b"response"
            content_type = b"application/http; msgtype=response"
        else:
            record_type = b"resource"  # the file's own header, a DNS answer, or a page without HTTP headers
        header = [
            b"WARC/1.0",
            b"WARC-Type: " + record_type,
            b"WARC-Target-URI: " + url,
            b"WARC-Date: " + iso_date(date.decode()).encode(),
            b"Content-Type: " + content_type,
            b"Content-Length: %d" % length,
        ]
        yield b"\r\n".join(header) + b"\r\n\r\n" + start
        remaining = length - len(start)
        while remaining:
            block = arc.read(min(remaining, _BLOCK))
            if not block:
                return  # The WARC reader finds that the record is cut short.
            remaining -= len(block)
            yield block
        yield b"\r\n\r\n"


def _fields(line: bytes) -> tuple[bytes, bytes, bytes, int]:
    """Return the URL, date, content type and length in a record's first line."""
    middle = _ADDRESS_AND_DATE.search(line)
    if middle and _SCHEME.match(line) and line.endswith(b"\n"):
        rest = line[middle.end() :].split()
        if rest and rest[-1].isdigit() and len(rest[-1]) < 19:
            return line[: middle.start()], middle[1], rest[0], int(rest[-1])
    raise DamagedArchive("an ARC record should begin here, with a URL, address, date, type and length")
