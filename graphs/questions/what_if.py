"""A ranking against that of an edited copy of its graph."""

from typing import Any

from crawlrank.graphs.errors import shown
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.compare import Comparison
from crawlrank.graphs.questions.edits import Edits

NAMED = 3


class WhatIf(Comparison):
    def __init__(self, solution: Solution, changed: Solution, edits: Edits, ranking: Any = None) -> None:
        super().__init__(solution, changed, ("the present graph", "the changed graph"), ranking)
        self._edits = edits

    def sentences(self) -> list[str]:
        """The edits come first. A link's new page is pointed out, since a slip of the pen makes one."""
        added, removed, new_pages, lost_pages = self._edits
        said, label_index = [], self._old.graph.label_index
        for what, rows in (
            ("Links removed", list(zip(removed.sources, removed.targets, strict=True))),
            ("Pages removed", [(page,) for page in lost_pages]),
            ("Links added", list(zip(added.sources, added.targets, strict=True))),
            ("Pages added", [(page,) for page in new_pages]),
        ):
            if rows:
                named = "; ".join(" to ".join(map(shown, row)) for row in rows[:NAMED])
                said.append(f"{what}: {named}{f'; and {len(rows) - NAMED:,} more' * (len(rows) > NAMED)}.")
        meant = set(new_pages)
        ends = [end for end in dict.fromkeys(added.sources + added.targets) if end not in meant]
        unknown = [end for end, page in zip(ends, label_index.find(ends), strict=True) if page < 0]
        said += [f"{shown(end)} is a new page.{label_index.suggestion(end)}" for end in unknown[:NAMED]]
        return said + super().sentences()
