"""A ranking against that of an edited copy of its graph."""

from typing import Any

from crawlrank.graphs.errors import shown
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.change.compare import Comparison
from crawlrank.graphs.questions.change.site_edits import Edits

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

    def __init__(self, solution: Solution, changed: Solution, edits: Edits, ranking: Any = None) -> None:
        super().__init__(solution, changed, ("the present graph", "the changed graph"), ranking)
        self._edits = edits

    def sentences(self) -> list[str]:
        edits = self._edits
        removed = edits.remove_links
        labels = [*removed.sources, *removed.targets, *edits.remove_pages, *edits.added_labels]
        aliases = self._old.graph.label_index.counted_as(labels)
        return self._about_edits() + aliases + self._about_new_pages() + super().sentences()

    def _about_edits(self) -> list[str]:
        added = self._edits.add_links
        removed = self._edits.remove_links
        edits_by_kind: dict[str, list[tuple[Any, ...]]] = {
            "Links removed": list(zip(removed.sources, removed.targets, strict=True)),
            "Pages removed": [(page,) for page in self._edits.remove_pages],
            "Links added": list(zip(added.sources, added.targets, strict=True)),
            "Pages added": [(page,) for page in self._edits.add_pages],
        }
        lines = []
        for kind, edits in edits_by_kind.items():
            named = [" to ".join(map(shown, pages)) for pages in edits[:MOST_NAMED]]
            if len(edits) > MOST_NAMED:
                named.append(f"and {len(edits) - MOST_NAMED:,} more")
            if named:
                lines.append(f"{kind}: {'; '.join(named)}.")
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
