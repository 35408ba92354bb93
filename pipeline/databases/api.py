"""`crawlrank.db`: the `db` commands as functions, and the plugin."""

import os
from typing import Any, Unpack

from crawlrank.graphs.api.ranking import GivenSeeds, Ranking, solution_of
from crawlrank.graphs.api.settings import SolveSettings
from crawlrank.graphs.blocks.settings import LinkSettings
from crawlrank.graphs.keywords import takes_settings
from crawlrank.pipeline.databases.loading import load_tables
from crawlrank.pipeline.databases.plugin import Plugin
from crawlrank.pipeline.databases.ranking import rank_in_place, seed_loader, write_results
from crawlrank.pipeline.runs.saved_run import opened
from crawlrank.pipeline.settings.keywords import DatabaseRankKeywords, LoadKeywords, PluginKeywords, WriteKeywords
from crawlrank.pipeline.settings.run_settings import DatabaseRankSettings, DatabaseSettings, LoadSettings, WriteSettings


@takes_settings(DatabaseRankSettings)
def rank(database: Any, *, seeds: GivenSeeds | None = None, **settings: Unpack[DatabaseRankKeywords]) -> Ranking:
    """Rank the graph in a database, and write `rank`, `component` and `region` onto its nodes.

    If it fails, the nodes keep their old values, unless `commit_every` is given.

    Parameters
    ----------
    database : path, URL or ladybug.Connection
        A Ladybug file or open connection, or a server such as `bolt://host:7687`.
    seeds : list of keys, or dict or Series of weights by key, optional
        Jump only to these nodes.
    **settings

    Returns
    -------
    Ranking
        The scores, by the nodes' keys.

    Raises
    ------
    InputError
        If the database, its graph or a setting is bad, or the nodes have a `rank`, `component` or `region` that
        crawlrank did not make.
    CheckError
        If the scores fail the cross-check, or do not converge.
    CrawlrankError
        If the database reports a failure.

    Examples
    --------
    >>> ranking = crawlrank.pagerank({"source": ["a", "b"], "target": ["b", "a"]})
    >>> counts = crawlrank.db.load(ranking, "crawl.lbug")
    >>> crawlrank.db.rank("crawl.lbug", seeds=["a"], damping=0.5).scores.round(3).to_dict()
    {'a': 0.667, 'b': 0.333}
    """
    return Ranking(rank_in_place(database, DatabaseRankSettings.checked(settings), seed_loader(seeds)))


@takes_settings(WriteSettings)
def write(run: Any, database: Any, **settings: Unpack[WriteKeywords]) -> dict[str, int]:
    """Write a ranking's `rank`, `component` and `region` onto the nodes of the same names.

    On nodes that the ranking lacks, the three are set to NULL, so that no node keeps an older score.

    Parameters
    ----------
    run : Run, Ranking or path
        The results, or a run's folder.
    database : path, URL or ladybug.Connection
        A Ladybug file or open connection, or a server such as `bolt://host:7687`.
    **settings

    Returns
    -------
    dict
        The counts `written`, `nodes_without_page` and `pages_without_node`.

    Raises
    ------
    InputError
        If no node is a page of the ranking, or the nodes have one of the properties and crawlrank did not make it.
    CrawlrankError
        If the database reports a failure.

    Examples
    --------
    >>> old = crawlrank.pagerank({"source": ["a", "b"], "target": ["b", "c"]})
    >>> counts = crawlrank.db.load(old, "crawl.lbug")
    >>> new = crawlrank.pagerank({"source": ["a"], "target": ["b"]})
    >>> crawlrank.db.write(new, "crawl.lbug", prefix="new_")
    {'written': 2, 'nodes_without_page': 1, 'pages_without_node': 0}
    """
    return write_results(solution_of(opened(run)), database, WriteSettings.checked(settings))


@takes_settings(LoadSettings)
def load(run: Any, database: Any, **settings: Unpack[LoadKeywords]) -> dict[str, int]:
    """Make a Ladybug database's tables `Page` and `Link` from a ranking, in one transaction.

    Parameters
    ----------
    run : Run, Ranking or path
        The results, or a run's folder. Each node gets the columns of `ranks.parquet`.
    database : path or ladybug.Connection
        A Ladybug file, which is made if it is not there, or an open connection.
    **settings

    Returns
    -------
    dict
        The counts `nodes` and `links`.

    Raises
    ------
    InputError
        If the database is a server, or has such tables that crawlrank did not make or that have changed since.
    CrawlrankError
        If the database reports a failure.

    Examples
    --------
    >>> ranking = crawlrank.pagerank({"source": ["a", "b"], "target": ["b", "c"]})
    >>> crawlrank.db.load(ranking, "crawl.lbug")
    {'nodes': 3, 'links': 2}
    """
    if isinstance(database, os.PathLike):
        database = os.fspath(database)
    return load_tables(solution_of(opened(run)), database, LoadSettings.checked(settings))


@takes_settings(DatabaseSettings, LinkSettings, SolveSettings)
def plug_in(
    connection: Any, *, prefix: str = "", seeds: GivenSeeds | None = None, **settings: Unpack[PluginKeywords]
) -> Plugin:
    """Rank an open Ladybug database, and add the Cypher functions `pagerank`, `component`, `period` and `region`.

    Each function takes a node's key. Nothing is written to the database.

    Parameters
    ----------
    connection : ladybug.Connection
        An open connection.
    prefix : str, default ''
        Put this before the functions' names.
    seeds : list of keys, or dict or Series of weights by key, optional
        Jump only to these nodes.
    **settings

    Returns
    -------
    Plugin
        Call its `refresh()` after the graph changes, and `remove()` to take the functions away. Its `ranking` holds
        the scores.

    Raises
    ------
    InputError
        If the graph or a setting is bad, or the database has a function of one of those names.

    Examples
    --------
    >>> import ladybug
    >>> ranking = crawlrank.pagerank({"source": ["a", "b"], "target": ["b", "a"]})
    >>> with ladybug.Database("crawl.lbug") as database, ladybug.Connection(database) as connection:
    ...     counts = crawlrank.db.load(ranking, connection)
    ...     plugin = crawlrank.db.plug_in(connection)
    ...     connection.execute("RETURN round(pagerank('a'), 3), period('a'), region('a')").get_all()
    [[0.5, 2, 'core']]
    """
    return Plugin(connection, prefix, {"seeds": seeds, **settings})
