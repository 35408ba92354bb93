"""Recognises web archives and plans their reading: a file to a task."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from crawlrank.graphs.tables.batch import Batch
from crawlrank.pipeline.readers.plan import Plan
from crawlrank.pipeline.readers.probe import Probe
from crawlrank.pipeline.readers.sources.files import InputFile

_WAT_NAME = re.compile(r"\.wat(\.[^/]*)?$", re.IGNORECASE)


@dataclass(frozen=True)
class ArchivePiece:
    file: InputFile
    is_arc: bool

    def batches(self) -> Iterator[Batch]:
        # Imported here so that a run on any other input does not load FastWARC and the HTML parser.
        from crawlrank.pipeline.readers.archives.warc import read_archive

        return read_archive(self.file, self.is_arc)


def recognise(probe: Probe) -> str | None:
    start = probe.start.lstrip()
    if start.startswith(b"filedesc://"):
        return "arc"
    if start.startswith((b"WARC/1.", b"WARC/0.")):
        # A WAT file is a WARC file of metadata records. Both are read alike, so the name only labels the input.
        return "wat" if _WAT_NAME.search(probe.file.name) else "warc"
    return None


def plan(probe: Probe, format: str) -> Plan:
    return Plan(probe.file, format, [ArchivePiece(probe.file, is_arc=format == "arc")], "record")
