"""The settings of the functions that work on graphs in memory."""

from crawlrank.graphs.rank.settings import RankSettings
from crawlrank.graphs.settings import ThreadSettings
from crawlrank.graphs.tables.settings import FrameSettings
from crawlrank.graphs.web.settings import CrawlSettings, GraphSettings


class BuildSettings(ThreadSettings, GraphSettings):
    """For a graph from another library."""


class TableSettings(CrawlSettings, BuildSettings, FrameSettings):
    """For a graph from a table."""


class SolveSettings(ThreadSettings, RankSettings):
    """For a ranking."""
