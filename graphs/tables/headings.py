"""Which columns hold the link: by the user's choice, by their headings, or by what they hold."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

from crawlrank.graphs.errors import InputError, shown, suggestion
from crawlrank.graphs.tables.cells import Kind
from crawlrank.graphs.tables.sample import TableChoices, TableSample
from crawlrank.graphs.tables.vocabulary import FILLERS, LINK_ON_PAGE, OTHER_ENDS, PAGE, USUAL_ENDS


class LinkColumns(NamedTuple):
    source: int
    target: int
    weight: int | None

    @property
    def ends(self) -> tuple[int, int]:
        return self.source, self.target


@lru_cache(1024)
def squashed(words: str) -> str:
    """Only the letters and digits, in lower case: `Source URL` and `source_url` are the same heading."""
    return re.sub(r"[\W_]", "", words[:200].casefold())


def column_headed(headings: Sequence[str] | None, *wanted: str) -> int | None:
    """The first column under the first of these squashed headings that the table has."""
    words = [squashed(heading) for heading in headings or []]
    return next((words.index(word) for word in wanted if word in words), None)


def has_known_pair(headings: Sequence[str] | None) -> bool:
    return bool(headings and _candidates("source", *headings) and _candidates("target", *headings))


def names_an_end(heading: str) -> bool:
    return any(_candidates(role, heading) for role in ("source", "target"))


def is_headed(sample: TableSample, column: int, pattern: str) -> bool:
    """Whether the whole of a column's squashed heading matches."""
    heading = squashed(sample.heading(column))
    return bool(heading and re.fullmatch(pattern, heading))


def columns_named(name: str, headings: Sequence[str]) -> list[int]:
    """The columns with exactly this heading, or else with it in any case."""
    exact = [column for column, heading in enumerate(headings) if heading == name]
    return exact or [column for column, heading in enumerate(headings) if heading.casefold() == name.casefold()]


def column_for(sample: TableSample, role: str, choice: str | None) -> int | None:
    """The column that an option names, by its heading or by its number from 1."""
    if choice is None:
        return None
    if found := columns_named(choice, sample.headings or []):
        return _only(sample, role, found)
    width = len(sample.columns)
    if re.fullmatch("[0-9]{1,9}", choice) and 1 <= int(choice) <= width:
        return int(choice) - 1
    known = "It has no header, and its columns are numbered"
    if sample.headings:
        known = f"Its columns are {shown(sample.headings)}"
    hint = suggestion(choice, sample.headings or [])
    raise sample.error(f"--{role} {shown(choice)} names no column. {known}, 1 to {width}.{hint}")


def choose_columns(sample: TableSample, choices: TableChoices) -> LinkColumns:
    """The columns that are most likely the link. Raises `InputError` if they could be meant in two ways."""
    weight = _weight_column(sample, choices)
    source, target = _ends_by_heading(sample, choices, weight)
    if source is None or target is None:
        found = _ends_by_content(sample, source, target, weight)
        if source is None and target is None and _is_link_before_page(sample, found[0], found[1]):
            found = [found[1], found[0]]
        source = found.pop(0) if source is None else source
        target = found.pop(0) if target is None else target
    if len({source, target, weight}) < 3:
        named = f"{sample.option('source')}, {sample.option('target')} and {sample.option('weight')}"
        raise sample.error(f"{named} must name different columns")
    return LinkColumns(source, target, weight)


@lru_cache(16)
def _candidates(role: str, *headings: str) -> list[int]:
    """The columns whose headings say `role`. `source` beats `source_host`, and `start` too."""
    words = ["" if "://" in heading or len(heading) > 50 else squashed(heading) for heading in headings]
    core = f"{USUAL_ENDS[role]}|{OTHER_ENDS[role]}"
    found = [column for column, word in enumerate(words) if re.fullmatch(f"{FILLERS}(?:{core}){FILLERS}", word)]
    if len(found) < 2:
        return found
    if any(re.fullmatch(USUAL_ENDS[role], words[column]) for column in found):
        found = [column for column in found if re.search(USUAL_ENDS[role], words[column])]
    bare = [words[column] for column in found if re.fullmatch(core, words[column])]
    return [column for column in found if words[column] in bare or not any(word in words[column] for word in bare)]


def _weight_column(sample: TableSample, choices: TableChoices) -> int | None:
    if choices.weight is not None or choices.is_unweighted:
        return choices.weight
    headed = [column for column, heading in enumerate(sample.headings or []) if squashed(heading) == "weight"]
    return _only(sample, "weight", [column for column in headed if column not in (choices.source, choices.target)])


def _ends_by_heading(sample: TableSample, choices: TableChoices, weight: int | None) -> tuple[int | None, int | None]:
    if not sample.headings:
        return choices.source, choices.target
    taken = {choices.source, choices.target, weight}
    source = _end_by_heading(sample, "source", taken) if choices.source is None else choices.source
    target = _end_by_heading(sample, "target", taken) if choices.target is None else choices.target
    if source is None or target is None or choices.source is not None or choices.target is not None:
        return source, target
    # In a table of HTML links, `target` may be the attribute, and `source` the part of the page.
    if sample.kinds[source] == sample.kinds[target] == Kind.WORD and len(sample.columns_of(Kind.URL)) == 2:
        raise _unclear(sample, ": the known pair, or the two of URLs")
    return source, target


def _end_by_heading(sample: TableSample, role: str, taken: Collection[int | None]) -> int | None:
    found = [column for column in _candidates(role, *sample.headings or []) if column not in taken]
    of_urls = [column for column in found if sample.kinds[column] == Kind.URL]
    return _only(sample, role, of_urls or found)


def _ends_by_content(sample: TableSample, source: int | None, target: int | None, weight: int | None) -> list[int]:
    """A column for each end that is still unknown."""
    unknown = [source, target].count(None)
    free = [
        column
        for column, kind in enumerate(sample.kinds)
        if column not in (source, target, weight) and kind != Kind.ARROW and not _is_index(sample, column)
    ]
    of_urls = [column for column in free if sample.kinds[column] == Kind.URL]
    known = source if target is None else target
    needs_urls = known is None or sample.kinds[known] == Kind.URL
    if needs_urls and len(of_urls) == unknown:
        return of_urls
    if sample.headings and len(free) > unknown:
        # The first two are the link only if no other column holds what they hold.
        alike = [column for column in free if sample.kinds[column] == sample.kinds[free[0]]]
        free = alike if unknown == 2 and not of_urls and alike == free[:2] else []
    elif not sample.headings and known not in (None, 0, 1):
        free = []
    if len(free) < unknown:
        raise _unclear(sample)
    return free


def _is_link_before_page(sample: TableSample, first: int, second: int) -> bool:
    return is_headed(sample, first, LINK_ON_PAGE) and is_headed(sample, second, PAGE)


def _is_index(sample: TableSample, column: int) -> bool:
    """Whether these are row numbers that pandas or R saved, under no heading or under the one that stands in."""
    return bool(sample.headings) and bool(re.fullmatch(r"|Unnamed: \d+|__index_level_\d+__", sample.heading(column)))


def _only(sample: TableSample, role: str, columns: list[int]) -> int | None:
    if len(columns) > 1:
        listed = " or ".join(f"{shown(sample.heading(column))} (column {column + 1})" for column in columns)
        raise sample.error(f"the {role} could be {listed}. Name one with {sample.option(role)}")
    return columns[0] if columns else None


def _unclear(sample: TableSample, detail: str = "") -> InputError:
    columns = f"the columns {shown(sample.headings)}" if sample.headings else f"its {len(sample.columns)} columns"
    remedy = f"Name them with {sample.option('source')} and {sample.option('target')}"
    return sample.error(f"cannot tell which two of {columns} are the link{detail}. {remedy}")
