"""An edge table's graph seen as a site: each page is one URL, each link one hyperlink, and no more is known."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from crawlrank.graphs.blocks.block import Block
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.names.name_table import NameTable
from crawlrank.graphs.site.hyperlinks import Hyperlinks
from crawlrank.graphs.site.site import Site, UrlTable
from crawlrank.graphs.site.url_facts import EXISTS, HAS_LINKS, LINKED, UrlFacts
from crawlrank.graphs.web.settings import ModelSettings


def site_of(graph: BlockGraph) -> Site:
    """The site that the graph keeps, if it does."""
    if graph.site is not None:
        return graph.site
    facts = UrlFacts.unknown(len(graph))
    facts.mark(EXISTS | LINKED, slice(None))
    facts.mark(HAS_LINKS, graph.outflow.degree > 0)
    pages = np.arange(len(graph), dtype=np.uint32)
    return Site(
        ModelSettings().with_defaults(is_crawl=False),  # the graph's own have been applied to its blocks
        is_crawl=False,
        pages=len(graph),
        urls=graph.label_index.names,
        titles=NameTable([]),
        hyperlinks=_AsHyperlinks(graph.blocks),
        load_table=lambda: UrlTable(facts, pages, pages),
        allocator=graph.allocator,
        threads=graph.threads,
    )


class _AsHyperlinks(Sequence[Hyperlinks]):
    """Each block is converted when it is asked for, and is not kept."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = blocks

    def __len__(self) -> int:
        return len(self._blocks)

    def __getitem__(self, index: Any) -> Any:
        return Hyperlinks.plain(self._blocks[index].links())
