"""The settings that say how rows become links."""

from typing import Literal

from pydantic import Field

from crawlrank.graphs.settings import Settings


class LinkSettings(Settings):
    """How rows become links."""

    repeats: Literal["count", "collapse"] = Field(
        "count", description="Count every repeated link, or keep the heaviest. Hosts and domains collapse by default."
    )
    self_links: Literal["keep", "drop"] = Field("keep", description="What to do with links from a page to itself.")
    undirected: bool = Field(False, description="Follow every link both ways.")
    reverse: bool = Field(False, description="Follow every link from its target to its source.")
