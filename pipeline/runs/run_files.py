"""Read a finished run's files, checking each against the manifest as it is read."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from crawlrank.graphs.errors import InputError
from crawlrank.graphs.frames import as_frame
from crawlrank.graphs.rank.settings import RankSettings
from crawlrank.graphs.web.settings import ModelSettings
from crawlrank.pipeline.runs import format_1, format_2
from crawlrank.pipeline.runs.metadata import GraphMetadata, Stage
from crawlrank.pipeline.runs.run_folder import DONE, JOINED, SCORES, STRUCTURE, RunFolder, checksums_of, damage_to
from crawlrank.pipeline.storage.checked_file import CheckedFile, Cursor
from crawlrank.pipeline.storage.fingerprints import check_record
from crawlrank.pipeline.storage.store import Store, check

if TYPE_CHECKING:
    import pandas as pd

    from crawlrank.graphs.arrays.kernel import Array
    from crawlrank.graphs.model.solution import Solution

_READ_BACK = "ranks.parquet", "components.parquet", "residuals.csv", SCORES, JOINED, "summary.json"


class _StoredSettings(ModelSettings, RankSettings):
    """Those of a run's settings that questions about it depend on."""


class RunFiles:
    """Open files outlive a rerun that replaces them, so this keeps showing one generation. Threads may share it."""

    def __init__(self, folder: RunFolder) -> None:
        self.folder = folder
        self.path = folder.name
        self._manifest: dict[str, Any] = {}
        # If a rerun commits while the files are being opened, they are opened again.
        while self._manifest != (manifest := folder.committed()):
            self._manifest = manifest
            self._opened = {name: self._open(name) for name in _READ_BACK}
        with self._file("summary.json") as file:
            self.summary: dict[str, Any] = dict(json.loads(bytes(file.whole())))
        if manifest["format_version"] == 1:
            self._cross_check_summary()

    def first_rows(self, name: str, count: int) -> list[dict[str, Any]]:
        return list(self.head(name, count).to_pylist())

    def head(self, name: str, count: int) -> pa.Table:
        """The start of a Parquet file, without reading the rest."""
        count = min(count, sys.maxsize)
        if count < 1:
            raise InputError(f"the number of rows must be at least 1, not {count}")
        batches: list[pa.RecordBatch] = []
        with self.parquet(name) as table:
            for batch in table.iter_batches(min(count, 1 << 16), use_threads=False):
                batches.append(batch)
                if sum(map(len, batches)) >= count:
                    break
            return self.upgraded(name, pa.Table.from_batches(batches, table.schema_arrow).slice(0, count))

    def upgraded(self, name: str, rows: pa.Table) -> pa.Table:
        """Rows of one of the run's Parquet files, with the columns that a new run would have."""
        is_old_crawl = self._manifest["format_version"] < 3 and format_2.is_crawl(self.summary)
        return format_2.with_crawl_columns(rows) if is_old_crawl and name == "ranks.parquet" else rows

    def residual_table(self) -> pa.Table:
        with self._file("residuals.csv") as file:
            return pyarrow.csv.read_csv(pa.BufferReader(file.whole()), pyarrow.csv.ReadOptions(use_threads=False))

    @contextmanager
    def parquet(self, name: str) -> Iterator[pq.ParquetFile]:
        """Only what is read of it is fetched and checked. Read it without Arrow's threads: the file is Python's."""
        with self._file(name) as file:
            yield pq.ParquetFile(Cursor(file), pre_buffer=False)

    def checked(self, name: str) -> pa.BufferReader:
        """A whole file, checked against the manifest."""
        with self._file(name) as file:
            return pa.BufferReader(file.whole())

    def load_solution(self) -> "Solution":
        # Imported here, so that reading a run's tables does not pay for numba.
        from crawlrank.graphs.iteration.local_blocks import Iteration
        from crawlrank.graphs.model.measured import MEASURE_COLUMNS, Measured
        from crawlrank.pipeline.runs.graph_files import GraphFiles, SolutionFiles
        from crawlrank.pipeline.storage.scratch import ScratchAllocator

        if self.folder.committed()["graph"] != self._manifest["graph"]:
            raise InputError(f"{self.path}: a later run has replaced this one's graph. Open the folder again")
        metadata, checksums = self._graph_record()
        with damage_to(self.path, "summary.json"):
            given = self.summary["settings"]
            if self._manifest["format_version"] < 3:
                given = format_2.upgraded_settings(given)
            settings = _StoredSettings(**{name: given[name] for name in _StoredSettings.model_fields})
        graph = GraphFiles.of(self._graph_store, metadata, settings, ScratchAllocator())
        return SolutionFiles(
            replace(graph, run_name=self.path, checksums=checksums),
            settings.subset(RankSettings),
            partial(self.checked, SCORES),
            is_seeded=given["seeds"] is not None,
            error_bound=self.summary["error_bound"],
            iterations=[Iteration(**row) for row in self.residual_table().to_pylist()],
            figures=self.summary,
            read_joined=partial(self.checked, JOINED) if JOINED in self._manifest["files"] else None,
            measures={
                name: Measured(summary, partial(self._columns_by_page, MEASURE_COLUMNS[name]))
                for name, summary in self.summary.get("measures", {}).items()
            },
        ).load()

    def _columns_by_page(self, names: Sequence[str]) -> dict[str, "Array"]:
        """Columns of floats from `ranks.parquet`, whose rows are in order of rank."""
        from crawlrank.graphs.arrays.columns import to_numpy
        from crawlrank.pipeline.storage.array_files import Batches

        order = Batches(self.checked(SCORES)).arrays()["order"]
        columns = {name: np.empty(len(order)) for name in names}
        with self.parquet("ranks.parquet") as table:
            for batch in table.iter_batches(1 << 18, columns=list(names), use_threads=False):
                pages, order = np.split(order, [len(batch)])
                for name in names:
                    columns[name][pages] = to_numpy(batch[name])
        return columns

    @property
    def _graph_store(self) -> Store:
        return self.folder.stage(Stage.PARTITION, self._manifest["graph"])

    def _graph_record(self) -> tuple[GraphMetadata, dict[str, str]]:
        """The graph's metadata, and the checksum of each of its files."""
        with damage_to(self.path, f"graph's {DONE}"):
            content = self._graph_store.reading(DONE).read()
            if self._manifest["graph_checksum"] is not None:
                check(content, self._manifest["graph_checksum"])
            record = dict(json.loads(content))
            check_record(record)
        metadata = record["facts"]
        checksums = record["files"]
        if self._manifest["format_version"] == 1:
            with damage_to(self.path, "summary.json"):
                metadata = format_1.upgraded_graph_metadata(metadata, self.summary)
        else:
            checksums[STRUCTURE] = self._manifest["structure_checksum"]
        if self._manifest["format_version"] < 3:
            metadata = format_2.upgraded_graph_metadata(metadata)
        return GraphMetadata(**metadata), checksums

    def _cross_check_summary(self) -> None:
        with damage_to(self.path, "summary.json or residuals.csv"):
            format_1.check_proof(self.summary, self.residual_table())
        # Checked first, so that damage to a table is not blamed on the summary.
        ranks = self.checked("ranks.parquet")
        components = self.checked("components.parquet")
        with damage_to(self.path, "summary.json"):
            format_1.check_against_tables(self.summary, pq.ParquetFile(ranks), pq.ParquetFile(components))
            if self._graph_store.exists(DONE):  # the tables open without it
                format_1.check_against_graph(self.summary, self._graph_record()[0])

    def _open(self, name: str) -> CheckedFile | None:
        """From wherever the file is just now. None if it is missing, which is an error only once it is needed."""
        if name in self._manifest["files"]:
            for store in self.folder.stage(Stage.PUBLISH, self._manifest["generation"]), self.folder.root:
                with suppress(FileNotFoundError):
                    return CheckedFile(store.opened(name), checksums_of(self._manifest, name))
        return None

    def frame(self, name: str) -> "pd.DataFrame":
        return as_frame(self.upgraded(name, pq.ParquetFile(self.checked(name)).read()))

    @contextmanager
    def _file(self, name: str) -> Iterator[CheckedFile]:
        with damage_to(self.path, name):
            if (file := self._opened[name]) is None:
                raise FileNotFoundError
            yield file
