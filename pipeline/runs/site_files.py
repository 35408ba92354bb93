"""The files in which a graph keeps its `Site`: the URLs, their facts and titles, and the hyperlinks."""

from collections.abc import Callable
from functools import partial

import pyarrow as pa

from crawlrank.graphs.names.name_table import NameTable
from crawlrank.graphs.site.clicks import Clicks
from crawlrank.graphs.site.hyperlinks import Hyperlinks
from crawlrank.graphs.site.site import Site, UrlTable
from crawlrank.graphs.site.url_facts import UrlFacts
from crawlrank.graphs.web.settings import ModelSettings
from crawlrank.pipeline.runs.metadata import SiteSizes
from crawlrank.pipeline.storage.array_files import Batches, OnFirstUse
from crawlrank.pipeline.storage.store import Store

_TABLE = "urls.arrow"
_CLICKS = "depths.arrow"


def load_site(read: Callable[[str], Batches], sizes: SiteSizes, settings: ModelSettings, is_crawl: bool) -> Site:
    """`read` opens a file of the graph by its name."""

    def part_of(kind: str, part: int) -> pa.Array:
        return read(_part_file(kind, part)).columns()[kind]

    def table() -> UrlTable:
        arrays = read(_TABLE).arrays()
        return UrlTable(UrlFacts(*(arrays[name] for name in UrlFacts._fields)), arrays["nodes"], arrays["node_urls"])

    return Site(
        settings,
        is_crawl,
        sizes.pages,
        urls=NameTable(OnFirstUse(partial(part_of, "urls"), sizes.url_parts)),
        titles=NameTable(OnFirstUse(partial(part_of, "titles"), sizes.title_parts)),
        hyperlinks=OnFirstUse(lambda index: Hyperlinks(**read(_part_file("hyperlinks", index)).arrays()), sizes.blocks),
        load_table=table,
        load_clicks=lambda: Clicks(**read(_CLICKS).arrays()),
    )


def save_urls(store: Store, part: int, urls: pa.Array) -> None:
    store.save(_part_file("urls", part), urls=urls)


def save_titles(store: Store, part: int, titles: pa.Array) -> None:
    store.save(_part_file("titles", part), titles=titles)


def save_url_table(store: Store, table: UrlTable) -> None:
    store.save(_TABLE, **table.facts._asdict(), nodes=table.nodes, node_urls=table.node_urls)


def save_hyperlinks(store: Store, index: int, block: Hyperlinks) -> None:
    store.save(_part_file("hyperlinks", index), **block._asdict())


def save_clicks(store: Store, clicks: Clicks) -> None:
    store.save(_CLICKS, **clicks._asdict())


def _part_file(kind: str, part: int) -> str:
    return f"{kind}-{part:05}.arrow"
