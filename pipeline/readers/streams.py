"""A file's bytes: decompressed, as UTF-8, and in chunks that end at line ends."""

import codecs
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa

from crawlrank.graphs.columns import TEXT
from crawlrank.pipeline.readers.files import InputFile
from crawlrank.pipeline.redact import redacted

CHUNK = 16 << 20
MAX_LINE = 32 << 20
MAX_EXPANSION, FREE_EXPANSION = 500, 256 << 20

_CODECS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"\xfd7zXZ\0": "xz"} | {
    b"BZh%d1AY&SY" % level: "bz2" for level in range(1, 10)
}


class Unreadable(Exception):
    """Reading cannot go on past `line`, which counts from the start of the text last handed out."""

    def __init__(self, message: str, line: int) -> None:
        self.message, self.line = message, line


def codec(file: InputFile) -> str | None:
    with _explained(file), file.open() as raw:
        start = raw.read(10)
    return next((name for magic, name in _CODECS.items() if start.startswith(magic)), None)


@contextmanager
def opened(file: InputFile) -> Iterator[Any]:
    """The decompressed bytes. A failure to read them, at any point, is an `InputError`."""
    name = codec(file)
    with _explained(file), file.open() as raw:
        if name is None:
            yield raw
        else:
            with lzma.LZMAFile(raw) if name == "xz" else pa.CompressedInputStream(raw, name) as stream:
                yield _Guarded(file, raw, stream)


def first_bytes(file: InputFile, count: int) -> bytes:
    with opened(file) as stream:
        return bytes(stream.read(count))


def text_blocks(file: InputFile, encoding: str, size: int) -> Iterator[bytes]:
    """The whole file in blocks, transcoded to UTF-8 if it is anything else."""
    decoder, lines = codecs.getincrementaldecoder(encoding)(), 0
    with opened(file) as stream:
        while True:
            block = stream.read(size)
            if encoding == "utf-8":
                text = block
            else:
                try:
                    text = decoder.decode(block, not block).encode()
                except UnicodeError as error:
                    before = block[: getattr(error, "start", 0)].decode(encoding, "replace").count("\n")
                    raise file.error(undecodable(encoding), lines + before + 1) from None
                lines += text.count(b"\n")
            if text:
                yield text
            if not block:
                return


def line_range(file: InputFile, start: int, stop: int, first: int) -> bytes:
    """The lines of a plain file that begin in this range of bytes. One begins at `first`."""
    with _explained(file), file.open() as raw:
        begin, end = start if start == first else _line_start(raw, start), _line_start(raw, stop)
        raw.seek(begin)
        return bytes(raw.read(max(end - begin, 0)))


def _line_start(raw: Any, place: int) -> int:
    """Where the first line at or after `place` begins. The search gives up once it is past the longest line."""
    at = place - 1
    raw.seek(at)
    while (block := raw.read(1 << 14)) and b"\n" not in block and at - place <= MAX_LINE:
        at += len(block)
    return at + block.find(b"\n") + 1


def line_count(text: bytes) -> int:
    """Line ends of any kind."""
    return text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n")


def check_utf8(text: bytes | memoryview) -> None:
    ends = pa.py_buffer(np.array([0, len(text)]))
    try:
        pa.Array.from_buffers(TEXT, 1, [None, ends, pa.py_buffer(text)]).validate(full=True)
    except pa.ArrowInvalid:
        try:
            str(text, "utf-8")
        except UnicodeDecodeError as error:
            raise Unreadable(undecodable("UTF-8"), line_count(bytes(text[: error.start])) + 1) from None


def undecodable(encoding: str) -> str:
    return f"this is not {encoding} text. Name its encoding with --encoding, such as cp1252 or utf-16"


class _Guarded:
    """Refuses a stream that expands beyond all real crawls."""

    def __init__(self, file: InputFile, raw: Any, stream: Any) -> None:
        self.file, self.raw, self.stream, self.expanded = file, raw, stream, 0

    def read(self, count: int) -> bytes:
        block = self.stream.read(count)
        self.expanded += len(block)
        if self.expanded > FREE_EXPANSION + MAX_EXPANSION * self.raw.tell():
            raise self.file.error(
                f"it expands more than {MAX_EXPANSION} times, which is the limit. Decompress it first"
            )
        return bytes(block)


@contextmanager
def _explained(file: InputFile) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        raise file.error(redacted(f"cannot be read: {reason}")) from None
