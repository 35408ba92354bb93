"""Files that hold other files: zip archives, and workbooks, whose sheet is saved as text for the table reader."""

import re
import zipfile
from dataclasses import replace
from typing import Any

import xxhash

from crawlrank.graphs.errors import shown, suggestion
from crawlrank.graphs.tables.headings import has_known_pair
from crawlrank.pipeline.readers.sources.files import InputFile, is_side_file
from crawlrank.pipeline.readers.sources.streams import EXPANDS_TOO_MUCH, FREE_EXPANSION, MAX_EXPANSION, raw_bytes
from crawlrank.pipeline.store import Store

MAX_SHEET_BYTES, MAX_SHEET_CELLS = 2 << 30, 50_000_000


def unpacked(file: InputFile, sheet: str | None, spool: Store) -> list[InputFile]:
    """The files that this one holds, or else itself."""
    with raw_bytes(file) as raw:
        start = raw.read(8)
        if start.startswith(b"\xd0\xcf\x11\xe0"):
            raise file.error("it is an old or a password-protected workbook. Save it as xlsx or CSV")
        if not start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            return [file]
        if file.member:
            raise file.error("it is an archive or a workbook inside an archive. Unpack it first")
        with zipfile.ZipFile(raw) as archive:
            members = sorted(
                (member for member in archive.infolist() if not member.is_dir()), key=lambda it: it.filename
            )
            size = sum(member.file_size for member in members)
            if size > FREE_EXPANSION + MAX_EXPANSION * file.size:
                raise file.error(EXPANDS_TOO_MUCH)
            if any(member.flag_bits & 1 for member in members):
                raise file.error("it is protected by a password. Unpack it first")
            if "xl/workbook.xml" in archive.namelist():
                if size > MAX_SHEET_BYTES or _cells(file, archive) > MAX_SHEET_CELLS:
                    raise file.error(
                        f"it is past the limit for a workbook: {MAX_SHEET_CELLS:,} cells or 2 GiB. Save it as CSV"
                    )
                raw.seek(0)
                return [_sheet_as_text(file, raw, sheet, spool)]
    inside = [
        replace(file, name=f"{file.name}/{member.filename}", size=member.compress_size, member=member.filename)
        for member in members
        if not is_side_file(member.filename)
    ]
    return [each for member in inside for each in unpacked(member, sheet, spool)]


def _cells(file: InputFile, archive: zipfile.ZipFile) -> int:
    """The largest sheet's extent, if any reaches past column Z. The reader makes room for all of it, empty or not."""
    most = 0
    for name in filter(re.compile(r"xl/worksheets/[^/]*\.xml").fullmatch, archive.namelist()):
        columns, rows = 1, 1
        with archive.open(name) as sheet:
            while block := sheet.read(1 << 22):
                if b"</f>" in block and re.search(rb'(?<!t="str")><f>[^<]*</f>(<v ?/>|<v></v>|</c>)', block):
                    raise file.error(
                        "it has formulas with no saved values. Open it in a spreadsheet, and save it again"
                    )
                wide = max(set(re.findall(rb'r="([A-Z]{2,3})[0-9]', block)), key=lambda it: (len(it), it), default=b"A")
                columns = max(columns, sum((letter - 64) * 26**place for place, letter in enumerate(wide[::-1])))
                rows = max([rows, *map(int, re.findall(rb'r="[A-Z]*([0-9]{1,10})"', block[-4000:]))])
        most = max(most, columns * rows)
    return most


def _sheet_as_text(file: InputFile, raw: Any, wanted: str | None, spool: Store) -> InputFile:
    import python_calamine

    try:
        book = python_calamine.CalamineWorkbook.from_filelike(raw)
        if wanted is not None and wanted not in book.sheet_names:
            raise file.error(
                f"it has no sheet {shown(wanted)}, only {book.sheet_names}.{suggestion(wanted, book.sheet_names)}"
            )
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names if wanted in (None, name)
        ]
    except python_calamine.CalamineError as error:
        raise file.error(f"cannot be read as a workbook: {error}") from None
    sheets = [sheet for sheet in sheets if sheet.height]
    if len(sheets) > 1:
        sheets = [
            each for each in sheets if any(has_known_pair(list(map(str, row))) for row in each.to_python(nrows=12))
        ] or sheets
    if len(sheets) > 1:
        raise file.error(
            f"the links could be on any of the sheets {[each.name for each in sheets]}. Name one with --sheet"
        )

    # Blank lines for the rows above the first cell, so that lines are numbered as rows are.
    text = "".join("\n" * (sheet.start or (0, 0))[0] + "\n".join(map(_line, sheet.to_python())) for sheet in sheets)
    name, content = xxhash.xxh3_64_hexdigest(file.url.encode()), text.encode()
    with spool.writing(name) as saved:
        saved.write(content)
    return replace(file, url=spool.path(name), size=len(content), is_sheet=True)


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
