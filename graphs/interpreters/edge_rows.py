"""Edge tables: a link in each row, and perhaps columns for its weight, its direction and nofollow."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, to_arrow, to_numpy
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import shown
from crawlrank.graphs.interpreters.decimals import decimal_mark, with_decimal_points
from crawlrank.graphs.interpreters.name_rules import NameRules
from crawlrank.graphs.tables.batch import Batch, Cells, RowFilter
from crawlrank.graphs.tables.cells import TRUTH, Kind, coded, kind_of, present
from crawlrank.graphs.tables.headings import LinkColumns, column_headed, squashed
from crawlrank.graphs.tables.link_types import ASSET_URL, is_asset_word, is_backlink_report, link_type_column
from crawlrank.graphs.tables.rows import Faults, Rows, checked_ends, name_column, weight_column
from crawlrank.graphs.tables.sample import TableChoices, TableSample
from crawlrank.graphs.web import crawl

UNKNOWN = 255  # the code of a word that is not understood
_LINK_TYPE, _ASSET_TYPE = range(2)
_PADDING = " \t"
_DECIMAL_REMEDY = "If that is the decimal mark, give --decimal comma; if it separates thousands, --decimal point"
_FOLLOW_HEADINGS = "follow", "followed", "dofollow", "isfollow", "isfollowed", "isdofollow", "linkfollow"
_NOFOLLOW_HEADINGS = "nofollow", "isnofollow", "relnofollow", "nofollowed", "linknofollow", "nofollowlink"
_BOTH_WAYS = {"directed": 0, "": 0, "undirected": 1, "mutual": 1}  # by the words of Gephi's column Type


class FollowColumn(NamedTuple):
    """A column that says whether search engines follow each link."""

    column: int
    true_means: int | None  # LINK or NOFOLLOW; None where it lists attributes, of which nofollow may be one

    def kind_of(self, word: str) -> int:
        if "nofollow" in squashed(word):
            return crawl.NOFOLLOW
        if self.true_means is None or word in ("", "follow", "followed", "dofollow"):
            return crawl.LINK
        if word not in TRUTH:
            return UNKNOWN
        return crawl.LINK if TRUTH[word] == (self.true_means == crawl.LINK) else crawl.NOFOLLOW


class TypeColumn(NamedTuple):
    """A column of link types that showed no images or scripts in the first rows, but may further down."""

    column: int
    first_words: frozenset[str]  # in lower case
    plain_option: str  # how the user says that every row is a link

    @classmethod
    def of(cls, sample: TableSample, column: int) -> "TypeColumn":
        words = frozenset(word.strip().lower() for word in sample.columns[column])
        return cls(column, words, sample.option("format", "csv"))

    def check(self, types: pa.Array, targets: pa.Array, faults: Faults) -> None:
        """A row is bad if its type says that it is an image or a script, or is new and leads to such a file."""
        codes = coded(types, self._code)
        is_asset = codes == _ASSET_TYPE
        new = np.flatnonzero(codes == UNKNOWN)
        if len(new):
            leads_to_asset = pc.match_substring_regex(targets.take(to_arrow(new)).cast(TEXT), ASSET_URL)
            is_asset[new] = to_numpy(leads_to_asset.fill_null(False))
        problem = f"the row is of the type {{}}, and no hyperlink. To rank it too, give {self.plain_option}"
        faults.add(is_asset, problem, types)

    def _code(self, word: str) -> int:
        if is_asset_word(word):
            return _ASSET_TYPE
        return _LINK_TYPE if not word or word in self.first_words else UNKNOWN


@dataclass(frozen=True)
class EdgeRows:
    link: LinkColumns
    names: NameRules = field(default_factory=NameRules)
    decimal: str | None = None
    direction: int | None = None
    follow: FollowColumn | None = None
    link_type: TypeColumn | None = None
    trims_names: bool = False  # as the parser of delimited text does for its own cells
    comma_remedy: str = ""  # the advice for a weight such as 3,5

    @classmethod
    def of(cls, sample: TableSample, link: LinkColumns, choices: TableChoices) -> "EdgeRows":
        direction = _direction_column(sample, link)
        link_type = None if choices.takes_every_row else link_type_column(sample, link)
        return cls(
            link,
            names=NameRules() if choices.names_are_text else NameRules.of(sample, link),
            decimal=None if link.weight is None else decimal_mark(choices.decimal, sample.columns[link.weight]),
            direction=direction,
            follow=None if choices.takes_every_row or direction is not None else _follow_column(sample, link),
            link_type=None if link_type is None or link_type == direction else TypeColumn.of(sample, link_type),
            trims_names=not choices.names_are_text and _has_stray_padding(sample, link),
            comma_remedy=_DECIMAL_REMEDY if sample.file else "Read the table with decimal=',' or thousands=','",
        )

    @property
    def columns(self) -> list[int]:
        follow = None if self.follow is None else self.follow.column
        link_type = None if self.link_type is None else self.link_type.column
        wanted = *self.link, self.direction, follow, link_type
        return [column for column in dict.fromkeys(wanted) if column is not None]

    def batch(self, cells: Cells, row_filter: RowFilter) -> Batch:
        faults = row_filter.faults
        sources = self._names_in(cells, self.link.source, "source")
        targets = self._names_in(cells, self.link.target, "target")
        ends = checked_ends(sources, targets, faults)
        self.names.check(sources, faults)
        self.names.check(targets, faults, are_targets=True)
        return self.completed(ends, cells, row_filter)

    def _names_in(self, cells: Cells, column: int, role: str) -> pa.Array:
        names = name_column(cells[column], role)
        if self.trims_names and names.type == TEXT:
            names = pc.ascii_trim(names, _PADDING)
        return self.names.as_meant(names, column)

    def completed(self, ends: Rows, cells: Cells, row_filter: RowFilter) -> Batch:
        """The batch, given the links' ends: with what the other columns say of each."""
        faults = row_filter.faults
        self.names.check_rows(ends, faults)
        rows = ends
        kinds = None
        if self.link.weight is not None:
            numbers = with_decimal_points(cells[self.link.weight], self.decimal, faults)
            rows = rows._replace(weights=weight_column(numbers, faults, self.comma_remedy))
        if self.direction is not None:
            rows = rows._replace(undirected=_undirected(cells[self.direction], faults))
        if self.link_type is not None:
            self.link_type.check(cells[self.link_type.column], ends.targets, faults)
        if self.follow is not None:
            kinds = coded(cells[self.follow.column], self.follow.kind_of)
            faults.add(kinds == UNKNOWN, "{} does not say whether the link is followed", cells[self.follow.column])
            kinds = kinds[row_filter.used()]
        return Batch(row_filter.used_rows(rows), kinds=kinds)

    def notes(self, sample: TableSample, choices: TableChoices) -> list[str]:
        """What the user may not expect of how the other columns are read."""
        notes = []
        is_weight_open = self.link.weight is None and not choices.is_unweighted
        for column in range(len(sample.columns)):
            heading = squashed(sample.heading(column))
            name = f"the column {shown(sample.column_name(column))}"
            if column == self.direction:
                notes.append(f"{name} says which links are undirected")
            elif self.follow and column == self.follow.column:
                notes.append(f"{name} says which links are nofollow")
            elif column in self.link:
                continue
            elif heading in (*_FOLLOW_HEADINGS, *_NOFOLLOW_HEADINGS, "rel"):
                notes.append(f"{name} is ignored: every row is a link")
            elif is_weight_open and _may_weigh(sample, column):
                notes.append(f"{name} is ignored. To weigh links by it, name it with --weight")
        return notes


def _has_stray_padding(sample: TableSample, link: LinkColumns) -> bool:
    """Whether spaces stand around a URL, or around a name that the first rows also hold without them."""
    if sample.text_rows:
        return False
    names = {*sample.columns[link.source], *sample.columns[link.target]}
    trimmed = {name.strip(_PADDING) for name in names if name != name.strip(_PADDING)}
    return any(name in names or kind_of(name) == Kind.URL for name in trimmed)


def _may_weigh(sample: TableSample, column: int) -> bool:
    says_so = re.search("weight|count|freq|clicks|^[nw]$", squashed(sample.heading(column)))
    return sample.kinds[column] == Kind.NUMBER and bool(says_so or not sample.headings)


def _direction_column(sample: TableSample, link: LinkColumns) -> int | None:
    column = column_headed(sample.headings, "type")
    if column is None or column in link:
        return None
    words = {word.strip().lower() for word in present(sample.columns[column])}
    return column if words & set(_BOTH_WAYS) - {"mutual"} else None


def _undirected(types: pa.Array, faults: Faults) -> Array | None:
    codes = coded(types, lambda word: _BOTH_WAYS.get(word, UNKNOWN))
    faults.add(codes == UNKNOWN, "the Type {} is neither Directed nor Undirected", types)
    return codes == 1 if codes.any() else None


def _follow_column(sample: TableSample, link: LinkColumns) -> FollowColumn | None:
    nofollow = column_headed(sample.headings, *_NOFOLLOW_HEADINGS)
    if nofollow is not None and nofollow not in link:
        return FollowColumn(nofollow, crawl.NOFOLLOW)
    if sample.kinds[link.source] != Kind.URL:
        return None  # among people, say, `follow` means something else
    follow = column_headed(sample.headings, *_FOLLOW_HEADINGS)
    if follow is not None and follow not in link:
        return FollowColumn(follow, crawl.LINK)
    attributes = column_headed(sample.headings, "type") if is_backlink_report(sample) else None
    return None if attributes is None else FollowColumn(attributes, None)
