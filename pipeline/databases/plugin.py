"""PageRank and structure as Cypher functions of an open Ladybug database."""

from functools import partial
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np

from crawlrank.graphs.api.ranking import Ranking
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.model.seeds import given_seeds
from crawlrank.graphs.structure.analysis import REGIONS
from crawlrank.pipeline.databases.ladybug import INTEGERS, Ladybug
from crawlrank.pipeline.databases.ranking import ranked
from crawlrank.pipeline.databases.reading import Reading
from crawlrank.pipeline.settings.run_settings import DatabaseRankSettings

FUNCTIONS = {"pagerank": "DOUBLE", "component": "INT64", "period": "INT64", "region": "STRING"}
_FLOATS = "DOUBLE", "FLOAT"


class _Values:
    """What the registered functions answer from. It holds no connection, so a closed database can be freed."""

    def __init__(self) -> None:
        self.key_type: str | None = None  # while the functions are registered
        self.current: tuple[dict[Any, int], dict[str, Array]] = {}, {}

    def look_up(self, function: str, key: Any) -> Any:
        pages, columns = self.current
        if (page := pages.get(key)) is None:
            return None
        value = columns[function].item(page)
        return REGIONS[value] if function == "region" else value or None if function == "period" else value


_VALUES: "WeakKeyDictionary[Any, dict[str, _Values]]" = WeakKeyDictionary()


class Plugin:
    """The functions answer for the graph as it was committed at the last `refresh`, and with NULL for newer nodes."""

    ranking: Ranking
    """The ranking behind the functions."""

    def __init__(self, connection: Any, settings: dict[str, Any]) -> None:
        if not hasattr(connection, "create_function"):
            raise InputError(f"plug_in takes an open Ladybug connection, not a {type(connection).__name__}")
        self._connection, self._settings, self._prefix = connection, dict[str, Any](), settings.pop("prefix", "")
        self._values = _VALUES.setdefault(connection.database, {}).setdefault(self._prefix, _Values())
        self.refresh(**settings)

    def refresh(self, **changes: Any) -> Self:
        """Read and rank the graph again, with these changes to the settings. If that fails, the old answers stay."""
        given = self._settings | changes
        seeds = None if given.get("seeds") is None else partial(given_seeds, seeds=given["seeds"])
        settings = DatabaseRankSettings.checked({name: value for name, value in given.items() if name != "seeds"})
        with Ladybug.opened(self._connection, writing=False) as ladybug:
            if self._values.key_type is None:
                self._check_free(ladybug)
            reading = Reading(ladybug, settings)
            solution, pages = ranked(reading, settings, seeds)
            key_type = ladybug.key_of(reading.node, settings.key)[1]
        structure = solution.graph.structure
        periods = np.zeros(len(pages), np.int64)
        periods[structure.number] = structure.period
        columns = solution.scores, structure.component, periods[structure.component], structure.region
        keys = reading.nodes.names.cast(key_type.lower()) if key_type in _FLOATS else reading.nodes.names
        self._register(key_type if key_type in ("UINT64", *_FLOATS) else "INT64" if key_type in INTEGERS else "STRING")
        by_key = dict(zip(keys.to_pylist(), pages.tolist(), strict=True))
        self._values.current = by_key, dict(zip(FUNCTIONS, columns, strict=True))
        self._settings, self.ranking = given, Ranking(solution)
        return self

    def remove(self) -> None:
        """Take the functions away. They also go when the database closes."""
        for name in FUNCTIONS if self._values.key_type else ():
            self._connection.remove_function(self._prefix + name)
        self._values.key_type = None

    def __repr__(self) -> str:
        return f"<Plugin with {', '.join(self._prefix + name for name in FUNCTIONS)}: {self.ranking!r}>"

    def _check_free(self, ladybug: Ladybug) -> None:
        names = [(self._prefix + name).lower() for name in FUNCTIONS]
        for (taken,) in ladybug.rows("CALL show_functions() WHERE lower(name) IN $names RETURN name", names=names):
            raise InputError(f"the database has a function {shown(taken)} already. Give a prefix")

    def _register(self, key_type: str) -> None:
        if key_type != self._values.key_type:
            self.remove()
            for name, returned in FUNCTIONS.items():
                self._connection.create_function(
                    self._prefix + name, _function(self._values, name), [key_type], returned
                )
            self._values.key_type = key_type


def _function(values: _Values, name: str) -> Any:
    return lambda key: values.look_up(name, key)
