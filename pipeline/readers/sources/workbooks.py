"""xlsx workbooks: which sheets hold the links, saved as tab-separated text for the table reader."""

import re
import zipfile
from dataclasses import replace
from typing import Any

import xxhash

from crawlrank.graphs.errors import shown, suggestion
from crawlrank.graphs.tables.cells import Kind, kind_of
from crawlrank.graphs.tables.headings import has_known_pair
from crawlrank.graphs.tables.sample import SAMPLE_ROWS
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.storage.store import Store

MAX_BYTES = 2 << 30
MAX_CELLS = 50_000_000
FULL_SHEET = 1_048_576  # the rows that Excel allows
ALL_SHEETS = "*"  # which no sheet may be called
_UNCOMPUTED_FORMULA = re.compile(rb'(?<!t="str")><f>[^<]*</f>(<v ?/>|<v></v>|</c>)')


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return "xl/workbook.xml" in archive.namelist()


def sheets_as_text(
    file: InputFile, archive: zipfile.ZipFile, raw: Any, wanted: str | None, spool: Store
) -> list[InputFile]:
    """A file for each sheet of links. `archive` is the workbook as a zip file, and `raw` its bytes."""
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES or _extent(file, archive) > MAX_CELLS:
        raise file.error(f"it is past the limit for a workbook: {MAX_CELLS:,} cells or 2 GiB. Save it as CSV")
    raw.seek(0)
    sheets = _filled_sheets(file, raw, wanted)
    if wanted is None:
        sheets = _sheets_of_links(file, sheets)
    files = []
    for sheet in sheets:
        name = f"{file.name}, sheet {shown(sheet.name)}" if len(sheets) > 1 else file.name
        lines = list(map(_line, sheet.to_python()))
        first_row = 1 + (sheet.start[0] if sheet.start else 0)
        if sheet is not sheets[0] and _header(sheets[0]) and _continues(sheet, sheets[0]):
            lines.insert(0, "\t".join(_header(sheets[0])))
            first_row -= 1
        content = "\n".join(lines).encode()
        saved_as = xxhash.xxh3_64_hexdigest(f"{file.url}/{sheet.name}".encode())
        with spool.writing(saved_as) as saved:
            saved.write(content)
        files.append(replace(file, url=spool.path(saved_as), name=name, size=len(content), first_row=first_row))
    return files


def _extent(file: InputFile, archive: zipfile.ZipFile) -> int:
    """The cells of the largest sheet, if any reaches past column Z. The reader allocates empty ones too."""
    most = 0
    for name in filter(re.compile(r"xl/worksheets/[^/]*\.xml").fullmatch, archive.namelist()):
        columns = rows = 1
        with archive.open(name) as sheet:
            while block := sheet.read(1 << 22):
                if b"</f>" in block and _UNCOMPUTED_FORMULA.search(block):
                    raise file.error(
                        "it has formulas with no saved values. Open it in a spreadsheet, and save it again"
                    )
                columns = max([columns, *map(_column_number, set(re.findall(rb'r="([A-Z]{2,3})[0-9]', block)))])
                rows = max([rows, *map(int, re.findall(rb'r="[A-Z]*([0-9]{1,10})"', block[-4000:]))])
        most = max(most, columns * rows)
    return most


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _filled_sheets(file: InputFile, raw: Any, wanted: str | None) -> list[Any]:
    import python_calamine

    try:
        book = python_calamine.CalamineWorkbook.from_filelike(raw)
        names = book.sheet_names
        if wanted is not None and wanted != ALL_SHEETS:
            if wanted not in names:
                raise file.error(f"it has no sheet {shown(wanted)}, only {names}.{suggestion(wanted, names)}")
            names = [wanted]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    except python_calamine.CalamineError as error:
        raise file.error(f"cannot be read as a workbook: {error}") from None
    return [sheet for sheet in sheets if sheet.height]


def _sheets_of_links(file: InputFile, sheets: list[Any]) -> list[Any]:
    """The only sheet that could hold links; or several, if the links overflow from each into the next."""
    headed = [sheet for sheet in sheets if _header(sheet)]
    if headed:
        sheets = [sheet for sheet in sheets if sheet in headed or _continues(sheet, headed[0])]
    if not all(map(_is_full, sheets[:-1])):
        raise file.error(
            f"the links could be on any of the sheets {[sheet.name for sheet in sheets]}, or go on from one to the "
            f"next. Name one with --sheet, or give --sheet '{ALL_SHEETS}' for all of the workbook's"
        )
    if sheets and _is_full(sheets[-1]):
        raise file.error(
            f"the sheet {shown(sheets[-1].name)} has as many rows as a sheet can hold, so links were likely cut off. "
            "Export them as CSV; or if it is whole, name it with --sheet"
        )
    return sheets


def _is_full(sheet: Any) -> bool:
    return bool(sheet.end) and sheet.end[0] + 1 >= FULL_SHEET


def _first_rows(sheet: Any, count: int) -> list[list[str]]:
    return [[_spelled(cell).strip() for cell in row] for row in sheet.to_python(nrows=count)]


def _header(sheet: Any) -> list[str]:
    """The row near its top that holds a known pair of headings, or an empty one."""
    return next(filter(has_known_pair, _first_rows(sheet, 12)), [])


def _continues(sheet: Any, headed: Any) -> bool:
    """Whether a sheet has no header, and its first row is like the rows of another."""
    if _header(sheet) or not 2 <= sheet.width <= headed.width:
        return False
    first = _first_rows(sheet, 1)[0]
    rows = _first_rows(headed, SAMPLE_ROWS)
    typed = [(kind_of(cell), kind_of(other)) for cell, other in zip(first, rows[-1], strict=False) if cell and other]
    if len(typed) < 2 or any(own != other for own, other in typed[:3]):
        return False
    if any(own != Kind.WORD for own, _ in typed[:3]):
        return True
    # Any two words look like a link, so one of them must be a name that the other sheet has.
    names = {cell for row in headed.to_python() for cell in row if cell}
    return not names.isdisjoint(first)


def _line(row: list[Any]) -> str:
    """Tabs and line breaks inside a cell become spaces."""
    cells = [cell if type(cell) is str else _spelled(cell) for cell in row]
    line = "\t".join(cells)
    if "\n" in line or "\r" in line or line.count("\t") >= len(cells):
        return "\t".join(re.sub("[\t\r\n]+", " ", cell) for cell in cells)
    return line


def _spelled(cell: Any) -> str:
    is_whole = type(cell) is float and cell.is_integer() and abs(cell) <= 2**53
    return str(int(cell) if is_whole else cell)
