"""One worker of `--workers`. It lives as long as its standard input, whose other end the run holds."""

import asyncio
import logging
import os
import sys
import threading
from importlib import import_module


def main(scheduler: str, threads: str, folder: str) -> None:
    threading.Thread(target=_end_with_the_run, daemon=True).start()
    import distributed

    import_module("crawlrank.pipeline.stages.runner")
    logging.disable(logging.CRITICAL)

    async def work() -> None:
        # Dask's memory limit counts mapped files, and would pause a worker that is using almost none.
        options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": 0}
        async with distributed.Worker(
            scheduler, nthreads=int(threads), local_directory=folder or None, **options
        ) as worker:
            await worker.finished()

    asyncio.run(work())


def _end_with_the_run() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
