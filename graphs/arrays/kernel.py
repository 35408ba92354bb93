"""What all compiled kernels share.

Kernels are serial and release the GIL, so the caller supplies the threads. None uses
`fastmath`: it would undo compensated sums, and make the bits depend on the processor.
Index arrays are unsigned, which spares numba a test for negative indices at every access.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from crawlrank.graphs.arrays.kernel_cache import keep_on_disk

Array = NDArray[Any]

Weights = Any
"""An `Array`, or None where every link weighs 1. A kernel is compiled for each, without the other's branches."""

# Casts for kernels, where a signed and an unsigned 64-bit integer would otherwise add up to a float.
signed: Callable[[Any], int] = cast(Any, np.int64)
unsigned: Callable[[Any], int] = cast(Any, np.uint64)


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
