"""Read a file from a web server or from object storage, a range of bytes at a time, and save none of it."""

import errno
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from fsspec.caching import BaseCache, ReadAheadCache

FIRST_BLOCK = 64 << 10
BLOCK = 4 << 20
PAUSES = 1.0, 2.0, 4.0, 8.0, 16.0  # in seconds, before each new attempt
_BUSY = 429, 503  # Common Crawl's site often answers so

_Result = TypeVar("_Result")


def open_remote(filesystem: Any, path: str) -> Any:
    raw = patiently(partial(filesystem.open, path, "rb", block_size=BLOCK))
    if isinstance(cache := getattr(raw, "cache", None), BaseCache) and cache.size:
        raw.cache = _GrowingReadAhead(cache.fetcher, cache.size)
    return raw


def patiently(request: Callable[[], _Result]) -> _Result:
    """Ask again while a web server says that it is busy. S3's client does that by itself."""
    for pause in PAUSES:
        try:
            return request()
        except Exception as error:
            if not is_busy(error):
                raise
        time.sleep(pause)
    return request()


def is_busy(error: BaseException) -> bool:
    """fsspec turns any refusal to describe a file into `FileNotFoundError`, whose cause is the server's answer."""
    return getattr(error.__cause__ or error, "status", None) in _BUSY


class _GrowingReadAhead(ReadAheadCache):
    """A file is opened several times to look at its start, so blocks start small, and grow as the reading goes on."""

    blocksize: int

    def __init__(self, fetch_range: Callable[[int, int], bytes], size: int) -> None:
        # A small file comes in one request, which needs no support for ranges.
        super().__init__(BLOCK if size <= BLOCK else FIRST_BLOCK, partial(_fetch_block, fetch_range), size)

    def _fetch(self, start: int | None, end: int | None) -> bytes:
        misses = self.miss_count
        content: bytes = super()._fetch(start, end)
        if self.miss_count > misses:
            self.blocksize = min(4 * self.blocksize, BLOCK)
        return content


def _fetch_block(fetch_range: Callable[[int, int], bytes], start: int, stop: int) -> bytes:
    """This is no method, since a cache that referred to itself would keep its block until the collector ran."""
    try:
        return patiently(partial(fetch_range, start, stop))
    except ValueError as error:
        if "range requests" not in str(error):
            raise
        raise OSError(errno.ESPIPE, "its server does not send ranges of bytes. Download it first") from None
