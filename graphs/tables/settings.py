"""The settings that say how any table is read, from a file or from memory."""

from typing import Literal

from pydantic import Field

from crawlrank.graphs.settings import Settings


class NameSettings(Settings):
    """How the cells that name pages are read."""

    names: Literal["auto", "text"] = Field(
        "auto",
        description="With 'text', every cell is a name as it stands: also NA, 2.0 or 2,3 among URLs or integers.",
    )


class FrameSettings(NameSettings):
    """How a table in memory is read."""

    format: Literal["auto", "csv", "screaming-frog", "advertools"] = Field(
        "auto", description="The crawler that wrote the table; or 'csv', to take every row for a link."
    )
