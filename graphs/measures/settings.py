"""The settings of the measures."""

from typing import Literal

from pydantic import Field

from crawlrank.graphs.settings import Settings

MOST_EXACT_PAGES = 100_000

HarmonicMethod = Literal["auto", "exact", "estimate"]


class HarmonicSettings(Settings):
    """How well harmonic centrality is worked out."""

    method: HarmonicMethod = Field(
        "auto", description=f"By default, harmonic centrality is exact up to {MOST_EXACT_PAGES:,} pages."
    )
    # Below 1%, the counters' bias would be a large part of the error.
    error: float = Field(
        0.05,
        ge=0.01,
        lt=1,
        description="The most relative standard error of each page's estimated harmonic centrality.",
    )
    seed: int = Field(0, ge=0, lt=2**32, description="The random seed for estimating harmonic centrality.")


class HitsSettings(Settings):
    """When HITS stops."""

    tol: float = Field(1e-10, ge=1e-14, lt=1, description="The relative residual at which HITS stops.")
    max_iterations: int = Field(10_000, ge=1, description="Fail if HITS has not reached its tol by then.")


MEASURE_SETTINGS: dict[str, type[HarmonicSettings | HitsSettings]] = {
    "harmonic": HarmonicSettings,
    "hits": HitsSettings,
}
