"""Tables of results as pandas shows them."""

from typing import TYPE_CHECKING

import pyarrow as pa

if TYPE_CHECKING:
    import pandas as pd

# Whether these have gaps depends on the crawl, and their type should not.
_NULLABLE = "status", "indexable", "depth"


def as_frame(table: pa.Table) -> "pd.DataFrame":
    """Integers and truth values that have gaps keep their type, where pandas would make floats and objects of them."""
    import pandas as pd

    frame = table.to_pandas()
    for name, column in zip(table.column_names, table.columns, strict=True):
        if column.null_count or name in _NULLABLE:
            if pa.types.is_integer(column.type):
                frame[name] = pd.Int64Dtype().__from_arrow__(column.cast(pa.int64()))
            elif pa.types.is_boolean(column.type):
                frame[name] = pd.BooleanDtype().__from_arrow__(column)
    return frame
