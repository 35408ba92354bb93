"""JSON Lines: an object a line. Arrow reads regular chunks; others go line by line, which finds the bad ones."""

import codecs
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from crawlrank.graphs.columns import TEXT, texts, whole
from crawlrank.pipeline.readers.batch import Batch, RowFilter, RowInterpreter, interpreted
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.text.head import Head, kind
from crawlrank.pipeline.readers.text.lines import Text, excerpt, undecodable, undecodable_bytes, whole_lines

_TYPES = {int: pa.int64(), float: pa.float64()}


@dataclass(frozen=True)
class JsonPiece:
    text: Text
    fields: dict[str, Any]  # each key, with a value that it had
    meaning: RowInterpreter
    unweighted: bool  # since its first rows had no weight

    def batches(self) -> Iterator[Batch]:
        return self.text.batches(self._read)

    def _read(self, text: bytes, final: bool) -> tuple[Batch, int]:
        size = whole_lines(text, final)
        text, keys = text[:size], {column: list(self.fields)[column] for column in self.meaning.columns}
        lines: list[bytes] = []

        def locate(row: int) -> tuple[int, str]:
            lines.extend([] if lines else text.splitlines())
            return row + 1, excerpt(lines[row])

        table = None if self.unweighted and b'"weight"' in text else self._regular(text, list(keys.values()))
        if table is None:
            cells, row_filter = self._line_by_line(text, keys)
        else:
            cells, row_filter = {column: whole(table[key]) for column, key in keys.items()}, RowFilter(len(table))
        return interpreted(self.meaning, cells, row_filter, len(row_filter.open), locate), size

    def _regular(self, text: bytes, keys: list[str]) -> pa.Table | None:
        data = np.frombuffer(text, np.uint8)
        starts = np.flatnonzero(data[:-1] == ord("\n")) + 1
        if not text.startswith(b"{") or (data.take(starts) != ord("{")).any() or len(undecodable_bytes(text)):
            return None
        # Types are given, since Arrow would read a name that looks like a date as one.
        # Names that are floats go line by line, where their spelling is kept.
        types = [_TYPES.get(type(self.fields[key]), TEXT) for key in keys]
        if pa.float64() in types[:2]:
            return None
        types[2:] = [TEXT if each == TEXT else pa.float64() for each in types[2:]]
        try:
            table = pyarrow.json.read_json(
                pa.BufferReader(text),
                pyarrow.json.ReadOptions(use_threads=False, block_size=len(text) + 1),
                pyarrow.json.ParseOptions(pa.schema(zip(keys, types, strict=True)), unexpected_field_behavior="ignore"),
            )
        except pa.ArrowInvalid:
            return None
        return table if len(table) == len(starts) + 1 else None

    def _line_by_line(self, text: bytes, keys: dict[int, str]) -> tuple[dict[int, pa.Array], RowFilter]:
        lines = text.splitlines()
        row_filter, problems = RowFilter(len(lines)), [""] * len(lines)
        values = {column: [""] * len(lines) for column in keys}
        for row, line in enumerate(lines):
            try:
                found = _parsed(line, parse_int=str, parse_float=str, parse_constant=str)
                row_filter.open[row] = found is not None
                if self.unweighted and found and "weight" in found:
                    problems[row] = "it has a weight, and the first rows have none. To ignore it, give --weight none"
                for column, key in keys.items() if found else ():
                    values[column][row] = _as_text(key, found and found.get(key))
            except UnicodeDecodeError:
                problems[row] = undecodable(self.text.encoding)
            except (ValueError, RecursionError) as error:
                problems[row] = f"this is not a JSON object with plain values: {getattr(error, 'msg', error)}"
        for problem in set(problems) - {""}:
            row_filter.faults.add(np.array([each == problem for each in problems]), problem)
        return {column: texts(cells) for column, cells in values.items()}, row_filter


def is_json_lines(head: Head) -> bool:
    """Whether one of the first lines opens an object. A JSON array of them counts too, to be refused by name."""
    lines = head.text.removeprefix(codecs.BOM_UTF8).strip().splitlines()[:3]
    return any(re.match(rb'[\s\[]*\{\s*("[^"]*"\s*:|$)', line) for line in lines)


def json_fields(file: InputFile, head: Head) -> tuple[dict[str, Any], list[str]]:
    """The keys of the first rows with a value of each, and what kind of values they have."""
    fields: dict[str, Any] = {}
    for line in head.text.splitlines():
        try:
            found = _parsed(line) or {}
        except (ValueError, RecursionError):
            continue
        fields |= {key: value for key, value in found.items() if fields.get(key) is None}
    if not fields:
        raise file.error("this is not JSON Lines, which has one whole object on each line", 1)
    fields = {key: value if type(value) in _TYPES else str(value)[:200] for key, value in fields.items()}
    return fields, [kind(str(value)) for value in fields.values()]


def _parsed(line: bytes, **options: Any) -> dict[str, Any] | None:
    if not (text := line.decode("utf-8-sig").strip()) or text.startswith(("#", "%", "//")):
        return None
    found = json.loads(text, **options)
    if not isinstance(found, dict):
        raise ValueError("it is another kind of JSON value")
    return found


def _as_text(key: str, value: Any) -> str:
    if value is not None and not isinstance(value, str | bool):
        raise ValueError(f"{key!r} holds a {type(value).__name__}")
    return "" if value is None else str(value).encode().decode()
