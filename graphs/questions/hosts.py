"""Rank by host. Names are sorted, so a host's pages lie in a few runs, and only each run's first name is parsed."""

import numpy as np

from crawlrank.graphs.arrays.columns import to_arrow, to_numpy
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.answer import Answer, Columns, counted, largest, table
from crawlrank.graphs.web.origins import OriginRuns, origin_runs, url_hosts


class Hosts(Answer):
    """The pages and the rank of each host. `Ranking.hosts` returns its table `hosts`.

    Attributes
    ----------
    summary : dict
        The numbers of `hosts` and of `pages`.
    hosts : DataFrame
        Best first: `host`, `pages`, `page_share` and `rank`. Pages whose names are not URLs are left out.
    """

    def __init__(self, solution: Solution) -> None:
        names = solution.graph.label_index.names
        # The names of a host graph are no URLs, and each would be a run of its own.
        runs = OriginRuns.without_hosts(len(names)) if names.is_reversed else origin_runs(names, url_hosts)
        has_host = to_numpy(runs.hosts.is_valid())
        encoded = runs.hosts.drop_null().dictionary_encode()
        host_of_run = to_numpy(encoded.indices)
        run_rank = np.add.reduceat(solution.scores, runs.starts)
        self._names = encoded.dictionary
        self._pages = np.bincount(host_of_run, runs.sizes[has_host]).astype(np.int64)
        self._rank = np.bincount(host_of_run, run_rank[has_host]).astype(np.float64)
        self.summary = {"hosts": len(self._names), "pages": len(names)}

    def sentences(self) -> list[str]:
        count = len(self._names)
        if not count:
            return ["No name is a URL, so there is nothing to group."]
        verb = "is" if count == 1 else "are"
        return [f"There {verb} {counted(count, 'host')}."]

    @table
    def hosts(self, limit: int | None) -> Columns:
        """Rank by host"""
        rows = largest(self._rank, limit)
        return {
            "host": self._names.take(to_arrow(rows)),
            "pages": self._pages[rows],
            "page_share": self._pages[rows] / self.summary["pages"],
            "rank": self._rank[rows],
        }
