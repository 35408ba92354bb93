"""Named seeds as a distribution over pages."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.kernel import Array
from crawlrank.graphs.naming import Naming
from crawlrank.graphs.rank.surfer import Seeds
from crawlrank.graphs.tables.rows import Faults, weight_column


def given_seeds(naming: Naming, seeds: Iterable[Any] | Mapping[Any, float]) -> Seeds:
    """From Python: names, or weights by name."""
    from crawlrank.graphs.tables.frames import seed_columns  # which imports pandas

    (names, given), faults = seed_columns(seeds), Faults()
    weights = weight_column(given, faults)
    for row in faults.rows()[:1]:
        raise InputError(f"the seed {shown(names[row])}: {faults.message(row)}")
    return found_seeds(names, naming.find(names), weights, lambda _: "")


def found_seeds(names: Sequence[Any], pages: Array, weights: Array, origin: Callable[[int | None], str]) -> Seeds:
    """The seeds, given the page of each name or -1. Messages start with the `origin` of a row, or of them all."""
    unknown = np.flatnonzero(pages < 0)
    if len(unknown):
        others = f", nor are {len(unknown) - 1:,} more" if len(unknown) > 1 else ""
        raise InputError(f"{origin(unknown[0])}the seed {shown(names[unknown[0]])} is not a page of the graph{others}")
    if not weights.any():
        raise InputError(f"{origin(None)}{'every seed weighs 0' if len(pages) else 'there are no seeds'}")
    return Seeds.weighing(pages[weights > 0], weights[weights > 0])
