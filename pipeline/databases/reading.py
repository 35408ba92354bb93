"""The graph in a database, as names and batches of links between their places."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import to_numpy
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.blocks.block import Links
from crawlrank.graphs.errors import CrawlrankError, InputError, shown
from crawlrank.graphs.tables.rows import Faults, missing, name_column, weight_column
from crawlrank.pipeline.databases.connector import Connector, Nodes, chosen
from crawlrank.pipeline.settings.run_settings import DatabaseSettings


@dataclass
class Reading:
    connector: Connector
    settings: DatabaseSettings

    @cached_property
    def node(self) -> str:
        kinds, link = self.connector.node_kinds(), self.settings.link
        if self.settings.node is None and len(kinds) > 1:  # the kind of link may tell
            joins = {kind: [each.lower() for each in self.connector.link_kinds(kind)] for kind in kinds}
            kinds = [kind for kind, links in joins.items() if link and link.lower() in links] or kinds
        return chosen(self.settings.node, kinds, "kind of node", "node")

    @cached_property
    def link(self) -> str:
        what = f"kind of link from {self.node} to {self.node}"
        return chosen(self.settings.link, self.connector.link_kinds(self.node), what, "link")

    @cached_property
    def weight(self) -> str | None:
        given, there = self.settings.weight, self.connector.link_properties(self.node, self.link)
        if given not in there and (given == "none" or (given is None and "weight" not in map(str.lower, there))):
            return None
        return chosen(given or "weight", there, f"property of {self.link}", "weight")

    @cached_property
    def nodes(self) -> Nodes:
        nodes = self.connector.nodes(self.node, self.settings.key)
        if not len(nodes.ids):
            raise InputError(f"the database has no {self.node} nodes")
        names = name_column(nodes.names, f"{nodes.key}")
        if absent := int(missing(names).sum()):
            raise InputError(
                f"{absent:,} of the {self.node} nodes have no {nodes.key}. Name another property with --key"
            )
        if pc.count_distinct(names).as_py() < len(names):
            counts = pc.value_counts(names)
            name = counts.field(0)[int(to_numpy(counts.field(1)).argmax())].as_py()
            raise InputError(
                f"several {self.node} nodes have the {nodes.key} {shown(name)}. Name another property with --key"
            )
        return nodes._replace(names=names)

    def __str__(self) -> str:
        weighed = f"weighed by {self.weight}" if self.weight else "unweighted"
        return f"{self.node} nodes, named by {self.nodes.key or 'their ids'}; {self.link} links, {weighed}"

    def links(self) -> Iterator[Links]:
        """Between places in `nodes`."""
        for sources, targets, given in self.connector.links(self.node, self.link, self.weight):
            faults = Faults()
            links = Links(
                self._places(sources), self._places(targets), None if given is None else weight_column(given, faults)
            )
            for row in faults.rows()[:1]:
                source, target = (
                    shown(self.nodes.names[int(ends[row])].as_py()) for ends in (links.sources, links.targets)
                )
                raise InputError(
                    f"the link from {source} to {target}: {faults.message(row)}. Mend it, or give --weight none"
                )
            yield links

    def _places(self, ids: Array) -> Array:
        """Ids have gaps where nodes were deleted. Where those are few, a table is faster than a search."""
        if self._table is not None:
            places = self._table.take(ids, mode="clip")
        else:
            places = self._order.take(np.searchsorted(self.nodes.ids, ids, sorter=self._order), mode="clip")
        if (self.nodes.ids.take(places) != ids).any():
            raise CrawlrankError("nodes were added while the links were being read. Nothing was written: run again")
        return places.astype(np.uint32, copy=False)

    @cached_property
    def _order(self) -> Array:
        return np.argsort(self.nodes.ids)

    @cached_property
    def _table(self) -> Array | None:
        ids = self.nodes.ids
        if ids.min() < 0 or ids.max() > 8 * len(ids):
            return None
        table = np.zeros(ids.max() + 1, np.uint32)
        table[ids] = np.arange(len(ids))
        return table
