"""Neo4j, Memgraph and other servers that speak Bolt, in Cypher that all of them have.

Reading and writing share one transaction, since a node's id holds only within one. Each node that is written
gets a stamp, which marks its properties as crawlrank's and tells which write they are from.
"""

import logging
import os
import uuid
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, Self
from urllib.parse import SplitResult, unquote, urlsplit

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import to_arrow, whole
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import CrawlrankError, InputError
from crawlrank.graphs.locations import without_secrets
from crawlrank.graphs.tables.rows import missing, name_column
from crawlrank.graphs.tables.values import column_of
from crawlrank.pipeline.databases.connector import Connector, LinkBatch, Nodes, choose_name, import_driver, quoted
from crawlrank.pipeline.messages.progress import log

READ_ROWS = 100_000
WRITE_ROWS = 10_000
LIKELY_KEYS = "url", "uri", "name", "id"


class Bolt(Connector):
    def __init__(self, session: Any) -> None:
        self.session = session
        self.transaction = session.begin_transaction()
        self.write_status = ""  # ends an error's message, to say what a failure just now leaves behind

    @classmethod
    @contextmanager
    def opened(cls, location: Any, writing: bool) -> Iterator[Self]:
        neo4j = import_driver("neo4j", "bolt")
        logging.getLogger("neo4j").addHandler(logging.NullHandler())  # or servers' advice would be printed
        name = without_secrets(location)
        url = _server_url(location)
        address = f"{url.scheme}://{url.netloc.rpartition('@')[2]}"
        options = {
            "database": unquote(url.path.strip("/")) or None,
            "default_access_mode": "WRITE" if writing else "READ",
        }
        connector = None
        try:
            with (
                neo4j.GraphDatabase.driver(address, auth=_login(url)) as server,
                server.session(fetch_size=READ_ROWS, **options) as session,
            ):
                connector = cls(session)
                yield connector  # closing the session rolls back whatever was not committed
        except neo4j.exceptions.AuthError:
            raise InputError(f"{name}: the server refused the login. Set NEO4J_USERNAME and NEO4J_PASSWORD") from None
        except (neo4j.exceptions.Neo4jError, neo4j.exceptions.DriverError, OSError) as error:
            reason = str(getattr(error, "message", None) or error).splitlines()[0].rstrip(".:")
            raise CrawlrankError(f"{name}: {reason}{connector.write_status if connector else ''}") from None

    def node_kinds(self) -> Collection[str]:
        return self._values("MATCH (n) UNWIND labels(n) AS kind RETURN DISTINCT kind")

    def link_kinds(self, node: str) -> Collection[str]:
        return self._values(f"MATCH (:{quoted(node)})-[r]->(:{quoted(node)}) RETURN DISTINCT type(r)")

    def link_properties(self, node: str, link: str) -> Collection[str]:
        return self._values(f"{_links(node, link)} UNWIND keys(r) AS name RETURN DISTINCT name")

    def nodes(self, node: str, key: str | None) -> Nodes:
        """Without a key, the first likely one that gives every node a name of its own is used, or else the ids."""
        properties = self._values(f"MATCH (n:{quoted(node)}) UNWIND keys(n) AS name RETURN DISTINCT name")
        if key:
            return self._nodes_by(node, choose_name(key, properties, f"property of {node}", "key"))
        for candidate in LIKELY_KEYS:
            if candidate not in properties:
                continue
            try:
                nodes = self._nodes_by(node, candidate)
            except InputError:  # its values cannot be names
                continue
            if pc.count_distinct(nodes.names).as_py() == len(nodes.ids) and not missing(nodes.names).any():
                return nodes
        return Nodes(*self._ids_and_values(node, "id(n)"), None)

    def links(self, node: str, link: str, weight: str | None) -> Iterator[LinkBatch]:
        query = f"{_links(node, link)} RETURN id(a) AS a, id(b) AS b"
        if weight:
            query += f", r.{quoted(weight)} AS weight"
        for sources, targets, *weights in self._batches(query):
            yield LinkBatch(np.array(sources, np.int64), np.array(targets, np.int64), *map(column_of, weights))

    def foreign(self, node: str, properties: Sequence[str]) -> list[str]:
        match = f"MATCH (n:{quoted(node)})"
        stamp = f"n.{_stamp(properties)}"
        stamps = self._values(f"{match} WHERE {stamp} IS NOT NULL RETURN DISTINCT {stamp} LIMIT 2")
        if len(stamps) > 1:
            log.warning("The nodes hold values from more than one earlier write. This one replaces them all.")
        return [
            name
            for name in properties
            if self._values(f"{match} WHERE n.{quoted(name)} IS NOT NULL AND {stamp} IS NULL RETURN id(n) LIMIT 1")
        ]

    def write(self, node: str, ids: Array, properties: Mapping[str, pa.Array], commit_every: int | None) -> None:
        assignments = ", ".join(f"n.{quoted(name)} = row[{index}]" for index, name in enumerate(properties, 1))
        query = (
            f"UNWIND $rows AS row MATCH (n:{quoted(node)}) WHERE id(n) = row[0] "
            f"SET {assignments}, n.{_stamp(list(properties))} = $stamp RETURN count(n)"
        )
        stamp = uuid.uuid4().hex[:8]
        columns = [to_arrow(ids), *properties.values()]
        count = len(ids)
        step = commit_every or count
        self.write_status = ". Nothing was written. If one transaction is too much for the server, give --commit-every"
        if step < count:
            log.warning("Committing every %s nodes. If this is cut short, run it again to complete it.", f"{step:,}")
        for first in range(0, count, step):
            if first > 0:  # the first part is written in the transaction that read the graph
                self.transaction = self.session.begin_transaction()
            stop = min(first + step, count)
            for start in range(first, stop, WRITE_ROWS):
                end = min(start + WRITE_ROWS, stop)
                rows = list(zip(*(column[start:end].to_pylist() for column in columns), strict=True))
                if self._values(query, rows=rows, stamp=stamp) != [len(rows)]:
                    raise CrawlrankError(f"nodes were deleted while they were being ranked{self.write_status}")
            self.write_status = ". The commit may or may not have taken place. Run again to complete the write"
            self.transaction.commit()
            self.write_status = f". {stop:,} of {count:,} nodes have their new values. Run again to complete the write"

    def _nodes_by(self, node: str, key: str) -> Nodes:
        ids, values = self._ids_and_values(node, f"n.{quoted(key)}")
        return Nodes(ids, name_column(values, key), key)

    def _ids_and_values(self, node: str, expression: str) -> tuple[Array, pa.Array]:
        query = f"MATCH (n:{quoted(node)}) RETURN id(n) AS id, {expression} AS name"
        ids = []
        values: list[Any] = []
        for batch_ids, batch_values in self._batches(query):
            ids.append(np.array(batch_ids, np.int64))
            values += batch_values
        return np.concatenate(ids), whole(column_of(values))

    def _values(self, query: str, **parameters: Any) -> list[Any]:
        return list(self.transaction.run(query, parameters).value())

    def _batches(self, query: str) -> Iterator[list[tuple[Any, ...]]]:
        """The result in batches, each as a list of columns."""
        records = iter(self.transaction.run(query))
        while rows := list(islice(records, READ_ROWS)):
            # A record is a tuple. Its own iterator is written in Python, and would take a third of the time.
            yield list(zip(*map(tuple.__iter__, rows), strict=True))


def _server_url(location: str) -> SplitResult:
    try:
        url = urlsplit(location)
        is_valid = bool(url.hostname) and url.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise InputError(f"{without_secrets(location)}: a server's URL has the form bolt://HOST:7687/DATABASE")
    return url


def _login(url: SplitResult) -> tuple[str, str] | None:
    password = os.environ.get("NEO4J_PASSWORD")
    if password is None:
        return None
    user = unquote(url.username or "") or os.environ.get("NEO4J_USERNAME", "neo4j")
    return user, password


def _links(node: str, link: str) -> str:
    return f"MATCH (a:{quoted(node)})-[r:{quoted(link)}]->(b:{quoted(node)})"


def _stamp(properties: Sequence[str]) -> str:
    """The property that holds the stamp, such as `crawlrank_rank`."""
    return quoted(f"crawlrank_{properties[0]}")
