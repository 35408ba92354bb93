"""Arrays that grow with the links live in mapped files, which the system can page out."""

import mmap
import os
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from crawlrank.graphs.kernel import Array

IN_MEMORY = 32 << 20


def scratch_array(folder: str, count: int, dtype: DTypeLike) -> Array:
    """An `Allocate`, once it is given a folder. The file has no name, so it goes when the array or the process does."""
    size = count * np.dtype(dtype).itemsize
    if size <= IN_MEMORY:
        return np.empty(count, dtype)
    Path(folder).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=folder) as file:
        if hasattr(os, "posix_fallocate"):
            os.posix_fallocate(file.fileno(), 0, size)  # a full disk is an error here, and a crash if met later
        else:
            file.truncate(size)
        return np.frombuffer(mmap.mmap(file.fileno(), size), dtype)
