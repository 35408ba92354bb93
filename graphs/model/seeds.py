"""Named seeds as a distribution over pages."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.model.label_index import LabelIndex
from crawlrank.graphs.rank.jumps import Seeds
from crawlrank.graphs.tables.rows import Faults, weight_column


def given_seeds(label_index: LabelIndex, seeds: Iterable[Any] | Mapping[Any, float], noun: str = "seed") -> Seeds:
    """From Python: names, or weights by name. Messages call each a `noun`."""
    from crawlrank.graphs.tables.values import seed_columns  # which imports pandas

    names, given = seed_columns(seeds)
    faults = Faults()
    weights = weight_column(given, faults)
    if (row := faults.first()) is not None:
        raise InputError(f"the {noun} {shown(names[row])}: {faults.message(row)}")
    pages = label_index.find(names)
    unknown = np.flatnonzero(pages < 0)
    if len(unknown):
        first = names[unknown[0]]
        others = f", nor are {len(unknown) - 1:,} more" if len(unknown) > 1 else ""
        reason = label_index.why_no_page(first)
        problem = f"the {noun} {shown(first)} is not a page of the graph{others}"
        raise InputError(f"{problem}.{reason}" if reason else problem)
    return weighted_seeds(pages, weights, noun)


def weighted_seeds(pages: Array, weights: Array, noun: str, origin: str = "") -> Seeds:
    """The distribution over these pages. An error's message starts with their `origin`."""
    if not weights.any():
        problem = f"every {noun} weighs 0" if len(pages) else f"there are no {noun}s"
        raise InputError(origin + problem)
    return Seeds.from_weights(pages[weights > 0], weights[weights > 0])
