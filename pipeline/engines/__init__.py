"""Where tasks run: on Dask's threads, or on a `distributed` cluster. Stages see only `Engine`."""

import sys
from contextlib import AbstractContextManager
from typing import Any

from crawlrank.pipeline.engines.base import Engine
from crawlrank.pipeline.engines.threads import on_threads
from crawlrank.pipeline.settings.run_settings import EngineSettings
from crawlrank.pipeline.storage.scratch import ScratchAllocator
from crawlrank.pipeline.storage.store import DiskStore, Store


def started(settings: EngineSettings, client: Any, scratch: Store) -> AbstractContextManager[Engine]:
    """As is Dask's custom, a client that the program has open is used unless a setting says otherwise."""
    names_an_engine = settings.threads or settings.workers or settings.scheduler
    if client is None and not names_an_engine:
        client = _open_client()
    allocator = ScratchAllocator(scratch.location if isinstance(scratch, DiskStore) else None)
    if client is None and not (settings.workers or settings.scheduler):
        return on_threads(settings.threads, allocator)
    from crawlrank.pipeline.engines import cluster  # `distributed` is slow to import

    if settings.workers:
        return cluster.on_own_workers(settings.workers, allocator)
    return cluster.on_cluster(client, settings.scheduler, scratch)


def _open_client() -> Any:
    if "distributed" not in sys.modules:
        return None
    try:
        client = sys.modules["distributed"].default_client()
    except ValueError:
        return None
    return client if client.status == "running" else None
