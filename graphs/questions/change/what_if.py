"""A ranking against that of an edited copy of its graph."""

from collections.abc import Callable
from typing import Any

import numpy as np

from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.model.block_graph import BlockGraph
from crawlrank.graphs.model.solution import Solution, solve_graph
from crawlrank.graphs.questions.answer import counted
from crawlrank.graphs.questions.change.block_edits import edited_blocks
from crawlrank.graphs.questions.change.compare import Comparison
from crawlrank.graphs.questions.change.edits import Edits
from crawlrank.graphs.questions.change.site_edits import edited_site
from crawlrank.graphs.rank.jumps import Seeds

_NOTHING_TO_FIX = (
    "No link has a fault of that kind. A broken link that is nofollow has the kind nofollow; "
    "and to see the site without its canonicals, run it with --canonicals keep."
)
MOST_NAMED = 3  # edits of each kind that the sentences spell out


class WhatIf(Comparison):
    """What some edits would change, as `what_if` returns it: a `Comparison` whose sentences begin with the edits.

    Attributes
    ----------
    ranking : Ranking
        That of the edited graph. All other attributes are as in `Comparison`.

    Examples
    --------
    >>> ranking = crawlrank.pagerank({"source": ["a", "b"], "target": ["b", "c"]})
    >>> ring = ranking.what_if(add_links=[("c", "a")])
    >>> ring.sentences()[0]
    "Links added: 'c' to 'a'."
    >>> ring.ranking.scores.round(3).tolist()
    [0.333, 0.333, 0.333]
    """

    def __init__(self, solution: Solution, edits: Edits, as_ranking: Callable[[Solution], Any]) -> None:
        graph = solution.graph
        self._edits = edits = edits.spelled_out(graph.label_index)
        if graph.site is None:
            changed, self._counts = edited_blocks(solution, edits)
        elif edits.redirects.sources and graph.site.settings.redirects == "keep":
            raise InputError(
                "this graph keeps redirecting URLs as pages. To try redirects, rank it with redirects fold"
            )
        else:
            changed, self._counts = edited_site(solution, graph.site, edits)
        solved = _solved(solution, changed, edits)
        url_map = edits.redirects if graph.site is None and edits.redirects.sources else None
        super().__init__(solution, solved, ("the present graph", "the changed graph"), as_ranking(solved), url_map)

    def sentences(self) -> list[str]:
        edits = self._edits
        removed = edits.remove_links
        labels = [*removed.sources, *removed.targets, *edits.remove_pages, *edits.added_labels]
        aliases = self._old.graph.label_index.counted_as(labels)
        return self._about_edits() + aliases + self._about_new_pages() + super().sentences()

    def _about_edits(self) -> list[str]:
        edits = self._edits
        removed = [*zip(edits.remove_links.sources, edits.remove_links.targets, strict=True), *edits.link_patterns]
        edits_by_kind: dict[str, list[tuple[Any, ...]]] = {
            f"{' and '.join(edits.positions)} links removed".strip().capitalize(): removed,
            "Pages removed": [(page,) for page in edits.remove_pages],
            "Redirects": list(zip(edits.redirects.sources, edits.redirects.targets, strict=True)),
            "Links added": list(zip(edits.add_links.sources, edits.add_links.targets, strict=True)),
            "Pages added": [(page,) for page in edits.add_pages],
        }
        lines = []
        for kind, rows in edits_by_kind.items():
            named = ["all" if pages == ("*", "*") else " to ".join(map(shown, pages)) for pages in rows[:MOST_NAMED]]
            if len(rows) > MOST_NAMED:
                named.append(f"and {len(rows) - MOST_NAMED:,} more")
            if named:
                lines.append(f"{kind}: {'; '.join(named)}.")
        if self._counts["removed"] > len(edits.remove_links.sources):
            lines[0] += f" That is {counted(self._counts['removed'], 'hyperlink')}."
        if edits.fixes:
            mended = f"The fixes mend {counted(self._counts['fixed'], 'hyperlink')}."
            lines.insert(0, mended if self._counts["fixed"] else _NOTHING_TO_FIX)
        return lines

    def _about_new_pages(self) -> list[str]:
        """Point out the pages that only an added link brings in, since a mistyped name does that too."""
        added = self._edits.add_links
        label_index = self._old.graph.label_index
        intended = set(self._edits.add_pages)
        ends = [end for end in dict.fromkeys(added.sources + added.targets) if end not in intended]
        unknown = [end for end, page in zip(ends, label_index.find(ends), strict=True) if page < 0]
        unknown = unknown[:MOST_NAMED]
        return [
            f"{shown(end)} is a new page.{label_index.suggestion(end)}"
            if page >= 0
            else f"{shown(end)} is outside the site, so the link takes its share of rank and passes none on."
            for end, page in zip(unknown, self._new.graph.label_index.find(unknown), strict=True)
        ]


def _solved(solution: Solution, changed: BlockGraph, edits: Edits) -> Solution:
    """Rank the copy with the same settings and seeds, starting from the earlier scores."""
    old = solution.graph.label_index
    new_pages = changed.label_index.joined(old)
    new_pages[old.pages(edits.remove_pages)] = -1
    redirected = old.find(edits.redirects.sources)
    new_pages[redirected[redirected >= 0]] = changed.label_index.find(edits.redirects.targets)[redirected >= 0]
    staying = new_pages >= 0
    seeds = solution.jumps.teleport
    if seeds is not None:
        kept = staying[seeds.pages]
        if not kept.any():
            raise InputError("that would remove every seed")
        seeds = Seeds.from_weights(new_pages[seeds.pages[kept]], seeds.shares[kept])
    if solution.settings.iterations:  # a fixed number of steps must begin where a fresh run would
        return solve_graph(changed, solution.settings, seeds)
    earlier = np.bincount(new_pages[staying], solution.scores[staying], len(changed)).astype(np.float64)
    return solve_graph(changed, solution.settings, seeds, earlier)
