"""Named arrays as Arrow IPC files, which can be mapped and hold no code. A batch is one row whose cells are lists."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.columns import to_arrow, to_numpy
from crawlrank.graphs.arrays.kernel import Array

_Item = TypeVar("_Item")
Arrays = Mapping[str, Array | pa.Array | None]


def write_batches(file: Any, batches: Iterable[Arrays]) -> None:
    """At least one set of arrays, of any lengths, to a file or a path. `None` is not stored."""
    rows = (
        pa.record_batch({key: _cell(value) for key, value in batch.items() if value is not None}) for batch in batches
    )
    first = next(rows)
    with pa.ipc.new_file(file, first.schema) as writer:
        writer.write_batch(first)
        for row in rows:
            writer.write_batch(row)


class Batches:
    def __init__(self, file: Any) -> None:
        self.reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))

    def columns(self, batch: int = 0) -> dict[str, pa.Array]:
        row = self.reader.get_batch(batch)
        return {key: column.values for key, column in zip(row.schema.names, row.columns, strict=True)}

    def arrays(self, batch: int = 0) -> dict[str, Array]:
        """The numeric columns, read-only."""
        return {
            key: to_numpy(column) for key, column in self.columns(batch).items() if pa.types.is_primitive(column.type)
        }


class OnFirstUse(Sequence[_Item]):
    """A list whose items are each loaded when they are first asked for."""

    def __init__(self, load: Callable[[int], _Item], count: int) -> None:
        self._load = cache(load)
        self._indices = range(count)

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self._load(each) for each in self._indices[index]]
        return self._load(self._indices[index])


def _cell(values: Array | pa.Array) -> pa.Array:
    column = to_arrow(values) if isinstance(values, np.ndarray) else values
    return pa.LargeListArray.from_arrays(to_arrow(np.array([0, len(column)])), column)
