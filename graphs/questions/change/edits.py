"""The edits of a what-if, as the user gives them and as they are then spelled out."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from crawlrank.graphs.errors import InputError, shown, suggestion
from crawlrank.graphs.interpreters.link_lists import LinkLists
from crawlrank.graphs.model.label_index import LabelIndex
from crawlrank.graphs.questions.change.applied_fixes import GivenFixes
from crawlrank.graphs.questions.patterns import REGEX_MARK, looks_like_pattern, matching_pages
from crawlrank.graphs.web.positions import POSITIONS
from crawlrank.graphs.web.urls import resolved

MAX_ADDED_LINKS = 10_000_000  # that patterns may stand for
PLACES = *POSITIONS[1:], "sitewide"


def _no_links() -> LinkLists:
    return LinkLists.joined([])


@dataclass(frozen=True)
class Edits:
    add_links: LinkLists = field(default_factory=_no_links)
    remove_links: LinkLists = field(default_factory=_no_links)
    add_pages: Sequence[Any] = ()
    remove_pages: Sequence[Any] = ()
    redirects: LinkLists = field(default_factory=_no_links)
    positions: Sequence[str] = ()  # only links in these are removed
    fixes: GivenFixes = field(default_factory=GivenFixes)
    link_patterns: Sequence[tuple[Any, Any]] = ()  # once spelled out: the links to remove that have a pattern at an end

    @property
    def added_labels(self) -> list[Any]:
        """The sources of the added links, their targets, the added pages, and the targets of redirects."""
        return [*self.add_links.sources, *self.add_links.targets, *self.add_pages, *self.redirects.targets]

    def spelled_out(self, label_index: LabelIndex) -> "Edits":
        """With names in the place of patterns, but for those of links to remove. Raises `InputError` for a bad edit."""
        self._check(label_index)
        names = _Names(label_index, [*self.added_labels, *self.remove_pages, *self.redirects.sources])
        removed = list(zip(self.remove_links.sources, self.remove_links.targets, strict=True))
        ends = _Names(label_index, self.remove_links.sources + self.remove_links.targets)
        patterns = [pair for pair in removed if any(map(ends.is_pattern, pair))]
        pairs = [pair for pair in removed if not any(map(ends.is_pattern, pair))]
        redirects = _each_with_each(self.redirects, names)
        if pattern := next((label for label in self.redirects.targets if len(names.of(label)) > 1), None):
            raise InputError(f"a redirect has one target, and {shown(pattern)} matches several pages")
        return replace(
            self,
            add_links=_each_with_each(self.add_links, names),
            remove_links=LinkLists([pair[0] for pair in pairs], [pair[1] for pair in pairs], np.ones(len(pairs))),
            add_pages=[name for label in self.add_pages for name in names.of(label)],
            remove_pages=[name for label in self.remove_pages for name in names.of(label)],
            redirects=redirects,
            link_patterns=patterns if removed or not self.positions else [("*", "*")],
        )

    def _check(self, label_index: LabelIndex) -> None:
        if not (self.added_labels or self.remove_links.sources or self.remove_pages or self.positions or self.fixes):
            raise InputError("there is nothing to change: give links or pages to add or to remove, redirects or fixes")
        for label in self.added_labels:
            if label is None or label != label or label == "":  # NaN differs from itself
                raise InputError("a page that is to be added has no name")
        for position in self.positions:
            if position not in PLACES:
                hint = suggestion(str(position), PLACES)
                raise InputError(f"the position {shown(position)} is none of {', '.join(PLACES)}.{hint}")
        if self.positions and label_index.site is None:
            raise InputError("this graph does not know where its links stand. Only a crawl that is ranked by page does")


class _Names:
    """What the labels of some edits stand for. The name of a page is never taken for a pattern."""

    def __init__(self, label_index: LabelIndex, labels: Sequence[Any]) -> None:
        self._index = label_index
        marked = list({label for label in labels if looks_like_pattern(label)})
        is_known = label_index.find(marked) >= 0
        if label_index.site is not None:
            is_known |= label_index.site.urls.find(label_index.names_of(marked)) >= 0
        self._patterns = {label for label, known in zip(marked, is_known, strict=True) if not known}
        self._matches: dict[str, list[Any]] = {}

    def is_pattern(self, label: Any) -> bool:
        return isinstance(label, str) and label in self._patterns

    def of(self, label: Any) -> list[Any]:
        if not self.is_pattern(label):
            return [label]
        if label not in self._matches:
            self._matches[label] = self._matching(label)
        return self._matches[label]

    def _matching(self, pattern: str) -> list[Any]:
        """A plain path names one URL of a site, which may be new. Elsewhere, one that matches no page is a new name."""
        index = self._index
        is_path = "*" not in pattern and not pattern.startswith(REGEX_MARK)
        if is_path and index.site is not None and index.site.start is not None:
            return [resolved(str(index.site.urls.name(index.site.start)), pattern) or pattern]
        try:
            names = index.names.take(np.flatnonzero(matching_pages(index, [pattern])))
        except InputError:
            if is_path:
                return [pattern]
            raise
        return list(names.to_pylist() if index.objects is None else index.labels(names))


def _each_with_each(links: LinkLists, names: _Names) -> LinkLists:
    """A pair with a pattern stands for a link from each of its sources to each of its targets, but for self-links."""
    if not any(map(names.is_pattern, links.sources + links.targets)):
        return links
    ends = [(names.of(source), names.of(target)) for source, target in zip(links.sources, links.targets, strict=True)]
    count = sum(len(sources) * len(targets) for sources, targets in ends)
    if count > MAX_ADDED_LINKS:
        raise InputError(f"those patterns stand for {count:,} links, and the limit is {MAX_ADDED_LINKS:,}")
    rows = [
        (source, target, weight)
        for (sources, targets), weight in zip(ends, links.weights.tolist(), strict=True)
        for source in sources
        for target in targets
        if source != target or len(sources) == len(targets) == 1
    ]
    return LinkLists([row[0] for row in rows], [row[1] for row in rows], np.array([row[2] for row in rows], float))
