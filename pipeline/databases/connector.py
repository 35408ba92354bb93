"""All that crawlrank needs of a graph database: to read nodes and links in bulk, and write properties in bulk."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from importlib import import_module
from typing import Any, NamedTuple

import pyarrow as pa

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown, suggestion


class Nodes(NamedTuple):
    ids: Array  # distinct 64-bit integers of the database's own, in any order and with any gaps
    names: pa.Array  # distinct integers or text
    key: str | None  # the property that the names are from; None if they are the ids


class LinkBatch(NamedTuple):
    sources: Array  # ids
    targets: Array
    weights: pa.Array | None = None


class Connector(ABC):
    """Register a subclass under the entry point group `crawlrank.connectors`, named for its URL scheme."""

    @classmethod
    @abstractmethod
    def opened(cls, location: Any, writing: bool) -> "AbstractContextManager[Connector]":
        """Ids must stay valid while it is open. The driver's errors should leave it as `CrawlrankError`s."""

    @abstractmethod
    def node_kinds(self) -> Collection[str]:
        """The node tables, or labels."""

    @abstractmethod
    def link_kinds(self, node: str) -> Collection[str]:
        """The link tables, or types, that join two nodes of this kind."""

    @abstractmethod
    def link_properties(self, node: str, link: str) -> Collection[str]: ...

    @abstractmethod
    def nodes(self, node: str, key: str | None) -> Nodes:
        """All of them, named by the property `key`, or by a key that the connector picks."""

    @abstractmethod
    def links(self, node: str, link: str, weight: str | None) -> Iterator[LinkBatch]:
        """Each link once, parallel ones too."""

    @abstractmethod
    def foreign(self, node: str, properties: Sequence[str]) -> list[str]:
        """Those of the properties that are there already, and that `write` did not make."""

    @abstractmethod
    def write(self, node: str, ids: Array, properties: Mapping[str, pa.Array], commit_every: int | None) -> None:
        """In one transaction, unless the user has allowed one for every so many nodes."""


def driver(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"this needs the {extra} extra. In crawlrank's folder, run: pip install '.[{extra}]'"
        ) from None


def quoted(name: str) -> str:
    """A label or a property as a Cypher name. Neo4j would read an escape such as \\u0060 as a backtick."""
    if "\\" in name or "\0" in name or not name:
        raise InputError(f"the name {shown(name)} cannot be quoted in Cypher")
    return "`" + name.replace("`", "``") + "`"


def chosen(given: str | None, there: Collection[str], what: str, setting: str) -> str:
    """The one that is named, in any case; or else the only one."""
    matches = [name for name in there if name == given] or [
        name for name in there if given is None or name.lower() == given.lower()
    ]
    if len(matches) == 1:
        return matches[0]
    if not there:
        raise InputError(f"the database has no {what}")
    problem = f"has more than one {what}" if matches else f"has no {what} {shown(given)}"
    hint = "" if matches else suggestion(given or "", there)
    raise InputError(f"the database {problem}. Give --{setting} one of {shown(sorted(there))}.{hint}")
