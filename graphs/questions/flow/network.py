"""A ranking as graph tools take it: nodes with attributes, and one edge for each linked pair of pages."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.columns import to_arrow
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.questions.flow.links import LinkFlows

BATCH_PAGES = 1 << 16


class Nodes(NamedTuple):
    pages: Array
    attributes: pa.Table  # the columns of the page table, but for the name


class Edges(NamedTuple):
    sources: Array
    targets: Array
    weights: Array
    flows: Array

    def at(self, rows: Array | slice) -> "Edges":
        return Edges(*(column[rows] for column in self))

    @classmethod
    def joined(cls, batches: Iterable["Edges"]) -> "Edges":
        return cls(*map(np.concatenate, zip(*batches, strict=True)))


class Network:
    """The whole graph; or, where links are filtered or limited to those with most flow, the pages that they touch."""

    def __init__(self, links: LinkFlows, limit: int | None = None) -> None:
        self.label_index = links.solution.graph.label_index
        self._links = links
        self._limit = limit
        is_whole = limit is None and not links.is_filtered
        self._is_node = np.full(len(links.solution.graph), is_whole)
        if not is_whole:
            for batch in self._link_batches():
                self._is_node[batch.sources] = True
                self._is_node[batch.targets] = True

    def nodes(self, reserved: Collection[str] = ()) -> Iterator[Nodes]:
        """At least one batch, best page first. A column whose name is `reserved` gets an underscore after it."""
        solution = self._links.solution
        for start in range(0, len(solution.graph), BATCH_PAGES):
            stop = start + BATCH_PAGES
            table = solution.page_table(start, stop)
            pages = solution.ranked.order[start:stop]
            is_kept = self._is_node[pages]
            attributes = table.drop_columns("node").filter(to_arrow(is_kept))
            yield Nodes(pages[is_kept], attributes.rename_columns(_free_names(attributes.column_names, reserved)))

    def edges(self) -> Iterator[Edges]:
        """At least one batch. Repeats of a link are merged, with their weights and their flows summed."""
        held: list[Edges] = []  # a batch's last edge, whose repeats may go on in the next batch
        for batch in self._link_batches():
            merged = _merged(Edges.joined([*held, batch]))
            yield merged.at(slice(-1))
            held = [merged.at(slice(-1, None))]
        yield from held

    def _link_batches(self) -> Iterator[Edges]:
        """By target and then by source, so that repeats are neighbours."""
        columns: Any
        for columns in LinkFlows.TABLES["links"].batches(self._links, self._limit):
            batch = Edges(columns["source"].pages, columns["target"].pages, columns["weight"], columns["flow"])
            yield batch if self._limit is None else batch.at(np.lexsort((batch.sources, batch.targets)))


def _merged(links: Edges) -> Edges:
    is_first = np.ones(len(links.sources), bool)
    is_first[1:] = (links.sources[1:] != links.sources[:-1]) | (links.targets[1:] != links.targets[:-1])
    starts = np.flatnonzero(is_first)
    weights = np.add.reduceat(links.weights, starts)
    return Edges(links.sources[starts], links.targets[starts], weights, np.add.reduceat(links.flows, starts))


def _free_names(names: list[str], reserved: Collection[str]) -> list[str]:
    free = list(names)
    for place, name in enumerate(names):
        if name.lower() in reserved:
            while name in free:
                name += "_"
            free[place] = name
    return free
