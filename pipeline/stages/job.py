"""What every stage is given, and the rule for when its earlier work may be used again.

A stage's folder is named by the fingerprint of all that its result depends on. The stage is done
when `done.json` is in that folder, with its metadata and the checksum of each file.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, TypeVar

from crawlrank.pipeline.engines.base import Engine
from crawlrank.pipeline.messages.progress import Progress
from crawlrank.pipeline.runs.metadata import Metadata, Stage
from crawlrank.pipeline.runs.run_folder import DONE, RunFolder
from crawlrank.pipeline.settings.run_settings import RunSettings
from crawlrank.pipeline.storage.fingerprints import load_record, save_record
from crawlrank.pipeline.storage.store import Store

_Metadata = TypeVar("_Metadata", bound=Metadata)


@dataclass(frozen=True)
class StageResult(Generic[_Metadata]):
    """A finished stage: its files, and what it found."""

    store: Store
    key: str
    metadata: _Metadata


@dataclass
class Job:
    settings: RunSettings
    folder: RunFolder
    engine: Engine
    progress: Progress
    stage: Stage = Stage.INGEST  # the one under way, for which Dask's tasks are named
    seconds: dict[str, float] = field(default_factory=dict)
    reused: list[str] = field(default_factory=list)

    @property
    def spool(self) -> Store:
        """For copies of inputs that cannot be read in place: pipes and workbooks."""
        return self.folder.scratch / "spool"

    def map(self, function: Callable[[Any], Any], items: Sequence[Any], doing: str | None = None) -> list[Any]:
        """Run a task for each item. `doing` is shown as progress."""
        if doing is None:
            return self.engine.map(self.stage, function, items)
        self.progress.step(doing, len(items))
        return self.engine.map(self.stage, function, items, self.progress.advance)

    def call(self, function: Callable[..., Any], *arguments: Any, doing: str | None = None) -> Any:
        """Run one task."""
        if doing is not None:
            self.progress.step(doing, 1)
        return self.engine.call(self.stage, function, *arguments)

    def timed(self, stage: Stage, work: Callable[[], _Metadata]) -> _Metadata:
        """Run a stage, and log its outcome and its time."""
        started = time.perf_counter()
        self.stage = stage
        self.progress.begin(stage)
        metadata = work()
        self.seconds[stage.value] = time.perf_counter() - started
        self.progress.end(metadata.outcome, self.seconds[stage])
        return metadata

    def reuse(self, stage: Stage, key: str, model: type[_Metadata]) -> StageResult[_Metadata] | None:
        """The stage as an earlier run finished it, if it is still whole."""
        self.stage = stage
        store = self.folder.stage(stage, key)
        stored = load_record(store, DONE, partial(self.checksums, store), f"the {stage} stage")
        if stored is None:
            return None
        metadata = model.model_validate(stored)
        self.seconds[stage.value] = 0.0
        self.reused.append(stage.value)
        self.progress.begin(stage)
        self.progress.end(metadata.outcome, None)
        return StageResult(store, key, metadata)

    def perform(self, stage: Stage, key: str, work: Callable[[Store], _Metadata]) -> StageResult[_Metadata]:
        """Run a stage in its own folder, and record it as done."""
        store = self.folder.stage(stage, key)

        def work_and_record() -> _Metadata:
            self.folder.make_room(stage, key)
            metadata = work(store)
            files = []
            for name in store.names():
                if name.startswith("."):  # a draft, left by a process that was killed
                    store.remove(name)
                else:
                    files.append(name)
            save_record(store, DONE, metadata.model_dump(), self.checksums(store, files))
            return metadata

        return StageResult(store, key, self.timed(stage, work_and_record))

    def reuse_or_perform(
        self, stage: Stage, key: str, model: type[_Metadata], work: Callable[[Store], _Metadata]
    ) -> StageResult[_Metadata]:
        return self.reuse(stage, key, model) or self.perform(stage, key, work)

    def checksums(self, store: Store, names: list[str]) -> dict[str, str]:
        """By file. There is a task for each thread, since the files may be many and small."""
        tasks = min(len(names), self.engine.threads)
        found: dict[str, str] = {}
        for checksums in self.map(partial(_checksums, store), [names[task::tasks] for task in range(tasks)]):
            found |= checksums
        return found


def _checksums(store: Store, names: list[str]) -> dict[str, str]:
    return {name: store.checksum(name) for name in names}
