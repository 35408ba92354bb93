"""What every stage is given, and the rule for when its earlier work may be used again.

A stage's folder is named by the fingerprint of all that its result depends on. The stage is done
when `done.json` is in that folder, with the checksum of each file.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from crawlrank.graphs.kernel import Allocate
from crawlrank.pipeline.engines.base import Engine
from crawlrank.pipeline.fingerprints import load_record, save_record
from crawlrank.pipeline.progress import Progress
from crawlrank.pipeline.run_folder import DONE, RunFolder
from crawlrank.pipeline.settings import RunSettings
from crawlrank.pipeline.store import Store


class Done(NamedTuple):
    """A finished stage: its files, and what it found."""

    store: Store
    key: str
    facts: dict[str, Any]


@dataclass
class Job:
    settings: RunSettings
    folder: RunFolder
    engine: Engine
    progress: Progress
    seconds: dict[str, float] = field(default_factory=dict)
    reused: list[str] = field(default_factory=list)

    @property
    def allocate(self) -> Allocate:
        return self.engine.scratch.array

    @property
    def spool(self) -> Store:
        """For copies of inputs that cannot be read in place: pipes and workbooks."""
        return self.folder.scratch / "spool"

    def each(self, doing: str, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        self.progress.step(doing, len(items))
        return self.engine.map(function, items, self.progress.advance)

    def one(self, doing: str, function: Callable[..., Any], *arguments: Any) -> Any:
        self.progress.step(doing, 1)
        return self.engine.call(function, *arguments)

    def timed(self, stage: str, work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """The work's facts, whose `outcome` is a few words for the log."""
        started = time.perf_counter()
        self.progress.begin(stage)
        facts = work()
        self.seconds[stage] = time.perf_counter() - started
        self.progress.end(facts["outcome"], self.seconds[stage])
        return facts

    def earlier(self, stage: str, key: str) -> Done | None:
        """The stage as an earlier run finished it, if it is still whole."""
        store = self.folder.stage(stage, key)
        if (facts := load_record(store, DONE, partial(self.seals, store), f"the {stage} stage")) is None:
            return None
        self.seconds[stage] = 0.0
        self.reused.append(stage)
        self.progress.begin(stage)
        self.progress.end(facts["outcome"], None)
        return Done(store, key, facts)

    def perform(self, stage: str, key: str, work: Callable[[Store], dict[str, Any]]) -> Done:
        store = self.folder.stage(stage, key)

        def sealed() -> dict[str, Any]:
            self.folder.make_room(stage, key)
            facts, names = work(store), store.names()
            for draft in (name for name in names if name.startswith(".")):  # left by a process that was killed
                store.remove(draft)
            return save_record(
                store, DONE, facts, self.seals(store, [name for name in names if not name.startswith(".")])
            )

        return Done(store, key, self.timed(stage, sealed))

    def stage(self, stage: str, key: str, work: Callable[[Store], dict[str, Any]]) -> Done:
        return self.earlier(stage, key) or self.perform(stage, key, work)

    def seals(self, store: Store, names: list[str]) -> dict[str, str]:
        groups = [names[start :: self.engine.threads] for start in range(min(len(names), self.engine.threads))]
        return {name: seal for seals in self.engine.map(partial(_seal, store), groups) for name, seal in seals.items()}


def _seal(store: Store, names: list[str]) -> dict[str, str]:
    return {name: store.seal(name) for name in names}
