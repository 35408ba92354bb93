"""Delimited text: CSV and its kin, a workbook's sheet, and SNAP's edge lists."""

import re
from dataclasses import replace

from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.tables.cells import Kind, is_number_or_url
from crawlrank.pipeline.readers.plan import Declared, Plan
from crawlrank.pipeline.readers.probe import Probe
from crawlrank.pipeline.readers.tables.choices import read_as
from crawlrank.pipeline.readers.text.lines import undecodable, undecodable_bytes
from crawlrank.pipeline.readers.text.pieces import text_pieces
from crawlrank.pipeline.readers.text.records import Dialect
from crawlrank.pipeline.readers.text.sniff import TextTable, table_at
from crawlrank.pipeline.settings.run_settings import SEPARATORS, InputSettings

_SNAP = re.compile(r"#\s*((un)?directed\b|nodes:\s*\d)", re.IGNORECASE)


def recognise(_probe: Probe) -> str:
    return "csv"


def plan(probe: Probe, format: str) -> Plan:
    if format == "xlsx" and not probe.file.is_sheet:
        raise probe.file.error("it is not an xlsx workbook")
    table = _printed_frame(probe) or probe.table
    if table.headings is None and probe.head.is_all and table.start >= len(probe.head.text):
        return Plan(probe.file, "empty", [])
    is_one_row = table.headings is None and probe.head.is_all and len(table.first_rows) == 1
    only_row = table.first_rows[0].cells if is_one_row else None
    try:
        return replace(_plan_rows(probe, table), only_row=only_row)
    except InputError as error:
        if len(undecodable_bytes(probe.head.text)):  # a word may have been misread
            error = InputError(f"{error}. Also, {undecodable(table.encoding)}")
        if only_row is None:
            raise error from None
        return Plan(probe.file, "csv", [], only_row=only_row, refusal=error)


def _printed_frame(probe: Probe) -> TextTable | None:
    """A data frame as R and pandas print it: the header is indented, past a column of row numbers that it omits."""
    settings = probe.settings
    head = probe.head
    if not head.text.startswith(b"  ") or settings.header is False or settings.separator not in (None, "space"):
        return None
    rows = head.rows(" ", False)
    if len(rows) < 2:
        return None
    header, *body = rows
    if header.fields < 2 or header.is_marked or any(map(is_number_or_url, header.cells)):
        return None
    if any(row.fields != header.fields + 1 or not row.cells[0].isdigit() for row in body):
        return None
    indent = len(head.text) - len(head.text.lstrip(b" "))
    numbers = {row.cells[0] for row in body}
    first_lines = head.text.splitlines()[1:3]
    if (
        len(numbers) < len(body)
        or max(map(len, numbers)) >= indent
        or not all(line[:1].isdigit() for line in first_lines)
    ):
        return None
    header = header._replace(cells=["", *header.cells], fields=header.fields + 1)
    return table_at(probe.file, head, Dialect(" ", settings.quotes, header.fields), [header, *body], 0, True)


def _plan_rows(probe: Probe, table: TextTable) -> Plan:
    settings = probe.settings
    separator = next(name for name, sign in SEPARATORS.items() if sign == table.dialect.separator)
    found, reading = read_as(table.sample(), settings, separator)
    if settings.source and settings.target and table.headings is None:
        # No name holds a tab, and no number a space.
        is_safe = separator == "tab" or (separator == "space" and table.kinds[:2] == [Kind.NUMBER] * 2)
        table = replace(table, allows_further_fields=is_safe)
    titles = [line for line in table.preamble if line.strip()[0] not in "#%"]
    declared = _snap_header(table) if settings.format in ("auto", "snap") else None
    own_format = "xlsx" if probe.file.is_sheet else "csv"
    return Plan(
        probe.file,
        found.crawler or ("snap" if declared else own_format),
        text_pieces(table, found.interpreter, probe.split),
        unit="row" if probe.file.is_sheet else "line",
        before=table.lines_before,
        table=reading,
        notes=[*(f"the line {shown(line)} was read as a title" for line in titles[:3]), *found.notes],
        declared=declared or Declared(),
        rows_if_size_line=_rows_if_size_line(table, settings),
    )


def _snap_header(table: TextTable) -> Declared | None:
    """SNAP's directed files also say "each unordered pair of nodes is saved once", so only the first word counts."""
    lines = [line.strip() for line in table.preamble if _SNAP.match(line.strip())]
    if not lines:
        return None

    def count(word: str) -> int | None:
        found = re.search(rf"{word}:\s*(\d{{1,18}})", " ".join(lines), re.IGNORECASE)
        return int(found[1]) if found else None

    is_undirected = any(re.match(r"#\s*undirected", line, re.IGNORECASE) for line in lines)
    return Declared(is_undirected, count("nodes"), count("edges"))


def _rows_if_size_line(table: TextTable, settings: InputSettings) -> int | None:
    """The rows that the file has if its first is `pages links`, or `pages pages links` as in Matrix Market."""
    rows = [row.cells for row in table.first_rows]
    if table.headings or settings.header is False or len(rows) < 5:
        return None
    if not all(re.fullmatch("[0-9]{1,18}", cell) for cell in rows[0] + [cell for row in rows for cell in row[:2]]):
        return None
    *pages, links = map(int, rows[0])
    others = {int(cell) for row in rows[1:] for cell in row[:2]}
    fits = len(set(pages)) == 1 and max(others) <= pages[0] and (len(pages) == 2 or links > pages[0])
    return links + 1 if fits else None
