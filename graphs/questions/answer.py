"""What all answers share: sentences, a summary and named tables, as Arrow for commands and as pandas for Python."""

from collections.abc import Callable, Iterator, Sequence
from html import escape
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
import pyarrow as pa

from crawlrank.graphs.arrays.columns import texts, to_arrow
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.model.label_index import LabelIndex

if TYPE_CHECKING:
    import pandas as pd


class PageColumn(NamedTuple):
    """A column of page numbers, which is shown as their names. -1 stands for an empty cell."""

    label_index: LabelIndex
    pages: Array

    def arrow(self) -> pa.Array:
        present = self.pages >= 0
        names = self.label_index.printable(self.pages[present])
        return names if present.all() else names.take(to_arrow(np.cumsum(present) - 1, present))

    def pandas(self) -> Any:
        present = self.pages >= 0
        labels = self.label_index.labels(self.label_index.names.take(self.pages[present]))
        if present.all():
            return labels.array
        with_gaps = np.full(len(present), None, object)  # pandas would turn integers with gaps into floats
        with_gaps[present] = labels.to_numpy(object)
        return with_gaps


Columns = dict[str, PageColumn | Array | pa.Array | Sequence[str]]


class table:
    """Marks a method that gives a table's columns, for at most `limit` rows. As an attribute it is the DataFrame.

    Commands print the method's docstring as the table's heading, so it is one line without a full stop.
    """

    def __init__(self, columns: Callable[[Any, int | None], Columns]) -> None:
        self.columns = columns
        self.__doc__ = columns.__doc__

    def __set_name__(self, owner: type["Answer"], name: str) -> None:
        self.name = name
        owner.TABLES = owner.TABLES | {name: self}  # a new dict, so that the base class keeps its own

    def __get__(self, answer: "Answer | None", _owner: type) -> "pd.DataFrame":
        if answer is None:
            return self
        frame = answer.frame(self.name)
        vars(answer)[self.name] = frame  # Python looks there first, so the table is built once
        return frame

    def batches(self, answer: "Answer", limit: int | None) -> Iterator[Columns]:
        yield self.columns(answer, limit)


class streamed_table(table):
    """A table that may be too large to hold. Its method yields the columns in batches: at least one, if only empty.

    With a limit, it has the rows that are largest in one column. Without one, it is streamed in the batches' order;
    and is held in that order too, unless it `is_sorted` by that column.
    """

    def __init__(self, all_batches: Callable[[Any], Iterator[Columns]], by: str, is_sorted: bool) -> None:
        super().__init__(self._gathered)
        self.__doc__ = all_batches.__doc__
        self._all_batches = all_batches
        self._by = by
        self._is_sorted = is_sorted

    @classmethod
    def largest_by(
        cls, column: str, is_sorted: bool = False
    ) -> Callable[[Callable[[Any], Iterator[Columns]]], "streamed_table"]:
        """The decorator."""
        return lambda all_batches: cls(all_batches, column, is_sorted)

    def batches(self, answer: "Answer", limit: int | None) -> Iterator[Columns]:
        return self._all_batches(answer) if limit is None else super().batches(answer, limit)

    def row_count(self, answer: "Answer") -> int:
        return sum(len(self._values(batch)) for batch in self._all_batches(answer))

    def _gathered(self, answer: "Answer", limit: int | None) -> Columns:
        if limit is None:
            batches = list(self._all_batches(answer))
            return self._largest(batches, None) if self._is_sorted else _concatenated(batches)
        kept: list[Columns] = []
        kept_rows = 0
        least = -np.inf  # `limit` earlier rows are known to be this large
        for batch in self._all_batches(answer):
            rows = np.flatnonzero(self._values(batch) > least)
            if len(rows) or not kept:
                kept.append(rows_at(batch, rows))
                kept_rows += len(rows)
            if kept_rows > 2 * limit:
                kept = [self._largest(kept, limit)]
                kept_rows = limit
                least = self._values(kept[0]).min(initial=np.inf)
        return self._largest(kept, limit)

    def _largest(self, batches: list[Columns], limit: int | None) -> Columns:
        columns = _concatenated(batches)
        return rows_at(columns, largest(self._values(columns), limit))

    def _values(self, columns: Columns) -> Array:
        return np.asarray(columns[self._by])


class Answer:
    """The answer to a question: a few sentences, a summary, and tables that are built on first use.

    Attributes
    ----------
    summary : dict
        The main figures.
    TABLES : dict
        Its keys are the names of the tables. Each is also an attribute, which gives the whole table as a DataFrame.
    """

    TABLES: ClassVar[dict[str, table]] = {}
    MAIN = "pages"  # the table for a file that holds only one; if there is none of this name, the first
    summary: dict[str, Any]

    def sentences(self) -> list[str]:
        """Give the answer in words, as the command prints it above its tables.

        Returns
        -------
        list of str
            A line of text each.

        Examples
        --------
        >>> ranking = crawlrank.pagerank({"source": ["a", "b"], "target": ["b", "a"]})
        >>> ranking.explain("a").sentences()[0]
        'a is at position 1 of 2, with rank 0.5: 1.00 times the average.'
        """
        return []

    def arrow(self, name: str, limit: int | None = None) -> pa.Table:
        """Build one of the tables in Arrow's format, with page names as a command writes them.

        Parameters
        ----------
        name : str
            One of `TABLES`.
        limit : int, optional
            The most pages to list. By default, all.

        Returns
        -------
        pyarrow.Table
            The same rows and columns as `frame` gives.

        Raises
        ------
        KeyError
            If there is no such table.

        Examples
        --------
        >>> ranking = crawlrank.pagerank({"source": ["a", "b"], "target": ["b", "c"]})
        >>> ranking.depth("a").arrow("pages", 2)["node"].to_pylist()
        ['a', 'b']
        """
        return arrow_table(self.TABLES[name].columns(self, limit))

    def batches(self, name: str, limit: int | None = None) -> Iterator[pa.Table]:
        """Build one of the tables in pieces, so that a table with a row for each link is never held whole.

        Parameters
        ----------
        name : str
            One of `TABLES`.
        limit : int, optional
            The most rows. By default, all.

        Returns
        -------
        iterator of pyarrow.Table
            At least one piece. Together they have the rows that `arrow` gives.

        Raises
        ------
        KeyError
            If there is no such table.

        Examples
        --------
        >>> ranking = crawlrank.pagerank({"source": ["a", "b"], "target": ["b", "c"]})
        >>> sum(len(piece) for piece in ranking.depth("a").batches("pages"))
        3
        """
        return map(arrow_table, self.TABLES[name].batches(self, limit))

    def frame(self, name: str, limit: int | None = None) -> "pd.DataFrame":
        """Build one of the tables, or only its first rows, which is quicker on a large graph.

        Parameters
        ----------
        name : str
            One of `TABLES`.
        limit : int, optional
            The most pages to list. By default, all.

        Returns
        -------
        DataFrame
            A new one on each call.

        Raises
        ------
        KeyError
            If there is no such table.

        Examples
        --------
        >>> ranking = crawlrank.pagerank({"source": ["a", "b"], "target": ["b", "c"]})
        >>> ranking.depth("a").frame("pages", 2)["node"].tolist()
        ['a', 'b']
        """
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
    """Such as "1 page" or "1,200 pages"."""
    return f"1 {thing}" if count == 1 else f"{count:,} {thing}s"


def percent(share: float) -> str:
    """The share to one decimal. One that would only round to 0% or 100% is shown as <0.1% or >99.9%."""
    if 1e-12 < share < 0.0005:
        return "<0.1%"
    if 0.9995 <= share < 1 - 1e-8:
        return ">99.9%"
    return f"{share:.1%}"


def rows_at(columns: Columns, rows: Array) -> Columns:
    def taken(column: Any) -> Any:
        if isinstance(column, PageColumn):
            return column._replace(pages=column.pages[rows])
        return column[rows] if isinstance(column, np.ndarray) else _arrow(column).take(to_arrow(rows))

    return {name: taken(column) for name, column in columns.items()}


def _concatenated(batches: list[Columns]) -> Columns:
    def joined(pieces: list[Any]) -> Any:
        if isinstance(pieces[0], PageColumn):
            return pieces[0]._replace(pages=np.concatenate([piece.pages for piece in pieces]))
        if isinstance(pieces[0], np.ndarray):
            return np.concatenate(pieces)
        return pa.concat_arrays([_arrow(piece) for piece in pieces])

    return {name: joined([batch[name] for batch in batches]) for name in batches[0]}


def arrow_table(columns: Columns) -> pa.Table:
    return pa.table({name: _arrow(column) for name, column in columns.items()})


def _arrow(column: Any) -> pa.Array:
    if isinstance(column, PageColumn):
        return column.arrow()
    if isinstance(column, np.ndarray):
        return to_arrow(column)
    return column if isinstance(column, pa.Array) else texts(column)


def _pandas(column: Any) -> Any:
    if isinstance(column, pa.Array):
        series = column.to_pandas()
        return series.astype("Int64") if column.null_count and pa.types.is_integer(column.type) else series
    return column.pandas() if isinstance(column, PageColumn) else column
