"""`crawlrank.db`: the `db` commands as functions, and the plugin."""

import os
from functools import partial
from typing import Any

from crawlrank.graphs.api.ranking import GivenSeeds, Ranking, solution_of
from crawlrank.graphs.model.seeds import given_seeds
from crawlrank.pipeline.databases.loading import load_tables
from crawlrank.pipeline.databases.plugin import Plugin
from crawlrank.pipeline.databases.ranking import rank_in_place, write_results
from crawlrank.pipeline.runs.saved_run import opened
from crawlrank.pipeline.settings.run_settings import DatabaseRankSettings, LoadSettings, WriteSettings


def rank(database: Any, *, seeds: GivenSeeds | None = None, **settings: Any) -> Ranking:
    """Rank the graph in a database, and write `rank`, `component` and `region` onto its nodes.

    `database` is a Ladybug path or open connection, or a URL such as `bolt://host:7687`. `settings` are the flags
    of `crawlrank db rank`; with `write=False`, it only reads. If it raises, the old values are whole.
    """
    teleport = None if seeds is None else partial(given_seeds, seeds=seeds)
    return Ranking(rank_in_place(database, DatabaseRankSettings.checked(settings), teleport))


def write(run: Any, database: Any, **settings: Any) -> dict[str, int]:
    """Write the results of a `Run`, its folder or a `Ranking` onto the nodes of the same names. Return the counts."""
    return write_results(solution_of(opened(run)), database, WriteSettings.checked(settings))


def load(run: Any, database: Any, **settings: Any) -> dict[str, int]:
    """Make the tables `Page` and `Link` of a Ladybug database from a `Run`, its folder or a `Ranking`."""
    database = os.fspath(database) if isinstance(database, os.PathLike) else database
    return load_tables(solution_of(opened(run)), database, LoadSettings.checked(settings))


def plug_in(connection: Any, **settings: Any) -> Plugin:
    """Rank the graph behind an open Ladybug connection, and register `pagerank`, `component`, `period` and `region`.

    Each Cypher function takes a node's key. Nothing is written. After the graph changes, call `refresh()` on the
    result. `settings` are those of `rank`, and a `prefix` goes before the functions' names.
    """
    return Plugin(connection, settings)
