"""Make a Ladybug database's node and link tables from a ranking, in one transaction."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from crawlrank.graphs.arrays.columns import TEXT, to_arrow
from crawlrank.graphs.blocks.block import Links
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.model.result_tables import page_table
from crawlrank.graphs.model.solution import Solution
from crawlrank.pipeline.databases.connector import quoted
from crawlrank.pipeline.databases.ladybug import Ladybug, literal, our_column, type_of
from crawlrank.pipeline.settings.run_settings import LoadSettings

BATCH_ROWS = 1 << 22
_COMMENT = "Loaded by crawlrank: {} rows, {} plain properties"


def load_tables(solution: Solution, database: Any, settings: LoadSettings) -> dict[str, int]:
    label_index, node, link = solution.graph.label_index, settings.node, settings.link
    if isinstance(database, str) and "://" in database.removeprefix("ladybug://"):
        raise InputError("load makes a Ladybug database, at a path. For nodes that a server has already, use write")
    if label_index.objects is not None:
        raise InputError("a database's pages are named by text or by integers, and this graph's are not")
    kind, blocks = TEXT if label_index.is_text else label_index.names.type, solution.graph.blocks
    key = settings.key or ("url" if kind == TEXT else "id")
    facts = list(_pages(solution, kind, 0, 1).schema)[1:]
    if key.lower() in (field.name for field in facts) or node.lower() == link.lower():
        raise InputError("node, link and key must differ from each other, and from the columns of ranks.parquet")
    weight = [] if blocks[0].weights is None else ["weight DOUBLE"]
    tables = {
        node: (
            "NODE",
            f"{quoted(key)} {type_of(kind)} PRIMARY KEY",
            [our_column(each.name, each.type) for each in facts],
        ),
        link: ("REL", f"FROM {quoted(node)} TO {quoted(node)}", weight),
    }
    pages = (_pages(solution, kind, at, at + BATCH_ROWS) for at in range(0, len(label_index.names), BATCH_ROWS))
    with Ladybug.opened(database, writing=True, creating=True) as ladybug:
        replaced = [name for name in (link, node) if _is_replaced(ladybug, name, settings.overwrite)]
        for other in ladybug.attached(node):
            if other.lower() != link.lower():
                raise InputError(
                    f"the table {other} joins {node}, which so cannot be replaced. `db write` renews its scores"
                )
        with ladybug.transaction():
            for name in replaced:
                ladybug.rows(f"DROP TABLE {quoted(name)}")
            for (name, (family, first, others)), batches in zip(
                tables.items(), (pages, _links(solution, kind)), strict=True
            ):
                ladybug.rows(f"CREATE {family} TABLE {quoted(name)}({', '.join([first, *others])})")
                for batch in batches:
                    ladybug.rows(f"COPY {quoted(name)} FROM $rows", rows=batch)
                ladybug.rows(f"COMMENT ON TABLE {quoted(name)} IS {literal(_comment(ladybug, name, family))}")
    return {"nodes": len(label_index.names), "links": sum(len(block.sources) for block in blocks)}


def _is_replaced(ladybug: Ladybug, table: str, overwrite: bool) -> bool:
    """Whether the table is there. Only one that is still as it was loaded goes without asking."""
    for _, name, family, _, comment in ladybug.rows("CALL show_tables() RETURN *"):
        if name.lower() == table.lower():
            if comment != _comment(ladybug, name, family) and not overwrite:
                why = (
                    "has changed since crawlrank loaded it"
                    if comment.startswith(_COMMENT[:19])
                    else "is not known to be crawlrank's"
                )
                raise InputError(f"the table {name} {why}. Give other names with --node and --link, or --overwrite")
            return True
    return False


def _comment(ladybug: Ladybug, table: str, family: str) -> str:
    pattern = f"(:{quoted(table)})" if family == "NODE" else f"()-[:{quoted(table)}]->()"
    return _COMMENT.format(ladybug.rows(f"MATCH {pattern} RETURN count(*)")[0][0], len(ladybug.their_columns(table)))


def _pages(solution: Solution, kind: pa.DataType, start: int, stop: int) -> pa.Table:
    table = page_table(solution.graph.label_index.names, solution.graph.structure, solution.ranked, start, stop)
    kinds = {"node": kind, "region": TEXT, "component": pa.int64(), "weak_component": pa.int64()}
    return table.cast(pa.schema((field.name, kinds.get(field.name, field.type)) for field in table.schema))


def _links(solution: Solution, kind: pa.DataType) -> Iterator[pa.Table]:
    names, blocks, waiting = solution.graph.label_index.names, solution.graph.blocks, []
    for block in blocks:
        waiting.append(block.links())
        count = sum(len(links.sources) for links in waiting)
        if count >= BATCH_ROWS or block is blocks[-1]:
            gathered, waiting = Links.joined(waiting), list[Links]()
            for links in (gathered.at(slice(at, at + 2 * BATCH_ROWS)) for at in range(0, count, 2 * BATCH_ROWS)):
                ends = {"source": names.take(links.sources).cast(kind), "target": names.take(links.targets).cast(kind)}
                yield pa.table(ends | ({} if links.weights is None else {"weight": to_arrow(links.weights)}))
