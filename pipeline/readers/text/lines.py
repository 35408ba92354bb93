"""A text file as UTF-8, in chunks that end where its records do: byte ranges of a plain file, or a stream."""

import codecs
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.tables.batch import BadRow, Batch
from crawlrank.pipeline.readers.plan import MustStream
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.sources.streams import first_bytes, opened, raw_bytes

CHUNK = 16 << 20
MAX_LINE = 32 << 20
TOO_LONG = f"the line is longer than {MAX_LINE >> 20} MiB, which is the limit"

ChunkReader = Callable[[bytes, bool], tuple[Batch, int]]
"""Reads the whole records of some text, which is the file's last if the flag is set. Also gives the bytes used."""

# Encoded again, this surrogate is the byte 0xFF, which is not valid UTF-8.
codecs.register_error("crawlrank.mark", lambda error: ("\udcff", error.end))


class Damaged(Exception):
    """The rest of a file cannot be read. If `fatal`, it passed a limit, and `--bad-rows skip` does not apply."""

    def __init__(self, problem: str, fatal: bool) -> None:
        self.problem = problem
        self.fatal = fatal


@dataclass(frozen=True)
class Text:
    """One task's part of a file, whose records start at byte `start` of its UTF-8."""

    file: InputFile
    encoding: str
    start: int
    span: tuple[int, int] | None = None  # None for all of it

    def cut(self, split: bool) -> list["Text"]:
        """Byte ranges that can be read in parallel, if `split` and the file is uncompressed UTF-8; or else itself."""
        size = self.file.size
        with opened(self.file) as stream:
            if not split or self.encoding != "utf-8" or size <= CHUNK or not stream.is_plain:
                return [self]
        spans = [(start, min(start + CHUNK, size)) for start in range(self.start, size, CHUNK)]
        return [Text(self.file, self.encoding, self.start, span) for span in spans]

    def batches(self, read: ChunkReader) -> Iterator[Batch]:
        return self._streamed(read) if self.span is None else self._of_span(read, *self.span)

    def _of_span(self, read: ChunkReader, first: int, stop: int) -> Iterator[Batch]:
        """The lines that start in a range of bytes."""
        with raw_bytes(self.file) as raw:
            begin = self.start if first == self.start else _line_start(raw, first)
            end = _line_start(raw, stop)
            raw.seek(begin)
            text = bytes(raw.read(max(end - begin, 0)))
        batch, used = read(text, end >= self.file.size)
        if used < len(text):
            raise MustStream
        yield batch

    def _streamed(self, read: ChunkReader) -> Iterator[Batch]:
        """The whole file, a chunk at a time. An incomplete row at a chunk's end is carried over to the next."""
        blocks: list[bytes] = []
        held = 0
        goal = CHUNK
        to_skip = self.start
        damage = None
        try:
            for block in text_blocks(self.file, self.encoding, min(CHUNK, 1 << 17)):
                blocks.append(block[to_skip:])
                held += len(blocks[-1])
                to_skip = max(to_skip - len(block), 0)
                if held >= goal:
                    text = b"".join(blocks)
                    batch, used = read(text, False)
                    yield batch
                    blocks = [text[used:]]
                    held -= used
                    goal = held + CHUNK
                    if held > MAX_LINE + CHUNK or (held > MAX_LINE and b"\n" not in blocks[0]):
                        raise Damaged(TOO_LONG, fatal=True)
        except Damaged as error:
            damage = error
        text = b"".join(blocks)
        used = 0
        if text:
            batch, used = read(text, damage is None)
            yield batch
        if damage:
            yield Batch(bad=[BadRow(1, damage.problem, excerpt(text[used:]), damage.fatal, is_last=True)])


def encoding_of(file: InputFile, given: str) -> str:
    """A file that is marked as UTF-16 is read so, as Excel and Ahrefs save text."""
    is_marked = first_bytes(file, 2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    return "utf-16" if is_marked and not given.startswith("utf-32") else given


def text_blocks(file: InputFile, encoding: str, size: int) -> Generator[bytes, None, None]:
    """The file in blocks. What does not decode is left for `undecodable_bytes` to find, on its line."""
    decoder = codecs.getincrementaldecoder(encoding)("crawlrank.mark")
    with opened(file) as stream:
        while True:
            block = text = stream.read(size)
            if encoding != "utf-8":
                try:
                    text = decoder.decode(block, not block).encode(errors="surrogateescape")
                except UnicodeError:
                    raise file.error(undecodable(encoding), 1) from None
            if text:
                yield text
            if not block:
                break
    if stream.damage:
        raise Damaged(stream.damage, stream.is_refused)


def whole_lines(text: bytes, final: bool) -> int:
    """The bytes up to the last line end. A final CR is held back, since an LF may follow it."""
    if final:
        return len(text)
    last_lf = text.rfind(b"\n")
    last_cr = text.rfind(b"\r", max(last_lf, 0), -1)
    return max(last_lf, last_cr) + 1


def split_lines(text: bytes | memoryview) -> pa.Array:
    """Whole lines of valid UTF-8 as a column, without their line ends."""
    whole = pa.Array.from_buffers(TEXT, 1, [None, pa.py_buffer(np.array([0, len(text)])), pa.py_buffer(text)])
    lines = pc.split_pattern(pc.replace_substring_regex(whole, r"\r\n?", "\n"), "\n").flatten()
    return lines[:-1] if not len(text) or text[-1:] in (b"\n", b"\r") else lines


def undecodable_bytes(text: bytes | memoryview) -> Array:
    """The places of the bytes that are not UTF-8."""
    ends = pa.py_buffer(np.array([0, len(text)]))
    try:
        pa.Array.from_buffers(TEXT, 1, [None, ends, pa.py_buffer(text)]).validate(full=True)
    except pa.ArrowInvalid:
        repaired = str(text, "utf-8", "surrogateescape").encode(errors="replace")
        return np.flatnonzero(np.frombuffer(text, np.uint8) != np.frombuffer(repaired, np.uint8))
    return np.empty(0, np.int64)


def undecodable(encoding: str) -> str:
    return f"this is not {encoding.upper()} text. Name its encoding with --encoding, such as cp1252 or utf-16"


def excerpt(text: bytes | memoryview) -> str:
    """A bad row as it is saved: whole, unless it is huge."""
    return bytes(text[: 1 << 16]).decode(errors="backslashreplace").rstrip("\r\n")


def _line_start(raw: Any, place: int) -> int:
    """Where the first line at or after `place` begins. The search gives up once it is past the longest line."""
    at = place - 1
    raw.seek(at)
    while (block := raw.read(1 << 14)) and b"\n" not in block and at - place <= MAX_LINE:
        at += len(block)
    return at + block.find(b"\n") + 1
