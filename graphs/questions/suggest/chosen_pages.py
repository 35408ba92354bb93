"""The targets and the sources, from what the user gave."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.interpreters.page_facts import NOT_INDEXABLE
from crawlrank.graphs.model.label_index import LabelIndex
from crawlrank.graphs.model.page_details import SOUND
from crawlrank.graphs.model.seeds import given_seeds
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.questions.patterns import looks_like_pattern, matching_pages
from crawlrank.graphs.rank.jumps import Seeds


def given_targets(label_index: LabelIndex, targets: Any) -> Seeds:
    """From Python: names or patterns, or weights by name."""
    from crawlrank.graphs.tables.values import seed_columns  # which imports pandas

    if hasattr(targets, "items") and getattr(targets, "dtype", np.dtype(float)).kind in "iufb":
        return given_seeds(label_index, targets, "target")
    labels, _ = seed_columns(targets)
    return with_further_targets(None, named_pages(label_index, labels))


def with_further_targets(targets: Seeds | None, is_further: Array) -> Seeds:
    """Each further page weighs what the others do on average."""
    further = np.flatnonzero(is_further)
    if targets is None:
        if not len(further):
            raise InputError("there are no targets. Name the pages that should gain")
        return Seeds.from_weights(further, np.ones(len(further)))
    further = np.setdiff1d(further, targets.pages)
    weights = np.r_[targets.shares, np.full(len(further), targets.shares.mean())]
    return Seeds.from_weights(np.r_[targets.pages, further], weights)


def named_pages(label_index: LabelIndex, labels: Sequence[Any]) -> Array:
    """A mask of the pages that some names or patterns stand for. The name of a page is never taken for a pattern."""
    pages = label_index.find(labels)
    unknown = [label for label, page in zip(labels, pages, strict=True) if page < 0]
    label_index.pages([label for label in unknown if not looks_like_pattern(label)])  # raises, with names that are near
    is_named = matching_pages(label_index, unknown)
    is_named[pages[pages >= 0]] = True
    return is_named


def allowed_sources(solution: Solution, sources: Sequence[Any] | None, exclude: Sequence[Any]) -> Array:
    """A mask of the pages that may get a new link."""
    label_index = solution.graph.label_index
    details = solution.details
    is_source = solution.graph.outflow.total(slice(None)) > 0
    if details.is_known:
        is_source &= (details.states == SOUND) & (details.indexable != NOT_INDEXABLE)
    if sources is not None:
        is_source &= named_pages(label_index, sources)
    is_source &= ~named_pages(label_index, exclude)
    if not is_source.any():
        raise InputError(
            "no page is left to link from. A source has out-links, is indexable and fetched where that is known, "
            "and is among the sources, if any are given, and not excluded"
        )
    return is_source
