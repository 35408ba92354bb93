"""JSON objects as the rows of a table, whose headings are their keys."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from crawlrank.graphs.arrays.columns import texts
from crawlrank.graphs.interpreters.advertools import AdvertoolsRows
from crawlrank.graphs.interpreters.choice import Interpretation, fact_columns
from crawlrank.graphs.tables.batch import Cells, RowFilter, RowInterpreter
from crawlrank.graphs.tables.sample import TableSample
from crawlrank.pipeline.readers.plan import TableReading
from crawlrank.pipeline.readers.probe import Probe
from crawlrank.pipeline.readers.sources.partitions import extended_interpreter, extended_sample, partition_columns
from crawlrank.pipeline.readers.tables.choices import read_as

JsonObject = dict[str, Any]
NOT_AN_OBJECT = "this is not a JSON object with plain values"


@dataclass(frozen=True)
class ObjectReading:
    interpreter: RowInterpreter
    keys: dict[int, str]  # of the columns that are read
    refuses_weights: bool  # the first rows had none, so a later one would be lost
    fact_columns: frozenset[int]  # no value in these makes a row bad

    def cells(self, rows: Sequence[JsonObject | str | None]) -> tuple[Cells, RowFilter]:
        """The columns as text. A row is an object; or the reason why it is bad; or None for a blank line."""
        row_filter = RowFilter(len(rows))
        row_filter.remaining[:] = [row is not None for row in rows]
        problems: dict[str, list[int]] = {}
        values = {column: [""] * len(rows) for column in self.keys}
        for index, row in enumerate(rows):
            problem = self._fill(values, index, row) if isinstance(row, dict) else row
            if problem:
                problems.setdefault(problem, []).append(index)
        for problem, indices in problems.items():
            bad = np.zeros(len(rows), bool)
            bad[indices] = True
            row_filter.faults.add(bad, problem)
        return {column: texts(cells) for column, cells in values.items()}, row_filter

    def _fill(self, values: dict[int, list[str]], index: int, row: JsonObject) -> str | None:
        """Enter a row's values. Return its problem, if it has one."""
        if self.refuses_weights and "weight" in row:
            return "it has a weight, and the first rows have none. To ignore it, give --weight none"
        for column, key in self.keys.items():
            value = row.get(key)
            if column in self.fact_columns:
                values[column][index] = _fact_text(value)
                continue
            if isinstance(value, list | dict):
                return f"{NOT_AN_OBJECT}: {key!r} holds a {type(value).__name__}"
            text = "" if value is None else str(value)
            if not text.isascii() and text.encode(errors="replace").decode() != text:
                return f"{NOT_AN_OBJECT}: {key!r} holds half of a surrogate pair"
            values[column][index] = text
        return None


def read_objects_as(
    probe: Probe, first: Sequence[JsonObject]
) -> tuple[ObjectReading, Interpretation, TableReading | None]:
    """Decide from the first objects how all are read."""
    headings = list(dict.fromkeys(key for row in first for key in row))
    if "nodes" in headings and {"links", "edges"} & set(headings):
        raise probe.file.error("it is a graph in node-link JSON. Save it as GraphML, or save only its array of links")
    columns = [[_sample_text(row.get(key)) for row in first] for key in headings]
    sample = TableSample(probe.file.name, headings, columns)
    partitions = partition_columns(probe.file, sample, probe.settings)
    found, table = read_as(extended_sample(sample, partitions), probe.settings)
    width = len(headings)
    interpreter = found.interpreter
    if isinstance(interpreter, AdvertoolsRows):
        interpreter, headings = interpreter.with_absent_keys([*headings, *partitions])
    facts = frozenset(fact_columns(interpreter))
    interpreter = extended_interpreter(interpreter, width, partitions)
    keys = {column: headings[column] for column in interpreter.columns}
    is_unweighted = found.crawler is None and found.link is not None and found.link.weight is None
    return ObjectReading(interpreter, keys, is_unweighted and probe.settings.weight is None, facts), found, table


def _fact_text(value: Any) -> str:
    """A list is joined as advertools joins its own."""
    if isinstance(value, list):
        return "@@".join(map(str, value))
    return "" if value is None or isinstance(value, dict) else str(value)


def _sample_text(value: Any) -> str:
    if isinstance(value, list | dict):
        return json.dumps(value[:5] if isinstance(value, list) else {}, default=str)
    if isinstance(value, Decimal | float | int | str):
        return str(value)[:500]
    return ""
