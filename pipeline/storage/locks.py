"""One writer to a folder at a time. A lock whose holder has died blocks nobody."""

import json
import os
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from crawlrank.graphs.errors import Busy, CrawlrankError, InputError
from crawlrank.pipeline.messages.progress import log
from crawlrank.pipeline.storage.store import RemoteStore, Store

HEARTBEAT_SECONDS = 2.0
LEASE_SECONDS = 20.0


def locked(store: Store, folder: str) -> AbstractContextManager[Callable[[], None]]:
    """Hold the folder's lock. The context's value is a function that raises if the lock has been lost."""
    busy = Busy(f"another run is writing to {folder}. Wait for it, or choose another folder")
    return _leased(store, busy) if isinstance(store, RemoteStore) else _file_locked(store, busy)


@contextmanager
def _file_locked(store: Store, busy: InputError) -> Iterator[Callable[[], None]]:
    """The system releases it when its holder dies."""
    import filelock

    Path(store.location).mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(store.path("lock"), timeout=0.5).acquire()
    except filelock.Timeout:
        raise busy from None
    with lock:
        yield lambda: None


@contextmanager
def _leased(store: RemoteStore, busy: InputError) -> Iterator[Callable[[], None]]:
    """Object storage has no locks, so the holder keeps rewriting one object, and one that stops has died."""
    path = store.path("lock")
    token = uuid.uuid4().hex
    stop = threading.Event()

    def read() -> dict[str, Any]:
        with suppress(FileNotFoundError, ValueError):
            return dict(json.loads(store.filesystem.cat_file(path)))
        return {}

    def write(mode: str = "overwrite") -> None:
        lease = {"token": token, "machine": _machine(), "pid": os.getpid(), "time": time.time()}
        store.filesystem.pipe_file(path, json.dumps(lease).encode(), mode=mode)

    def check() -> None:
        if read().get("token") != token:
            raise CrawlrankError("this run stalled, and another took over its folder. Nothing was published")

    def beat() -> None:
        while not stop.wait(HEARTBEAT_SECONDS):
            with suppress(Exception):  # a missed beat is no harm, and `check` tells if the lease was lost
                check()
                write()

    try:
        write("create")
    except FileExistsError:
        _wait_for_expiry(read, busy)
        write()
        time.sleep(HEARTBEAT_SECONDS / 2)  # if two take over at once, the last to write keeps it
        if read().get("token") != token:
            raise busy from None
    heartbeat = threading.Thread(target=beat, daemon=True)
    heartbeat.start()
    try:
        yield check
    finally:
        stop.set()
        heartbeat.join()
        with suppress(Exception):
            check()
            store.remove("lock")


def _wait_for_expiry(read: Callable[[], dict[str, Any]], busy: InputError) -> None:
    """Return once the holder is known to be dead. Raise `busy` if it shows a sign of life."""
    import psutil

    lease = read()
    deadline = time.monotonic() + LEASE_SECONDS
    if lease.get("machine") == _machine() and not psutil.pid_exists(lease["pid"]):
        return
    log.info("The folder is locked. Waiting up to %.0f s to see whether the other run is alive.", LEASE_SECONDS)
    while time.monotonic() < deadline:
        time.sleep(HEARTBEAT_SECONDS / 4)
        if (now := read()) != lease:
            if now:
                raise busy
            return


def _machine() -> str:
    """Identify the host and its PID namespace. Containers may share a host name, and yet not their process ids."""
    namespace = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()}/{uuid.getnode():x}/{namespace.stat().st_ino if namespace.exists() else ''}"
