"""A graph's links, with the rank that flows along each."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from crawlrank.graphs.blocks.block import Links
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.answer import Answer, Columns, PageColumn, counted, percent, streamed_table
from crawlrank.graphs.questions.flow.flows import LinkSlice, link_flows, link_slices
from crawlrank.graphs.questions.flow.link_places import place_columns
from crawlrank.graphs.questions.patterns import matching_pages


class LinkFlows(Answer):
    """All links, or those whose ends match some patterns. `Ranking.links` returns its table `links`.

    Attributes
    ----------
    summary : dict
        The number of these `links`, and their total `flow`.
    links : DataFrame
        `source`, `target`, `weight` and `flow`, by target and then by source. A repeated link has a row each time.
        A site's links also have their `position` on the page, and say whether they are `sitewide`.
    """

    MAIN = "links"

    def __init__(self, solution: Solution, sources: Sequence[Any] = (), targets: Sequence[Any] = ()) -> None:
        label_index = solution.graph.label_index
        self.solution = solution
        self._aliases = label_index.counted_as([*sources, *targets])
        self.is_filtered = bool(sources or targets)
        self._is_source = matching_pages(label_index, sources) if sources else None
        self._is_target = matching_pages(label_index, targets) if targets else None

    @cached_property
    def summary(self) -> dict[str, Any]:  # type: ignore[override]
        count = 0
        flow = 0.0
        for _, _, links in self._slices():
            count += len(links.sources)
            flow += float(link_flows(self.solution, links.sources, links.weights).sum())
        return {"links": count, "flow": flow}

    def sentences(self) -> list[str]:
        count = self.summary["links"]
        if not count:
            return ["No link joins the pages that match." if self.is_filtered else "The graph has no links."]
        verb = "carries" if count == 1 else "carry"
        return [*self._aliases, f"{counted(count, 'link')} {verb} {percent(self.summary['flow'])} of the rank."]

    @streamed_table.largest_by("flow")
    def links(self) -> Iterator[Columns]:
        """The links with most flow"""
        is_empty = True
        for part in self._slices():
            is_empty = False
            yield self._columns(part)
        if is_empty:
            no_pages = np.empty(0, np.uint32)
            yield self._columns(LinkSlice(0, slice(0), Links(no_pages, no_pages)))

    def _slices(self) -> Iterator[LinkSlice]:
        return link_slices(self.solution.graph, self._is_source, self._is_target)

    def _columns(self, part: LinkSlice) -> Columns:
        label_index = self.solution.graph.label_index
        sources, targets, weights = part.links
        columns: Columns = {
            "source": PageColumn(label_index, sources),
            "target": PageColumn(label_index, targets),
            "weight": np.ones(len(sources)) if weights is None else weights,
            "flow": link_flows(self.solution, sources, weights),
        }
        site = self.solution.graph.site
        if site is not None and not (site.settings.reverse or site.settings.undirected):
            columns |= place_columns(site, part)
        return columns
