"""A hash of all that numba compiles into a kernel.

That is the kernel's own bytecode, that of the kernels and intrinsics that it calls, and the values of the
constants that any of them reads. They are taken from the objects in memory, so the hash is right even if
a source file has changed since it was imported, and an edit to anything else leaves it as it is.
"""

import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
import xxhash
from numba.extending import is_jitted


def code_key(kernel: Any) -> str:
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    walk = _Walk(packages={"crawlrank", _package(kernel.py_func.__module__)})
    return _hashed([*versions, *walk.describe(kernel)])


def signature_key(argument_types: tuple[Any, ...], processor: Any) -> str:
    """Tells apart the versions of one kernel that are compiled for other arguments, or for another processor."""
    return _hashed([*map(_describe_type, argument_types), repr(processor)])


class _Walk:
    """Describes values as text. It looks inside the code of `packages`, and knows a library's by name alone."""

    def __init__(self, packages: set[str]) -> None:
        self.packages = packages
        self.visited: set[FunctionType] = set()

    def describe(self, value: Any) -> Iterator[str]:
        if is_jitted(value):
            yield repr(sorted(value.targetoptions.items()))
            yield from self.describe(value.py_func)
        elif hasattr(value, "_defn"):  # an intrinsic
            yield from self.describe(value._defn)
        elif isinstance(value, FunctionType) and _package(value.__module__) in self.packages:
            yield from self._function(value)
        elif isinstance(value, CodeType):
            yield repr((value.co_code, value.co_exceptiontable, value.co_names, value.co_varnames))
            yield from self.describe(value.co_consts)
        elif isinstance(value, tuple | list):
            yield repr((len(value), getattr(value, "_fields", None)))
            for item in value:
                yield from self.describe(item)
        elif isinstance(value, set | frozenset):
            yield repr(sorted(map(repr, value)))
        elif isinstance(value, np.ndarray):
            yield repr((value.dtype, value.shape, xxhash.xxh3_128_hexdigest(value.tobytes())))
        elif isinstance(value, ModuleType | FunctionType | type):
            yield repr((value.__name__, getattr(value, "__module__", None), getattr(value, "_fields", None)))
        else:
            yield repr(value)

    def _function(self, function: FunctionType) -> Iterator[str]:
        yield f"{function.__module__}.{function.__qualname__}"
        if function in self.visited:
            return
        self.visited.add(function)
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        yield from self.describe((function.__code__, function.__defaults__, enclosed))
        yield from self._named(sorted(_names_in(function.__code__)), function.__globals__)

    def _named(self, names: list[str], namespace: dict[str, Any]) -> Iterator[str]:
        for name in names:
            if name in namespace:
                value = namespace[name]
                yield name
                yield from self.describe(value)
                if isinstance(value, ModuleType) and _package(value.__name__) in self.packages:
                    others = [other for other in names if other != name]
                    yield from self._named(others, vars(value))  # as in `step.pull`


def _names_in(code: CodeType) -> set[str]:
    """The globals and attributes that the code names, in its inner functions too."""
    names = set(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names |= _names_in(constant)
    return names


def _describe_type(numba_type: Any) -> str:
    """A named tuple's type does not print the order of its fields, on which the machine code depends."""
    if isinstance(numba_type, numba.types.BaseTuple):
        return repr((getattr(numba_type, "fields", None), str(numba_type), [*map(_describe_type, numba_type)]))
    return str(numba_type)


def _package(module: str) -> str:
    return module.partition(".")[0]


def _hashed(parts: list[str]) -> str:
    return xxhash.xxh3_64_hexdigest("\n".join(parts).encode())
