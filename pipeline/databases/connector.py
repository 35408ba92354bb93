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
    """All nodes of one kind, as `Connector.nodes` returns them.

    Parameters
    ----------
    ids : numpy.ndarray
        The database's own ids: distinct 64-bit integers, in any order and with any gaps.
    names : pyarrow.Array
        Distinct integers or text, in the same order.
    key : str or None
        The property that holds the names, or None if the names are the ids.

    Examples
    --------
    >>> import pyarrow as pa
    >>> crawlrank.db.Nodes(np.array([4, 9]), pa.array(["a", "b"]), "url").key
    'url'
    """

    ids: Array
    names: pa.Array
    key: str | None


class LinkBatch(NamedTuple):
    """Some links, as `Connector.links` yields them.

    Parameters
    ----------
    sources, targets : numpy.ndarray
        The ids of the nodes at each link's ends.
    weights : pyarrow.Array, optional
        Each link's weight, if one was asked for.

    Examples
    --------
    >>> crawlrank.db.LinkBatch(sources=np.array([4, 9]), targets=np.array([9, 4])).weights is None
    True
    """

    sources: Array
    targets: Array
    weights: pa.Array | None = None


class Connector(ABC):
    """Reads and writes one kind of graph database.

    Register a subclass under the entry point group `crawlrank.connectors`, named for its URL scheme.

    Examples
    --------
    A connector to two nodes in memory that link to each other:

    >>> from contextlib import nullcontext
    >>> import pyarrow as pa
    >>> class Pair(crawlrank.db.Connector):
    ...     stored = {}
    ...     @classmethod
    ...     def opened(cls, location, writing):
    ...         return nullcontext(cls())
    ...     def node_kinds(self):
    ...         return ["Page"]
    ...     def link_kinds(self, node):
    ...         return ["Link"]
    ...     def link_properties(self, node, link):
    ...         return []
    ...     def nodes(self, node, key):
    ...         return crawlrank.db.Nodes(np.array([4, 9]), pa.array(["a", "b"]), "url")
    ...     def links(self, node, link, weight):
    ...         yield crawlrank.db.LinkBatch(np.array([4, 9]), np.array([9, 4]))
    ...     def foreign(self, node, properties):
    ...         return []
    ...     def write(self, node, ids, properties, commit_every):
    ...         self.stored.update(properties)
    >>> with Pair.opened("pair://", writing=False) as connector:
    ...     connector.nodes("Page", None).names.to_pylist()
    ['a', 'b']

    Once it is registered as `pair`, `crawlrank.db.rank("pair://")` ranks its graph.
    """

    @classmethod
    @abstractmethod
    def opened(cls, location: Any, writing: bool) -> "AbstractContextManager[Connector]":
        """Open a database. Its nodes' ids must stay valid until it is closed.

        Parameters
        ----------
        location : str
            The URL, which holds no password.
        writing : bool
            Whether `write` may be called.

        Returns
        -------
        context manager
            It gives the connector, and should turn the driver's errors into `CrawlrankError`.
        """

    @abstractmethod
    def node_kinds(self) -> Collection[str]:
        """List the kinds of node.

        Returns
        -------
        collection of str
            The node tables, or labels.
        """

    @abstractmethod
    def link_kinds(self, node: str) -> Collection[str]:
        """List the kinds of link that join two nodes of one kind.

        Parameters
        ----------
        node : str
            One of `node_kinds`.

        Returns
        -------
        collection of str
            The link tables, or types.
        """

    @abstractmethod
    def link_properties(self, node: str, link: str) -> Collection[str]:
        """List the properties that could hold the links' weights.

        Parameters
        ----------
        node, link : str
            One of `node_kinds`, and one of its `link_kinds`.

        Returns
        -------
        collection of str
            The names of all properties of those links.
        """

    @abstractmethod
    def nodes(self, node: str, key: str | None) -> Nodes:
        """Read all nodes of one kind.

        Parameters
        ----------
        node : str
            One of `node_kinds`.
        key : str or None
            The property that names the nodes. If it is None, the connector picks one.

        Returns
        -------
        Nodes
            Their ids and names.
        """

    @abstractmethod
    def links(self, node: str, link: str, weight: str | None) -> Iterator[LinkBatch]:
        """Read all links of one kind.

        Parameters
        ----------
        node, link : str
            One of `node_kinds`, and one of its `link_kinds`.
        weight : str or None
            The property to read as the weights, if any.

        Returns
        -------
        iterator of LinkBatch
            Each link once, parallel links included.
        """

    @abstractmethod
    def foreign(self, node: str, properties: Sequence[str]) -> list[str]:
        """Find the properties that belong to the user, and so must not be replaced without `overwrite`.

        Parameters
        ----------
        node : str
            One of `node_kinds`.
        properties : sequence of str
            The names that are about to be written.

        Returns
        -------
        list of str
            Those that the nodes have already, and that `write` did not make.
        """

    @abstractmethod
    def write(self, node: str, ids: Array, properties: Mapping[str, pa.Array], commit_every: int | None) -> None:
        """Set properties on nodes, and commit.

        Parameters
        ----------
        node : str
            One of `node_kinds`.
        ids : numpy.ndarray
            The nodes' ids.
        properties : mapping of str to pyarrow.Array
            Each property's values, in the order of `ids`. A null clears the property.
        commit_every : int or None
            The connector may commit after every so many nodes. If it is None, use one transaction.
        """


def import_driver(module: str, extra: str) -> Any:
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


def choose_name(given: str | None, choices: Collection[str], what: str, setting: str) -> str:
    """The choice that the user named, in upper or lower case. If none was named, there must be only one."""
    if not choices:
        raise InputError(f"the database has no {what}")
    if given is None:
        matches = list(choices)
    elif given in choices:
        matches = [given]
    else:
        matches = [name for name in choices if name.lower() == given.lower()]
    if len(matches) == 1:
        return matches[0]
    remedy = f"Give --{setting} one of {shown(sorted(choices))}."
    if matches:
        raise InputError(f"the database has more than one {what}. {remedy}")
    raise InputError(f"the database has no {what} {shown(given)}. {remedy}{suggestion(given or '', choices)}")
