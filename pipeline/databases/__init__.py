"""Graph databases. Each kind has a `Connector`, found by its URL scheme; a plain path is a Ladybug database."""

import os
from contextlib import AbstractContextManager
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crawlrank.graphs.errors import InputError, shown
from crawlrank.pipeline.databases.ladybug_files import is_ladybug

if TYPE_CHECKING:
    from crawlrank.pipeline.databases.connector import Connector

GROUP = "crawlrank.connectors"


def connected(database: Any, writing: bool) -> "AbstractContextManager[Connector]":
    """To a path, a URL, or an open Ladybug connection or database."""
    database = os.fspath(database) if isinstance(database, os.PathLike) else database
    scheme, known = _scheme(database) or "ladybug", entry_points(group=GROUP)
    if scheme not in known.names:
        raise InputError(f"no connector knows the scheme {shown(scheme)}. There are: {', '.join(sorted(known.names))}")
    return known[scheme].load().opened(_without_password(database), writing)


def is_database(location: str) -> bool:
    """Whether an input of a run is one."""
    if scheme := _scheme(location):
        return scheme in entry_points(group=GROUP).names and bool(_without_password(location))
    return is_ladybug(Path(location).expanduser())


def _scheme(database: Any) -> str:
    is_url = isinstance(database, str) and "://" in database
    return database.partition("://")[0].partition("+")[0].lower() if is_url else ""


def _without_password(database: Any) -> Any:
    """The message does not quote the URL, since a password may hold any character."""
    if _scheme(database) and (":" in database.partition("://")[2].rpartition("@")[0] or "?" in database):
        raise InputError(
            "a database's URL takes no password and no query. For Bolt, set NEO4J_USERNAME and NEO4J_PASSWORD"
        )
    return database
