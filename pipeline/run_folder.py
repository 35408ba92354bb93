"""A run's folder, and how new results replace old ones.

New results are written under `.crawlrank/`, and committed by one write of `manifest.json`. They are
then moved into place, `summary.json` last. Until that is complete, by this command or the next,
the manifest leads readers to whichever place each file is in.
"""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from crawlrank.graphs.errors import CrawlrankError, InputError
from crawlrank.pipeline.redact import redacted
from crawlrank.pipeline.store import Store

FORMAT_VERSION = 1
MANIFEST, WORK, GRAPH = "manifest.json", ".crawlrank", "graph"
BAD_ROWS = "bad_rows.jsonl"
RESULTS = "ranks.parquet", "components.parquet", "residuals.csv", BAD_ROWS, "report.html", "summary.json"
_KEY = re.compile("[0-9a-f]{16}")


class Busy(InputError):
    """Another run holds the folder."""


class RunFolder:
    def __init__(self, location: str | os.PathLike[str]) -> None:
        self.name = redacted(os.fspath(location))
        self.root = Store(Path(location).expanduser().absolute().as_posix())
        self.work = self.root / WORK
        self.scratch = self.work.path("scratch")

    def stage(self, stage: str, key: str) -> Store:
        """The partition stage's files are the graph, which is part of the result. The others' are work files."""
        return self.root / GRAPH / key if stage == "partition" else self.work / stage / key

    def manifest(self) -> dict[str, Any] | None:
        if not self.root.exists(MANIFEST):
            return None
        try:
            manifest = self.root.load_json(MANIFEST)
            version = manifest["format_version"] if manifest["made_by"] == "crawlrank" else None
            if (
                version == FORMAT_VERSION
                and _KEY.fullmatch(manifest["generation"])
                and _KEY.fullmatch(manifest["graph"])
            ):
                return dict(manifest)
        except (ValueError, KeyError, TypeError):
            version = None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise newer_format(self.name, version)
        raise InputError(f"{self.name}: its {MANIFEST} is damaged, or is not crawlrank's. Choose another folder")

    def place_of(self, manifest: dict[str, Any], name: str) -> Store:
        """Where a file of the committed results is just now."""
        waiting = self.stage("publish", manifest["generation"])
        return waiting if waiting.exists(name) else self.root

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder for writing. The system releases the lock when its holder dies."""
        import filelock

        if Path(self.root.location).is_file():
            raise InputError(f"{self.name} is a file, and the results need a folder")
        if self.manifest() is None and (foreign := [name for name in RESULTS if self.root.exists(name)]):
            raise InputError(f"{self.name} holds a {foreign[0]} that crawlrank did not write. Choose another folder")
        try:
            Path(self.work.location).mkdir(parents=True, exist_ok=True)
            lock = filelock.FileLock(self.work.path("lock"), timeout=0.5).acquire()
        except filelock.Timeout:
            raise Busy(f"another run is writing to {self.name}. Wait for it, or choose another folder") from None
        except (PermissionError, NotADirectoryError, FileExistsError, FileNotFoundError) as error:
            raise InputError(f"cannot write to {self.name}: {error.strerror}") from None
        with lock:
            self._install()
            self.work.remove("scratch")
            try:
                yield
            finally:
                self.work.remove("scratch")

    def finish_interrupted(self) -> None:
        """Complete a replacement that was cut short, unless the folder is in use or read-only."""
        manifest = self.manifest()
        if manifest and self.place_of(manifest, RESULTS[-1]) != self.root:
            with suppress(CrawlrankError, OSError), self.claimed():
                pass

    def make_room(self, stage: str, key: str) -> None:
        """Remove the stage's older work, but never the graph of the committed results."""
        parent, manifest = Store(self.stage(stage, key).location.rpartition("/")[0]), self.manifest()
        for name in parent.names():
            if _KEY.fullmatch(name) and not (stage == "partition" and manifest and name == manifest["graph"]):
                parent.remove(name)

    def new_generation(self) -> tuple[str, Store]:
        generation = uuid.uuid4().hex[:16]
        self.make_room("publish", generation)
        return generation, self.stage("publish", generation)

    def commit(self, generation: str, graph: str) -> None:
        results, blocks = self.stage("publish", generation), self.stage("partition", graph)
        manifest = {"made_by": "crawlrank", "format_version": FORMAT_VERSION, "generation": generation, "graph": graph}
        results.save_json(MANIFEST, manifest | {"files": [name for name in RESULTS if results.exists(name)]})
        for store in blocks, results:
            store.flush(store.names())
        results.move(MANIFEST, self.root)
        self.root.flush([])
        self._install()
        self.make_room("partition", graph)

    def _install(self) -> None:
        manifest = self.manifest()
        if manifest and self.place_of(manifest, RESULTS[-1]) != self.root:
            for name in RESULTS:
                if name not in manifest["files"]:
                    self.root.remove(name)
                elif (place := self.place_of(manifest, name)) != self.root:
                    place.move(name, self.root)
        self.work.remove("publish")


def is_result(name: str, beside: list[str]) -> bool:
    """Whether this entry of a folder is a run's own, given the folder's other entries."""
    is_run = WORK in beside or {MANIFEST, GRAPH, RESULTS[0]} <= set(beside)
    return is_run and name in (*RESULTS, MANIFEST, GRAPH)


def newer_format(name: str, version: int) -> InputError:
    return InputError(
        f"{name} has format_version {version}, and this crawlrank reads up to {FORMAT_VERSION}. Upgrade crawlrank"
    )
