"""Pages and rank by section of a site, and the flow between sections."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import TEXT, texts, to_arrow, to_numpy
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.model.label_index import LabelIndex
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.answer import Answer, Columns, PageColumn, counted, largest, percent, table
from crawlrank.graphs.questions.flow.flows import evaporated_flows, link_flows, link_slices
from crawlrank.graphs.questions.patterns import SCHEME, any_matching_pages, example_name, matching_pages, text_parts

OTHER = "other"
MAX_DEPTH = 100
DENSE_PAIRS = 1 << 22  # up to this many pairs of sections are totalled in one array; more are sorted

Matcher = Callable[[LabelIndex, Sequence[Any]], Array]


class Grouping(NamedTuple):
    names: pa.Array  # by section
    section_of: Array  # by page


class _Pairs(NamedTuple):
    """Totals by ordered pair of sections. A key is the target's section times their number, plus the source's."""

    keys: Array
    links: Array
    flows: Array


class Sections(Answer):
    """A site's sections and the rank that flows between them, as `sections` returns them.

    Attributes
    ----------
    summary : dict
        The numbers of `sections` and `pages`, and the total `flow_inside` and `flow_between` sections.
    sections : DataFrame
        Best first: `section`, `pages`, `page_share`, `rank`; the flow along links that stay in the section
        (`flow_inside`), enter it (`flow_in`), leave it (`flow_out`) or evaporate (`flow_evaporated`); and `top_node`.
    flows : DataFrame
        Largest first: the `source` and `target` section, which may be the same, their `links` and their `flow`.

    Examples
    --------
    >>> ranking = crawlrank.pagerank({"source": ["/", "/blog/a"], "target": ["/blog/a", "/"]})
    >>> ranking.sections().flows.round(3).to_dict("list")
    {'source': ['/blog/', '/'], 'target': ['/', '/blog/'], 'links': [1, 1], 'flow': [0.425, 0.425]}
    """

    MAIN = "sections"

    def __init__(self, solution: Solution, depth: int = 1, patterns: Sequence[tuple[str, Any]] = ()) -> None:
        """`patterns` are pairs of a section's name and a pattern. A name may come more than once."""
        label_index = solution.graph.label_index
        grouping = grouping_of(label_index, depth, patterns, matching_pages)
        if grouping is None:
            raise InputError(
                f"sections by path need pages that are named by URL, and these have names such as "
                f"{example_name(label_index)}. Give patterns instead: --section NAME=PATTERN, or patterns= in Python"
            )
        self._solution = solution
        self._names, self._section_of = grouping
        self._rank = self._totals(self._section_of, solution.scores)
        self._pairs = _pair_totals(solution, self._section_of, len(self._names))
        self._targets, self._sources = np.divmod(self._pairs.keys, len(self._names))
        self._is_inside = self._sources == self._targets
        self.summary = {
            "sections": len(self._names),
            "pages": len(solution.scores),
            "flow_inside": float(self._pairs.flows[self._is_inside].sum()),
            "flow_between": float(self._pairs.flows[~self._is_inside].sum()),
        }

    def sentences(self) -> list[str]:
        facts = self.summary
        best = int(self._rank.argmax())
        verb = "is" if facts["sections"] == 1 else "are"
        return [
            f"There {verb} {counted(facts['sections'], 'section')}. "
            f"{self._names[best].as_py()} holds the most rank: {percent(self._rank[best])}.",
            f"{percent(facts['flow_inside'])} of the rank flows along links inside a section, "
            f"and {percent(facts['flow_between'])} between sections.",
        ]

    @table
    def sections(self, limit: int | None) -> Columns:
        """Rank by section"""
        rows = largest(self._rank, limit)
        pages = np.bincount(self._section_of, minlength=len(self._names))[rows]
        inside = np.where(self._is_inside, self._pairs.flows, 0)
        between = self._pairs.flows - inside
        return {
            "section": self._names.take(to_arrow(rows)),
            "pages": pages,
            "page_share": pages / self.summary["pages"],
            "rank": self._rank[rows],
            "flow_inside": self._totals(self._sources, inside)[rows],
            "flow_in": self._totals(self._targets, between)[rows],
            "flow_out": self._totals(self._sources, between)[rows],
            "flow_evaporated": self._totals(self._section_of, evaporated_flows(self._solution))[rows],
            "top_node": PageColumn(self._solution.graph.label_index, self._top_pages()[rows]),
        }

    @table
    def flows(self, limit: int | None) -> Columns:
        """Flow between sections"""
        rows = largest(self._pairs.flows, limit)
        return {
            "source": self._names.take(to_arrow(self._sources[rows])),
            "target": self._names.take(to_arrow(self._targets[rows])),
            "links": self._pairs.links[rows],
            "flow": self._pairs.flows[rows],
        }

    def _totals(self, sections: Array, values: Array) -> Array:
        return np.bincount(sections, values, len(self._names)).astype(np.float64)  # of no values, they are integers

    def _top_pages(self) -> Array:
        """Each section's best page, or -1 if earlier patterns took all its pages."""
        order = self._solution.ranked.order
        places = np.full(len(self._names), len(order))
        np.minimum.at(places, self._section_of[order], np.arange(len(order)))
        return np.append(order.astype(np.int64), -1)[places]


def grouping_of(
    label_index: LabelIndex, depth: int, patterns: Sequence[tuple[str, Any]], matching: Matcher = any_matching_pages
) -> Grouping | None:
    """Each page's section; or None if there are no patterns, and no name is a URL."""
    if not isinstance(depth, int | np.integer) or not 0 <= depth <= MAX_DEPTH:
        raise InputError(f"depth cannot be {shown(depth)}: it is a number of path segments, from 0 to {MAX_DEPTH}")
    if patterns and depth != 1:
        raise InputError("sections are made by depth or by patterns. Give only one of them")
    return _by_pattern(label_index, patterns, matching) if patterns else _by_path(label_index, depth)


def _by_pattern(label_index: LabelIndex, patterns: Sequence[tuple[str, Any]], matching: Matcher) -> Grouping:
    numbers: dict[str, int] = {}
    section_of = np.full(len(label_index.names), -1)
    for name, pattern in patterns:
        is_taken = matching(label_index, [pattern]) & (section_of < 0)
        section_of[is_taken] = numbers.setdefault(name, len(numbers))
    is_left = section_of < 0
    if is_left.any():
        section_of[is_left] = numbers.setdefault(OTHER, len(numbers))
    return Grouping(texts(list(numbers)), section_of)


def _by_path(label_index: LabelIndex, depth: int) -> Grouping | None:
    """A page belongs to the folder that it lies in, cut to `depth` segments, unless it names a folder with pages."""
    if label_index.objects is None and label_index.names.type != TEXT:
        return None
    is_url, hosts, paths = _split_urls(label_index)
    if not is_url.any():
        return None
    if pc.count_distinct(hosts).as_py() == 1:
        hosts = texts([""])[0]
    nothing, slash = texts(["", "/"])

    def folders(paths: pa.Array) -> pa.Array:
        cut = pc.extract_regex(paths, f"^(?P<folder>(?:/[^/]*){{0,{depth}}}/|)").field(0)
        return pc.binary_join_element_wise(hosts, pc.if_else(pc.equal(cut, nothing), slash, cut), nothing)

    paths = pc.utf8_rtrim(paths, "/")  # /blog and /blog/ are alike from here on
    parents = folders(paths)
    own = folders(pc.binary_join_element_wise(paths, slash, nothing))
    chosen = pc.if_else(pc.is_in(own, _with_ancestors(parents)), own, parents).dictionary_encode()
    section_of = np.full(len(is_url), len(chosen.dictionary))
    section_of[is_url] = to_numpy(chosen.indices)
    names = chosen.dictionary if is_url.all() else pa.concat_arrays([chosen.dictionary, texts([OTHER])])
    return Grouping(names, section_of)


def _with_ancestors(folders: pa.Array) -> pa.Array:
    """The distinct folders, and all that lie above them."""
    levels = [folders.unique()]
    while len(levels[-1]):
        below_root = levels[-1].filter(pc.match_substring_regex(levels[-1], "/[^/]*/$"))
        levels.append(pc.replace_substring_regex(below_root, "/[^/]*/$", "/", max_replacements=1).unique())
    return pa.concat_arrays(levels)


def _split_urls(label_index: LabelIndex) -> tuple[Array, pa.Array, pa.Array]:
    """A mask of the pages that are named by a URL or a path; and their hosts, and their paths without the query."""
    masks = []
    hosts = []
    paths = []
    for names in text_parts(label_index):
        is_url = pc.match_substring_regex(names, f"^(?:{SCHEME}|/)")
        pieces = pc.extract_regex(names.filter(is_url), f"^(?:{SCHEME}(?:[^/?#]*@)?(?P<host>[^/?#]*))?(?P<path>[^?#]*)")
        masks.append(to_numpy(is_url))
        hosts.append(pc.replace_substring_regex(pc.utf8_lower(pieces.field(0)), ":(?:80|443)$", ""))
        paths.append(pieces.field(1))
    return np.concatenate(masks), pa.concat_arrays(hosts), pa.concat_arrays(paths)


def _pair_totals(solution: Solution, section_of: Array, count: int) -> _Pairs:
    """The pairs of sections that links join, in the order of their keys."""
    keyed_flows = (
        (
            section_of.take(links.targets) * count + section_of.take(links.sources),
            link_flows(solution, links.sources, links.weights),
        )
        for _, _, links in link_slices(solution.graph)
    )
    if count * count <= DENSE_PAIRS:
        link_counts = np.zeros(count * count, np.int64)
        totals = np.zeros(count * count)
        for keys, flows in keyed_flows:
            np.add.at(link_counts, keys, 1)
            np.add.at(totals, keys, flows)
        keys = np.flatnonzero(link_counts)
        return _Pairs(keys, link_counts[keys], totals[keys])
    parts = [_Pairs(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
    parts += [_summed(_Pairs(keys, np.ones(len(keys), np.int64), flows)) for keys, flows in keyed_flows]
    return _summed(_Pairs(*map(np.concatenate, zip(*parts, strict=True))))


def _summed(pairs: _Pairs) -> _Pairs:
    order = np.argsort(pairs.keys, kind="stable")  # links come by target, so the keys are nearly in order
    keys = pairs.keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    links = np.add.reduceat(pairs.links[order], starts)
    return _Pairs(keys[starts], links, np.add.reduceat(pairs.flows[order], starts))
