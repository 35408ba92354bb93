"""A Ladybug database's file: telling one, and writing to it so that a kill at any moment leaves it as it was.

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

import psutil

from crawlrank.graphs.errors import Busy, InputError
from crawlrank.pipeline.storage.store import DiskStore

_ADDRESS = re.compile(r"[^/:]+:.*@|([^/]*@)?[\w.-]+:\d+(/|$)")


def is_ladybug(path: Path) -> bool:
    """Closing any descriptor of a file drops the process's lock on it, so one that is open here is not opened again."""
    with suppress(OSError):
        if path.is_file():
            held = [
                file.fd for file in psutil.Process().open_files() if file.path == str(path.resolve()) and file.fd >= 0
            ]
            with ExitStack() as stack:
                start = os.pread(held[0], 8, 0) if held else stack.enter_context(path.open("rb")).read(8)
            if (found := start.startswith(b"LBUG") and start.endswith(b"\0")) and held:
                raise InputError(
                    f"{path.name} is open in this program. Give its connection to crawlrank.db, or close it first"
                )
            return found
    return False


def located(location: str, creating: bool) -> Path:
    path = Path(location.removeprefix("ladybug://")).expanduser().resolve()
    if not path.exists() and _ADDRESS.match(location.removeprefix("ladybug://")):
        raise InputError("that looks like a server's address. Write it as bolt://HOST:7687, without a password")
    if not ((creating and not path.exists()) or is_ladybug(path)):
        raise InputError(f"{location}: {'it is not a Ladybug database' if path.exists() else 'there is no such file'}")
    return path


def in_use(name: str) -> Busy:
    return Busy(f"{name} is open in another program. Close it, or use that program's connection")


@contextmanager
def drafted(path: Path, settle: Callable[[], None]) -> Iterator[Path]:
    """A copy to write to. `settle` opens and closes the database, which folds a log that was left into the file."""
    log, folder = Path(f"{path}.wal"), path.with_name(f".{path.name}.{uuid.uuid4().hex}.draft")
    if log.exists() and path.exists():
        settle()
    with ExitStack() as stack:
        if path.exists():
            original = stack.enter_context(path.open("r+b"))
            try:
                os.lockf(original.fileno(), os.F_TLOCK, 0)  # the kind of lock that Ladybug takes
            except OSError:
                raise in_use(path.name) from None
            status = os.fstat(original.fileno())
            if log.exists() or not os.path.samestat(status, path.stat()):
                raise in_use(path.name)
            for left in path.parent.iterdir():
                if re.fullmatch(rf"\.{re.escape(path.name)}\.[0-9a-f]{{32}}\.draft", left.name):
                    shutil.rmtree(left, ignore_errors=True)
        else:
            original = None
        path.parent.mkdir(parents=True, exist_ok=True)
        folder.mkdir(0o700)
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        draft = folder / path.name
        if original:
            with draft.open("wb") as copy:
                shutil.copyfileobj(original, copy, 1 << 22)
            shutil.copymode(path, draft)
            with suppress(PermissionError):
                os.chown(draft, status.st_uid, status.st_gid)
        yield draft
        if not original and path.exists():
            raise in_use(path.name)
        DiskStore(str(folder)).flush([path.name])
        draft.replace(path)
        DiskStore(str(path.parent)).flush([])
