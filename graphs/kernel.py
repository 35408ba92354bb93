"""What all compiled kernels share.

Kernels are serial and release the GIL, so the caller supplies the threads. None uses
`fastmath`: it would undo compensated sums, and make the bits depend on the processor.
Index arrays are unsigned, which spares numba a test for negative indices at every access.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import DTypeLike, NDArray

from crawlrank.graphs.kernel_cache import keep_on_disk

Array = NDArray[Any]

Allocate = Callable[[int, DTypeLike], Array]
"""Provides every array that grows with the links: `np.empty`, or one that maps a scratch file."""

Weights = Any
"""An `Array`, or None where every link weighs 1. A kernel is compiled for each, without the other's branches."""

# Casts for kernels, where a signed and an unsigned 64-bit integer would otherwise add up to a float.
signed: Callable[[Any], int] = cast(Any, np.int64)
unsigned: Callable[[Any], int] = cast(Any, np.uint64)


class Room:
    """Where what grows with the links is held. This one is memory; a run's is mapped files."""

    def array(self, count: int, dtype: DTypeLike) -> Array:
        """An `Allocate`."""
        return np.empty(count, dtype)

    def kept(self, arrays: Mapping[str, Array | None]) -> dict[str, Any]:
        """The same arrays, for keeping. They may come back read-only."""
        return dict(arrays)


_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile on first call, and keep the machine code on disk if there is a place for it."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    keep_on_disk(compiled)
    return cast(_Function, compiled)


@kernel
def add_exactly(total: float, lost: float, term: float) -> tuple[float, float]:
    """Add `term` to `total`, and what that addition rounds away to `lost` (Knuth's TwoSum)."""
    new = total + term
    kept = new - total
    return new, lost + ((total - (new - kept)) + (term - kept))


def joined(pieces: Sequence[Array], allocate: Allocate) -> Array:
    """The pieces, end to end."""
    if len(pieces) == 1:
        return pieces[0]
    return np.concatenate(pieces, out=allocate(sum(map(len, pieces)), pieces[0].dtype))
