"""The settings that say how rows become links."""

from typing import Literal

from pydantic import Field

from crawlrank.graphs.settings import Settings


class LinkSettings(Settings):
    """How rows become links."""

    repeats: Literal["count", "collapse"] | None = Field(
        None,
        description="Count every repeated link, or keep the heaviest. By default count, but collapse for a crawl "
        "or with a level.",
    )
    self_links: Literal["keep", "drop"] | None = Field(
        None, description="What to do with links from a page to itself. By default keep, but drop for a crawl."
    )
    undirected: bool = Field(False, description="Follow every link both ways.")
    reverse: bool = Field(False, description="Follow every link from its target to its source.")
