"""An answer is some sentences, a summary and named tables. Commands read its tables as Arrow, and Python as pandas."""

from collections.abc import Callable, Sequence
from html import escape
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.columns import texts, to_arrow
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.model.label_index import LabelIndex

if TYPE_CHECKING:
    import pandas as pd


class Named(NamedTuple):
    """A column of pages. -1 stands for none."""

    label_index: LabelIndex
    pages: Array

    def arrow(self) -> pa.Array:
        some = self.pages >= 0
        names = self.label_index.printable(self.pages[some])
        return names if some.all() else names.take(to_arrow(np.cumsum(some) - 1, some))

    def pandas(self) -> Any:
        some = self.pages >= 0
        labels = self.label_index.labels(self.label_index.names.take(self.pages[some]))
        if some.all():
            return labels.array
        spaced = np.full(len(some), None, object)  # pandas would turn integers with gaps into floats
        spaced[some] = labels.to_numpy(object)
        return spaced


Columns = dict[str, Named | Array | pa.Array | Sequence[str]]


class table:
    """Marks a method that gives a table's columns, for at most so many rows. As an attribute it is the DataFrame."""

    def __init__(self, columns: Callable[[Any, int | None], Columns]) -> None:
        self.columns, self.__doc__ = columns, columns.__doc__

    def __set_name__(self, owner: type["Answer"], name: str) -> None:
        self.name, owner.TABLES = name, owner.TABLES | {name: self}

    def __get__(self, answer: "Answer | None", _owner: type) -> "pd.DataFrame":
        return self if answer is None else vars(answer).setdefault(self.name, answer.frame(self.name))


class Answer:
    TABLES: ClassVar[dict[str, table]] = {}
    MAIN = "pages"
    summary: dict[str, Any]

    def sentences(self) -> list[str]:
        return []

    def arrow(self, name: str, limit: int | None = None) -> pa.Table:
        return pa.table({key: _arrow(column) for key, column in self.TABLES[name].columns(self, limit).items()})

    def frame(self, name: str, limit: int | None = None) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame({key: _pandas(column) for key, column in self.TABLES[name].columns(self, limit).items()})

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {' '.join(self.sentences())} Tables: {', '.join(self.TABLES)}>"

    def _repr_html_(self) -> str:
        views = [notebook_view(name, frame) for name in self.TABLES if len(frame := self.frame(name, 10))]
        return f"<p>{escape(' '.join(self.sentences()))}</p>{''.join(views)}"


def notebook_view(headline: str, frame: "pd.DataFrame") -> str:
    """HTML for a notebook. pandas escapes the cells."""
    import pandas as pd

    with pd.option_context("display.max_colwidth", 200):
        return f"<p>{escape(headline)}</p>{frame.to_html(index=False, float_format='{:.6g}'.format)}"


def largest(values: Array, limit: int | None) -> Array:
    """The places of the largest values, largest first, equal ones in their given order."""
    places = np.arange(len(values))
    if limit is not None and limit < len(values):
        places = np.flatnonzero(values >= np.partition(values, -limit)[-limit])
    return places[np.argsort(-values[places], kind="stable")[:limit]]


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def percent(share: float) -> str:
    """Never 0% or 100% for a share that is not."""
    if 1e-12 < share < 0.0005 or 0.9995 <= share < 1 - 1e-8:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}"


def _arrow(column: Any) -> pa.Array:
    if isinstance(column, Named):
        return column.arrow()
    if isinstance(column, np.ndarray):
        return to_arrow(column)
    return column if isinstance(column, pa.Array) else texts(column)


def _pandas(column: Any) -> Any:
    if isinstance(column, pa.Array):
        series = column.to_pandas()
        return series.astype("Int64") if column.null_count and pa.types.is_integer(column.type) else series
    return column.pandas() if isinstance(column, Named) else column
