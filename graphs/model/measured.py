"""A measure other than PageRank, once it has been worked out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from crawlrank.graphs.arrays.kernel import Array

MEASURE_COLUMNS = {"harmonic": ("harmonic",), "hits": ("hub", "authority")}


@dataclass(frozen=True, eq=False)
class Measured:
    summary: dict[str, Any]  # as `summary.json` has it under "measures"
    load_columns: Callable[[], Mapping[str, Array]]

    @cached_property
    def columns(self) -> Mapping[str, Array]:
        """By page."""
        return self.load_columns()
