"""A graph database as an input of a run. One task reads it, afresh in every run."""

from collections.abc import Iterator
from dataclasses import dataclass

from crawlrank.graphs.arrays.columns import to_arrow
from crawlrank.graphs.tables.batch import Batch
from crawlrank.graphs.tables.rows import Rows
from crawlrank.pipeline.databases import connect
from crawlrank.pipeline.databases.reading import DatabaseGraph
from crawlrank.pipeline.readers.plan import Plan
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.settings.run_settings import DatabaseSettings

BATCH_ROWS = 1 << 19


@dataclass(frozen=True)
class _Piece:
    url: str
    settings: DatabaseSettings

    def batches(self) -> Iterator[Batch]:
        with connect(self.url, writing=False) as connector:
            stored = DatabaseGraph(connector, self.settings)
            names = stored.nodes.names
            for start in range(0, len(names), BATCH_ROWS):
                yield Batch(pages=names[start : start + BATCH_ROWS])
            for links in stored.links():
                for start in range(0, len(links.sources), BATCH_ROWS):
                    sources, targets, weights = links.at(slice(start, start + BATCH_ROWS))
                    rows = Rows(names.take(to_arrow(sources)), names.take(to_arrow(targets)), weights)
                    yield Batch(rows, span=len(sources))


def plan_database(file: InputFile, settings: DatabaseSettings) -> Plan:
    with connect(file.url, writing=False) as connector:
        stored = DatabaseGraph(connector, settings)
        resolved = DatabaseSettings(
            node=stored.node, link=stored.link, key=stored.nodes.key, weight=stored.weight or "none"
        )
        return Plan(file, "database", [_Piece(file.url, resolved)], "link", notes=[str(stored)])
