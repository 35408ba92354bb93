"""What every stage is given, and the rule for when its earlier work may be used again.

A stage's folder is named by the fingerprint of all that its result depends on. The stage is done
when `done.json` is in that folder, with the checksum of each file.
"""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import xxhash

from crawlrank.graphs.kernel import Allocate
from crawlrank.pipeline.engine import Engine
from crawlrank.pipeline.progress import Progress, log
from crawlrank.pipeline.run_folder import RunFolder
from crawlrank.pipeline.scratch import scratch_array
from crawlrank.pipeline.settings import RunSettings
from crawlrank.pipeline.store import Store

DONE = "done.json"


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
        return partial(scratch_array, self.folder.scratch)

    @property
    def spool(self) -> Store:
        """For copies of inputs that cannot be read in place: pipes and workbooks."""
        return self.folder.work / "scratch" / "spool"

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
        if not store.exists(DONE):
            return None
        try:
            done = store.load_json(DONE)
            whole = done["check"] == fingerprint(done["facts"], done["files"]) and self._seals(store) == done["files"]
        except (OSError, ValueError, KeyError, TypeError):
            whole = False
        if not whole:
            log.warning("A file of the %s stage is damaged or missing, so the stage is done again.", stage)
            store.remove(DONE)
            return None
        self.reuse(stage, done["facts"]["outcome"])
        return Done(store, key, done["facts"])

    def reuse(self, stage: str, outcome: str) -> None:
        self.seconds[stage] = 0.0
        self.reused.append(stage)
        self.progress.begin(stage)
        self.progress.end(outcome, None)

    def perform(self, stage: str, key: str, work: Callable[[Store], dict[str, Any]]) -> Done:
        store = self.folder.stage(stage, key)

        def sealed() -> dict[str, Any]:
            self.folder.make_room(stage, key)
            facts, files = json.loads(json.dumps(work(store))), self._seals(store)
            store.save_json(DONE, {"facts": facts, "files": files, "check": fingerprint(facts, files)})
            return facts

        return Done(store, key, self.timed(stage, sealed))

    def stage(self, stage: str, key: str, work: Callable[[Store], dict[str, Any]]) -> Done:
        return self.earlier(stage, key) or self.perform(stage, key, work)

    def _seals(self, store: Store) -> dict[str, str]:
        names = [name for name in store.names() if name != DONE and not name.startswith(".")]
        groups = [names[start :: 4 * self.engine.threads] for start in range(min(len(names), 4 * self.engine.threads))]
        return {name: seal for seals in self.engine.map(partial(_seal, store), groups) for name, seal in seals.items()}


def fingerprint(*parts: Any) -> str:
    """Of these values and of crawlrank's own code, so that no release trusts another's work files."""
    return xxhash.xxh3_64_hexdigest(json.dumps([code_version(), *parts], sort_keys=True).encode())


@cache
def code_version() -> str:
    package = Path(__file__).parents[2]
    sources = sorted(path for folder in ("graphs", "pipeline") for path in (package / folder).rglob("*.py"))
    return xxhash.xxh3_64_hexdigest(b"".join(path.read_bytes() for path in sources))


def _seal(store: Store, names: list[str]) -> dict[str, str]:
    return {name: store.seal(name) for name in names}
