"""A file's start, for the readers to look at. Each view of it is read once, when it is first wanted."""

import codecs
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.sources.streams import first_bytes
from crawlrank.pipeline.readers.text.head import Head, read_head
from crawlrank.pipeline.readers.text.lines import Damaged, encoding_of, text_blocks
from crawlrank.pipeline.readers.text.sniff import TextTable, sniff
from crawlrank.pipeline.settings.run_settings import InputSettings

_COMPRESSED = ".gz", ".zst", ".bz2", ".xz"


@dataclass(frozen=True)
class Probe:
    file: InputFile
    settings: InputSettings
    split: bool  # plain text may be cut into byte ranges

    @property
    def suffix(self) -> str:
        """The file's extension, in lower case and without that of its compression."""
        suffixes = PurePosixPath(self.file.name.lower()).suffixes
        return next((suffix for suffix in reversed(suffixes) if suffix not in _COMPRESSED), "")

    @cached_property
    def start(self) -> bytes:
        """The first bytes, decompressed."""
        return first_bytes(self.file, 1024)

    @cached_property
    def encoding(self) -> str:
        return encoding_of(self.file, self.settings.encoding)

    @cached_property
    def opening(self) -> str:
        """The first few thousand characters, whatever the file holds and however long its lines are."""
        with closing(text_blocks(self.file, self.encoding, 1 << 13)) as blocks, suppress(Damaged):
            return next(blocks, b"").removeprefix(codecs.BOM_UTF8).decode(errors="replace").lstrip()
        return ""

    @cached_property
    def head(self) -> Head:
        """The first lines. Raises `InputError` if the file is not text."""
        return read_head(self.file, self.encoding)

    @cached_property
    def table(self) -> TextTable:
        """The file as delimited text."""
        return sniff(self.file, self.head, self.settings)
