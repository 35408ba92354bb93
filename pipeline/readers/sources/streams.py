"""A file's bytes, decompressed."""

import bz2
import errno
import io
import lzma
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
from isal import isal_zlib

from crawlrank.pipeline.messages.redact import without_known_secrets
from crawlrank.pipeline.readers.sources.files import InputFile

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# A file may expand to FREE_EXPANSION bytes, and beyond that to MAX_EXPANSION times its size.
MAX_EXPANSION = 500
FREE_EXPANSION = 256 << 20
EXPANDS_TOO_MUCH = f"it expands more than {MAX_EXPANSION} times, which is the limit. Decompress it first"
MAX_DICTIONARY = 32 << 20
GZIP_MAGIC = b"\x1f\x8b"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_ARROW_ZSTD_WINDOW = 128 << 20


class _Gunzip:
    """ISA-L inflates over twice as fast as zlib, but its file reader drops the last good bytes of a cut file."""

    def __init__(self, raw: Any) -> None:
        self.raw = raw
        self.member = isal_zlib.decompressobj(31)

    def read(self, count: int) -> bytes:
        while True:
            if self.member.eof:
                packed = self._start_of_next_member()
                if not packed:
                    return b""
                self.member = isal_zlib.decompressobj(31)
            else:
                packed = self.member.unconsumed_tail or self.raw.read(1 << 15)
            if block := self.member.decompress(packed, count):
                return block
            if not packed and not self.member.eof:
                raise EOFError("it ends inside its compressed data")

    def _start_of_next_member(self) -> bytes:
        """Zeros may pad the space after a member."""
        packed = self.member.unused_data.lstrip(b"\0")
        while not packed and (block := self.raw.read(1 << 15)):
            packed = block.lstrip(b"\0")
        return packed


def _unzstd(raw: Any) -> Any:
    """Arrow's reader cannot be told to accept the large windows of `zstd --long`."""
    frame_header = raw.read(18)
    raw.seek(0)
    if _zstd_window(frame_header) > _ARROW_ZSTD_WINDOW:
        return zstd.ZstdFile(raw, options={zstd.DecompressionParameter.window_log_max: 31})
    return pa.CompressedInputStream(raw, "zstd")


def _zstd_window(header: bytes) -> int:
    """The size of the window that a frame needs, by section 3.1.1.1 of RFC 8878."""
    if len(header) < 6 or not header.startswith(_ZSTD_MAGIC):
        return 0
    flags = header[4]
    if not flags & 0x20:
        exponent, eighths = divmod(header[5], 8)
        return (8 + eighths) << (7 + exponent)
    # The frame is a single segment, whose window is its whole content.
    start = 5 + (0, 1, 2, 4)[flags & 3]
    return int.from_bytes(header[start : start + (1 << (flags >> 6))], "little")


def _unzstd_with_dictionary(raw: Any) -> Any:
    """The IIPC's layout for WARC files: a skippable frame holds the dictionary, which may itself be compressed."""
    frame_header = raw.read(8)
    size = int.from_bytes(frame_header[4:], "little")
    dictionary = raw.read(min(size, MAX_DICTIONARY + 1))
    if len(frame_header) < 8 or len(dictionary) < min(size, MAX_DICTIONARY):
        raise EOFError("it ends inside its zstd dictionary")
    if dictionary.startswith(_ZSTD_MAGIC):
        dictionary = zstd.ZstdDecompressor().decompress(dictionary, MAX_DICTIONARY + 1)
    if max(size, len(dictionary)) > MAX_DICTIONARY:
        raise OSError(f"its zstd dictionary is larger than {MAX_DICTIONARY >> 20} MiB, which is the limit")
    try:
        return zstd.ZstdFile(raw, zstd_dict=zstd.ZstdDict(dictionary, is_raw=True))
    except ValueError as error:
        raise OSError(f"its zstd dictionary is damaged ({error})") from None


# By the bytes that a file starts with. After "BZh" and its level, bzip2 has a block's mark or the mark of the end.
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    GZIP_MAGIC: _Gunzip,
    _ZSTD_MAGIC: _unzstd,
    b"\x50\x2a\x4d\x18": _unzstd,  # a skippable frame, as pzstd writes
    b"\x5d\x2a\x4d\x18": _unzstd_with_dictionary,
    b"\xfd7zXZ\0": lzma.LZMAFile,
    **{b"BZh%d%s" % (level, mark): bz2.BZ2File for level in range(1, 10) for mark in (b"1AY&SY", b"\x17rE8P\x90")},
}
_DAMAGE: Any = (
    OSError,
    NotImplementedError,
    EOFError,
    lzma.LZMAError,
    zlib.error,
    isal_zlib.error,
    zstd.ZstdError,
    zipfile.BadZipFile,
)


class Stream:
    """Ends early where the file is damaged, and then says so in `damage`: what came before is still good."""

    def __init__(self, file: InputFile, raw: Any, decompressor: Callable[[Any], Any] | None) -> None:
        self.file = file
        self.raw = raw
        self.position = 0
        self.source = decompressor(raw) if decompressor else raw
        self.is_plain = decompressor is None and file.member is None
        self.damage: str | None = None
        self.is_refused = False  # the damage is a limit passed, and may not be skipped

    def read(self, count: int = 1 << 20, /) -> bytes:
        block = bytes(self.source.read(count)) if self.is_plain else self._decompressed(count)
        self.position += len(block)
        if not self.is_plain and not self.damage and self.position > FREE_EXPANSION + MAX_EXPANSION * self._consumed():
            self.damage = EXPANDS_TOO_MUCH
            self.is_refused = True
        return block

    def tell(self) -> int:
        return self.position

    def _consumed(self) -> int:
        return self.file.size if self.file.member else int(self.raw.tell())

    def _decompressed(self, count: int) -> bytes:
        """Read in small pieces, because a read that meets damage returns nothing."""
        pieces = []
        while count > 0 and not self.damage and (piece := self._piece(min(count, 1 << 17))):
            pieces.append(piece)
            count -= len(piece)
        return b"".join(pieces)

    def _piece(self, count: int) -> bytes:
        read = self.source.read1 if isinstance(self.source, io.BufferedIOBase) else self.source.read
        try:
            return bytes(read(count))
        except _DAMAGE as error:
            if getattr(error, "errno", None):
                raise  # The disk or the network failed, and the file may be sound.
            self.damage = f"the file is damaged or cut short here ({error})"
            if "too much memory" in str(error):  # a later frame has a larger window than the first
                self.damage = "part of it was compressed with `zstd --long`. Decompress it first, with that option"
                self.is_refused = True
            return b""


@contextmanager
def opened(file: InputFile) -> Iterator[Stream]:
    with raw_bytes(file) as raw:
        start = raw.read(10)
        raw.seek(0)
        decompressor = next((each for magic, each in _DECOMPRESSORS.items() if start.startswith(magic)), None)
        yield Stream(file, raw, decompressor)


@contextmanager
def raw_bytes(file: InputFile) -> Iterator[Any]:
    """The bytes as they are stored. A failure to read them, at any point, is an `InputError`."""
    try:
        with file.open() as raw:
            yield raw
    except _DAMAGE as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise file.error(
            without_known_secrets(f"cannot be read: {getattr(error, 'strerror', None) or error}")
        ) from None


def first_bytes(file: InputFile, count: int) -> bytes:
    with opened(file) as stream:
        start = stream.read(count)
    if stream.damage and not start:
        raise file.error(stream.damage)
    return start
