"""Choices for a process that is the command's alone. Together they spare a small run half its time."""

import atexit
import ctypes
import gc
import os
import platform
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

_BLAS = "scipy.linalg.cython_blas"
_NEEDED_LATER = "igraph", "networkx", "pygal", "scipy.sparse"
_MALLOC = {-1: 128 << 20, -2: 64 << 20, -3: 32 << 20}  # M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD


def tune_process() -> None:
    # Imports make half a million objects that all stay, and the collector would go over them again and again.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    # igraph imports it wherever it is installed, to draw with.
    sys.modules.setdefault("matplotlib", None)  # type: ignore[arg-type]


def prepare_run() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # a run has no use for them, and they spin as they start
    sys.setswitchinterval(0.0002)  # or a thread that leaves a kernel would wait 5 ms for one that imports
    if platform.libc_ver()[0] == "glibc":
        # Tasks allocate the same few buffers again and again. Memory that went back to the system returns zeroed.
        for option, size in _MALLOC.items():
            ctypes.CDLL(None).mallopt(option, size)
    # To learn whether kernels could use BLAS, numba would import all of scipy.linalg.
    sys.modules[_BLAS] = None  # type: ignore[assignment]
    import_module("numba.np.arraymath")
    del sys.modules[_BLAS]


def import_ahead() -> None:
    """For the last stages, during the first: reading is mostly kernels, which leave the interpreter free."""
    ThreadPoolExecutor(1).map(import_module, _NEEDED_LATER)
