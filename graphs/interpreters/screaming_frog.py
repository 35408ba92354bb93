"""Screaming Frog's link exports, in several languages. `Target` in them is the HTML attribute, not the link's end."""

from dataclasses import dataclass, replace

import numpy as np

from crawlrank.graphs.arrays.columns import texts
from crawlrank.graphs.errors import shown
from crawlrank.graphs.interpreters.edge_rows import UNKNOWN, EdgeRows, FollowColumn
from crawlrank.graphs.tables import link_types
from crawlrank.graphs.tables.batch import Batch, Cells, CrawlFacts, RowFilter
from crawlrank.graphs.tables.cells import coded, present
from crawlrank.graphs.tables.headings import LinkColumns, choose_columns, column_headed, squashed
from crawlrank.graphs.tables.rows import checked_ends, name_column
from crawlrank.graphs.tables.sample import TableChoices, TableSample
from crawlrank.graphs.web import crawl

# Squashed headings: English first, then German, French, Spanish, Italian, Portuguese and Dutch.
_TYPE = "type", "typ", "tipo"
_SOURCE = (
    "source",
    "from",
    "quelle",
    "von",
    "fuente",
    "origen",
    "desde",
    "origine",
    "sorgente",
    "fonte",
    "origem",
    "bron",
)
_DESTINATION = "destination", "to", "ziel", "nach", "destino", "hasta", "destinazione", "bestemming"
_FOLLOW = "follow", "folgen", "suivre", "seguir", "segui", "volgen"

_NOT_HYPERLINK, _NO_TYPE = 100, 101  # codes that no kind of row in `crawl` has


@dataclass(frozen=True)
class ScreamingFrogRows:
    edges: EdgeRows
    type: int
    follow: FollowColumn | None

    @classmethod
    def recognised(cls, sample: TableSample, choices: TableChoices) -> "ScreamingFrogRows | None":
        """If the table is an export, or one cut down to a few columns. Raises `InputError` if its words are unknown."""
        kind, source, target, follow = (
            column_headed(sample.headings, *words) for words in (_TYPE, _SOURCE, _DESTINATION, _FOLLOW)
        )
        if kind is None or source is None or target is None:
            return None
        has_hyperlinks = any(_row_kind(word) == crawl.LINK for word in set(sample.columns[kind]))
        if follow is None and not has_hyperlinks and choices.format != "screaming-frog":
            return None
        if not has_hyperlinks:
            _check_types_are_known(sample, kind)
        if follow is None:
            _check_follow_is_absent(sample, kind, source)
        link = _link_columns(sample, choices, source, target)
        edges = EdgeRows(link, decimal=EdgeRows.of(sample, link, choices).decimal)
        return cls(edges, kind, None if follow is None else FollowColumn(follow, crawl.LINK))

    @property
    def link(self) -> LinkColumns:
        return self.edges.link

    @property
    def columns(self) -> list[int]:
        return [*self.edges.columns, self.type, *([self.follow.column] if self.follow else [])]

    def batch(self, cells: Cells, row_filter: RowFilter) -> Batch:
        faults = row_filter.faults
        kinds = coded(cells[self.type], _row_kind)
        faults.add(kinds == _NO_TYPE, "the link's Type is missing")
        faults.add(kinds == UNKNOWN, "the Type {} is not understood. Export it in English", cells[self.type])
        is_other = kinds == _NOT_HYPERLINK
        is_other[faults.rows()] = False  # a broken row may have swallowed others
        row_filter.leave_out(is_other, "not_hyperlink")
        if self.follow is not None:
            # Only hyperlinks are asked: in other rows of old exports, the column is out of place.
            follows = cells[self.follow.column]
            kinds = np.where(kinds == crawl.LINK, coded(follows, self.follow.kind_of), kinds)
            faults.add(kinds == UNKNOWN, "Follow is {}, not true or false", follows)
        sources = name_column(cells[self.link.source], "source")
        targets = name_column(cells[self.link.target], "target")
        batch = self.edges.completed(checked_ends(sources, targets, faults), cells, row_filter)
        kinds = kinds[row_filter.used()]
        facts = CrawlFacts(
            np.zeros(len(kinds), np.uint8), np.zeros(len(kinds), np.uint16), np.empty(0, np.uint8), texts([])
        )
        return replace(batch, kinds=kinds, facts=facts)


def _row_kind(type_word: str) -> int:
    word = squashed(type_word)
    if not word:
        return _NO_TYPE
    if link_types.HYPERLINK.fullmatch(word):
        return crawl.LINK
    if link_types.REDIRECT.search(word):
        return crawl.REDIRECT
    if link_types.CANONICAL.search(word):
        return crawl.CANONICAL
    # A type that has HTTP in its name, and is none of these, is likely a redirect in an unknown language.
    if "http" in word and not any(other in word for other in ("hreflang", "next", "prev", "amp", "refresh")):
        return UNKNOWN
    return _NOT_HYPERLINK


def _check_types_are_known(sample: TableSample, kind: int) -> None:
    """No first row is a known hyperlink, so a word that is not known may be the one for it."""
    for word in present(sample.columns[kind]):
        is_markup = squashed(word).startswith(("html", "http", "misc", "amp"))
        if _row_kind(word) == _NOT_HYPERLINK and not link_types.is_asset_word(word) and not is_markup:
            raise sample.error(
                f"it seems to be a Screaming Frog export, but the link type {shown(word)} is not understood. "
                f"Export it in English. To take every row for a link, give {sample.option('format', 'csv')}"
            )


def _check_follow_is_absent(sample: TableSample, kind: int, source: int) -> None:
    """In another language than English, a column of true and false may be Follow under an unknown name."""
    is_english = squashed(sample.heading(kind)) == "type" and squashed(sample.heading(source)) in ("source", "from")
    if is_english and {"href", "ahref", "hyperlink"} & set(map(squashed, sample.columns[kind])):
        return
    for column, cells in enumerate(sample.columns):
        if link_types.holds_truth_values(cells):
            raise sample.error(
                f"it seems to be a Screaming Frog export, but the heading {shown(sample.heading(column))} is not "
                "understood. If that column says which links are followed, head it Follow; or else delete it"
            )


def _link_columns(sample: TableSample, choices: TableChoices, source: int, target: int) -> LinkColumns:
    if choices.source not in (None, source) or choices.target not in (None, target):
        raise sample.error(
            f"a Screaming Frog export's links go from Source to Destination. Give {sample.option('reverse')}, "
            f"or {sample.option('format', 'csv')} to read it as a plain table"
        )
    return choose_columns(sample, replace(choices, source=source, target=target))
