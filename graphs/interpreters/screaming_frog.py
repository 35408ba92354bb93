"""Screaming Frog's link exports, in several languages. `Target` in them is the HTML attribute, not the link's end."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.columns import texts, to_arrow
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import shown
from crawlrank.graphs.interpreters.edge_rows import UNKNOWN, EdgeRows, FollowColumn
from crawlrank.graphs.tables import link_types
from crawlrank.graphs.tables.batch import Batch, Cells, CrawlFacts, RowFilter
from crawlrank.graphs.tables.cells import TRUTH, coded, present
from crawlrank.graphs.tables.headings import LinkColumns, choose_columns, column_headed, squashed
from crawlrank.graphs.tables.rows import checked_ends, name_column
from crawlrank.graphs.tables.sample import TableChoices, TableSample
from crawlrank.graphs.web import crawl
from crawlrank.graphs.web.capture_facts import http_status
from crawlrank.graphs.web.positions import ASIDE, CONTENT, FOOTER, HEADER, NAVIGATION, UNKNOWN_POSITION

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
_STATUS = (
    "statuscode", "codehttp", "codedestatut", "codestatut", "codedétat", "códigodeestado", "códigoderespuesta",
    "codicedistato", "códigodestatus",
)  # fmt: skip
_POSITION = (
    "linkposition", "positiondulien", "positiondelien", "posicióndelenlace", "posicióndeenlace", "posizionedellink",
    "posizionelink", "posiçãodolink", "posiçãodaligação", "linkpositie",
)  # fmt: skip
# Squashed words of that column. `Head` is the HTML element, which holds no hyperlinks.
_POSITION_WORDS = {
    NAVIGATION: "navigation nav navegación navigazione navegação navigatie",
    HEADER: "header kopfzeile kopfbereich entête encabezado cabecera intestazione cabeçalho koptekst",
    FOOTER: "footer fusszeile fussbereich pieddepage piedepágina pièdipagina rodapé voettekst",
    ASIDE: "aside sidebar seitenleiste barrelatérale barralateral barralaterale zijbalk",
    CONTENT: "content inhalt contenu contenido contenuto conteúdo inhoud",
}
_POSITION_BY_WORD = {word: position for position, words in _POSITION_WORDS.items() for word in words.split()}

_NOT_HYPERLINK, _NO_TYPE = 100, 101  # codes that no kind of row in `crawl` has


@dataclass(frozen=True)
class ScreamingFrogRows:
    edges: EdgeRows
    type: int
    follow: FollowColumn | None
    status: int | None
    position: int | None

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
        return cls(
            edges,
            kind,
            follow=None if follow is None else FollowColumn(follow, crawl.LINK),
            status=column_headed(sample.headings, *_STATUS),
            position=column_headed(sample.headings, *_POSITION),
        )

    @property
    def link(self) -> LinkColumns:
        return self.edges.link

    @property
    def columns(self) -> list[int]:
        return [*self.edges.columns, self.type, *([self.follow.column] if self.follow else []), *self.fact_columns]

    @property
    def fact_columns(self) -> list[int]:
        return [column for column in (self.status, self.position) if column is not None and column not in self.link]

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
        used = row_filter.used()
        is_hyperlink = (kinds == crawl.LINK) | (kinds == crawl.NOFOLLOW)
        positions = _fact_codes(cells, self.position, _position, np.uint8)
        positions[~is_hyperlink] = UNKNOWN_POSITION
        statuses = _fact_codes(cells, self.status, http_status, np.uint16)
        statuses[self._may_be_shifted(cells, used & ~is_hyperlink)] = 0
        facts = CrawlFacts(positions[used], statuses[used], robots=np.empty(0, np.uint8), titles=texts([]))
        return replace(batch, kinds=kinds[used], facts=facts)

    def _may_be_shifted(self, cells: Cells, is_other: Array) -> Array:
        """The numbers of those rows, which are no hyperlinks, that may have another cell in place of their status."""
        rows = np.flatnonzero(is_other)
        if self.position is not None:
            return rows[:0]  # Only old exports shift cells, and they have no such column.
        if self.follow is None:
            return rows
        # Follow stands after the status, so where it is in place, the status is too.
        follows = cells[self.follow.column].take(to_arrow(rows))
        return rows[coded(follows, TRUTH.__contains__) == 0]


def _fact_codes(cells: Cells, column: int | None, code: Callable[[str], int], dtype: type) -> Array:
    """Zeros, which stand for unknown, if the column is absent or holds neither text nor numbers."""
    if column is not None:
        with suppress(pa.ArrowException):
            return coded(cells[column], code, dtype)
    return np.zeros(len(next(iter(cells.values()))), dtype)


def _position(word: str) -> int:
    return _POSITION_BY_WORD.get(squashed(word), UNKNOWN_POSITION)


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
