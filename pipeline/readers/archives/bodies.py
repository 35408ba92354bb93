"""Undoes the transfer and content codings of an HTML response's body."""

import re
from collections.abc import Callable, Iterator
from io import BytesIO
from typing import Any

import brotli
from isal import isal_zlib

from crawlrank.pipeline.readers.archives.headers import Headers
from crawlrank.pipeline.readers.archives.messages import MAX_RECORD, BadRecord
from crawlrank.pipeline.readers.sources.streams import GZIP_MAGIC, zstd

MAX_CODINGS = 4
_BLOCK = 1 << 15
_DAMAGE: Any = (brotli.error, isal_zlib.error, zstd.ZstdError)
_CHUNK_SIZE = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,16})[ \t]*(?:;[^\n]*)?\r?\n")
# A tag at the start: in UTF-8 or the like, or in UTF-16 after its byte-order mark.
_MARKUP_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<[a-zA-Z!?]|(?:\xff\xfe|\xfe\xff)[\s\0]*<\0")
_BINARY_BYTE = re.compile(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")  # as in the MIME Sniffing standard


class UndecodableBody(Exception):
    """The body is neither in the coding that its headers name, nor already decoded."""


def decoded_body(body: bytes, headers: Headers) -> bytes:
    """Return as much of the page as was stored."""
    declared = ",".join([*headers.all("content-encoding"), *headers.all("transfer-encoding")])
    # A repeated Transfer-Encoding header does not mean that the body was chunked twice.
    codings = [coding for coding in declared.lower().replace(",", " ").split() if coding not in ("chunked", "identity")]
    if "chunked" in declared.lower():
        body = _unchunked(body)
    for coding in reversed(codings[-MAX_CODINGS:]):
        body = _decompressed(body, coding)
    if body.startswith(GZIP_MAGIC):
        raise UndecodableBody
    return body


def starts_as_markup(body: bytes) -> bool:
    return _MARKUP_START.match(body, 0, 1024) is not None


def _unchunked(body: bytes) -> bytes:
    """Join the chunks. What is not framed as a chunk is kept, since crawlers often store a body already joined."""
    joined = bytearray()
    position = 0
    while line := _CHUNK_SIZE.match(body, position):
        size = int(line[1], 16)
        if size == 0:
            return bytes(joined)
        joined += body[line.end() : line.end() + size]
        position = min(line.end() + size, len(body))
    return bytes(joined) + body[position:]


def _decompressed(body: bytes, coding: str) -> bytes:
    page = bytearray()
    if coding in _DECOMPRESSORS:
        try:
            for block in _DECOMPRESSORS[coding](body):
                page += block
                if len(page) > MAX_RECORD:
                    raise BadRecord(f"the page expands past {MAX_RECORD >> 20} MiB, which is the limit")
            return bytes(page)
        except EOFError:
            pass  # Crawlers cut long bodies short. What came before the cut is good.
        except _DAMAGE:
            page.clear()
    # Crawlers also store a decoded body under its old headers.
    if _is_html(body):
        return body
    # Noise can pass for the start of deflate or Brotli data, so a part counts only if it is HTML.
    if _is_html(bytes(page)):
        return bytes(page)
    raise UndecodableBody


def _is_html(body: bytes) -> bool:
    return starts_as_markup(body) or (b"<" in body and not _BINARY_BYTE.search(body, 0, 1024))


def _inflate(body: bytes) -> Iterator[bytes]:
    """Servers mix up gzip, zlib and raw deflate, so the first bytes decide."""
    if body.startswith(GZIP_MAGIC):
        window_bits = 31
    elif body and body[0] & 0x0F == 8 and int.from_bytes(body[:2]) % 31 == 0:
        window_bits = 15
    else:
        window_bits = -15
    position = 0
    while True:
        member = isal_zlib.decompressobj(window_bits)
        while not member.eof:
            packed = body[position : position + _BLOCK]
            if not packed:
                raise EOFError
            position += len(packed)
            yield member.decompress(packed)
        position -= len(member.unused_data)
        if not body.startswith(GZIP_MAGIC, position):
            return


def _unbrotli(body: bytes) -> Iterator[bytes]:
    decompressor = brotli.Decompressor()
    yield decompressor.process(body, output_buffer_limit=_BLOCK)
    while not decompressor.is_finished():
        block = decompressor.process(b"", output_buffer_limit=_BLOCK)
        if not block and not decompressor.is_finished():
            raise EOFError
        yield block


def _unzstd(body: bytes) -> Iterator[bytes]:
    with zstd.ZstdFile(BytesIO(body)) as reader:
        while block := reader.read1(_BLOCK):
            yield block


_DECOMPRESSORS: dict[str, Callable[[bytes], Iterator[bytes]]] = {
    "gzip": _inflate,
    "x-gzip": _inflate,
    "deflate": _inflate,
    "br": _unbrotli,
    "zstd": _unzstd,
}
