"""Where arrays that grow with the links are put, so that the same code serves graphs in memory and on disk."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from crawlrank.graphs.arrays.kernel import Array

Allocate = Callable[[int, DTypeLike], Array]
"""Makes an uninitialised array of a length and type: `np.empty`, or an `Allocator`'s `array`."""


@dataclass(frozen=True)
class Allocator:
    """Allocates per-link arrays in memory. A run uses a subclass that puts them in mapped files."""

    def array(self, count: int, dtype: DTypeLike) -> Array:
        return np.empty(count, dtype)

    def reserve(self, arrays: Sequence[Array]) -> bool:
        """Whether there is memory to spare for keeping these arrays. If so, it is theirs until they are freed."""
        return True

    def kept(self, arrays: Mapping[str, Array | None]) -> dict[str, Any]:
        """The same arrays, for keeping a long time. They may come back as read-only copies."""
        return dict(arrays)


def joined(pieces: Sequence[Array], allocate: Allocate) -> Array:
    """The pieces, end to end."""
    if len(pieces) == 1:
        return pieces[0]
    return np.concatenate(pieces, out=allocate(sum(map(len, pieces)), pieces[0].dtype))
