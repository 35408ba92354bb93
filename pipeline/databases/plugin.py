"""PageRank and structure as Cypher functions of an open Ladybug database."""

from collections.abc import Callable
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np

from crawlrank.graphs.api.ranking import Ranking
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.structure.analysis import REGIONS
from crawlrank.pipeline.databases.ladybug import INTEGERS, Ladybug
from crawlrank.pipeline.databases.ranking import rank_graph, seed_loader
from crawlrank.pipeline.databases.reading import DatabaseGraph
from crawlrank.pipeline.settings.run_settings import DatabaseRankSettings

FUNCTIONS = {"pagerank": "DOUBLE", "component": "INT64", "period": "INT64", "region": "STRING"}  # and what they return
_FLOATS = "DOUBLE", "FLOAT"


class _Lookup:
    """The values behind the registered functions. It holds no connection, so a closed database can be freed."""

    def __init__(self) -> None:
        self.key_type: str | None = None  # None unless the functions are registered
        # The page of each key, and each function's values by page. As one tuple, a query never sees half a refresh.
        self.tables: tuple[dict[Any, int], dict[str, Array]] = {}, {}

    def value(self, function: str, key: Any) -> Any:
        page_by_key, columns = self.tables
        page = page_by_key.get(key)
        if page is None:
            return None
        value = columns[function].item(page)
        if function == "region":
            return REGIONS[value]
        if function == "period" and value == 0:  # the page is on no cycle
            return None
        return value

    def function(self, name: str) -> Callable[[Any], Any]:
        return lambda key: self.value(name, key)


# By database and prefix, so that a second `plug_in` takes over the functions that the first one registered.
_LOOKUPS: "WeakKeyDictionary[Any, dict[str, _Lookup]]" = WeakKeyDictionary()


class Plugin:
    """The functions answer for the graph as it was committed at the last `refresh`, and with NULL for newer nodes."""

    ranking: Ranking
    """The ranking behind the functions."""

    def __init__(self, connection: Any, prefix: str, settings: dict[str, Any]) -> None:
        if not hasattr(connection, "create_function"):
            raise InputError(f"plug_in takes an open Ladybug connection, not a {type(connection).__name__}")
        self._connection = connection
        self._prefix = prefix
        self._settings = settings
        self._lookup = _LOOKUPS.setdefault(connection.database, {}).setdefault(prefix, _Lookup())
        self.refresh()

    def refresh(self, **changes: Any) -> Self:
        """Read and rank the graph again. If that fails, the functions keep their old answers.

        Parameters
        ----------
        **changes
            New values for `seeds`, or for settings of `plug_in`. They also hold for later refreshes.

        Returns
        -------
        Plugin
            This plugin.

        Raises
        ------
        InputError
            If the graph or a setting is bad.
        """
        given = self._settings | changes
        settings = DatabaseRankSettings.checked({name: value for name, value in given.items() if name != "seeds"})
        with Ladybug.opened(self._connection, writing=False) as ladybug:
            if self._lookup.key_type is None:
                self._check_names_are_free(ladybug)
            stored = DatabaseGraph(ladybug, settings)
            solution, pages = rank_graph(stored, settings, seed_loader(given.get("seeds")))
            _, key_type = ladybug.key_of(stored.node, settings.key)
        keys = stored.nodes.names
        if key_type in _FLOATS:  # they were read as text
            keys = keys.cast(key_type.lower())
        columns = _columns(solution)
        self._register(_argument_type(key_type))
        page_by_key = dict(zip(keys.to_pylist(), pages.tolist(), strict=True))
        self._lookup.tables = page_by_key, columns
        self._settings = given
        self.ranking = Ranking(solution)
        return self

    def remove(self) -> None:
        """Take the functions away. They also go when the database closes."""
        if self._lookup.key_type is not None:
            for name in FUNCTIONS:
                self._connection.remove_function(self._prefix + name)
        self._lookup.key_type = None

    def __repr__(self) -> str:
        return f"<Plugin with {', '.join(self._prefix + name for name in FUNCTIONS)}: {self.ranking!r}>"

    def _check_names_are_free(self, ladybug: Ladybug) -> None:
        names = [(self._prefix + name).lower() for name in FUNCTIONS]
        taken = ladybug.rows("CALL show_functions() WHERE lower(name) IN $names RETURN name", names=names)
        if taken:
            raise InputError(f"the database has a function {shown(taken[0][0])} already. Give a prefix")

    def _register(self, key_type: str) -> None:
        if key_type == self._lookup.key_type:
            return
        self.remove()
        for name, return_type in FUNCTIONS.items():
            self._connection.create_function(self._prefix + name, self._lookup.function(name), [key_type], return_type)
        self._lookup.key_type = key_type


def _columns(solution: Solution) -> dict[str, Array]:
    """Each function's values, by page."""
    structure = solution.graph.structure
    period_by_component = np.zeros(len(solution.graph), np.int64)
    period_by_component[structure.number] = structure.period
    return {
        "pagerank": solution.scores,
        "component": structure.component,
        "period": period_by_component[structure.component],
        "region": structure.region,
    }


def _argument_type(key_type: str) -> str:
    """The type in which the functions take a key."""
    if key_type in ("UINT64", *_FLOATS):
        return key_type
    return "INT64" if key_type in INTEGERS else "STRING"
