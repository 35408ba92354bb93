"""Tune a process that is the command's alone. `crawlrank.run` leaves its caller's process as it is.

`tune_process` and `prepare_run` must each spare a run about 5% or more. `make bench ONLY=own-code` measures that.
"""

import atexit
import ctypes
import gc
import platform
import sys
from importlib import import_module

_BLAS = "scipy.linalg.cython_blas"
_MALLOC = {-1: 128 << 20, -2: 64 << 20, -3: 32 << 20}  # M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD


def tune_process() -> None:
    """For every command."""
    collect_less_often()
    hide_matplotlib()


def prepare_run() -> None:
    """For `crawlrank run`, before anything imports numba."""
    keep_freed_memory()
    skip_blas_probe()


def collect_less_often() -> None:
    """Imports make half a million objects that all stay, and the collector would go over them again and again."""
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)


def hide_matplotlib() -> None:
    """igraph imports it wherever it is installed, to draw with."""
    sys.modules.setdefault("matplotlib", None)  # type: ignore[arg-type]


def keep_freed_memory() -> None:
    """Tasks allocate the same few buffers again and again. Memory that went back to the system must be zeroed anew."""
    if platform.libc_ver()[0] == "glibc":
        for option, size in _MALLOC.items():
            ctypes.CDLL(None).mallopt(option, size)


def skip_blas_probe() -> None:
    """To learn whether kernels could use BLAS, numba would import all of scipy.linalg."""
    sys.modules[_BLAS] = None  # type: ignore[assignment]
    import_module("numba.np.arraymath")
    del sys.modules[_BLAS]
