"""When a table is a list of links: only if nothing in its first rows speaks against that.

Each sign below looks for one way in which a table can be something else, and says what it seems to be and which
options settle it. Files and DataFrames pass the same signs.
"""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.tables.cells import Kind, is_href, is_integer, is_list, kind_of, share
from crawlrank.graphs.tables.headings import (
    LinkColumns,
    choose_columns,
    has_known_pair,
    is_headed,
    names_an_end,
    squashed,
)
from crawlrank.graphs.tables.link_types import FEW_WORDS, asset_type, holds_truth_values, link_type_column
from crawlrank.graphs.tables.sample import TableChoices, TableSample
from crawlrank.graphs.tables.vocabulary import ATTRIBUTE, IDENTIFIER, MEASURE, PAGE_FACT, RELATION, USUAL_ENDS

_BRACKETED = re.compile(r"\[.*\]|\{.*\}")
_MEDIA_TYPE = re.compile(r"(text|image|application)/[\w.+-]+(\s*;.*)?")
_STATUS_CODE = re.compile("0|[1-5][0-9][0-9]")


class Doubt(NamedTuple):
    problem: str  # what the table seems to be, and why
    remedy: str
    line: int | None = None


class Reading(NamedTuple):
    """A table, and the columns that would be taken for its links."""

    sample: TableSample
    link: LinkColumns
    choices: TableChoices

    @property
    def sources(self) -> list[str]:
        return self.sample.columns[self.link.source]

    @property
    def targets(self) -> list[str]:
        return self.sample.columns[self.link.target]

    @property
    def is_labelled(self) -> bool:
        """Whether the user or the header says which columns are the link."""
        return self.choices.names_both_ends or has_known_pair(self.sample.headings)

    def naming_options(self) -> str:
        """The options that say that these columns name pages."""
        if self.choices.format == "adjlist":
            return self.sample.option("names", "text")
        name = self.sample.column_name
        return self.sample.options(source=name(self.link.source), target=name(self.link.target))

    def adjacency_remedy(self) -> str:
        """How to read rows that each hold a page and its targets. Only text of that one shape is an adjacency list."""
        sample = self.sample
        if self.choices.format == "adjlist":
            return "Put the same separator between all names, and name it with --separator"
        has_other_columns = bool(sample.headings) and len(sample.columns) > 2
        if not sample.text_rows or self.link.source != 0 or has_other_columns:
            return "Make a row of each link, as pandas' `explode` does"
        header = " --header" if sample.headings else ""
        return f"If each row is a page and then its targets, give --format adjlist{header}"


Sign = Callable[[Reading], Doubt | None]


def link_columns(sample: TableSample, choices: TableChoices) -> LinkColumns:
    """The columns that hold a table's links. Raises `InputError` if the table seems to be something else."""
    try:
        link = choose_columns(sample, choices)
    except InputError:
        # What the table seems to be is a better answer than that its columns are unclear.
        if len(sample.columns) >= 2 and not choices.names_both_ends:
            source, target = [*sample.columns_of(Kind.URL), 0, 1][:2]
            guess = LinkColumns(source, target if target != source else 1, None)
            _check(Reading(sample, guess, choices), _SIGNS_OF_SHAPE)
        raise
    _check(Reading(sample, link, choices), _SIGNS_OF_SHAPE + _SIGNS_OF_CONTENT)
    return link


def _check(reading: Reading, signs: tuple[Sign, ...]) -> None:
    for sign in signs:
        if doubt := sign(reading):
            pairs = zip(reading.sources[:3], reading.targets[:3], strict=False)
            preview = ", ".join(f"{shown(source[:80])} -> {shown(target[:80])}" for source, target in pairs)
            message = f"{doubt.problem}. Read as links, its first rows would be {preview}. {doubt.remedy}"
            raise reading.sample.error(message, doubt.line)


def _single_column(reading: Reading) -> Doubt | None:
    rows = reading.sample.text_rows
    if len(rows) < 2 or any(row.fields > 1 for row in rows) or reading.is_labelled:
        return None
    remedy = "A list of pages goes to --nodes. If the rows do have two fields, name their separator with --separator"
    return Doubt("it has one column, so the target is missing", remedy, rows[0].line)


def _uneven_rows(reading: Reading) -> Doubt | None:
    """Under a header, short rows only lack their last cells. A lone name is a bad row, and gets its own message."""
    sample = reading.sample
    rows = [row for row in sample.text_rows if row.fields > 1]
    if not rows or reading.choices.names_both_ends:
        return None
    if sample.headings:
        usual = len(sample.headings)
        odd = [row for row in rows if row.fields > usual]
        if has_known_pair(sample.headings):
            return None
    else:
        counts = Counter(row.fields for row in rows)
        usual = min(counts, key=lambda fields: (-counts[fields], fields))
        odd = [row for row in rows if row.fields != usual]
    if not odd or (reading.choices.skips_bad_rows and 3 * len(odd) <= len(rows)):
        return None
    problem = f"the row has {odd[0].fields} fields, not {usual}"
    first_cells = [cells[0] for cells in sample.columns]
    if odd == rows[:1] and not sample.headings and first_cells[0].isdigit() and first_cells[0] == first_cells[1]:
        remedy = "Delete it; or if this is a Matrix Market file, put back its first line, %%MatrixMarket ..."
        return Doubt(f"{problem}, so it seems to be a line of sizes", remedy, odd[0].line)
    remedy = (
        f"{reading.adjacency_remedy()}. A name that holds the separator needs quotes. "
        f"To ignore the further fields, give {reading.naming_options()}"
    )
    return Doubt(f"{problem}, as in an adjacency list or a line of sizes", remedy, odd[0].line)


def _matrix(reading: Reading) -> Doubt | None:
    sample = reading.sample
    if reading.is_labelled or len(sample.columns) < 3 or len(sample) < 2:
        return None
    is_matrix = _is_labelled_matrix(sample) if sample.headings else _is_bare_matrix(sample)
    if not is_matrix:
        return None
    remedy = "Save it as a list of links or as Matrix Market, or pass it to crawlrank.Graph.from_scipy"
    return Doubt("it seems to be an adjacency matrix", remedy)


def _is_labelled_matrix(sample: TableSample) -> bool:
    """Whether the first column repeats the headings of the others, which hold numbers."""
    column_labels = (sample.headings or [])[1:]
    if column_labels == ["0", "1"] or len(sample) > len(column_labels):  # pandas heads unnamed columns 0 and 1
        return False
    row_labels = sample.columns[0]
    numeric = len(sample.columns_of(Kind.NUMBER, Kind.EMPTY))
    return numeric >= len(column_labels) and row_labels == column_labels[: len(row_labels)]


def _is_bare_matrix(sample: TableSample) -> bool:
    """Whether it is all numbers: wide and with a zero in each column, or square and all zeros and ones."""
    width = len(sample.columns)
    if len(sample.columns_of(Kind.NUMBER, Kind.EMPTY)) < width:
        return False
    if width > 4 and all("0" in cells for cells in sample.columns):
        return True
    return width == len(sample) and set().union(*sample.columns) <= {"0", "1"}


def _page_list(reading: Reading) -> Doubt | None:
    sample = reading.sample
    if reading.is_labelled or not len(sample) or len(set(reading.sources)) < len(reading.sources):
        return None
    describing = [column for column in range(len(sample.columns)) if _describes_pages(reading, column)]
    if not describing:
        return None
    names = shown([sample.column_name(column) for column in describing[:3]])
    remedy = (
        f"Rank an export of links, such as Screaming Frog's All Inlinks; a list of pages goes to "
        f"{sample.option('nodes')}, and a table of their facts to {'--join' if sample.file else 'the method join'}. "
        f"If these are links, give {reading.naming_options()}"
    )
    return Doubt(f"it seems to be a list of pages: each occurs once, beside the columns {names}", remedy)


def _describes_pages(reading: Reading, column: int) -> bool:
    sample = reading.sample
    heading = squashed(sample.heading(column))
    if column == reading.link.target:
        is_copy = len(sample) > 1 and bool(heading) and reading.targets == reading.sources
        return is_copy or is_headed(sample, column, f"{ATTRIBUTE}|{PAGE_FACT}") or _holds_other_things(reading)
    if column == reading.link.source or sample.kinds[reading.link.source] != Kind.URL:
        return False
    return is_headed(sample, column, PAGE_FACT) or share(_MEDIA_TYPE.fullmatch, sample.columns[column]) > 0.5


def _holds_other_things(reading: Reading) -> bool:
    """Whether the sources are headed as pages, and neither the targets nor their heading speak of pages."""
    sample = reading.sample
    source, target = reading.link.ends
    if len(sample) < 2 or sample.kinds[target] == Kind.URL or not is_headed(sample, source, IDENTIFIER):
        return False
    heading = squashed(sample.heading(target))
    if names_an_end(heading) or re.search(RELATION, heading) or squashed(sample.heading(source)) in heading:
        return False
    sources = set(reading.sources)
    return share(lambda name: name in sources, reading.targets) < 0.5


def _measures(reading: Reading) -> Doubt | None:
    """Counts are integers, as pages' ids are, so only a heading such as `views` or `degree` tells them apart."""
    sample = reading.sample
    if reading.is_labelled:
        return None
    for column in reading.link.ends[::-1]:
        if sample.kinds[column] == Kind.NUMBER and is_headed(sample, column, MEASURE):
            problem = (
                f"it seems to be a list of pages or a table of counts: "
                f"the column {shown(sample.column_name(column))} holds amounts, not pages"
            )
            return Doubt(problem, f"If these are links, give {reading.naming_options()}")
    return None


def _unknown_export(reading: Reading) -> Doubt | None:
    """Screaming Frog's exports have the same shape in every language, also where no word of them is known."""
    sample = reading.sample
    if reading.choices.takes_every_row or sample.kinds[:3] != [Kind.WORD, Kind.URL, Kind.URL]:
        return None
    # Headings in another language may be known, but its word for Follow is not.
    is_in_english = any(re.search(USUAL_ENDS["target"], squashed(sample.heading(column))) for column in (1, 2))
    if len(set(sample.columns[0])) > FEW_WORDS or (is_in_english and has_known_pair(sample.headings)):
        return None
    has_status = any(share(_STATUS_CODE.fullmatch, cells) > 0.9 for cells in sample.columns[3:])
    if not (has_status and any(map(holds_truth_values, sample.columns[3:]))):
        return None
    return _export_doubt(sample, 0, sample.columns[0][0])


def _asset_rows(reading: Reading) -> Doubt | None:
    column = link_type_column(reading.sample, reading.link)
    if column is None or reading.choices.takes_every_row:
        return None
    word = asset_type(reading.sample, column, reading.link)
    return None if word is None else _export_doubt(reading.sample, column, word)


def _export_doubt(sample: TableSample, column: int, word: str) -> Doubt:
    problem = (
        f"it seems to be a crawler's export whose link types are not understood: "
        f"the column {shown(sample.column_name(column))} holds {shown(word)}"
    )
    remedy = (
        "Export it in English, or keep only the hyperlinks and delete that column. "
        f"To take every row for a link, give {sample.option('format', 'csv')}"
    )
    return Doubt(problem, remedy)


def _unexplained_columns(reading: Reading) -> Doubt | None:
    sample = reading.sample
    choices = reading.choices
    if sample.headings or choices.names_both_ends or choices.weight is not None or choices.is_unweighted:
        return None
    others = [column for column in sample.columns_of(Kind.NUMBER, Kind.URL, Kind.WORD) if column not in reading.link]
    if not others or sample.columns_of(Kind.URL) == sorted(reading.link.ends):
        return None
    numeric = [column for column in others if sample.kinds[column] == Kind.NUMBER]
    remedy = (
        f"To ignore the other columns, give {sample.option('weight', 'none')}. "
        f"If other columns are the link, name them with {sample.option('source')} and {sample.option('target')}"
    )
    if any(cell.startswith("{") for column in others for cell in sample.columns[column]):
        remedy = f"If NetworkX wrote it, give --format edgelist. {remedy}"
    elif numeric:
        name = sample.column_name
        weighted = sample.options(
            source=name(reading.link.source), target=name(reading.link.target), weight=name(numeric[0])
        )
        remedy = f"For weighted links, give {weighted}. {remedy}"
    problem = f"it has {len(others) + 2} columns and no header, so they may hold weights, an index, dates or relations"
    return Doubt(problem, remedy)


def _tuples(reading: Reading) -> Doubt | None:
    """Rows such as (1,2) or Row(a=1, b=2), cut at the comma."""

    def opens(cell: str) -> bool:
        return bool(re.match(r"\w*[(\[{][^)\]}]*$", cell))

    if reading.choices.names_are_text or not all(map(opens, reading.sources)) or not len(reading.sample):
        return None
    remedy = f"Save it as CSV. If the brackets belong to the names, give {reading.sample.option('names', 'text')}"
    return Doubt("its rows seem to be tuples or lists, as Spark's saveAsTextFile writes them", remedy)


def _lists_of_targets(reading: Reading) -> Doubt | None:
    if reading.choices.names_are_text or not _has_lists(reading):
        return None
    remedy = f"{reading.adjacency_remedy()}. If each cell is one name, give {reading.sample.option('names', 'text')}"
    return Doubt("it seems to be an adjacency list: its cells hold lists of pages", remedy)


def _has_lists(reading: Reading) -> bool:
    joined = "".join(reading.targets)
    if not any(separator in joined for separator in " ,;|@[({"):
        return False
    sources = set(reading.sources)
    if share(_BRACKETED.fullmatch, reading.targets) > 0.5 and not any(map(_BRACKETED.fullmatch, sources)):
        return True
    if reading.sample.kinds[reading.link.source] in (Kind.NUMBER, Kind.URL):
        return share(is_list, reading.targets) >= 0.2  # fewer than that are bad rows

    def lists_sources(cell: str) -> bool:
        parts = [part for part in re.split(r"""[\s,;|\[\]{}'"]+""", cell) if part]
        return cell not in sources and len(parts) > 1 and sources.issuperset(parts)

    return len(sources) == len(reading.sources) and share(lists_sources, reading.targets) >= 0.1


def _unlike_ends(reading: Reading) -> Doubt | None:
    sample = reading.sample
    if reading.choices.names_both_ends or reading.choices.names_are_text or len(sample) < 2:
        return None
    if sample.kinds[reading.link.source] == sample.kinds[reading.link.target] == Kind.URL:
        return None
    for one, other in reading.link.ends, reading.link.ends[::-1]:
        held = _held_by_one_end_only(sample.kinds[one], sample.values[one], sample.values[other])
        if held:
            problem = (
                f"the column {shown(sample.column_name(one))} holds {held} and the column "
                f"{shown(sample.column_name(other))} mostly does not, so a row may be a page and a count or a label"
            )
            return Doubt(problem, f"If both name pages, give {reading.naming_options()}")
    return None


def _held_by_one_end_only(kind: Kind, cells: list[str], others: list[str]) -> str | None:
    """What the cells hold, if most of the other end's are something else."""
    if kind == Kind.URL and "/" in "".join(cells):  # `www.` alone may start a host's name among other hosts
        return "URLs" if others and share(is_href, others) < 0.5 else None
    # A file that is sorted by source may open with the many links of one page, called 1984.
    if kind != Kind.NUMBER or len(set(cells)) < 2 or not others or "".join(others).isdigit():
        return None
    if share(is_integer, cells) >= 0.9:
        alike = share(lambda cell: cell.isdigit() or is_integer(cell) or is_list(cell), others)
        return "integers" if alike < 0.5 else None
    return "numbers" if share(lambda cell: kind_of(cell) == Kind.NUMBER, others) < 0.5 else None


# The first group needs only a guess at the link's columns.
_SIGNS_OF_SHAPE: tuple[Sign, ...] = (_single_column, _uneven_rows, _matrix, _unknown_export, _asset_rows, _page_list)
_SIGNS_OF_CONTENT: tuple[Sign, ...] = (_tuples, _unexplained_columns, _lists_of_targets, _unlike_ends, _measures)
