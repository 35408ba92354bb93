"""What grows with the links lives in mapped files on the process's own disk, which the system can page out.

The files have no names once they are mapped, so they go when the arrays or the process do.
They cost time, so a fixed allowance stays in memory.
"""

import mmap
import os
import tempfile
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

from crawlrank.graphs.arrays.allocator import Allocator
from crawlrank.graphs.arrays.columns import frozen
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.pipeline.storage.array_files import Batches, write_batches

SMALL = 16 << 20  # an array up to this size is always in memory
ALLOWANCE = 256 << 20  # larger ones are too, up to this total

_held: dict[object, int] = {}  # the bytes of each array that is in memory and counts against the allowance
_holding = threading.Lock()


@dataclass(frozen=True)
class ScratchAllocator(Allocator):
    folder: str | None = None  # None for the process's temporary folder

    def array(self, count: int, dtype: DTypeLike) -> Array:
        size = count * np.dtype(dtype).itemsize
        if size <= ALLOWANCE:
            array = np.empty(count, dtype)
            if size <= SMALL or self.reserve([array]):
                return array
        with tempfile.TemporaryFile(dir=self._created_folder()) as file:
            if hasattr(os, "posix_fallocate"):
                os.posix_fallocate(file.fileno(), 0, size)  # a full disk is an error here, and a crash if met later
            else:
                file.truncate(size)
            return np.frombuffer(mmap.mmap(file.fileno(), size), dtype)

    def reserve(self, arrays: Sequence[Array]) -> bool:
        with _holding:
            if sum(list(_held.values())) + sum(array.nbytes for array in arrays) > ALLOWANCE:
                return False
            for array in arrays:
                key = object()
                _held[key] = array.nbytes
                weakref.finalize(array, _held.pop, key)
        return True

    def kept(self, arrays: Mapping[str, Array | None]) -> dict[str, Any]:
        if self.reserve([array for array in arrays.values() if array is not None]):
            return {name: None if array is None else frozen(array) for name, array in arrays.items()}
        return dict.fromkeys(arrays) | Batches(self.mapped(lambda path: write_batches(path, [arrays]))).arrays()

    def mapped(self, write: Callable[[str], object]) -> pa.BufferReader:
        """Call `write` with the path of a temporary file, and return that file, mapped."""
        with tempfile.NamedTemporaryFile(prefix="crawlrank-", dir=self._created_folder()) as file:
            write(file.name)
            return mapped_file(file.name)

    def _created_folder(self) -> str | None:
        if self.folder:
            Path(self.folder).mkdir(parents=True, exist_ok=True)
        return self.folder


def mapped_file(path: str) -> pa.BufferReader:
    """Map a file and close its descriptor, so that a process can have thousands mapped."""
    with pa.memory_map(path) as file:
        return pa.BufferReader(file.read_buffer() if file.size() else b"")
