"""JSON Lines: an object a line. Arrow reads regular chunks; others go line by line, which finds the bad ones."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from crawlrank.graphs.arrays.columns import TEXT, whole
from crawlrank.graphs.tables.batch import Batch, Cells, RowFilter, interpret
from crawlrank.pipeline.readers.plan import Plan
from crawlrank.pipeline.readers.probe import Probe
from crawlrank.pipeline.readers.tables.json_objects import NOT_AN_OBJECT, JsonObject, ObjectReading, read_objects_as
from crawlrank.pipeline.readers.text.lines import Text, excerpt, undecodable, undecodable_bytes, whole_lines

_KEEP_SPELLING = {"parse_int": str, "parse_float": str, "parse_constant": str}


@dataclass(frozen=True)
class JsonLinesPiece:
    text: Text
    reading: ObjectReading
    schema: pa.Schema | None  # of the columns that are read; None if Arrow would change their values

    def batches(self) -> Iterator[Batch]:
        return self.text.batches(self._read)

    def _read(self, text: bytes, final: bool) -> tuple[Batch, int]:
        text = text[: whole_lines(text, final)]
        lines = cache(text.splitlines)
        cells = self._by_arrow(text)
        if cells is None:
            cells, row_filter = self.reading.cells(
                [_parsed(line, self.text.encoding, _KEEP_SPELLING) for line in lines()]
            )
        else:
            row_filter = RowFilter(len(next(iter(cells.values()))))

        def locate(row: int) -> tuple[int, str]:
            return row + 1, excerpt(lines()[row])

        return interpret(self.reading.interpreter, cells, row_filter, len(row_filter.remaining), locate), len(text)

    def _by_arrow(self, text: bytes) -> Cells | None:
        """None unless each line is an object with values of the expected types."""
        if self.schema is None or (self.reading.refuses_weights and b'"weight"' in text):
            return None
        data = np.frombuffer(text, np.uint8)
        starts = np.flatnonzero(data[:-1] == ord("\n")) + 1
        if not text.startswith(b"{") or (data.take(starts) != ord("{")).any() or len(undecodable_bytes(text)):
            return None
        try:
            table = pyarrow.json.read_json(
                pa.BufferReader(text),
                pyarrow.json.ReadOptions(use_threads=False, block_size=len(text) + 1),
                pyarrow.json.ParseOptions(self.schema, unexpected_field_behavior="ignore"),
            )
        except pa.ArrowInvalid:
            return None
        if len(table) != len(starts) + 1:
            return None
        return {column: whole(table[key]) for column, key in self.reading.keys.items()}


def recognise(probe: Probe) -> str | None:
    """One of the first lines opens an object."""
    opens_object = any(re.match(r'\s*\{\s*("[^"]*"\s*:|$)', line) for line in probe.opening.splitlines()[:3])
    return "jsonl" if opens_object and probe.settings.separator is None else None


def plan(probe: Probe, _format: str) -> Plan:
    parsed = [_parsed(line, probe.encoding, {}) for line in probe.head.text.splitlines()]
    first = [row for row in parsed if isinstance(row, dict) and row]
    if not first:
        problem = "this is not JSON Lines, which has one whole object on each line, nor an array of objects"
        raise probe.file.error(f"{problem}. Save the links as either, or as CSV", 1)
    reading, found, table = read_objects_as(probe, first)
    schema = _schema(list(reading.keys.values()), first)
    pieces = [JsonLinesPiece(text, reading, schema) for text in Text(probe.file, probe.encoding, 0).cut(probe.split)]
    return Plan(probe.file, found.crawler or "jsonl", pieces, table=table, notes=found.notes)


def _schema(keys: list[str], first: list[JsonObject]) -> pa.Schema | None:
    """Types are given, since Arrow would read a name that looks like a date as one. The first two keys hold names."""
    fields = []
    for place, key in enumerate(keys):
        kind = type(next((row[key] for row in first if row.get(key) is not None), ""))
        if place < 2 and kind is float:
            return None  # line by line, their spelling is kept
        numbers = pa.int64() if place < 2 else pa.float64()
        fields.append((key, {int: numbers, float: numbers, bool: pa.bool_()}.get(kind, TEXT)))
    return pa.schema(fields)


def _parsed(line: bytes, encoding: str, options: dict[str, Any]) -> JsonObject | str | None:
    """The object; or why the line is none; or None for a blank line or a comment."""
    try:
        text = line.decode("utf-8-sig").strip()
        if not text or text.startswith(("#", "%", "//")):
            return None
        found = json.loads(text, **options)
    except UnicodeDecodeError:
        return undecodable(encoding)
    except (ValueError, RecursionError) as error:
        return f"{NOT_AN_OBJECT}: {getattr(error, 'msg', error)}"
    return found if isinstance(found, dict) else f"{NOT_AN_OBJECT}: it is another kind of JSON value"
