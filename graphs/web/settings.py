"""The settings that say which page a URL counts as."""

from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from crawlrank.graphs.blocks.settings import LinkSettings
from crawlrank.graphs.settings import Settings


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
        from crawlrank.graphs.web.urls import host_of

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
