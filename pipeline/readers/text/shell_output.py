"""Ways in which database shells print a table that are not delimited text, and would be misread as such."""

import re

from crawlrank.graphs.tables.headings import has_known_pair

_AS_CSV = "Export the table as CSV: `.mode csv` in sqlite3 and DuckDB, or `--csv` in psql"
_STATEMENT = re.compile(
    r"INSERT INTO .*VALUES|CREATE TABLE .*\(|DROP TABLE .*;|BEGIN( TRANSACTION)?;|PRAGMA \w+=|SET \w+ = .*;|/\*!\d"
)
_RECORD_TITLE = re.compile(r"-\[ RECORD 1 \]|\*{3,} 1\. row \*{3,}")
_LITERAL = r"(?:'(?:[^']|'')*+'|[-+.\deE]++|NULL)"
_ROW_OF_LITERALS = re.compile(rf"{_LITERAL}(?:[,;|\t ] ?{_LITERAL})*")


def shell_output_problem(opening: str) -> str | None:
    """What the layout is and what to do about it, if a file that opens with this text has one of these."""
    lines = [line.strip() for line in opening.splitlines()[:60]]
    if len(lines) > 2:
        del lines[-1]  # it may be cut short
    filled = [line for line in lines if line and not line.startswith("--")]
    if not filled:
        return None
    if re.match("[┌╭╔┏][─═━]", filled[0]):
        return f"it is a table drawn in a box, as sqlite3's `.mode box` and DuckDB print it. {_AS_CSV}"
    if _STATEMENT.match(filled[0]):
        return f"it holds SQL statements, as a dump or sqlite3's `.mode insert` does. {_AS_CSV}"
    if _RECORD_TITLE.match(filled[0]) or _has_a_field_a_line(opening):
        return f"it has one field on each line, as `psql -x` and sqlite3's `.mode line` print a table. {_AS_CSV}"
    rows = filled[1:] or filled  # a quoted header above numbers does no harm
    if all(map(_ROW_OF_LITERALS.fullmatch, filled)) and any("'" in row for row in rows):
        return f"its names are in single quotes, as sqlite3's `.mode quote` writes them. {_AS_CSV}"
    return None


def _has_a_field_a_line(opening: str) -> bool:
    """Whether blank lines part records of `heading|value` or `heading = value`, with the same headings in each."""
    records = []
    for block in re.split(r"\r?\n\r?\n", opening.strip())[:2]:
        fields = [re.match(r"\s*([^\W\d][\w ]{0,60}?)(\|| = )", line) for line in block.splitlines()]
        headings = [field[1] for field in fields if field]
        if len(headings) < max(len(fields), 2) or len(set(headings)) < len(headings):
            return False
        records.append(headings)
    if len(records) == 2:
        return records[0] == records[1]
    first_line = opening.partition("\n")[0]
    return has_known_pair(records[0]) and not has_known_pair(first_line.split("|"))
