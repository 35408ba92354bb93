"""The settings of the model. Each is defined here once, for flags, config keys and Python arguments."""

import os
from collections.abc import Callable, Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from crawlrank.graphs.errors import InputError, shown, suggestion
from crawlrank.graphs.locations import without_secrets
from crawlrank.graphs.rank.bound import check_reachable


class Settings(BaseModel):
    """A group of settings, validated once where they enter."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def checked(cls, values: Mapping[str, Any], origin: Callable[[str], str] = lambda _: "") -> Self:
        """The settings, or an `InputError` that names the first bad one, after its `origin`."""
        try:
            return cls(**values)
        except ValidationError as error:
            fault = error.errors()[0]
        name = str(fault["loc"][0]) if fault["loc"] else ""
        reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        if fault["type"] == "extra_forbidden":
            reason = f"unknown setting {shown(name)}.{suggestion(name, cls.model_fields)}"
        elif name:
            reason = f"{name} cannot be {shown(_safe_to_show(fault['input']))}: {reason}"
        raise InputError(origin(name) + reason)


def _safe_to_show(value: Any) -> Any:
    """A bad value may be a URL with a password in it, or hold one."""
    if isinstance(value, str | bytes | os.PathLike):
        text = os.fsdecode(value)
        public = without_secrets(text)
        return value if public == text else public
    if isinstance(value, Mapping):
        return {_safe_to_show(key): _safe_to_show(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        return [_safe_to_show(item) for item in value]
    return value


class LinkSettings(Settings):
    """How rows become links."""

    repeats: Literal["count", "collapse"] = Field(
        "count", description="Count every repeated link, or keep the heaviest, as --level does by default."
    )
    self_links: Literal["keep", "drop"] = Field("keep", description="What to do with links from a page to itself.")
    undirected: bool = Field(False, description="Follow every link both ways.")
    reverse: bool = Field(False, description="Follow every link from its target to its source.")


class GraphSettings(LinkSettings):
    """How rows become links, and names become pages."""

    level: Literal["page", "host", "domain"] = Field(
        "page", description="Rank pages, or fold them into hosts or domains, dropping the links inside each."
    )
    site: str | None = Field(
        None, description="Keep only this host and its subdomains.", json_schema_extra={"metavar": "HOST"}
    )
    normalize_urls: bool = Field(False, description="Spell URLs as browsers do, and drop their #fragments.")

    @property
    def folds(self) -> bool:
        return self.level != "page" or self.site is not None

    @model_validator(mode="before")
    @classmethod
    def _pairs_count_once(cls, values: dict[str, Any]) -> dict[str, Any]:
        return values if values.get("level", "page") == "page" else {"repeats": "collapse"} | values

    @field_validator("site")
    @classmethod
    def _is_a_host(cls, site: str | None) -> str | None:
        from crawlrank.graphs.urls import host_of

        if site is not None and (host_of(site) is None or "*" in site or site.rpartition("//")[2].partition("/")[2]):
            raise ValueError("it must be a host, such as example.com")
        return site


class CrawlSettings(Settings):
    """What becomes of a crawler's nofollow links, redirects and canonicals."""

    nofollow: Literal["drop", "keep", "evaporate"] = Field(
        "drop", description="Leave nofollow links out, follow them, or let their share of the rank teleport."
    )
    redirects: Literal["fold", "keep"] = Field(
        "fold", description="Count a redirecting URL as its target, or as a page."
    )
    canonicals: Literal["keep", "fold"] = Field(
        "keep", description="Leave pages apart, or count each as its canonical URL."
    )


class RankSettings(Settings):
    """What is solved, and how well."""

    damping: float = Field(0.85, description="The chance that the surfer follows a link; at least 0, below 1.")
    tol: float = Field(1e-9, gt=0, description="The most that the scores' errors may total (true L1 error).")
    max_iterations: int | None = Field(
        None, ge=1, description="Fail if tol is not reached by then. By default it follows from damping and tol."
    )
    method: Literal["accelerated", "power"] = Field(
        "accelerated", description="Gauss-Seidel rounds with Anderson mixing, or textbook power iteration."
    )
    iterations: int | None = Field(
        None, ge=1, description="Take exactly this many power steps and report the bound reached, ignoring tol."
    )
    dangling: Literal["teleport", "uniform"] = Field(
        "teleport", description="Where a page with no out-links sends its rank: to the seeds, or to all pages."
    )

    @field_validator("damping")
    @classmethod
    def _damped(cls, damping: float) -> float:
        if not 0 <= damping < 1:
            undamped = ". The undamped chain need not have one answer, and is a job for MarkovChain(graph)" * (
                damping == 1
            )
            raise ValueError(f"it must be at least 0 and below 1, that is in [0, 1), such as 0.85{undamped}")
        return damping + 0.0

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


class ThreadSettings(Settings):
    """How many cores work."""

    threads: int | None = Field(None, ge=1, le=1024, description="Threads to use. By default, one for each core.")
