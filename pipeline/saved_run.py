"""Read a run's results."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from crawlrank.graphs.errors import InputError
from crawlrank.pipeline.redact import storage_errors
from crawlrank.pipeline.run_folder import FORMAT_VERSION, RESULTS, RunFolder, newer_format
from crawlrank.pipeline.store import Store, checksum

if TYPE_CHECKING:
    import pandas as pd


class Results:
    """One generation of result files, given a way to open each."""

    def __init__(self, reading: Callable[[str], Any], name: str = "") -> None:
        self._reading, self._name = reading, name

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The content of `summary.json`."""
        with self._file("summary.json") as file:
            return dict(json.loads(file.read()))

    def first_rows(self, name: str, count: int) -> list[dict[str, Any]]:
        """The start of a Parquet file, without reading the rest."""
        rows: list[dict[str, Any]] = []
        count = min(count, sys.maxsize)
        if count < 1:
            raise InputError(f"the number of rows must be at least 1, not {count}")
        with self._file(name) as file:
            for batch in pq.ParquetFile(file, pre_buffer=False, page_checksum_verification=True).iter_batches(
                min(count, 1 << 16), use_threads=False
            ):
                rows += batch.slice(0, count - len(rows)).to_pylist()
                if len(rows) == count:
                    break
        return rows

    def residual_table(self) -> pa.Table:
        with self._file("residuals.csv") as file:
            return pyarrow.csv.read_csv(pa.BufferReader(file.read()))

    @contextmanager
    def _file(self, name: str) -> Iterator[Any]:
        try:
            yield self._reading(name)
        except InputError:
            raise
        except (OSError, ValueError, pa.ArrowException) as error:
            raise InputError(
                f"{self._name}: its {name} is missing or damaged ({error}). Run the ranking again"
            ) from None


class Run(Results):
    """A finished run. Tables are read on first use."""

    def __init__(self, folder: RunFolder) -> None:
        self.path, opened, manifest = folder.name, {}, None
        # Open files outlive a rerun that replaces them, so this object keeps showing one generation.
        while manifest != (manifest := folder.committed()):
            waiting = folder.stage("publish", manifest["generation"])
            opened = {name: _first_found(name, waiting, folder.root) for name in RESULTS}

        def reading(name: str) -> Any:
            if (file := opened[name]) is None:
                raise FileNotFoundError("no such file")
            file.seek(0)
            return file

        super().__init__(reading, folder.name)
        self._seals = manifest["files"] if manifest else {}
        if (version := self.summary.get("format_version", 0)) > FORMAT_VERSION:
            raise newer_format(folder.name, version)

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

    def _frame(self, name: str) -> "pd.DataFrame":
        with self._file(name) as file:
            content = file.read_buffer() if isinstance(file, pa.BufferReader) else file.read()
            if checksum(content) != self._seals[name]:
                raise ValueError("it is not as this run wrote it")
            return pq.ParquetFile(pa.BufferReader(content)).read().to_pandas()

    def __repr__(self) -> str:
        return "<Run in {0}: {nodes:,} pages, {links:,} links, error at most {error_bound:.1e}>".format(
            self.path, **self.summary
        )

    def _repr_html_(self) -> str:
        from crawlrank.graphs.results import notebook_view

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
