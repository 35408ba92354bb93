"""A result file that is checked as it is read, by any number of threads.

Its expected is a checksum for each piece of a fixed size. Reading the start of a large table therefore
fetches and checks only a few pieces, and no byte is handed on unchecked.
"""

import io
from typing import NamedTuple

import pyarrow as pa

from crawlrank.pipeline.storage.store import OpenFile, Store, check, checksum

PIECE_BYTES = 1 << 20


class Checksums(NamedTuple):
    checksums: list[str]
    piece_bytes: int


def piece_checksums(store: Store, name: str) -> list[str]:
    return [checksum(piece) for piece in _pieces(store.mapped(name).read_buffer(), PIECE_BYTES)]


class CheckedFile:
    """Reading raises `ValueError` where the content has changed. A file without checksums is read as it is."""

    def __init__(self, file: OpenFile, expected: Checksums | None) -> None:
        self.size = file.size
        self._file = file
        self._expected = expected
        # The offset and content of the pieces last checked. One tuple, so no thread sees half an update.
        self._recent = (0, pa.py_buffer(b""))

    def whole(self) -> pa.Buffer:
        return self.read(0, self.size)

    def read(self, start: int, stop: int) -> pa.Buffer:
        if self._expected is None:
            return self._file.read(start, stop)
        checksums, piece_bytes = self._expected
        if len(range(0, self.size, piece_bytes)) != len(checksums):
            raise ValueError("its size is not as this run wrote it")
        offset, content = self._recent
        if start < offset or stop > offset + content.size:
            first = start // piece_bytes
            end = (stop + piece_bytes - 1) // piece_bytes
            offset = first * piece_bytes
            content = self._file.read(offset, min(end * piece_bytes, self.size))
            for piece, piece_checksum in zip(_pieces(content, piece_bytes), checksums[first:end], strict=True):
                check(piece, piece_checksum)
            self._recent = (offset, content)
        return content[start - offset : stop - offset]


class Cursor(io.RawIOBase):
    """One reader's own position in a `CheckedFile`, as a binary file that Arrow can read."""

    def __init__(self, file: CheckedFile) -> None:
        self._file = file
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._file.size}
        self._position = origins[whence] + offset
        return self._position

    def read(self, size: int = -1) -> bytes:
        start = self._position
        self._position = self._file.size if size < 0 else min(start + size, self._file.size)
        return bytes(self._file.read(start, self._position))


def _pieces(content: pa.Buffer, piece_bytes: int) -> list[pa.Buffer]:
    return [content[start : start + piece_bytes] for start in range(0, content.size, piece_bytes)]
