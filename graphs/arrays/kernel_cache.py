"""Compiled kernels on disk. This module holds all that crawlrank knows of the inside of numba's cache.

numba's own cache looks only at the file that a kernel is written in. It misses a change to what the kernel
takes from another file, ignores whether bounds are checked, and fails where it cannot write. This one uses
the same folders, but a file's name says exactly what the file holds:

    MODULE-checked or unchecked-PYTHON-FUNCTION-CODE KEY-SIGNATURE KEY.kernel

So there is no index for processes to race on, and a write that fails cannot leave old code under a new key.
"""

# pathlib is forbidden in graphs/.
# ruff: noqa: PTH105, PTH107, PTH118, PTH123, PTH208

import os
import pickle
import sys
import uuid
from contextlib import suppress
from functools import cached_property
from typing import Any

import numba
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.serialize import dumps

from crawlrank.graphs.arrays.kernel_key import code_key, signature_key


def keep_on_disk(kernel: Any) -> None:
    kernel._cache = _KernelCache(kernel)


class _KernelCache(NullCache):
    """It does no work until the kernel is first called."""

    def __init__(self, kernel: Any) -> None:
        self.kernel = kernel

    @cached_property
    def serializer(self) -> Any:
        """None if numba finds no folder that it may write to."""
        try:
            return CompileResultCacheImpl(self.kernel.py_func)
        except RuntimeError:
            return None

    @property
    def cache_path(self) -> str | None:
        return None if self.serializer is None else self.serializer.locator.get_cache_path()

    def load_overload(self, argument_types: tuple[Any, ...], context: Any) -> Any:
        """The compiled kernel, or None to have numba compile it."""
        context.refresh()
        if self.cache_path is None:
            return None
        try:
            with open(os.path.join(self.cache_path, self._file_name(argument_types)), "rb") as file:
                saved = pickle.load(file)
        except Exception:  # it is missing or damaged, and a damaged pickle may raise anything
            return None
        return self.serializer.rebuild(context, saved)

    def save_overload(self, argument_types: tuple[Any, ...], compiled: Any) -> None:
        """If that fails, as on a full disk, the kernel still runs from memory."""
        if self.cache_path is None or not self.serializer.check_cachable(compiled):
            return
        path = os.path.join(self.cache_path, self._file_name(argument_types))
        draft = f"{path}.{uuid.uuid4().hex[:8]}"
        try:
            self._remove_stale(self.cache_path)
            with open(draft, "wb") as file:
                file.write(dumps(self.serializer.reduce(compiled)))
            os.replace(draft, path)
        except OSError:
            with suppress(OSError):
                os.remove(draft)

    def _prefix(self) -> str:
        """Of the names of the module's files, in this kind of process."""
        bounds = "checked" if numba.config.BOUNDSCHECK else "unchecked"
        return f"{self.kernel.py_func.__module__}-{bounds}-py{sys.version_info.major}{sys.version_info.minor}-"

    def _file_name(self, argument_types: tuple[Any, ...]) -> str:
        signature = signature_key(argument_types, self.kernel.targetctx.codegen().magic_tuple())
        return f"{self._prefix()}{self.kernel.py_func.__name__}-{code_key(self.kernel)}-{signature}.kernel"

    def _remove_stale(self, folder: str) -> None:
        """Remove what was compiled from this kernel's earlier code, and from kernels that its module has lost."""
        function = self.kernel.py_func
        prefix = self._prefix()
        current_key = code_key(self.kernel)
        for file_name in os.listdir(folder):
            if not file_name.startswith(prefix):
                continue
            name, _, keys = file_name.removeprefix(prefix).partition("-")
            is_outdated = name == function.__name__ and not keys.startswith(current_key)
            if is_outdated or name not in function.__globals__:
                with suppress(OSError):  # another process may have been quicker
                    os.remove(os.path.join(folder, file_name))
