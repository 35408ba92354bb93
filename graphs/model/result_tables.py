"""The tables of pages and of components, as the output files and the DataFrames both have them."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.columns import TEXT, texts, to_arrow
from crawlrank.graphs.arrays.kernel import Array, kernel
from crawlrank.graphs.arrays.ordering import best_first
from crawlrank.graphs.frames import as_frame
from crawlrank.graphs.model.label_index import LabelIndex
from crawlrank.graphs.names.name_table import NameTable
from crawlrank.graphs.structure.analysis import REGIONS, GraphStructure

if TYPE_CHECKING:
    import pandas as pd


class Ranked(NamedTuple):
    scores: Array  # by page
    order: Array  # pages, best first

    @classmethod
    def by(cls, scores: Array) -> "Ranked":
        return cls(scores, best_first(scores))


def page_rows(
    names: NameTable, structure: GraphStructure, pages: Array, scores: Array | None, first_position: int
) -> pa.Table:
    """The rows of these pages. With `scores`, they must follow each other in the ranking."""
    columns = {"node": names.take(pages)}
    if scores is not None:
        columns["rank"] = to_arrow(scores.take(pages))
        columns["position"] = to_arrow(np.arange(first_position, first_position + len(pages)))
    out_degree = structure.out_degree.take(pages).astype(np.int64)
    return pa.table(
        columns
        | {
            "in_degree": to_arrow(structure.in_degree.take(pages).astype(np.int64)),
            "out_degree": to_arrow(out_degree),
            "dangling": to_arrow(out_degree == 0),
            "component": to_arrow(structure.component.take(pages)),
            "weak_component": to_arrow(structure.weak_component.take(pages)),
            "region": _regions(structure, pages),
        }
    )


def component_ranks(structure: GraphStructure, ranked: Ranked) -> tuple[Array, Array]:
    """The rank that each component with a cycle holds, and its best page."""
    row_of = np.full(int(structure.number.max(initial=-1)) + 1, -1, np.int32)
    row_of[structure.number] = np.arange(len(structure.number), dtype=np.int32)
    best = structure.first_page.astype(np.int64)
    return _add_up_ranks(structure.component, row_of, ranked.scores, best), best


def component_table(
    names: NameTable, structure: GraphStructure, ranks: tuple[Array, Array] | None, rows: slice | Array
) -> pa.Table:
    """Some rows of the components that hold a cycle, with their `component_ranks` if there are any."""
    columns = {
        "component": to_arrow(structure.number[rows].astype(np.int32)),
        **{name: to_arrow(getattr(structure, name)[rows]) for name in ("size", "links", "period", "closed")},
        "region": _regions(structure, structure.first_page[rows]),
    }
    if ranks is not None:
        columns |= {"rank_mass": to_arrow(ranks[0][rows]), "top_node": names.take(ranks[1][rows])}
    return pa.table(columns)


def page_frame(label_index: LabelIndex, table: pa.Table, name_column: str = "node") -> "pd.DataFrame":
    """Either table as a DataFrame, with the user's labels for names."""
    frame = as_frame(table.set_column(table.column_names.index("region"), "region", table["region"].cast(TEXT)))
    if name_column in frame:
        frame[name_column] = label_index.labels(table[name_column].combine_chunks())
    return frame


def _regions(structure: GraphStructure, pages: Array) -> pa.Array:
    return pa.DictionaryArray.from_arrays(to_arrow(structure.region.take(pages)), texts(REGIONS))


@kernel
def _add_up_ranks(component: Array, row_of: Array, scores: Array, best: Array) -> Array:
    """Return each row's rank, and advance `best` from its first page. Of pages that tie, the first stays."""
    mass = np.zeros(len(best))
    for page, number in enumerate(component):
        if number < len(row_of) and row_of[number] >= 0:
            row = row_of[number]
            mass[row] += scores[page]
            if scores[page] > scores[best[row]]:
                best[row] = page
    return mass
