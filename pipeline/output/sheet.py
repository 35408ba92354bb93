"""A table on its way to a file."""

from collections.abc import Iterable
from typing import NamedTuple

import pyarrow as pa


class Sheet(NamedTuple):
    """A table that may be too large to hold."""

    schema: pa.Schema
    rows: int
    batches: Iterable[pa.RecordBatch]

    @classmethod
    def of(cls, table: pa.Table) -> "Sheet":
        return cls(table.schema, len(table), table.to_batches(1 << 16))
