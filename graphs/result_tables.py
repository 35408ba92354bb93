"""The tables of pages and of components, as the output files and the DataFrames both have them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from crawlrank.graphs.columns import texts, to_arrow
from crawlrank.graphs.kernel import Array
from crawlrank.graphs.name_table import NameTable
from crawlrank.graphs.ordering import best_first
from crawlrank.graphs.structure.anatomy import REGIONS, Anatomy


class Ranked(NamedTuple):
    scores: Array  # by page
    order: Array  # pages, best first

    @classmethod
    def by(cls, scores: Array) -> "Ranked":
        return cls(scores, best_first(scores))


def page_table(names: NameTable, anatomy: Anatomy, ranked: Ranked | None, start: int, stop: int) -> pa.Table:
    """Rows `start` to `stop` of the pages: best first if they are ranked, and otherwise in name order."""
    pages = np.arange(start, min(stop, len(names))) if ranked is None else ranked.order[start:stop]
    columns = {"node": names.take(pages)}
    if ranked is not None:
        columns["rank"] = to_arrow(ranked.scores.take(pages))
        columns["position"] = to_arrow(np.arange(start + 1, start + len(pages) + 1))
    out_degree = anatomy.out_degree.take(pages)
    return pa.table(
        columns
        | {
            "in_degree": to_arrow(anatomy.in_degree.take(pages)),
            "out_degree": to_arrow(out_degree),
            "dangling": to_arrow(out_degree == 0),
            "component": to_arrow(anatomy.component.take(pages)),
            "weak_component": to_arrow(anatomy.weak_component.take(pages)),
            "region": _regions(anatomy, pages),
        }
    )


def component_ranks(anatomy: Anatomy, ranked: Ranked) -> tuple[Array, Array]:
    """The rank that each component with a cycle holds, and its best page."""
    mass = np.bincount(anatomy.component, ranked.scores)[anatomy.number]
    best = np.full(int(anatomy.component.max()) + 1, len(ranked.order), np.uint32)
    np.minimum.at(best, anatomy.component.take(ranked.order), np.arange(len(ranked.order), dtype=np.uint32))
    return mass, ranked.order[best[anatomy.number]]


def component_table(
    names: NameTable, anatomy: Anatomy, ranks: tuple[Array, Array] | None, rows: slice | Array
) -> pa.Table:
    """Some rows of the components that hold a cycle, with their `component_ranks` if there are any."""
    columns = {
        "component": to_arrow(anatomy.number[rows].astype(np.int32)),
        **{name: to_arrow(getattr(anatomy, name)[rows]) for name in ("size", "links", "period", "closed")},
        "region": _regions(anatomy, anatomy.first_page[rows]),
    }
    if ranks is not None:
        columns |= {"rank_mass": to_arrow(ranks[0][rows]), "top_node": names.take(ranks[1][rows])}
    return pa.table(columns)


def _regions(anatomy: Anatomy, pages: Array) -> pa.Array:
    return pa.DictionaryArray.from_arrays(to_arrow(anatomy.region.take(pages)), texts(REGIONS))
