"""Neo4j, Memgraph and other servers that speak Bolt, in Cypher that all of them have.

Reading and writing share one transaction, since a node's id holds only within one. Each node that is written
gets a stamp, which marks its properties as ours and tells which write they are from.
"""

import logging
import os
import uuid
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from itertools import islice
from typing import Any, Self
from urllib.parse import unquote, urlsplit

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlrank.graphs.arrays.columns import to_arrow, whole
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import CrawlrankError, InputError
from crawlrank.graphs.tables.rows import missing, name_column
from crawlrank.graphs.tables.values import column_of
from crawlrank.pipeline.databases.connector import Connector, LinkBatch, Nodes, chosen, driver, quoted
from crawlrank.pipeline.messages.progress import log
from crawlrank.pipeline.messages.redact import redacted

READ_ROWS, WRITE_ROWS = 100_000, 10_000
LIKELY_KEYS = "url", "uri", "name", "id"


class Bolt(Connector):
    def __init__(self, session: Any) -> None:
        self.session, self.transaction = session, session.begin_transaction()
        self.outcome = ""  # of a write that fails now

    @classmethod
    @contextmanager
    def opened(cls, location: Any, writing: bool) -> Iterator[Self]:
        neo4j, name, connector = driver("neo4j", "bolt"), redacted(location), None
        logging.getLogger("neo4j").addHandler(logging.NullHandler())  # or servers' advice would be printed
        try:
            url, password = urlsplit(location), os.environ.get("NEO4J_PASSWORD")
            if not url.hostname or url.port == 0:
                raise ValueError
        except ValueError:
            raise InputError(f"{name}: a server's URL has the form bolt://HOST:7687/DATABASE") from None
        user = unquote(url.username or "") or os.environ.get("NEO4J_USERNAME", "neo4j")
        address, auth = (
            f"{url.scheme}://{url.netloc.rpartition('@')[2]}",
            None if password is None else (user, password),
        )
        options = {
            "database": unquote(url.path.strip("/")) or None,
            "default_access_mode": "WRITE" if writing else "READ",
        }
        try:
            with (
                neo4j.GraphDatabase.driver(address, auth=auth) as server,
                server.session(fetch_size=READ_ROWS, **options) as session,
            ):
                connector = cls(session)
                yield connector  # closing the session rolls back whatever was not committed
        except neo4j.exceptions.AuthError:
            raise InputError(f"{name}: the server refused the login. Set NEO4J_USERNAME and NEO4J_PASSWORD") from None
        except (neo4j.exceptions.Neo4jError, neo4j.exceptions.DriverError, OSError) as error:
            reason = str(getattr(error, "message", None) or error).splitlines()[0].rstrip(".:")
            raise CrawlrankError(f"{name}: {reason}{connector.outcome if connector else ''}") from None

    def node_kinds(self) -> Collection[str]:
        return self._values("MATCH (n) UNWIND labels(n) AS kind RETURN DISTINCT kind")

    def link_kinds(self, node: str) -> Collection[str]:
        return self._values(f"MATCH (:{quoted(node)})-[r]->(:{quoted(node)}) RETURN DISTINCT type(r)")

    def link_properties(self, node: str, link: str) -> Collection[str]:
        return self._values(f"{_links(node, link)} UNWIND keys(r) AS name RETURN DISTINCT name")

    def nodes(self, node: str, key: str | None) -> Nodes:
        there = self._values(f"MATCH (n:{quoted(node)}) UNWIND keys(n) AS name RETURN DISTINCT name")
        keys = (
            [chosen(key, there, f"property of {node}", "key")]
            if key
            else [each for each in LIKELY_KEYS if each in there]
        )
        for each in keys:
            with nullcontext() if key else suppress(InputError):
                ids, values = self._nodes(node, f"n.{quoted(each)}")
                names = name_column(values, each)
                if key or (pc.count_distinct(names).as_py() == len(ids) and not missing(names).any()):
                    return Nodes(ids, names, each)
        return Nodes(*self._nodes(node, "id(n)"), None)

    def links(self, node: str, link: str, weight: str | None) -> Iterator[LinkBatch]:
        weighed = f", r.{quoted(weight)} AS weight" if weight else ""
        for sources, targets, *weights in self._batches(f"{_links(node, link)} RETURN id(a) AS a, id(b) AS b{weighed}"):
            yield LinkBatch(np.array(sources, np.int64), np.array(targets, np.int64), *map(column_of, weights))

    def foreign(self, node: str, properties: Sequence[str]) -> list[str]:
        match, stamp = f"MATCH (n:{quoted(node)})", f"n.{_stamp(properties)}"
        stamps = self._values(f"{match} WHERE {stamp} IS NOT NULL RETURN DISTINCT {stamp} LIMIT 2")
        if len(stamps) > 1:
            log.warning("The nodes hold values from more than one earlier write. This one replaces them all.")
        query = "{} WHERE n.{} IS NOT NULL AND {} IS NULL RETURN id(n) LIMIT 1"
        return [name for name in properties if self._values(query.format(match, quoted(name), stamp))]

    def write(self, node: str, ids: Array, properties: Mapping[str, pa.Array], commit_every: int | None) -> None:
        setting = ", ".join(f"n.{quoted(name)} = row[{at}]" for at, name in enumerate(properties, 1))
        query = (
            f"UNWIND $rows AS row MATCH (n:{quoted(node)}) WHERE id(n) = row[0] "
            f"SET {setting}, n.{_stamp(list(properties))} = $stamp RETURN count(n)"
        )
        stamp, columns, step = uuid.uuid4().hex[:8], [to_arrow(ids), *properties.values()], commit_every or len(ids)
        self.outcome = ". Nothing was written. If one transaction is too much for the server, give --commit-every"
        if step < len(ids):
            log.warning("Committing every %s nodes. If this is cut short, run it again to complete it.", f"{step:,}")
        for first in range(0, len(ids), step):
            stop, self.transaction = (
                min(first + step, len(ids)),
                self.session.begin_transaction() if first else self.transaction,
            )
            for start in range(first, stop, WRITE_ROWS):
                rows = list(
                    zip(*(column[start : min(start + WRITE_ROWS, stop)].to_pylist() for column in columns), strict=True)
                )
                if self._values(query, rows=rows, stamp=stamp) != [len(rows)]:
                    raise CrawlrankError(f"nodes were deleted while they were being ranked{self.outcome}")
            self.outcome = ". The commit may or may not have taken place. Run again to complete the write"
            self.transaction.commit()
            self.outcome = f". {stop:,} of {len(ids):,} nodes have their new values. Run again to complete the write"

    def _nodes(self, node: str, name: str) -> tuple[Array, pa.Array]:
        ids, names = [], list[Any]()
        for some_ids, some_names in self._batches(f"MATCH (n:{quoted(node)}) RETURN id(n) AS id, {name} AS name"):
            ids.append(np.array(some_ids, np.int64))
            names += some_names
        return np.concatenate(ids), whole(column_of(names))

    def _values(self, query: str, **parameters: Any) -> list[Any]:
        return list(self.transaction.run(query, parameters).value())

    def _batches(self, query: str) -> Iterator[list[tuple[Any, ...]]]:
        """Columns. A record's own iterator is written in Python, and would take a third of the time."""
        records = iter(self.transaction.run(query))
        while rows := list(islice(records, READ_ROWS)):
            yield list(zip(*map(tuple.__iter__, rows), strict=True))


def _links(node: str, link: str) -> str:
    return f"MATCH (a:{quoted(node)})-[r:{quoted(link)}]->(b:{quoted(node)})"


def _stamp(properties: Sequence[str]) -> str:
    return quoted(f"crawlrank_{properties[0]}")
