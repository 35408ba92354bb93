"""A JSON array of objects, as Scrapy and pandas write it. ijson streams it, so its size does not matter."""

import codecs
import json
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Any

from crawlrank.graphs.tables.batch import BadRow, Batch, interpret
from crawlrank.graphs.tables.sample import SAMPLE_ROWS
from crawlrank.pipeline.readers.plan import Plan
from crawlrank.pipeline.readers.probe import Probe
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.readers.tables.json_objects import NOT_AN_OBJECT, ObjectReading, read_objects_as
from crawlrank.pipeline.readers.text.lines import MAX_LINE, Damaged, text_blocks, undecodable

BATCH_BYTES = 8 << 20
MAX_ITEM = MAX_LINE


@dataclass(frozen=True)
class JsonArrayPiece:
    file: InputFile
    encoding: str
    reading: ObjectReading

    def batches(self) -> Iterator[Batch]:
        try:
            for items in _item_runs(self.file, self.encoding, BATCH_BYTES):
                yield self._batch(items)
        except Damaged as damage:
            yield Batch(bad=[BadRow(1, damage.problem, fatal=damage.fatal, is_last=True)])

    def _batch(self, items: list[Any]) -> Batch:
        def locate(row: int) -> tuple[int, str]:
            return row + 1, json.dumps(items[row], default=str)[: 1 << 16]

        cells, row_filter = self.reading.cells([item if isinstance(item, dict) else NOT_AN_OBJECT for item in items])
        return interpret(self.reading.interpreter, cells, row_filter, len(items), locate)


def recognise(probe: Probe) -> str | None:
    opens_array = re.match(r'\[\s*(\{\s*["}]|\[|\]\s*$)', probe.opening)
    return "json" if opens_array and probe.settings.separator is None else None


def plan(probe: Probe, _format: str) -> Plan:
    try:
        with closing(_item_runs(probe.file, probe.encoding, 1 << 16)) as runs:
            items = next(runs, [])
    except Damaged as damage:
        raise probe.file.error(damage.problem) from None
    if not items and probe.opening.startswith("["):
        return Plan(probe.file, "empty", [])
    first = [item for item in islice(items, SAMPLE_ROWS) if isinstance(item, dict)]
    if not first:
        raise probe.file.error('it is JSON, but not an array of objects such as {"source": "a", "target": "b"}')
    reading, found, table = read_objects_as(probe, first)
    piece = JsonArrayPiece(probe.file, probe.encoding, reading)
    return Plan(probe.file, found.crawler or "json", [piece], "item", table=table, notes=found.notes)


def _item_runs(file: InputFile, encoding: str, run_bytes: int) -> Generator[list[Any], None, None]:
    """The array's items, about so many bytes' worth at a time. Raises `Damaged` after the last that is whole."""
    import ijson

    items = ijson.sendable_list()
    parser = ijson.items_coro(items, "item", multiple_values=True)  # Scrapy appends a further array to an old file
    in_run = in_item = 0
    damage = None
    try:
        for index, block in enumerate(text_blocks(file, encoding, 1 << 16)):
            before = len(items)
            parser.send(block if index else block.removeprefix(codecs.BOM_UTF8) or b" ")
            in_run += len(block)
            in_item = in_item + len(block) if len(items) == before else 0
            if in_item > MAX_ITEM:
                raise Damaged(f"the item is longer than {MAX_ITEM >> 20} MiB, which is the limit", fatal=True)
            if items and in_run >= run_bytes:
                yield list(items)
                items.clear()
                in_run = 0
        parser.close()
    except Damaged as error:
        damage = error
    except (ijson.JSONError, UnicodeError, ArithmeticError) as error:
        reason = re.split(r"[\n\\]", str(error).removeprefix("b'"))[0]  # ijson may give the repr of bytes
        is_encoding = isinstance(error, UnicodeError) or "UTF8" in str(error)
        problem = undecodable(encoding) if is_encoding else f"this is not valid JSON: {reason}"
        damage = Damaged(problem, fatal=False)
    if items:
        yield list(items)
    if damage:
        raise damage
