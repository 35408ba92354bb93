"""Partitioned tables. pandas, Spark and DuckDB move a column out of the files and into folders named `key=value`."""

import re
from dataclasses import dataclass, replace
from urllib.parse import unquote

import pyarrow as pa

from crawlrank.graphs.arrays.columns import texts
from crawlrank.graphs.errors import shown
from crawlrank.graphs.tables.batch import Batch, Cells, RowFilter, RowInterpreter
from crawlrank.graphs.tables.cells import Kind, kind_of
from crawlrank.graphs.tables.headings import columns_named, has_known_pair, squashed
from crawlrank.graphs.tables.sample import TableSample
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.settings.run_settings import InputSettings

_MISSING_VALUE = "__HIVE_DEFAULT_PARTITION__"
# Keys that only say when or in what lot the rows were saved.
_BATCH_KEY = re.compile(
    r"(crawl|fetch|load|ingest|event|snapshot|run|batch|partition)?(date|time|year|month|week|day|hour|d[st])"
    r"|(crawl|snapshot|run|batch|part|partition|shard|bucket)(id)?"
)
_LINK_PROPERTY_KEY = re.compile(r"weight|(link)?type?|\w*follow\w*")


def partition_values(file: InputFile) -> dict[str, str]:
    """The keys and values of the `key=value` folders that directly enclose a file, outermost first."""
    pairs = []
    for folder in reversed(file.name.split("/")[:-1]):
        match = re.fullmatch(r"([^=?&]+)=(.*)", folder)
        if match is None:
            break
        value = "" if match[2] == _MISSING_VALUE else unquote(match[2])
        pairs.append((unquote(match[1]), value))
    return dict(reversed(pairs))


def partition_columns(file: InputFile, sample: TableSample, settings: InputSettings) -> dict[str, str]:
    """The partition keys to read as further columns of a table of links, with their values in this file.

    Raises `InputError` if a key may be an end of the link, and nothing says whether it is or which.
    """
    headings = sample.headings or []
    chosen = {name.casefold() for name in (settings.source, settings.target, settings.weight) if name}
    values = {
        key: value
        for key, value in partition_values(file).items()
        if not columns_named(key, headings) and (key.casefold() in chosen or not _BATCH_KEY.fullmatch(squashed(key)))
    }
    if not values or not (headings or len(sample)):
        return {}
    names_both_ends = bool(settings.source and settings.target)
    if not headings:
        for key, value in values.items():
            may_matter = (
                _names_an_end(key) or _LINK_PROPERTY_KEY.fullmatch(squashed(key)) or _may_be_page(value, sample)
            )
            if may_matter and not names_both_ends:
                raise file.error(
                    f"it has no header, and its folder holds the partition column {shown(key)}. If the links need "
                    "that column, save the table as Parquet or unpartitioned. If not, give --source and --target"
                )
        return {}
    if names_both_ends or has_known_pair(headings):
        # A folder such as source=ahrefs must not compete with the file's own column of sources.
        return {key: value for key, value in values.items() if key.casefold() in chosen or not _names_an_end(key)}
    if not has_known_pair([*headings, *values]):
        for key, value in values.items():
            if _may_be_page(value, sample):
                raise file.error(
                    f"cannot tell whether the partition column {shown(key)}, which its folder holds, is an end of "
                    f"the link. Name two of {shown([*headings, *values])} with --source and --target"
                )
    return values


def extended_sample(sample: TableSample, values: dict[str, str]) -> TableSample:
    """The sample with these partition columns after its own."""
    if not values:
        return sample
    columns = [[value] * len(sample) for value in values.values()]
    return replace(sample, headings=[*(sample.headings or []), *values], columns=[*sample.columns, *columns])


def extended_interpreter(interpreter: RowInterpreter, width: int, values: dict[str, str]) -> RowInterpreter:
    """For an interpreter of an extended sample, one that asks only for the file's own `width` columns."""
    used = {column: value for column, value in enumerate(values.values(), width) if column in interpreter.columns}
    return _WithConstantColumns(interpreter, used) if used else interpreter


def constant_column(value: str, rows: int) -> pa.Array:
    return pa.repeat(texts([value])[0], rows)


@dataclass(frozen=True)
class _WithConstantColumns:
    interpreter: RowInterpreter
    values: dict[int, str]  # by column

    @property
    def columns(self) -> list[int]:
        stored = [column for column in self.interpreter.columns if column not in self.values]
        return stored or [0]  # one column is read in any case, to count the rows

    def batch(self, cells: Cells, row_filter: RowFilter) -> Batch:
        rows = len(row_filter.remaining)
        constants = {column: constant_column(value, rows) for column, value in self.values.items()}
        return self.interpreter.batch(cells | constants, row_filter)


def _names_an_end(key: str) -> bool:
    return has_known_pair([key, "target"]) or has_known_pair(["source", key])


def _may_be_page(value: str, sample: TableSample) -> bool:
    """Whether a partition's value looks like the cells that would otherwise be taken for the link."""
    if len(sample.columns) < 2 or kind_of(value) == Kind.URL:
        return True
    return len(sample.columns_of(Kind.URL)) < 2 and kind_of(value) in sample.kinds[:2]
