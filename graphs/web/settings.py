"""The settings that say which page a URL counts as, and which links count."""

import math
import re
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, field_validator

from crawlrank.graphs.blocks.settings import LinkSettings
from crawlrank.graphs.errors import shown, suggestion
from crawlrank.graphs.settings import Settings
from crawlrank.graphs.web.positions import POSITIONS

# An archive or a crawler's export is ranked as the site's owner means it. An edge table is taken literally.
_CRAWL_DEFAULTS = {"self_links": "drop", "repeats": "collapse", "nofollow": "evaporate", "canonicals": "fold"}
_TABLE_DEFAULTS = {"self_links": "keep", "repeats": "count", "nofollow": "drop", "canonicals": "keep"}
_WEIGHED = *POSITIONS[1:], "sitewide"


class GraphSettings(LinkSettings):
    """How rows become links, and names become pages."""

    level: Literal["page", "host", "domain"] = Field(
        "page", description="Rank pages, or fold them into hosts or domains, dropping the links inside each."
    )
    site: str | None = Field(
        None, description="Rank only this host and its subdomains.", json_schema_extra={"metavar": "HOST"}
    )
    outside: Literal["evaporate", "keep", "drop"] | None = Field(
        None,
        description="A link that leaves the site takes its share, which teleports; or its target is a page; or it is "
        "left out. By default evaporate, but keep with a level and no site.",
    )
    normalize_urls: bool = Field(False, description="Spell URLs as browsers do, and drop their #fragments.")

    @property
    def folds(self) -> bool:
        return self.level != "page" or self.site is not None

    def with_defaults(self, is_crawl: bool) -> Self:
        """These settings, with a value for each one whose default depends on the input."""
        defaults = dict(_CRAWL_DEFAULTS if is_crawl else _TABLE_DEFAULTS)
        defaults["outside"] = "evaporate" if self.site or self.level == "page" else "keep"
        if self.level != "page":
            defaults["repeats"] = "collapse"
        values = {name: defaults[name] for name, given in self if name in defaults and given is None}
        if not is_crawl and not self.site:
            values["outside"] = "keep"  # nothing is outside an edge table
        return self.model_copy(update=values)

    @field_validator("site")
    @classmethod
    def _is_a_host(cls, site: str | None) -> str | None:
        from crawlrank.graphs.web.urls import host_of

        if site is not None and (host_of(site) is None or "*" in site or site.rpartition("//")[2].partition("/")[2]):
            raise ValueError("it must be a host, such as example.com")
        return site


class CrawlSettings(Settings):
    """What becomes of all that a crawler knows beyond its links."""

    nofollow: Literal["evaporate", "drop", "keep"] | None = Field(
        None,
        description="A nofollow link takes its share, which teleports; or is left out; or is followed. "
        "By default evaporate for a crawl, and drop for an edge table.",
    )
    redirects: Literal["fold", "keep"] = Field(
        "fold", description="Count a redirecting URL as its target, or as a page."
    )
    canonicals: Literal["fold", "keep"] | None = Field(
        None, description="Count each page as its canonical URL, which is the default; or leave them apart."
    )
    position_weights: dict[str, float] | None = Field(
        None,
        description=f"Weigh links by where they stand, as in footer=0.1,navigation=0.5. Of {', '.join(_WEIGHED)}, "
        "each weighs 1 by default.",
        json_schema_extra={"metavar": "NAME=X"},
    )
    start: str | None = Field(
        None,
        description="The page from which click depth is counted. By default, the main host's root.",
        json_schema_extra={"metavar": "URL"},
    )

    @field_validator("position_weights", mode="before")
    @classmethod
    def _weights_by_name(cls, given: Any) -> dict[str, float] | None:
        weights: dict[str, float] = {}
        for name, value in _pairs(given):
            name = str(name).strip().lower().replace("-", "")
            name = "navigation" if name == "nav" else name
            if name not in _WEIGHED:
                raise ValueError(f"{shown(name)} is none of {', '.join(_WEIGHED)}.{suggestion(name, _WEIGHED)}")
            if name in weights:
                raise ValueError(f"{name} has two weights")
            weights[name] = _weight(name, value)
        return dict(sorted(weights.items())) or None


class ModelSettings(CrawlSettings, GraphSettings):
    """All that decides which graph is ranked."""

    @property
    def evaporates(self) -> bool:
        """Whether a link may take its share and pass nothing on."""
        return "evaporate" in (self.nofollow, self.outside)

    def keeps_site(self, is_crawl: bool) -> bool:
        """Whether the graph keeps its URLs and hyperlinks as they were read."""
        return self.level == "page" and (is_crawl or self.site is not None)


def _pairs(given: Any) -> list[tuple[Any, Any]]:
    """From a mapping, from a text such as `footer=0.1,aside=0.5`, or from several such texts."""
    if given is None or isinstance(given, Mapping):
        return list((given or {}).items())
    text = ",".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
    items = [re.split("[=:]", item) for item in re.split("[,;]", text) if item.strip()]
    if any(len(item) != 2 for item in items):
        raise ValueError("it should be like footer=0.1,navigation=0.5")
    return [(name, value) for name, value in items]


def _weight(name: str, value: Any) -> float:
    try:
        weight = float(value)
    except (TypeError, ValueError):
        weight = math.nan
    if not (weight == 0 or 1e-9 <= weight <= 1e9):
        raise ValueError(f"the weight of {name} should be 0, or a number from 1e-9 to 1e9")
    return weight
