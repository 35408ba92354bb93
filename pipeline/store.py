"""A folder of immutable files. Arrays are stored as Arrow IPC files, which are mapped and hold no code."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import xxhash

from crawlrank.graphs.columns import to_arrow, to_numpy
from crawlrank.graphs.kernel import Array


@dataclass(frozen=True)
class Store:
    location: str

    def __truediv__(self, name: str) -> "Store":
        return Store(self.path(name))

    def path(self, name: str) -> str:
        return f"{self.location}/{name}"

    def names(self) -> list[str]:
        return sorted(entry.name for entry in Path(self.location).iterdir()) if Path(self.location).is_dir() else []

    def exists(self, name: str) -> bool:
        return os.path.lexists(self.path(name))

    def remove(self, name: str) -> None:
        path = Path(self.path(name))
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)

    def move(self, name: str, to: "Store") -> None:
        Path(self.path(name)).replace(to.path(name))

    def copy(self, name: str, to: "Store") -> None:
        with self.reading(name) as original, to.writing(name) as copy:
            shutil.copyfileobj(original, copy)

    def lines(self, name: str) -> Iterator[bytes]:
        with Path(self.path(name)).open("rb") as file:
            yield from file

    def flush(self, names: Sequence[str]) -> None:
        """Have these files, and the folder's list of them, survive a power cut."""
        for name in [*names, "."] if os.name == "posix" else []:
            descriptor = os.open(self.path(name), os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    @contextmanager
    def writing(self, name: str) -> Iterator[Any]:
        """A binary file that appears whole or not at all."""
        draft = Path(self.path(f".{name}.{uuid.uuid4().hex}.draft"))
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            with pa.OSFile(str(draft), "wb") as file:
                yield file
            draft.replace(self.path(name))
        finally:
            draft.unlink(missing_ok=True)

    def reading(self, name: str) -> Any:
        """A binary file for random access."""
        return pa.memory_map(self.path(name))

    def seal(self, name: str) -> str:
        """A checksum that changes when the file is damaged."""
        with self.reading(name) as file:
            return xxhash.xxh3_64_hexdigest(file.read_buffer() if file.size() else b"")

    def save_json(self, name: str, value: Any) -> None:
        with self.writing(name) as file:
            file.write(json.dumps(value, indent=2, allow_nan=False).encode() + b"\n")

    def load_json(self, name: str) -> Any:
        with self.reading(name) as file:
            return json.loads(file.read())

    def save_batches(self, name: str, batches: Sequence[Mapping[str, Array | pa.Array | None]]) -> None:
        """Sets of named arrays, of any lengths, that can be loaded one set at a time. `None` is not stored."""
        rows = [
            pa.record_batch({key: _cell(value) for key, value in batch.items() if value is not None})
            for batch in batches
        ]
        with self.writing(name) as file, pa.ipc.new_file(file, rows[0].schema) as writer:
            for row in rows:
                writer.write_batch(row)

    def save(self, name: str, **arrays: Array | pa.Array | None) -> None:
        self.save_batches(name, [arrays])

    def load_columns(self, name: str, batch: int = 0) -> dict[str, pa.Array]:
        with self.reading(name) as file:
            row = pa.ipc.open_file(file).get_batch(batch)
        return {key: column.values for key, column in zip(row.schema.names, row.columns, strict=True)}

    def load(self, name: str, batch: int = 0) -> dict[str, Array]:
        """The numeric arrays, read-only."""
        columns = self.load_columns(name, batch).items()
        return {key: to_numpy(column) for key, column in columns if pa.types.is_primitive(column.type)}


def _cell(values: Array | pa.Array) -> pa.Array:
    column = to_arrow(values) if isinstance(values, np.ndarray) else values
    return pa.LargeListArray.from_arrays(to_arrow(np.array([0, len(column)])), column)
