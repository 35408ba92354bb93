"""A file's bytes, decompressed."""

import bz2
import errno
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
from isal import isal_zlib

from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.redact import redacted

MAX_EXPANSION, FREE_EXPANSION = 500, 256 << 20
EXPANDS_TOO_MUCH = f"it expands more than {MAX_EXPANSION} times, which is the limit. Decompress it first"


class _Gunzip:
    """ISA-L inflates over twice as fast as zlib, but its file reader drops the last good bytes of a cut file."""

    def __init__(self, raw: Any) -> None:
        self.raw, self.member = raw, isal_zlib.decompressobj(31)

    def read(self, count: int) -> bytes:
        while True:
            if self.member.eof:
                packed = self.member.unused_data.lstrip(b"\0")
                while not packed:
                    if not (packed := self.raw.read(1 << 15)):
                        return b""
                    packed = packed.lstrip(b"\0")
                self.member = isal_zlib.decompressobj(31)
            else:
                packed = self.member.unconsumed_tail or self.raw.read(1 << 15)
            if block := self.member.decompress(packed, count):
                return block
            if not packed and not self.member.eof:
                raise EOFError("it ends inside its compressed data")


_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": _Gunzip,
    b"\x28\xb5\x2f\xfd": lambda raw: pa.CompressedInputStream(raw, "zstd"),
    b"\x50\x2a\x4d\x18": lambda raw: pa.CompressedInputStream(raw, "zstd"),  # a skippable frame, as pzstd writes
    b"\xfd7zXZ\0": lzma.LZMAFile,
} | {b"BZh%d%s" % (level, block): bz2.BZ2File for level in range(1, 10) for block in (b"1AY&SY", b"\x17rE8P\x90")}
_DAMAGE: Any = (
    OSError,
    NotImplementedError,
    EOFError,
    lzma.LZMAError,
    zlib.error,
    isal_zlib.error,
    zipfile.BadZipFile,
)


class Stream:
    """Ends early where the file is damaged, and then says so in `damage`: what came before is still good."""

    def __init__(self, file: InputFile, raw: Any, decompressor: Callable[[Any], Any] | None) -> None:
        self.file, self.raw, self.position = file, raw, 0
        self.source = decompressor(raw) if decompressor else raw
        self.is_plain = decompressor is None and file.member is None
        self.damage: str | None = None
        self.is_refused = False  # the damage is a limit passed, and may not be skipped

    def read(self, count: int = 1 << 20, /) -> bytes:
        if self.is_plain:
            block = bytes(self.source.read(count))
        else:
            blocks, size = [], 0
            while size < count and not self.damage and (piece := self._piece(min(count - size, 1 << 17))):
                blocks.append(piece)
                size += len(piece)
            block = b"".join(blocks)
        self.position += len(block)
        if not self.is_plain and not self.damage and self.position > FREE_EXPANSION + MAX_EXPANSION * self._consumed():
            self.damage, self.is_refused = EXPANDS_TOO_MUCH, True
        return block

    def tell(self) -> int:
        return self.position

    def _consumed(self) -> int:
        return self.file.size if self.file.member else int(self.raw.tell())

    def _piece(self, count: int) -> bytes:
        try:
            return bytes(
                self.source.read1(count) if isinstance(self.source, io.BufferedIOBase) else self.source.read(count)
            )
        except _DAMAGE as error:
            if getattr(error, "errno", None):
                raise
            self.damage = f"the file is damaged or cut short here ({error})"
            return b""


@contextmanager
def opened(file: InputFile) -> Iterator[Stream]:
    with raw_bytes(file) as raw:
        start = raw.read(10)
        raw.seek(0)
        yield Stream(file, raw, next((each for magic, each in _DECOMPRESSORS.items() if start.startswith(magic)), None))


@contextmanager
def raw_bytes(file: InputFile) -> Iterator[Any]:
    """The bytes as they are stored. A failure to read them, at any point, is an `InputError`."""
    try:
        with file.open() as raw:
            yield raw
    except _DAMAGE as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise file.error(redacted(f"cannot be read: {getattr(error, 'strerror', None) or error}")) from None


def first_bytes(file: InputFile, count: int) -> bytes:
    with opened(file) as stream:
        start = stream.read(count)
    if stream.damage and not start:
        raise file.error(stream.damage)
    return start
