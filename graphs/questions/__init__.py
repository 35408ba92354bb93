"""What analysts ask of a ranking. A `Graph`, a `Ranking` and a `Run` all answer through `Questions`.

Each answer's module is imported on first use, so opening a run stays quick.
"""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from crawlrank.graphs.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from crawlrank.graphs.prepared import Solution
    from crawlrank.graphs.questions.compare import Comparison
    from crawlrank.graphs.questions.depth import Depths
    from crawlrank.graphs.questions.explain import Explanation

GivenSeeds = Iterable[Any] | Mapping[Any, float]


class Questions:
    _solution: "Solution"

    def explain(self, node: Any) -> "Explanation":
        """Why a page ranks as it does: its place, where its rank comes from, and where it goes.

        Raises `InputError`, with near names, if there is no such page.
        """
        from crawlrank.graphs.questions.explain import Explanation

        return Explanation(self._solution, node)

    def what_if(
        self, *, add_links: Any = (), remove_links: Any = (), add_pages: Any = (), remove_pages: Any = ()
    ) -> "Comparison":
        """Rank a changed copy of the graph from a warm start, and compare. The copy's ranking is `.ranking`.

        Links are (source, target) pairs, (source, target, weight) triples, or a table with those columns.
        Removals come first. Raises `InputError` if what is to be removed is not there.
        """
        from crawlrank.graphs.questions.edits import Edits
        from crawlrank.graphs.questions.what_if import WhatIf
        from crawlrank.graphs.tables.link_lists import LinkLists
        from crawlrank.graphs.tables.values import name_list

        edits = Edits(
            LinkLists.given(add_links), LinkLists.given(remove_links), name_list(add_pages), name_list(remove_pages)
        )
        return WhatIf(self._solution, edits)

    def rerank(
        self, *, seeds: Mapping[str, GivenSeeds | None] | None = None, damping: float | Iterable[float] | None = None
    ) -> "pd.DataFrame":
        """A column of scores for each named set of `seeds` at each `damping`, beside `node` and the present `rank`."""
        from crawlrank.graphs.questions.rerank import Reranking, seed_sets

        dampings = list(damping) if isinstance(damping, Iterable) else [] if damping is None else [damping]
        return Reranking(self._solution, seed_sets(self._solution, seeds), dampings).pages

    def trust(self, seeds: GivenSeeds, *, good_share: float | None = None) -> "pd.DataFrame":
        """TrustRank from the trusted `seeds`, and each page's spam mass: the share of its rank that is not theirs.

        `good_share` is the share of all pages that the seeds stand for, if they are only a sample of the good ones.
        """
        from crawlrank.graphs.questions.trust import Trust
        from crawlrank.graphs.seeds import given_seeds

        return Trust(self._solution, given_seeds(self._solution.graph.naming, seeds), good_share).pages

    def depth(self, start: Any, *, nodes: Any = ()) -> "Depths":
        """The fewest clicks to each page from a `start` page, or a list of them; and the orphans.

        `nodes` are further pages that should be there, such as a sitemap's.
        """
        from crawlrank.graphs.questions.depth import Depths
        from crawlrank.graphs.tables.values import name_list

        if isinstance(nodes, str | os.PathLike):
            raise InputError("nodes takes a list or a column of names. A file is read by `crawlrank depth --nodes`")
        return Depths(self._solution, name_list(start), name_list(nodes))

    def hosts(self) -> "pd.DataFrame":
        """Pages and rank by host, best first. It is empty unless names are URLs."""
        from crawlrank.graphs.questions.hosts import Hosts

        return Hosts(self._solution).hosts


def solution_of(given: Any) -> "Solution":
    if not isinstance(given, Questions):
        raise InputError(f"this takes a Run, a Ranking, a Graph or a run's folder, not a {type(given).__name__}")
    return given._solution
