"""Where tasks run: on Dask's threads, or on a `distributed` cluster. Stages see only `Engine`."""

import sys
from contextlib import AbstractContextManager, suppress
from typing import Any

from crawlrank.pipeline.engines.base import Engine
from crawlrank.pipeline.engines.threads import on_threads
from crawlrank.pipeline.settings.run_settings import EngineSettings
from crawlrank.pipeline.storage.scratch import ScratchAllocator
from crawlrank.pipeline.storage.store import DiskStore, Store


def started(settings: EngineSettings, client: Any, scratch: Store) -> AbstractContextManager[Engine]:
    """As is Dask's custom, a client that the program has open is used unless a setting says otherwise."""
    if (
        client is None
        and "distributed" in sys.modules
        and not (settings.threads or settings.workers or settings.scheduler)
    ):
        with suppress(ValueError):
            client = sys.modules["distributed"].default_client()
            client = client if client.status == "running" else None
    here = ScratchAllocator(scratch.location if isinstance(scratch, DiskStore) else None)
    if client is None and not (settings.workers or settings.scheduler):
        return on_threads(settings.threads, here)
    from crawlrank.pipeline.engines import cluster

    return (
        cluster.on_own_workers(settings.workers, here)
        if settings.workers
        else cluster.on_cluster(client, settings.scheduler, scratch)
    )
