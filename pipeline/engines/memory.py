"""Give memory that earlier tasks freed back to the system, which needs it to cache a large graph's files."""

import ctypes
import platform
import time

import pyarrow as pa

# Memory that went back must be zeroed when it is next used. A short run holds little, and would feel that cost.
SECONDS_BETWEEN_TRIMS = 2.0

_last_trim = time.monotonic()


def release_freed_memory() -> None:
    global _last_trim
    pa.default_memory_pool().release_unused()
    if time.monotonic() - _last_trim > SECONDS_BETWEEN_TRIMS and platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
        _last_trim = time.monotonic()
