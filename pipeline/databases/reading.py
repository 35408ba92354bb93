"""Choose a graph in a database, and read it as names and batches of links."""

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
from crawlrank.pipeline.databases.connector import Connector, Nodes, choose_name
from crawlrank.pipeline.settings.run_settings import DatabaseSettings


@dataclass
class DatabaseGraph:
    """One kind of node, and one kind of link among those nodes. The database is asked for each fact on first use."""

    connector: Connector
    settings: DatabaseSettings

    @cached_property
    def node(self) -> str:
        """The node table, or label."""
        kinds = self.connector.node_kinds()
        if self.settings.node is None and self.settings.link and len(kinds) > 1:
            link = self.settings.link.lower()
            linked = [kind for kind in kinds if link in map(str.lower, self.connector.link_kinds(kind))]
            if linked:  # the kind of link tells which nodes are meant
                kinds = linked
        return choose_name(self.settings.node, kinds, "kind of node", "node")

    @cached_property
    def link(self) -> str:
        """The link table, or type."""
        what = f"kind of link from {self.node} to {self.node}"
        return choose_name(self.settings.link, self.connector.link_kinds(self.node), what, "link")

    @cached_property
    def weight(self) -> str | None:
        """The property that holds the links' weights, if any."""
        given = self.settings.weight
        properties = self.connector.link_properties(self.node, self.link)
        if given == "none" and "none" not in properties:
            return None
        if given is None and "weight" not in map(str.lower, properties):
            return None
        return choose_name(given or "weight", properties, f"property of {self.link}", "weight")

    @cached_property
    def nodes(self) -> Nodes:
        """All nodes, each with a name of its own."""
        nodes = self.connector.nodes(self.node, self.settings.key)
        if not len(nodes.ids):
            raise InputError(f"the database has no {self.node} nodes")
        names = name_column(nodes.names, str(nodes.key))
        if unnamed := int(missing(names).sum()):
            raise InputError(
                f"{unnamed:,} of the {self.node} nodes have no {nodes.key}. Name another property with --key"
            )
        if pc.count_distinct(names).as_py() < len(names):
            values, counts = pc.value_counts(names).flatten()
            commonest = values[int(to_numpy(counts).argmax())].as_py()
            raise InputError(
                f"several {self.node} nodes have the {nodes.key} {shown(commonest)}. Name another property with --key"
            )
        return nodes._replace(names=names)

    def __str__(self) -> str:
        weights = f"weighted by {self.weight}" if self.weight else "unweighted"
        return f"{self.node} nodes, named by {self.nodes.key or 'their ids'}; {self.link} links, {weights}"

    def links(self) -> Iterator[Links]:
        """Batches of links, whose ends are indices into `nodes`."""
        for source_ids, target_ids, values in self.connector.links(self.node, self.link, self.weight):
            faults = Faults()
            weights = None if values is None else weight_column(values, faults)
            links = Links(self._indices(source_ids), self._indices(target_ids), weights)
            if (row := faults.first()) is not None:
                source = self.nodes.names[int(links.sources[row])].as_py()
                target = self.nodes.names[int(links.targets[row])].as_py()
                raise InputError(
                    f"the link from {shown(source)} to {shown(target)}: {faults.message(row)}. "
                    "Correct it, or give --weight none"
                )
            yield links

    def _indices(self, ids: Array) -> Array:
        """The index in `nodes` of each id."""
        if self._index_by_id is not None:
            indices = self._index_by_id.take(ids, mode="clip")
        else:
            indices = self._id_order.take(np.searchsorted(self.nodes.ids, ids, sorter=self._id_order), mode="clip")
        if (self.nodes.ids.take(indices) != ids).any():
            raise CrawlrankError("nodes were added while the links were being read. Nothing was written: run again")
        return indices.astype(np.uint32, copy=False)

    @cached_property
    def _id_order(self) -> Array:
        return np.argsort(self.nodes.ids)

    @cached_property
    def _index_by_id(self) -> Array | None:
        """A lookup table, which is faster than a search. None if deleted nodes have left the ids too sparse."""
        ids = self.nodes.ids
        if ids.min() < 0 or ids.max() > 8 * len(ids):
            return None
        table = np.zeros(ids.max() + 1, np.uint32)
        table[ids] = np.arange(len(ids))
        return table
