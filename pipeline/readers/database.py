"""A graph database as an input of a run. One task reads it, afresh in every run."""

from collections.abc import Iterator
from dataclasses import dataclass

from crawlrank.graphs.arrays.columns import to_arrow
from crawlrank.graphs.tables.batch import Batch
from crawlrank.graphs.tables.rows import Rows
from crawlrank.pipeline.databases import connected
from crawlrank.pipeline.databases.reading import Reading
from crawlrank.pipeline.readers.plan import Plan
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.settings.run_settings import DatabaseSettings

BATCH_ROWS = 1 << 19


@dataclass(frozen=True)
class _Piece:
    url: str
    settings: DatabaseSettings

    def batches(self) -> Iterator[Batch]:
        with connected(self.url, writing=False) as connector:
            reading = Reading(connector, self.settings)
            names = reading.nodes.names
            for start in range(0, len(names), BATCH_ROWS):
                yield Batch(pages=names[start : start + BATCH_ROWS])
            for links in reading.links():
                for start in range(0, len(links.sources), BATCH_ROWS):
                    sources, targets, weights = links.at(slice(start, start + BATCH_ROWS))
                    yield Batch(
                        Rows(names.take(to_arrow(sources)), names.take(to_arrow(targets)), weights), span=len(sources)
                    )


def plan_database(file: InputFile, settings: DatabaseSettings) -> Plan:
    with connected(file.url, writing=False) as connector:
        reading = Reading(connector, settings)
        found = DatabaseSettings(
            node=reading.node, link=reading.link, key=reading.nodes.key, weight=reading.weight or "none"
        )
        return Plan(file, "database", [_Piece(file.url, found)], "link", notes=[str(reading)])
