"""The settings of the solver."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from crawlrank.graphs.rank.bound import check_reachable
from crawlrank.graphs.settings import Settings


class RankSettings(Settings):
    """What is solved, and how well."""

    damping: float = Field(0.85, description="The chance that the surfer follows a link; at least 0, below 1.")
    tol: float = Field(1e-9, gt=0, description="The most that the scores' errors may total (true L1 error).")
    max_iterations: int | None = Field(
        None, ge=1, description="Fail if tol is not reached by then. By default it follows from damping and tol."
    )
    method: Literal["accelerated", "power"] = Field(
        "accelerated", description="Gauss-Seidel sweeps with Anderson mixing, or textbook power iteration."
    )
    iterations: int | None = Field(
        None, ge=1, description="Take exactly this many power steps and report the bound reached, ignoring tol."
    )
    dangling: Literal["teleport", "uniform"] = Field(
        "teleport", description="Where a page with no out-links sends its rank: to the seeds, or to all pages."
    )

    @field_validator("damping")
    @classmethod
    def _check_damping(cls, damping: float) -> float:
        if not 0 <= damping < 1:
            message = "it must be at least 0 and below 1, that is in [0, 1), such as 0.85"
            if damping == 1:
                message += ". The undamped chain need not have one answer, and is a job for MarkovChain(graph)"
            raise ValueError(message)
        return damping + 0.0  # turns -0.0 into 0.0

    @model_validator(mode="before")
    @classmethod
    def _fixed_steps_are_plain(cls, values: dict[str, Any]) -> dict[str, Any]:
        return values if values.get("iterations") is None else values | {"method": "power"}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.iterations is None:
            check_reachable(self.tol, self.damping, links=0)
        elif self.max_iterations is not None and self.max_iterations < self.iterations:
            raise ValueError(f"iterations is {self.iterations}, but max_iterations is only {self.max_iterations}")
        return self
