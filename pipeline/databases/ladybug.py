"""Ladybug, the embedded graph database.

A column that crawlrank adds is marked by its default: an expression that holds the word "crawlrank" and gives NULL.
So the statement that makes a column also marks it, the mark goes when the column does, and crawlrank needs no table
of its own among the user's.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NamedTuple, Self

import numpy as np
import psutil
import pyarrow as pa

from crawlrank.graphs.arrays.columns import TEXT, to_numpy, whole
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import CrawlrankError, InputError, shown
from crawlrank.pipeline.databases.connector import Connector, LinkBatch, Nodes, choose_name, import_driver, quoted
from crawlrank.pipeline.databases.ladybug_files import database_path, in_use, working_copy

BATCH_LINKS = 1 << 22
INTEGERS = "SERIAL", "INT8", "INT16", "INT32", "INT64", "UINT8", "UINT16", "UINT32", "UINT64"
_MARK = "nullif('crawlrank', 'crawlrank')"


class Column(NamedTuple):
    type: str
    default: str
    is_primary_key: bool


class Ladybug(Connector):
    def __init__(self, connection: Any) -> None:
        self.connection = connection

    @classmethod
    @contextmanager
    def opened(cls, location: Any, writing: bool, creating: bool = False) -> Iterator[Self]:
        """Always on a connection of its own: a failed statement would end a transaction that the user has open."""
        driver = import_driver("ladybug", "ladybug")
        is_path = isinstance(location, str)
        name = location if is_path else "the database"
        try:
            with ExitStack() as stack:
                if is_path:
                    database = stack.enter_context(_open_file(driver, location, writing, creating))
                else:
                    database = _database_of(driver, location)
                connector = cls(stack.enter_context(driver.Connection(database)))
                if not writing:
                    stack.enter_context(connector.transaction("READ ONLY"))
                yield connector
                if writing and is_path:
                    connector.rows("CHECKPOINT")  # moves the write-ahead log into the file
        except RuntimeError as error:
            if "lock on file" in str(error):
                raise in_use(name) from None
            raise CrawlrankError(f"{name}: {error}") from None

    @contextmanager
    def transaction(self, kind: str = "") -> Iterator[None]:
        self.rows(f"BEGIN TRANSACTION {kind}")
        try:
            yield
        except BaseException:
            with suppress(RuntimeError):  # a failed statement has ended it already
                self.rows("ROLLBACK")
            raise
        self.rows("COMMIT")

    def rows(self, query: str, **parameters: Any) -> list[list[Any]]:
        with self.connection.execute(query, parameters) as result:
            return list(result.get_all())

    def tables(self) -> list[list[Any]]:
        """Each table's id, name, kind (NODE or REL), database and comment."""
        return self.rows("CALL show_tables() RETURN *")

    def columns(self, table: str) -> dict[str, Column]:
        rows = self.rows(f"CALL table_info({literal(table)}) RETURN *")
        # In a link table, the last field is the storage direction.
        return {name: Column(column_type, default, last is True) for _, name, column_type, default, last in rows}

    def unmarked_columns(self, table: str) -> list[str]:
        """Those that crawlrank did not add as its own."""
        return [name for name, column in self.columns(table).items() if _MARK not in column.default]

    def key_of(self, node: str, key: str | None) -> tuple[str, str]:
        """The property that names nodes, and its type. By default it is the primary key."""
        columns = self.columns(node)
        choices = [name for name, column in columns.items() if key or column.is_primary_key]
        key = choose_name(key, choices, f"property of {node}", "key")
        return key, columns[key].type

    def node_kinds(self) -> Collection[str]:
        return self._table_names("NODE")

    def link_kinds(self, node: str) -> Collection[str]:
        return [link for link, pairs in self.link_tables_at(node).items() if [node, node] in pairs]

    def link_tables_at(self, node: str) -> dict[str, list[list[str]]]:
        """The link tables with an end in this node table, and the pairs of tables that each joins."""
        found = {}
        for link in self._table_names("REL"):
            pairs = [row[:2] for row in self.rows(f"CALL show_connection({literal(link)}) RETURN *")]
            if any(table.lower() == node.lower() for pair in pairs for table in pair):
                found[link] = pairs
        return found

    def link_properties(self, node: str, link: str) -> Collection[str]:
        return self.columns(link)

    def nodes(self, node: str, key: str | None) -> Nodes:
        key, key_type = self.key_of(node, key)
        name = f"n.{quoted(key)}"
        if key_type not in (*INTEGERS, "STRING", "DOUBLE", "FLOAT"):
            name = f"CAST({name} AS STRING)"
        ids, names = self._arrow(f"MATCH (n:{quoted(node)}) RETURN offset(id(n)), {name}")
        if pa.types.is_floating(names.type):  # Arrow's text keeps every digit
            names = names.cast(TEXT)
        return Nodes(to_numpy(ids), names, key)

    def links(self, node: str, link: str, weight: str | None) -> Iterator[LinkBatch]:
        """One query for each range of sources, since Ladybug holds a query's whole result in memory.

        The CSR export is four times as fast, but silently leaves out links after one was added with CREATE.
        """
        match = f"MATCH (a:{quoted(node)})-[r:{quoted(link)}]->(b:{quoted(node)})"
        [[link_count]] = self.rows(f"{match} RETURN count(*)")
        [[last_id]] = self.rows(f"MATCH (n:{quoted(node)}) RETURN max(offset(id(n)))")
        last_id = last_id or 0
        query = f"{match} WHERE offset(id(a)) >= $first AND offset(id(a)) < $stop RETURN offset(id(a)), offset(id(b))"
        if weight:
            query += f", r.{quoted(weight)}"
        batch_count = max(math.ceil(link_count / BATCH_LINKS), 1)
        step = last_id // batch_count + 1
        for first in range(0, last_id + 1, step):
            sources, targets, *weights = self._arrow(query, first=first, stop=first + step)
            yield LinkBatch(to_numpy(sources), to_numpy(targets), *weights)

    def foreign(self, node: str, properties: Sequence[str]) -> list[str]:
        unmarked = {name.lower() for name in self.unmarked_columns(node)}
        return [name for name in properties if name.lower() in unmarked]

    def write(self, node: str, ids: Array, properties: Mapping[str, pa.Array], commit_every: int | None) -> None:
        self._add_columns(node, properties)  # outside the transaction: rolling back an ALTER damages later columns
        assignments = ", ".join(f"n.{quoted(name)} = c{index}" for index, name in enumerate(properties, 1))
        with self.transaction():
            # Only a join on the primary key is indexed: on offsets, 300,000 nodes take a minute.
            key, key_type = self.key_of(node, None)
            current = self.nodes(node, None)
            _, rows, current_rows = np.intersect1d(ids, current.ids, assume_unique=True, return_indices=True)
            columns = [current.names.take(current_rows), *(values.take(rows) for values in properties.values())]
            table = pa.table(columns, [f"c{index}" for index in range(len(columns))])
            query = (
                f"LOAD FROM $rows MATCH (n:{quoted(node)}) WHERE n.{quoted(key)} = CAST(c0 AS {key_type}) "
                f"SET {assignments} RETURN count(*)"
            )
            if self.rows(query, rows=table) != [[len(ids)]]:
                raise CrawlrankError("nodes were deleted while they were being ranked. Nothing was written: run again")

    def _add_columns(self, node: str, properties: Mapping[str, pa.Array]) -> None:
        """Add those that are missing, once it is known that the others can take the values."""
        existing = {name.lower(): column for name, column in self.columns(node).items()}
        for name, values in properties.items():
            if name.lower() in existing:
                _check_writable(node, name, existing[name.lower()], ladybug_type(values.type))
        for name, values in properties.items():
            if name.lower() not in existing:
                self.rows(f"ALTER TABLE {quoted(node)} ADD {marked_column(name, values.type)}")

    def _table_names(self, kind: str) -> list[str]:
        return [name for _, name, table_kind, *_ in self.tables() if table_kind == kind]

    def _arrow(self, query: str, **parameters: Any) -> list[pa.Array]:
        with self.connection.execute(query, parameters) as result:
            return [whole(column) for column in result.get_as_arrow(1 << 20).columns]


@contextmanager
def _open_file(driver: Any, location: str, writing: bool, creating: bool) -> Iterator[Any]:
    """For writing, a copy is opened, which replaces the file if all goes well."""
    # The default pool, 80% of memory, would leave too little for the ranking.
    options = {"read_only": not writing, "buffer_pool_size": psutil.virtual_memory().total // 2}
    path = database_path(location, creating)

    def replay_log() -> None:
        driver.Database(path, **options).close()

    with ExitStack() as stack:
        file = stack.enter_context(working_copy(path, replay_log)) if writing else path
        yield stack.enter_context(driver.Database(file, **options))


def _database_of(driver: Any, given: Any) -> Any:
    """The database behind a connection. An open database is also taken."""
    database = getattr(given, "database", given)
    if not isinstance(database, driver.Database):
        raise InputError(f"a database is a path, a URL or a Ladybug connection, not a {type(given).__name__}")
    return database


def _check_writable(node: str, name: str, column: Column, needed_type: str) -> None:
    if column.is_primary_key:
        problem = "its primary key"
    elif column.type != needed_type:
        problem = f"of type {column.type}, not {needed_type}"
    else:
        return
    raise InputError(f"the property {shown(name)} of {node} is {problem}. Give --prefix, to write beside it")


def marked_column(name: str, arrow_type: pa.DataType) -> str:
    """The definition of a column that is marked as crawlrank's."""
    column_type = ladybug_type(arrow_type)
    return f"{quoted(name)} {column_type} DEFAULT CAST({_MARK} AS {column_type})"


def ladybug_type(arrow_type: pa.DataType) -> str:
    exact = {pa.float64(): "DOUBLE", pa.bool_(): "BOOL", pa.uint64(): "UINT64"}
    if arrow_type in exact:
        return exact[arrow_type]
    return "INT64" if pa.types.is_integer(arrow_type) else "STRING"


def literal(text: str) -> str:
    """Text as a Cypher literal, for the few statements that take no parameters."""
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
