"""Ladybug, the embedded graph database.

A column that crawlrank adds has a default that is NULL and spells "crawlrank". That marks it as ours in the same
statement that makes it, without a table of our own among the user's, and the mark goes when the column does.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Self

import numpy as np
import psutil
import pyarrow as pa

from crawlrank.graphs.arrays.columns import TEXT, to_numpy, whole
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import CrawlrankError, InputError, shown
from crawlrank.pipeline.databases.connector import Connector, LinkBatch, Nodes, chosen, driver, quoted
from crawlrank.pipeline.databases.ladybug_files import drafted, in_use, located

BATCH_LINKS = 1 << 22
INTEGERS = "SERIAL", "INT8", "INT16", "INT32", "INT64", "UINT8", "UINT16", "UINT32", "UINT64"
_MARK = "nullif('crawlrank', 'crawlrank')"


class Ladybug(Connector):
    def __init__(self, connection: Any) -> None:
        self.connection = connection

    @classmethod
    @contextmanager
    def opened(cls, location: Any, writing: bool, creating: bool = False) -> Iterator[Self]:
        """Always on a connection of its own: a failed statement would end a transaction that the user has open."""
        ladybug, name = driver("ladybug", "ladybug"), location if isinstance(location, str) else "the database"
        try:
            with ExitStack() as stack:
                if isinstance(location, str):
                    # The default pool, 80% of memory, would leave too little for the ranking.
                    options = {"read_only": not writing, "buffer_pool_size": psutil.virtual_memory().total // 2}
                    file = path = located(location, creating)
                    if writing:
                        file = stack.enter_context(drafted(path, lambda: ladybug.Database(path, **options).close()))
                    database = stack.enter_context(ladybug.Database(file, **options))
                elif not isinstance(database := getattr(location, "database", location), ladybug.Database):
                    raise InputError(
                        f"a database is a path, a URL or a Ladybug connection, not a {type(location).__name__}"
                    )
                connector = cls(stack.enter_context(ladybug.Connection(database)))
                with ExitStack() if writing else connector.transaction("READ ONLY"):
                    yield connector
                if writing and isinstance(location, str):
                    connector.rows("CHECKPOINT")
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

    def columns(self, table: str) -> dict[str, list[Any]]:
        """Each property's type, default, and for nodes whether it is the primary key."""
        return {name: facts for _, name, *facts in self.rows(f"CALL table_info({literal(table)}) RETURN *")}

    def their_columns(self, table: str) -> list[str]:
        return [name for name, facts in self.columns(table).items() if _MARK not in facts[1]]

    def key_of(self, node: str, key: str | None) -> tuple[str, str]:
        """The property that names nodes, and its type."""
        columns = self.columns(node)
        key = chosen(key, [name for name, facts in columns.items() if key or facts[2]], f"property of {node}", "key")
        return key, columns[key][0]

    def node_kinds(self) -> Collection[str]:
        return self._tables("NODE")

    def link_kinds(self, node: str) -> Collection[str]:
        return [link for link, pairs in self.attached(node).items() if [node, node] in pairs]

    def attached(self, node: str) -> dict[str, list[list[str]]]:
        """The link tables with an end in this node table, and the pairs of tables that each joins."""
        pairs = {
            link: [row[:2] for row in self.rows(f"CALL show_connection({literal(link)}) RETURN *")]
            for link in self._tables("REL")
        }
        return {link: own for link, own in pairs.items() if any(node.lower() in map(str.lower, pair) for pair in own)}

    def link_properties(self, node: str, link: str) -> Collection[str]:
        return self.columns(link)

    def nodes(self, node: str, key: str | None) -> Nodes:
        key, kind = self.key_of(node, key)
        name = (
            f"n.{quoted(key)}"
            if kind in (*INTEGERS, "STRING", "DOUBLE", "FLOAT")
            else f"CAST(n.{quoted(key)} AS STRING)"
        )
        ids, names = self._arrow(f"MATCH (n:{quoted(node)}) RETURN offset(id(n)), {name}")
        return Nodes(to_numpy(ids), names.cast(TEXT) if pa.types.is_floating(names.type) else names, key)

    def links(self, node: str, link: str, weight: str | None) -> Iterator[LinkBatch]:
        """By ranges of sources, since a result is held whole.

        The CSR export is four times as fast, but silently leaves out links after one was added with CREATE.
        """
        match = f"MATCH (a:{quoted(node)})-[r:{quoted(link)}]->(b:{quoted(node)})"
        [[count]], [[last]] = (
            self.rows(f"{match} RETURN count(*)"),
            self.rows(f"MATCH (n:{quoted(node)}) RETURN max(offset(id(n)))"),
        )
        wanted = "offset(id(a)), offset(id(b))" + (f", r.{quoted(weight)}" if weight else "")
        step = (last or 0) // max(math.ceil(count / BATCH_LINKS), 1) + 1
        for first in range(0, (last or 0) + 1, step):
            among = "WHERE offset(id(a)) >= $first AND offset(id(a)) < $stop"
            sources, targets, *weights = self._arrow(f"{match} {among} RETURN {wanted}", first=first, stop=first + step)
            yield LinkBatch(to_numpy(sources), to_numpy(targets), *weights)

    def foreign(self, node: str, properties: Sequence[str]) -> list[str]:
        theirs = {name.lower() for name in self.their_columns(node)}
        return [name for name in properties if name.lower() in theirs]

    def write(self, node: str, ids: Array, properties: Mapping[str, pa.Array], commit_every: int | None) -> None:
        there = {name.lower(): facts for name, facts in self.columns(node).items()}
        for name, values in properties.items():
            kind, _, is_key = there.get(name.lower(), (type_of(values.type), "", False))
            if kind != type_of(values.type) or is_key:
                what = "its primary key" if is_key else f"of type {kind}, not {type_of(values.type)}"
                raise InputError(f"the property {shown(name)} of {node} is {what}. Give --prefix, to write beside it")
        for name, values in properties.items():
            if name.lower() not in there:  # outside the transaction: rolling back an ALTER damages later columns
                self.rows(f"ALTER TABLE {quoted(node)} ADD {our_column(name, values.type)}")
        setting = ", ".join(f"n.{quoted(name)} = c{at}" for at, name in enumerate(properties, 1))
        with self.transaction():
            # Only a join on the primary key is indexed: on offsets, 300,000 nodes take a minute.
            (key, kind), now = self.key_of(node, None), self.nodes(node, None)
            _, rows, places = np.intersect1d(ids, now.ids, assume_unique=True, return_indices=True)
            columns = [now.names.take(places), *(values.take(rows) for values in properties.values())]
            table = pa.table(columns, [f"c{at}" for at in range(len(columns))])
            same = f"n.{quoted(key)} = CAST(c0 AS {kind})"
            query = f"LOAD FROM $rows MATCH (n:{quoted(node)}) WHERE {same} SET {setting} RETURN count(*)"
            if self.rows(query, rows=table) != [[len(ids)]]:
                raise CrawlrankError("nodes were deleted while they were being ranked. Nothing was written: run again")

    def _tables(self, kind: str) -> list[str]:
        return [name for _, name, own, *_ in self.rows("CALL show_tables() RETURN *") if own == kind]

    def _arrow(self, query: str, **parameters: Any) -> list[pa.Array]:
        with self.connection.execute(query, parameters) as result:
            return [whole(column) for column in result.get_as_arrow(1 << 20).columns]


def our_column(name: str, kind: pa.DataType) -> str:
    return f"{quoted(name)} {type_of(kind)} DEFAULT CAST({_MARK} AS {type_of(kind)})"


def type_of(kind: pa.DataType) -> str:
    known = {pa.float64(): "DOUBLE", pa.bool_(): "BOOL", pa.uint64(): "UINT64"}
    return known.get(kind) or ("INT64" if pa.types.is_integer(kind) else "STRING")


def literal(text: str) -> str:
    """For the few statements that take no parameters."""
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
