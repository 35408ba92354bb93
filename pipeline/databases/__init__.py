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

ENTRY_POINT_GROUP = "crawlrank.connectors"


def connect(database: Any, writing: bool) -> "AbstractContextManager[Connector]":
    """Open a path, a URL, or a Ladybug connection or database."""
    if isinstance(database, os.PathLike):
        database = os.fspath(database)
    scheme = _scheme(database) or "ladybug"
    connectors = entry_points(group=ENTRY_POINT_GROUP)
    if scheme not in connectors.names:
        known = ", ".join(sorted(connectors.names))
        raise InputError(f"there is no connector for the URL scheme {shown(scheme)}. The known schemes are: {known}")
    _refuse_password(database)
    return connectors[scheme].load().opened(database, writing)


def is_database(location: str) -> bool:
    """Whether an input of a run is a graph database."""
    scheme = _scheme(location)
    if not scheme:
        return is_ladybug(Path(location).expanduser())
    if scheme not in entry_points(group=ENTRY_POINT_GROUP).names:
        return False
    _refuse_password(location)
    return True


def _scheme(database: Any) -> str:
    """The scheme without its TLS suffix, such as `bolt` for `bolt+s://`. It is empty for what is not a URL."""
    if not isinstance(database, str) or "://" not in database:
        return ""
    return database.partition("://")[0].partition("+")[0].lower()


def _refuse_password(database: Any) -> None:
    """The message does not quote the URL, since a password may hold any character."""
    if not _scheme(database):
        return
    login = database.partition("://")[2].rpartition("@")[0]
    if ":" in login or "?" in database:
        raise InputError(
            "a database's URL takes no password and no query. For Bolt, set NEO4J_USERNAME and NEO4J_PASSWORD"
        )
