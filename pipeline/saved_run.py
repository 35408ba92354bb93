"""Read a run's results."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from crawlrank.graphs.errors import InputError
from crawlrank.graphs.questions import Questions, solution_of
from crawlrank.pipeline.redact import storage_errors
from crawlrank.pipeline.run_folder import RESULTS, RunFolder, damage_to
from crawlrank.pipeline.store import Store, checked

if TYPE_CHECKING:
    import pandas as pd

    from crawlrank.graphs.prepared import Solution
    from crawlrank.graphs.questions.compare import Comparison


class Run(Questions):
    """A finished run. Tables are read on first use."""

    def __init__(self, folder: RunFolder) -> None:
        self.path, self._folder, self._manifest = folder.name, folder, dict[str, Any]()
        # Open files outlive a rerun that replaces them, so this object keeps showing one generation.
        while self._manifest != (manifest := folder.committed()):
            self._manifest, waiting = manifest, folder.stage("publish", manifest["generation"])
            self._opened = {name: _first_found(name, waiting, folder.root) for name in RESULTS}
        with self._file("summary.json") as file:
            self.summary: dict[str, Any] = dict(json.loads(file.read()))
            """The content of `summary.json`."""

    @cached_property
    def ranks(self) -> "pd.DataFrame":
        """A row per page, best first."""
        return self._frame("ranks.parquet")

    @cached_property
    def components(self) -> "pd.DataFrame":
        """A row per strong component that holds a cycle, largest first."""
        return self._frame("components.parquet")

    @cached_property
    def residuals(self) -> "pd.DataFrame":
        """A row per iteration."""
        return self.residual_table().to_pandas()

    def top(self, count: int = 10) -> "pd.DataFrame":
        """The first rows of `ranks`, without reading the rest."""
        import pandas as pd

        return pd.DataFrame(self.first_rows("ranks.parquet", count))

    def first_rows(self, name: str, count: int) -> list[dict[str, Any]]:
        """The start of a Parquet file, without reading the rest."""
        rows: list[dict[str, Any]] = []
        count = min(count, sys.maxsize)
        if count < 1:
            raise InputError(f"the number of rows must be at least 1, not {count}")
        with self.parquet(name) as table:
            for batch in table.iter_batches(min(count, 1 << 16), use_threads=False):
                rows += batch.slice(0, count - len(rows)).to_pylist()
                if len(rows) == count:
                    break
        return rows

    def residual_table(self) -> pa.Table:
        with self._file("residuals.csv") as file:
            return pyarrow.csv.read_csv(pa.BufferReader(file.read()), pyarrow.csv.ReadOptions(use_threads=False))

    @contextmanager
    def parquet(self, name: str, **options: Any) -> Iterator[pq.ParquetFile]:
        """Only what is read of it is fetched and checked."""
        with self._file(name) as file:
            yield pq.ParquetFile(file, pre_buffer=False, page_checksum_verification=True, **options)

    def sealed(self, name: str) -> pa.BufferReader:
        """A whole file, checked against the manifest."""
        with self._file(name) as file:
            return checked(file, self._manifest["files"][name])

    @cached_property
    def _solution(self) -> "Solution":  # type: ignore[override]
        from crawlrank.pipeline.saved_solution import SavedSolution
        from crawlrank.pipeline.stored_graph import StoredGraph

        if self._folder.committed()["graph"] != self._manifest["graph"]:
            raise InputError(f"{self.path}: a later run has replaced this one's graph. Open the folder again")
        return SavedSolution(
            self, StoredGraph.published(self._folder.stage("partition", self._manifest["graph"]), self.path)
        )

    def _frame(self, name: str) -> "pd.DataFrame":
        return pq.ParquetFile(self.sealed(name)).read().to_pandas()

    @contextmanager
    def _file(self, name: str) -> Iterator[Any]:
        with damage_to(self.path, name):
            if (file := self._opened[name]) is None:
                raise FileNotFoundError
            file.seek(0)
            yield file

    def __repr__(self) -> str:
        return "<Run in {0}: {nodes:,} pages, {links:,} links, error at most {error_bound:.1e}>".format(
            self.path, **self.summary
        )

    def _repr_html_(self) -> str:
        from crawlrank.graphs.questions.answer import notebook_view

        return notebook_view(repr(self)[1:-1], self.top())


def _first_found(name: str, *stores: Store) -> Any:
    for store in stores:
        with suppress(FileNotFoundError):
            return store.reading(name)
    return None


def open_run(path: str | os.PathLike[str]) -> Run:
    """Open the folder of an earlier run. Raises `InputError` if it holds none."""
    folder = RunFolder(path)
    with storage_errors():
        folder.finish_interrupted()
        return Run(folder)


def opened(given: Any) -> Any:
    """The run in a folder, or else what was given."""
    return open_run(given) if isinstance(given, str | os.PathLike) else given


def compare(old: Any, new: Any) -> "Comparison":
    """What changed between two rankings, joined by name. Each is a `Run` or its folder, a `Ranking` or a `Graph`."""
    from crawlrank.graphs.questions.compare import Comparison

    old, new = opened(old), opened(new)
    names = getattr(old, "path", "the old ranking"), getattr(new, "path", "the new ranking")
    return Comparison(solution_of(old), solution_of(new), names)
