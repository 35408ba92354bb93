"""A ranking, and the questions that can be put to one. A `Graph` and a `Run` answer the same questions.

pandas and the questions' modules are imported on first use, so that opening a run stays quick.
"""

import os
import warnings
from collections.abc import Iterable, Mapping
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

from crawlrank.graphs.errors import InputError, shown

if TYPE_CHECKING:
    import pandas as pd

    from crawlrank.graphs.charts.plot import Plot
    from crawlrank.graphs.measures.settings import HarmonicMethod
    from crawlrank.graphs.model.block_graph import BlockGraph
    from crawlrank.graphs.model.measured import Measured
    from crawlrank.graphs.model.solution import Solution
    from crawlrank.graphs.questions.audit.audit import Audit
    from crawlrank.graphs.questions.change.compare import Comparison
    from crawlrank.graphs.questions.depth import Depths
    from crawlrank.graphs.questions.explain import Explanation
    from crawlrank.graphs.questions.flow.links import LinkFlows
    from crawlrank.graphs.questions.flow.sections import Sections
    from crawlrank.graphs.questions.suggest.suggestions import Suggestions

GivenSeeds = Iterable[Any] | Mapping[Any, float]


class Questions:
    _solution: "Solution"

    def explain(self, node: Any) -> "Explanation":
        """Say why a page ranks as it does: its place, where its rank comes from, and where it goes.

        Parameters
        ----------
        node : name
            The page.

        Returns
        -------
        Explanation
            With the dict `summary`, and the DataFrames `sources` and `destinations`.

        Raises
        ------
        InputError
            If there is no such page. The message gives names that are near.

        Examples
        --------
        >>> ranking = crawlrank.pagerank({"source": ["a", "b"], "target": ["b", "a"]})
        >>> ranking.explain("a").sources[["by", "share"]].round(2).to_dict("list")
        {'by': ['link', 'teleport'], 'share': [0.85, 0.15]}
        """
        from crawlrank.graphs.questions.explain import Explanation

        return Explanation(self._solution, node)

    def what_if(
        self,
        *,
        add_links: Any = (),
        remove_links: Any = (),
        add_pages: Any = (),
        remove_pages: Any = (),
        redirects: Any = (),
        position: Any = (),
        fixes: Any = (),
    ) -> "Comparison":
        """Rank a changed copy of the graph, and compare. Removals come first.

        Wherever a page is named, a pattern such as ``/blog/*`` stands for all pages that match it.

        Parameters
        ----------
        add_links, remove_links : list or table, optional
            (source, target) pairs, (source, target, weight) triples, a table with those columns, or what `suggest`
            returns.
        add_pages, remove_pages : list of names, optional
            A page that is removed loses its links too.
        redirects : dict, list of pairs or table, optional
            Old and new URLs. A page that is sent to a new URL moves there; one that is sent to a page loses its links.
        position : str or list of str, optional
            Only links in this position, such as 'footer' or 'sitewide', are removed; with no `remove_links`, all.
        fixes : str, list of str or DataFrame, optional
            Fixes of `audit` to apply: those of some kinds, such as 'broken'; 'all' problems; or rows of its `fixes`.

        Returns
        -------
        Comparison
            Its `ranking` is that of the copy.

        Raises
        ------
        InputError
            If what is to be removed is not there, or nothing is to change.

        Examples
        --------
        >>> ranking = crawlrank.pagerank({"source": ["a", "b"], "target": ["b", "c"]})
        >>> ranking.what_if(add_links=[("c", "a")]).risers["node"].tolist()
        ['a']
        """
        from crawlrank.graphs.interpreters.link_lists import LinkLists
        from crawlrank.graphs.questions.change.applied_fixes import GivenFixes
        from crawlrank.graphs.questions.change.edits import Edits
        from crawlrank.graphs.questions.change.what_if import WhatIf
        from crawlrank.graphs.tables.values import name_list

        edits = Edits(
            LinkLists.given(add_links),
            LinkLists.given(remove_links),
            name_list(add_pages),
            name_list(remove_pages),
            LinkLists.moves(redirects),
            name_list(position),
            GivenFixes.of(fixes),
        )
        return WhatIf(self._solution, edits, Ranking)

    def suggest(
        self, targets: GivenSeeds, n: int = 10, *, sources: Any = None, exclude: Any = (), per_source: int = 1
    ) -> "Suggestions":
        """Choose the new links that lift some pages most, each the best given those before it.

        The best link is the one that adds most to the weighted sum of the targets' log ranks.

        Parameters
        ----------
        targets : list of names or patterns, or dict or Series of weights by name
            The pages that should gain. Each new link leads to one of them. `links` describes patterns.
        n : int, default 10
            How many links to choose. There are fewer if no further link helps.
        sources, exclude : name, pattern or list of those, optional
            Link only from these pages, and never from those. In any case a source has out-links, and is indexable
            and fetched where that is known.
        per_source : int, default 1
            The most new links on one page.

        Returns
        -------
        Suggestions
            With the DataFrames `links`, `targets` and `payers`.

        Raises
        ------
        InputError
            If a name is no page, or no source is left; or if the ranking is undirected or reversed, has fixed
            `iterations`, or has a weight for sitewide links.

        Examples
        --------
        >>> ranking = crawlrank.pagerank({"source": ["a", "b", "c"], "target": ["b", "a", "a"]})
        >>> ranking.suggest(["c"], n=1).links[["source", "target", "gain"]].round(3).to_dict("records")
        [{'source': 'a', 'target': 'c', 'gain': 0.207}]
        """
        from crawlrank.graphs.questions.suggest.chosen_pages import given_targets
        from crawlrank.graphs.questions.suggest.suggestions import Suggestions
        from crawlrank.graphs.tables.values import name_list

        weighted = given_targets(self._solution.graph.label_index, targets)
        allowed = None if sources is None else _patterns(sources, "sources")
        excluded = [] if exclude is None else name_list(exclude)
        return Suggestions(self._solution, weighted, n, allowed, excluded, per_source)

    def rerank(
        self, *, seeds: Mapping[str, GivenSeeds | None] | None = None, damping: float | Iterable[float] | None = None
    ) -> "pd.DataFrame":
        """Rank the same graph under other seeds, or at other values of damping.

        Parameters
        ----------
        seeds : dict, optional
            Sets of seeds by name. Each is a list of pages, a dict of weights by page, or None for all pages.
        damping : float or list of float, optional
            Values of damping.

        Returns
        -------
        DataFrame
            `node` and the present `rank`, and a column of scores for each set of seeds at each damping.

        Raises
        ------
        InputError
            If neither is given, or a seed is no page.

        Examples
        --------
        >>> ranking = crawlrank.pagerank({"source": ["a", "b"], "target": ["b", "a"]})
        >>> ranking.rerank(seeds={"near a": ["a"]}, damping=0.5).round(3).to_dict("list")
        {'node': ['a', 'b'], 'rank': [0.5, 0.5], 'near a, damping 0.5': [0.667, 0.333]}
        """
        from crawlrank.graphs.questions.rerank import Reranking, seed_sets

        if damping is None:
            damping = []
        dampings = list(damping) if isinstance(damping, Iterable) else [damping]
        return Reranking(self._solution, seed_sets(self._solution, seeds), dampings).pages

    def trust(self, seeds: GivenSeeds, *, good_share: float | None = None) -> "pd.DataFrame":
        """Work out TrustRank, and each page's spam mass: the share of its rank that trusted pages do not give.

        Parameters
        ----------
        seeds : list of names, or dict or Series of weights by name
            The trusted pages.
        good_share : float, optional
            The share of all pages that the seeds stand for, if they are only a sample of the good ones.

        Returns
        -------
        DataFrame
            `node`, `rank`, `trust`, `spam_mass` and `spam_rank`, by falling trust.

        Raises
        ------
        InputError
            If a seed is no page, or `good_share` is not above 0 and at most 1.

        Examples
        --------
        >>> ranking = crawlrank.pagerank({"source": ["a", "x"], "target": ["a", "x"]})
        >>> ranking.trust(["a"])[["node", "spam_mass"]].round(3).to_dict("list")
        {'node': ['a', 'x'], 'spam_mass': [0.0, 1.0]}
        """
        from crawlrank.graphs.model.seeds import given_seeds
        from crawlrank.graphs.questions.trust import Trust

        return Trust(self._solution, given_seeds(self._solution.graph.label_index, seeds), good_share).pages

    def harmonic(
        self, *, method: "HarmonicMethod | None" = None, error: float | None = None, seed: int | None = None
    ) -> "pd.Series":
        """Work out each page's harmonic centrality: the sum of 1 / distance from every other page to it.

        Weights play no part. A run that has the column `harmonic` answers from it, unless an argument is given.

        Parameters
        ----------
        method : {'auto', 'exact', 'estimate'}, optional
            By default, the values are exact up to 100,000 pages, and estimated beyond.
        error : float, optional
            The most relative standard error of each page's estimate: 0.05 by default, and at least 0.01.
        seed : int, optional
            The random seed of the estimate; 0 by default.

        Returns
        -------
        Series
            By page name, highest first. Its `attrs` have the `method` and the `error` that it gives.

        Raises
        ------
        InputError
            For a bad setting.

        Examples
        --------
        >>> graph = crawlrank.Graph.from_edges({"source": ["a", "b"], "target": ["b", "c"]})
        >>> graph.harmonic().to_dict()
        {'c': 1.5, 'b': 1.0, 'a': 0.0}
        """
        from crawlrank.graphs.questions.centrality import Harmonic, by_name

        answer = Harmonic(*self._graph_and_measures(), {"method": method, "error": error, "seed": seed})
        return by_name(answer)["harmonic"]

    def hits(self, *, tol: float | None = None, max_iterations: int | None = None) -> "pd.DataFrame":
        """Work out Kleinberg's hubs and authorities: a good hub links to good authorities, and the reverse.

        Links count by their weights. A run that has the columns answers from them, unless an argument is given.

        Parameters
        ----------
        tol : float, optional
            The relative residual at which to stop; 1e-10 by default.
        max_iterations : int, optional
            Fail if `tol` is not reached by then; 10,000 by default.

        Returns
        -------
        DataFrame
            `hub` and `authority`, which each total 1, by page name and by falling authority. Its `attrs` have the
            `residuals`, and say whether the scores are `unique`. If they are not, there is a `RuntimeWarning` too.

        Raises
        ------
        InputError
            For a bad setting.
        ConvergenceError
            If `max_iterations` runs out.

        Examples
        --------
        >>> graph = crawlrank.Graph.from_edges({"source": ["a", "b"], "target": ["c", "c"]})
        >>> graph.hits().round(3).to_dict()
        {'hub': {'c': 0.0, 'a': 0.5, 'b': 0.5}, 'authority': {'c': 1.0, 'a': 0.0, 'b': 0.0}}
        """
        from crawlrank.graphs.measures.wording import notes_on
        from crawlrank.graphs.questions.centrality import HubsAndAuthorities, by_name

        answer = HubsAndAuthorities(*self._graph_and_measures(), {"tol": tol, "max_iterations": max_iterations})
        for note in notes_on(answer.summary):
            warnings.warn(note, RuntimeWarning, stacklevel=2)
        return by_name(answer)

    def depth(self, start: Any = (), *, nodes: Any = ()) -> "Depths":
        """Find the fewest clicks to each page, and the orphans.

        Parameters
        ----------
        start : name or list of names, optional
            The pages at depth 0. By default, a crawl's `start`, or the root of the main host.
        nodes : list of names, optional
            Pages that should be there, such as a sitemap's. Those that are not count as orphans.

        Returns
        -------
        Depths
            With the DataFrames `pages`, `levels` and `orphans`.

        Raises
        ------
        InputError
            If a start is no page.

        Examples
        --------
        >>> ranking = crawlrank.pagerank({"source": ["a", "b"], "target": ["b", "c"]})
        >>> ranking.depth("a").pages["depth"].tolist()
        [0, 1, 2]
        """
        from crawlrank.graphs.questions.depth import Depths
        from crawlrank.graphs.tables.values import name_list

        if isinstance(nodes, str | os.PathLike):
            raise InputError("nodes takes a list or a column of names. A file is read by `crawlrank depth --nodes`")
        return Depths(self._solution, name_list(start), name_list(nodes))

    def audit(self, *, traffic: str | None = None, max_depth: int = 3, min_links: int = 3) -> "Audit":
        """Find where a site loses rank, the edits that would mend that, and the pages that get too little.

        Parameters
        ----------
        traffic : str, optional
            The joined column that measures traffic. By default clicks, sessions or the like.
        max_depth : int, default 3
            A page that is more clicks from the start is deep.
        min_links : int, default 3
            A page that fewer others link to is barely linked.

        Returns
        -------
        Audit
            With the DataFrames `leaks`, `fixes`, `problems`, `redirects`, `canonicals`, `deep`, `barely_linked`,
            `orphans`, `underranked` and `lost_traffic`.

        Raises
        ------
        InputError
            If pages are not named by URL, or the graph is reversed, undirected or of hosts.

        Examples
        --------
        >>> audit = crawlrank.pagerank(pd.read_csv("examples/site/all_inlinks.csv")).audit()
        >>> sorted(set(audit.leaks["kind"]))
        ['broken', 'nofollow', 'outside', 'redirect', 'unfetched']
        """
        from crawlrank.graphs.questions.audit.audit import Audit

        return Audit(self._solution, traffic, max_depth, min_links)

    def join(self, *tables: Any) -> "Ranking":
        """Join tables by URL to the pages. A URL that redirects, or has a canonical, joins the page that it counts as.

        Parameters
        ----------
        *tables : DataFrame
            Such as Screaming Frog's Internal All, or Search Console's pages. Files are joined by `crawlrank.run`.

        Returns
        -------
        Ranking
            The same ranking. Its `ranks` have the tables' columns, and its `audit` uses their statuses and traffic.

        Raises
        ------
        InputError
            If no row of a table names a page. The message shows a name from each side.

        Examples
        --------
        >>> ranking = crawlrank.pagerank({"source": ["a", "b"], "target": ["b", "a"]})
        >>> ranking.join({"page": ["a", "a"], "clicks": [3, 4]}).ranks.set_index("node").loc["a", "clicks"].item()
        7
        """
        from crawlrank.graphs.interpreters.page_table import PageTable
        from crawlrank.graphs.model.joining import join_tables

        if any(isinstance(table, str | os.PathLike) for table in tables):
            raise InputError("join takes tables. Read a file with pandas, or give it to crawlrank.run as join=")
        names = ["table"] if len(tables) == 1 else [f"table{number + 1}" for number in range(len(tables))]
        joined = join_tables(self._solution.graph.label_index, list(map(PageTable.of, tables, names)))
        return Ranking(self._solution.joining(joined))

    def hosts(self) -> "pd.DataFrame":
        """Total the pages and the rank of each host.

        Returns
        -------
        DataFrame
            A row for each host, best first. It is empty unless pages are named by URL.

        Examples
        --------
        >>> ranking = crawlrank.pagerank({"source": ["https://a.example/1"], "target": ["https://a.example/2"]})
        >>> ranking.hosts()[["host", "pages"]].to_dict("records")
        [{'host': 'a.example', 'pages': 2}]
        """
        from crawlrank.graphs.questions.hosts import Hosts

        return Hosts(self._solution).hosts

    def links(self, *, source: Any = None, target: Any = None, n: int | None = None) -> "pd.DataFrame":
        """List the links, with the rank that flows along each: damping times its source's rank times its share.

        Parameters
        ----------
        source, target : pattern or list of patterns, optional
            Only the links from, or to, the pages that match. ``*`` matches anything, and every other character only
            itself. A pattern that starts with ``/`` is matched against the path and query, and any other against the
            whole name. ``re:`` starts a regular expression, which may match anywhere in the name.
        n : int, optional
            Only so many links: those with most flow, largest first.

        Returns
        -------
        DataFrame
            `source`, `target`, `weight` and `flow`, by target and then by source. A repeated link has a row each time.

        Raises
        ------
        InputError
            If a pattern matches no page, or `n` is below 1.

        Examples
        --------
        >>> ranking = crawlrank.pagerank({"source": ["a", "b"], "target": ["b", "a"]})
        >>> ranking.links(source="a").round(3).to_dict("records")
        [{'source': 'a', 'target': 'b', 'weight': 1.0, 'flow': 0.425}]
        """
        if n is not None and not (isinstance(n, Integral) and n >= 1):
            raise InputError(f"n cannot be {shown(n)}: it is a number of links, 1 or more")
        return self._link_flows(source, target).frame("links", n)

    def sections(self, *, depth: int = 1, patterns: Any = None) -> "Sections":
        """Total the pages and the rank of each section of a site, and the flow between sections.

        Parameters
        ----------
        depth : int, default 1
            How many segments of a URL's path name its section. With several hosts, the host is part of the name.
        patterns : dict or list, optional
            Sections of your own instead: a pattern or a list of them by name, or patterns that are their own names.
            The first match wins, and the rest is "other". `links` describes patterns.

        Returns
        -------
        Sections
            With the DataFrames `sections` and `flows`.

        Raises
        ------
        InputError
            If a pattern matches no page, or there are no patterns and no page is named by URL.

        Examples
        --------
        >>> ranking = crawlrank.pagerank(pd.read_csv("examples/crawl.csv"))
        >>> ranking.sections(patterns={"Blog": "/blog*"}).sections[["section", "pages"]].to_dict("list")
        {'section': ['other', 'Blog'], 'pages': [20, 3]}
        """
        from crawlrank.graphs.questions.flow.sections import Sections

        return Sections(self._solution, depth, named_patterns(patterns))

    def to_networkx(self, *, source: Any = None, target: Any = None) -> Any:
        """Make a NetworkX graph of the pages and links, with their ranks and flows.

        Parameters
        ----------
        source, target : pattern or list of patterns, optional
            Only the links from, or to, the pages that match, and the pages that those links touch. See `links`.

        Returns
        -------
        networkx.DiGraph
            Nodes have the columns of `ranks.parquet`, where known. Edges have `weight` and `flow`, summed over repeats.

        Raises
        ------
        InputError
            If a pattern matches no page.

        Examples
        --------
        >>> graph = crawlrank.pagerank({"source": ["a", "a", "b"], "target": ["b", "b", "a"]}).to_networkx()
        >>> round(graph.nodes["a"]["rank"], 3), graph.edges["a", "b"]["weight"]
        (0.5, 2.0)
        """
        from crawlrank.graphs.api.conversions import as_networkx
        from crawlrank.graphs.questions.flow.network import Network

        return as_networkx(Network(self._link_flows(source, target)))

    def to_igraph(self, *, source: Any = None, target: Any = None) -> Any:
        """Make a directed igraph graph of the pages and links, with their ranks and flows.

        Parameters
        ----------
        source, target : pattern or list of patterns, optional
            Only the links from, or to, the pages that match, and the pages that those links touch. See `links`.

        Returns
        -------
        igraph.Graph
            Vertices have `name` and the columns of `ranks.parquet`.
            Edges have `weight` and `flow`, summed over repeats.

        Raises
        ------
        InputError
            If a pattern matches no page.

        Examples
        --------
        >>> graph = crawlrank.pagerank({"source": ["a", "a", "b"], "target": ["b", "b", "a"]}).to_igraph()
        >>> graph.vs["name"], graph.es["weight"]
        (['a', 'b'], [1.0, 2.0])
        """
        from crawlrank.graphs.api.conversions import as_igraph
        from crawlrank.graphs.questions.flow.network import Network

        return as_igraph(Network(self._link_flows(source, target)))

    def plot(self) -> "Plot":
        """Draw how rank is spread, how the iteration converged, and for a site, rank by click depth.

        Returns
        -------
        Plot
            A notebook shows it, and its `svg` can be saved.

        Examples
        --------
        >>> crawlrank.pagerank(pd.read_csv("examples/site/all_inlinks.csv")).plot().names
        ['rank', 'residuals', 'depth']
        """
        from crawlrank.graphs.charts.plot import Plot
        from crawlrank.graphs.questions.plots import ranking_charts

        return Plot(ranking_charts(self._solution))

    def _graph_and_measures(self) -> tuple["BlockGraph", Mapping[str, "Measured"]]:
        return self._solution.graph, self._solution.measures

    def _link_flows(self, source: Any, target: Any) -> "LinkFlows":
        from crawlrank.graphs.questions.flow.links import LinkFlows

        return LinkFlows(self._solution, _patterns(source, "source"), _patterns(target, "target"))


class Ranking(Questions):
    """PageRank scores, and the proof of how good they are, as `pagerank` returns them.

    Examples
    --------
    >>> ranking = crawlrank.pagerank({"source": ["a", "b"], "target": ["b", "a"]})
    >>> ranking.scores.round(6).to_dict(), ranking.error_bound <= 1e-9
    ({'a': 0.5, 'b': 0.5}, True)
    """

    def __init__(self, _solution: "Solution") -> None:
        self._solution = _solution

    @property
    def error_bound(self) -> float:
        """The scores' errors total at most this."""
        return self._solution.error_bound

    @property
    def iterations(self) -> int:
        """The number of iterations, the final plain step included."""
        return len(self._solution.iterations)

    @cached_property
    def scores(self) -> "pd.Series":
        """By page name, highest first, ties in name order. They total 1."""
        import pandas as pd

        scores, order = self._solution.ranked
        label_index = self._solution.graph.label_index
        labels = label_index.labels(label_index.names.take(order))
        return pd.Series(scores.take(order), labels.rename("node"), name="rank")

    @cached_property
    def ranks(self) -> "pd.DataFrame":
        """A row for each page, best first, as in a run's `ranks.parquet`."""
        from crawlrank.graphs.model.result_tables import page_frame

        solution = self._solution
        return page_frame(solution.graph.label_index, solution.page_table(0, len(solution.scores)))

    @cached_property
    def residuals(self) -> "pd.DataFrame":
        """A row for each iteration: `iteration`, `residual` (the L1 change) and `seconds`."""
        import pandas as pd

        return pd.DataFrame(self._solution.iterations)

    def __repr__(self) -> str:
        proof = f"{self.iterations} iterations, error at most {self.error_bound:.1e}"
        return f"<Ranking of {len(self._solution.scores):,} pages: {proof}>"

    def _repr_html_(self) -> str:
        from crawlrank.graphs.questions.answer import notebook_view

        return notebook_view(repr(self)[1:-1], self.scores.head(10).reset_index())


def solution_of(given: Any) -> "Solution":
    if not isinstance(given, Questions):
        raise InputError(f"this takes a Run, a Ranking, a Graph or a run's folder, not a {type(given).__name__}")
    return given._solution


def named_patterns(patterns: Any) -> list[tuple[str, Any]]:
    """Pairs of a section's name and a pattern, from a dict or a list."""
    if isinstance(patterns, Mapping):
        return [(str(name), each) for name, given in patterns.items() for each in _patterns(given, str(name))]
    return [(str(each), each) for each in _patterns(patterns, "patterns")]


def _patterns(given: Any, argument: str) -> list[Any]:
    """From None, one pattern or several. An empty list is refused, since it would otherwise stand for all pages."""
    from crawlrank.graphs.tables.values import name_list

    if given is None:
        return []
    patterns = name_list(given)
    if not patterns:
        raise InputError(f"{argument} is an empty list. Give at least one pattern")
    return patterns
