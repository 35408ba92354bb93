"""Decide what a table's rows stand for: a crawler's export, or else links."""

from collections.abc import Sequence
from typing import NamedTuple

from crawlrank.graphs.interpreters.advertools import AdvertoolsRows
from crawlrank.graphs.interpreters.edge_rows import EdgeRows
from crawlrank.graphs.interpreters.screaming_frog import ScreamingFrogRows
from crawlrank.graphs.tables.batch import RowInterpreter
from crawlrank.graphs.tables.headings import LinkColumns
from crawlrank.graphs.tables.link_rule import link_columns
from crawlrank.graphs.tables.sample import TableChoices, TableSample

_NEEDED_COLUMNS = {"screaming-frog": "Type, Source and Destination", "advertools": "url and links_url"}


class Interpretation(NamedTuple):
    interpreter: RowInterpreter
    crawler: str | None  # the format's name, if a crawler wrote the table
    link: LinkColumns | None  # None if a row is not one link
    notes: Sequence[str] = ()


def interpretation_of(sample: TableSample, choices: TableChoices) -> Interpretation:
    """How a table is to be read. Raises `InputError` if that is not clear from its first rows and the choices."""
    if not choices.takes_every_row:
        if export := ScreamingFrogRows.recognised(sample, choices):
            return Interpretation(export, "screaming-frog", export.link)
        if choices.source is None and (crawl := AdvertoolsRows.recognised(sample)):
            return Interpretation(crawl, "advertools", None)
    if choices.format in _NEEDED_COLUMNS:
        raise sample.error(f"a {choices.format} file has the columns {_NEEDED_COLUMNS[choices.format]}")
    edges = EdgeRows.of(sample, link_columns(sample, choices), choices)
    return Interpretation(edges, None, edges.link, edges.notes(sample, choices))


def fact_columns(interpreter: RowInterpreter) -> list[int]:
    """The columns that only describe links and pages, such as a status or a title. No cell of theirs is a fault."""
    return interpreter.fact_columns if isinstance(interpreter, ScreamingFrogRows | AdvertoolsRows) else []
