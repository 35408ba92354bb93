"""Recognise a Ladybug database's file, and write to it so that a kill at any moment leaves it as it was.

A transaction is not enough for that. One that is killed as it commits leaves a torn log, which Ladybug refuses to
open by default. So the writing is done in a copy, which then takes the file's place.
"""

import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import psutil

from crawlrank.graphs.errors import Busy, InputError
from crawlrank.pipeline.storage.store import DiskStore

_SERVER_ADDRESS = re.compile(r"[^/:]+:.*@|([^/]*@)?[\w.-]+:\d+(/|$)")  # user:password@..., or host:port


def is_ladybug(path: Path) -> bool:
    """Whether the file is a Ladybug database. Raises `InputError` for one that this process has open."""
    try:
        if not path.is_file():
            return False
        # Closing any descriptor of a file drops the process's lock on it, so an open file is not opened again.
        descriptor = _open_descriptor(path)
        if descriptor is None:
            with path.open("rb") as file:
                magic = file.read(8)
        else:
            magic = os.pread(descriptor, 8, 0)
    except OSError:
        return False
    is_database = magic.startswith(b"LBUG") and magic.endswith(b"\0")
    if is_database and descriptor is not None:
        raise InputError(f"{path.name} is open in this program. Give its connection to crawlrank.db, or close it first")
    return is_database


def _open_descriptor(path: Path) -> int | None:
    resolved = str(path.resolve())
    return next((file.fd for file in psutil.Process().open_files() if file.path == resolved and file.fd >= 0), None)


def database_path(location: str, creating: bool) -> Path:
    """The path of a Ladybug database. Only with `creating` may it be missing."""
    given = location.removeprefix("ladybug://")
    path = Path(given).expanduser().resolve()
    if path.exists():
        if not is_ladybug(path):
            raise InputError(f"{location}: it is not a Ladybug database")
    elif _SERVER_ADDRESS.match(given):
        raise InputError("that looks like a server's address. Write it as bolt://HOST:7687, without a password")
    elif not creating:
        raise InputError(f"{location}: there is no such file")
    return path


def in_use(name: str) -> Busy:
    return Busy(f"{name} is open in another program. Close it, or use that program's connection")


@contextmanager
def working_copy(path: Path, replay_log: Callable[[], None]) -> Iterator[Path]:
    """A copy to write to, which replaces the database if the block succeeds.

    `replay_log` opens and closes the database, which moves a leftover write-ahead log into the file.
    """
    if _log_of(path).exists() and path.exists():
        replay_log()
    with ExitStack() as stack:
        original = None
        if path.exists():
            original = stack.enter_context(path.open("r+b"))
            _lock(original, path)
            _remove_abandoned_copies(path)
        folder = path.with_name(f".{path.name}.{uuid.uuid4().hex}.draft")
        path.parent.mkdir(parents=True, exist_ok=True)
        folder.mkdir(0o700)
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        copy = folder / path.name
        if original is not None:
            _copy(original, path, copy)
        yield copy
        if original is None and path.exists():  # another program has made it meanwhile
            raise in_use(path.name)
        DiskStore(str(folder)).flush([path.name])
        copy.replace(path)
        DiskStore(str(path.parent)).flush([])


def _log_of(path: Path) -> Path:
    return Path(f"{path}.wal")


def _lock(file: BinaryIO, path: Path) -> None:
    try:
        os.lockf(file.fileno(), os.F_TLOCK, 0)  # the kind of lock that Ladybug takes
    except OSError:
        raise in_use(path.name) from None
    # Before the lock was taken, another program may have written to the file, or replaced it.
    if _log_of(path).exists() or not os.path.samestat(os.fstat(file.fileno()), path.stat()):
        raise in_use(path.name)


def _remove_abandoned_copies(path: Path) -> None:
    for entry in path.parent.iterdir():
        if re.fullmatch(rf"\.{re.escape(path.name)}\.[0-9a-f]{{32}}\.draft", entry.name):
            shutil.rmtree(entry, ignore_errors=True)


def _copy(original: BinaryIO, path: Path, copy: Path) -> None:
    """Reads through the descriptor that holds the lock, since closing a second one would drop it."""
    with copy.open("wb") as file:
        shutil.copyfileobj(original, file, 1 << 22)
    shutil.copymode(path, copy)
    status = os.fstat(original.fileno())
    with suppress(PermissionError):
        os.chown(copy, status.st_uid, status.st_gid)
