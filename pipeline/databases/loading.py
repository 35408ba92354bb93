"""Make a Ladybug database's node and link tables from a ranking, in one transaction."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from crawlrank.graphs.arrays.columns import TEXT, to_arrow
from crawlrank.graphs.blocks.block import Block, Links
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.model.result_tables import page_rows
from crawlrank.graphs.model.solution import Solution
from crawlrank.pipeline.databases.connector import quoted
from crawlrank.pipeline.databases.ladybug import Ladybug, ladybug_type, literal, marked_column
from crawlrank.pipeline.settings.run_settings import LoadSettings

BATCH_ROWS = 1 << 22
# A loaded table's comment marks it as crawlrank's, and its counts show whether the user has changed it since.
_COMMENT_START = "Loaded by crawlrank"


def load_tables(solution: Solution, database: Any, settings: LoadSettings) -> dict[str, int]:
    graph = solution.graph
    label_index = graph.label_index
    node = settings.node
    link = settings.link
    if isinstance(database, str) and "://" in database.removeprefix("ladybug://"):
        raise InputError("load makes a Ladybug database, at a path. For nodes that a server has already, use write")
    if label_index.objects is not None:
        raise InputError("a database's pages are named by text or by integers, and this graph's are not")
    key_type = TEXT if label_index.is_text else label_index.names.type
    key = settings.key or ("url" if key_type == TEXT else "id")
    _, *result_fields = _pages(solution, key_type, 0, 1).schema
    if key.lower() in (field.name for field in result_fields) or node.lower() == link.lower():
        raise InputError("node, link and key must differ from each other, and from the columns of ranks.parquet")

    node_columns = [f"{quoted(key)} {ladybug_type(key_type)} PRIMARY KEY"]
    node_columns += [marked_column(field.name, field.type) for field in result_fields]
    link_columns = [f"FROM {quoted(node)} TO {quoted(node)}"]
    if graph.blocks[0].weights is not None:
        link_columns.append("weight DOUBLE")
    pages = (_pages(solution, key_type, start, start + BATCH_ROWS) for start in range(0, len(graph), BATCH_ROWS))

    with Ladybug.opened(database, writing=True, creating=True) as ladybug:
        old_tables = _tables_to_replace(ladybug, settings)
        with ladybug.transaction():
            for table in old_tables:
                ladybug.rows(f"DROP TABLE {quoted(table)}")
            _create_table(ladybug, node, "NODE", node_columns, pages)
            _create_table(ladybug, link, "REL", link_columns, _links(solution, key_type))
    return {"nodes": len(graph), "links": sum(len(block.sources) for block in graph.blocks)}


def _tables_to_replace(ladybug: Ladybug, settings: LoadSettings) -> list[str]:
    """Those of the link table and the node table that exist, in the order in which they can be dropped."""
    node = settings.node
    link = settings.link
    existing = {name.lower(): (name, kind, comment) for _, name, kind, _, comment in ladybug.tables()}
    old_tables = [table for table in (link, node) if table.lower() in existing]
    if not settings.overwrite:
        for table in old_tables:
            _check_unchanged(ladybug, *existing[table.lower()])
    for other in ladybug.link_tables_at(node):
        if other.lower() != link.lower():
            raise InputError(
                f"the table {node} cannot be replaced, since the table {other} joins it. "
                "To renew its scores, use `db write`"
            )
    return old_tables


def _check_unchanged(ladybug: Ladybug, table: str, kind: str, comment: str) -> None:
    if comment == _comment(ladybug, table, kind):
        return
    if comment.startswith(_COMMENT_START):
        problem = "has changed since crawlrank loaded it"
    else:
        problem = "is not known to be crawlrank's"
    raise InputError(f"the table {table} {problem}. Give other names with --node and --link, or --overwrite")


def _create_table(ladybug: Ladybug, table: str, kind: str, columns: list[str], batches: Iterable[pa.Table]) -> None:
    ladybug.rows(f"CREATE {kind} TABLE {quoted(table)}({', '.join(columns)})")
    for batch in batches:
        ladybug.rows(f"COPY {quoted(table)} FROM $rows", rows=batch)
    ladybug.rows(f"COMMENT ON TABLE {quoted(table)} IS {literal(_comment(ladybug, table, kind))}")


def _comment(ladybug: Ladybug, table: str, kind: str) -> str:
    pattern = f"(:{quoted(table)})" if kind == "NODE" else f"()-[:{quoted(table)}]->()"
    [[rows]] = ladybug.rows(f"MATCH {pattern} RETURN count(*)")
    return f"{_COMMENT_START}: {rows} rows, {len(ladybug.unmarked_columns(table))} plain properties"


def _pages(solution: Solution, key_type: pa.DataType, start: int, stop: int) -> pa.Table:
    graph = solution.graph
    table = page_rows(
        graph.label_index.names, graph.structure, solution.ranked.order[start:stop], solution.scores, start + 1
    )
    types = {"node": key_type, "region": TEXT, "component": pa.int64(), "weak_component": pa.int64()}
    return table.cast(pa.schema((field.name, types.get(field.name, field.type)) for field in table.schema))


def _links(solution: Solution, key_type: pa.DataType) -> Iterator[pa.Table]:
    names = solution.graph.label_index.names
    for links in _link_batches(solution.graph.blocks):
        columns = {
            "source": names.take(links.sources).cast(key_type),
            "target": names.take(links.targets).cast(key_type),
        }
        if links.weights is not None:
            columns["weight"] = to_arrow(links.weights)
        yield pa.table(columns)


def _link_batches(blocks: Sequence[Block]) -> Iterator[Links]:
    """Small blocks are joined until they hold `BATCH_ROWS` links, and no batch holds more than twice that."""
    waiting: list[Links] = []
    for block in blocks:
        waiting.append(block.links())
        count = sum(len(links.sources) for links in waiting)
        if count >= BATCH_ROWS or block is blocks[-1]:
            joined = Links.joined(waiting)
            waiting = []
            for start in range(0, count, 2 * BATCH_ROWS):
                yield joined.at(slice(start, start + 2 * BATCH_ROWS))
