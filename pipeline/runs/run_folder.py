"""A run's folder, and how new results replace old ones.

New results are written under `.crawlrank/`, and committed by one write of `manifest.json`. They are
then moved into place, `summary.json` last. Until that is complete, by this command or the next,
the manifest leads readers to whichever place each file is in.
"""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from crawlrank.graphs.errors import CrawlrankError, InputError
from crawlrank.graphs.locations import without_secrets
from crawlrank.pipeline.messages.redact import without_known_secrets
from crawlrank.pipeline.runs import format_1
from crawlrank.pipeline.runs.metadata import Stage
from crawlrank.pipeline.storage.checked_file import PIECE_BYTES, Checksums
from crawlrank.pipeline.storage.fingerprints import check_record, with_check
from crawlrank.pipeline.storage.locks import locked
from crawlrank.pipeline.storage.store import Store, store_at

FORMAT_VERSION = 3
MANIFEST = "manifest.json"
WORK = ".crawlrank"
GRAPH = "graph"
DONE = "done.json"
BAD_ROWS = "bad_rows.jsonl"
SCORES = "scores.arrow"
JOINED = "joined.arrow"
SUMMARY = "summary.json"  # moved into place last, so it shows whether a replacement is complete
RESULTS = "ranks.parquet", "components.parquet", "residuals.csv", SCORES, JOINED, BAD_ROWS, "report.html", SUMMARY
STRUCTURE = f"{Stage.STRUCTURE}/structure.arrow"  # within the graph's folder
_GRAPH_FILE = re.compile(
    r"((links|names|urls|titles|hyperlinks)-\d+|outflow|urls|depths)\.arrow"
    rf"|{Stage.STRUCTURE}|{DONE}|{BAD_ROWS}|\..*\.draft"
)
_KEY = re.compile("[0-9a-f]{16}")


class RunFolder:
    def __init__(self, location: str | os.PathLike[str]) -> None:
        self.name = without_secrets(os.fspath(location))
        self.root = store_at(os.fspath(location))
        self.work = self.root / WORK
        # Named anew by each run, since tasks of one that was killed may still be writing.
        self.scratch = self.work / "scratch" / uuid.uuid4().hex[:8]

    def stage(self, stage: Stage, key: str) -> Store:
        """A stage's files. The structure's key is that of its graph."""
        if stage == Stage.STRUCTURE:
            return self.stage(Stage.PARTITION, key) / stage
        return self._parent_of(stage) / key

    def _parent_of(self, stage: Stage) -> Store:
        """The partition stage's files are the graph, which is part of the result. The others' are work files."""
        return self.root / GRAPH if stage == Stage.PARTITION else self.work / stage

    def manifest(self) -> dict[str, Any] | None:
        """Enough to tell which files are crawlrank's, and to replace them. Readers need `committed`."""
        if not self.root.exists(MANIFEST):
            return None
        try:
            manifest = self.root.load_json(MANIFEST)
            version = manifest["format_version"] if manifest["made_by"] == "crawlrank" else None
            if (
                version in range(1, FORMAT_VERSION + 1)
                and _KEY.fullmatch(manifest["generation"])
                and _KEY.fullmatch(manifest["graph"])
                and isinstance(manifest["files"], dict)
            ):
                return dict(manifest)
        except (ValueError, KeyError, TypeError):
            version = None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise _newer_format(self.name, version)
        raise InputError(
            f"{self.name}: its {MANIFEST} is damaged, or is not crawlrank's. Move it away, or choose another folder"
        )

    def place_of(self, manifest: dict[str, Any], name: str) -> Store:
        """Where a file of the committed results is just now."""
        waiting = self.stage(Stage.PUBLISH, manifest["generation"])
        return waiting if waiting.exists(name) else self.root

    def committed(self) -> dict[str, Any]:
        """The manifest, checked, and in today's form."""
        if (manifest := self.manifest()) is None:
            raise InputError(f"{self.name}: no finished run is there. Name the folder that was given to --out")
        self._check_version()
        with damage_to(self.name, MANIFEST):
            if manifest["format_version"] == 1:
                return format_1.upgraded_manifest(manifest)
            check_record(manifest)
        return manifest

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder for writing."""
        if Path(self.root.location).is_file():
            raise InputError(f"{self.name} is a file, and the results need a folder")
        with ExitStack() as stack:
            try:
                self._check_ours()
                self._check_held = stack.enter_context(locked(self.work, self.name))
            except (PermissionError, NotADirectoryError, FileExistsError, FileNotFoundError) as error:
                raise InputError(
                    without_known_secrets(f"cannot write to {self.name}: {error.strerror or error}")
                ) from None
            self._install()
            self.work.remove("scratch")
            stack.callback((self.work / "scratch").remove, self.scratch.location.rpartition("/")[2])
            yield

    def _check_ours(self) -> None:
        """Refuse a folder in which a run would overwrite files that are not its own."""
        manifest = self.manifest()
        graphs = Path(self.root.path(GRAPH))
        if not manifest or self.place_of(manifest, SUMMARY) == self.root:
            for name in RESULTS:
                if name not in (manifest["files"] if manifest else ()) and self.root.exists(name):
                    raise InputError(
                        f"{self.name} holds a {name} that no {MANIFEST} of crawlrank's lists. "
                        "Move it away, or choose another folder"
                    )
        if graphs.is_symlink() and (graphs.resolve().parent / MANIFEST).exists():
            raise InputError(f"{self.name}: its {GRAPH} is a link into another run's folder. Remove the link")
        self._check_version()

    def _check_version(self) -> None:
        version = 0
        with suppress(OSError, ValueError, KeyError, TypeError):
            version = int(self.root.load_json(SUMMARY)["format_version"])
        if version > FORMAT_VERSION:
            raise _newer_format(self.name, version)

    def finish_interrupted(self) -> None:
        """Complete a replacement that was cut short, unless the folder is in use or read-only."""
        manifest = self.manifest()
        if manifest and self.place_of(manifest, SUMMARY) != self.root:
            with suppress(CrawlrankError, OSError), self.claimed():
                pass

    def make_room(self, stage: Stage, key: str) -> None:
        """Before a stage runs: remove its older work, but never the graph of the committed results."""
        if stage == Stage.PARTITION:
            self.stage(stage, key).remove(Stage.STRUCTURE)  # it is only there if the graph was found damaged
        self._remove_others(stage, key)

    def _remove_others(self, stage: Stage, key: str) -> None:
        parent = self._parent_of(stage)
        manifest = self.manifest()
        for name in parent.names():
            if name == key or not _KEY.fullmatch(name):
                continue
            if stage == Stage.PARTITION:
                is_published = manifest is not None and name == manifest["graph"]
                is_ours = all(_GRAPH_FILE.fullmatch(file) for file in (parent / name).names())
                if is_published or not is_ours:
                    continue
            parent.remove(name)

    def new_generation(self) -> tuple[str, Store]:
        generation = uuid.uuid4().hex[:16]
        self.make_room(Stage.PUBLISH, generation)
        return generation, self.stage(Stage.PUBLISH, generation)

    def commit(self, generation: str, graph: str, checksums: dict[str, list[str]]) -> None:
        """`checksums` are those of each result's pieces."""
        results = self.stage(Stage.PUBLISH, generation)
        blocks = self.stage(Stage.PARTITION, graph)
        structure = self.stage(Stage.STRUCTURE, graph)
        manifest = {
            "made_by": "crawlrank",
            "format_version": FORMAT_VERSION,
            "generation": generation,
            "graph": graph,
            "graph_checksum": blocks.checksum(DONE),
            "structure_checksum": structure.load_json(DONE)["files"]["structure.arrow"],
            "piece_bytes": PIECE_BYTES,
            "files": {name: checksums.get(name) for name in RESULTS if results.exists(name)},
        }
        results.save_json(MANIFEST, with_check(manifest))
        for store in structure, blocks, results:
            store.flush([name for name in store.names() if not name.startswith(".")])
        self._check_held()
        results.move(MANIFEST, self.root)
        self.root.flush([])
        self._install()
        self._remove_others(Stage.PARTITION, graph)

    def _install(self) -> None:
        """Move the committed results into place."""
        manifest = self.manifest()
        if manifest and self.place_of(manifest, SUMMARY) != self.root:
            for name in RESULTS:
                if name not in manifest["files"]:
                    self.root.remove(name)
                elif (place := self.place_of(manifest, name)) != self.root:
                    place.move(name, self.root)
        self.work.remove(Stage.PUBLISH)


def checksums_of(manifest: dict[str, Any], name: str) -> Checksums | None:
    """Of a file that the committed manifest lists. None if the file has no checksums."""
    checksums = manifest["files"][name]
    return None if checksums is None else Checksums(checksums, manifest["piece_bytes"])


def is_result(name: str, beside: set[str]) -> bool:
    """Whether this entry of a folder is a run's own, given the folder's other entries."""
    is_run = WORK in beside or {MANIFEST, GRAPH, RESULTS[0]} <= beside
    return is_run and name in (*RESULTS, MANIFEST, GRAPH)


@contextmanager
def damage_to(run: str, what: str) -> Iterator[None]:
    """Turn a failure to read one of a run's files into a message."""
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, pa.ArrowException) as error:
        reason = "no such file" if isinstance(error, FileNotFoundError) else error
        raise InputError(f"{run}: its {what} is missing or damaged ({reason}). Run the ranking again") from None


def _newer_format(name: str, version: int) -> InputError:
    return InputError(
        f"{name} has format_version {version}, and this crawlrank reads up to {FORMAT_VERSION}. Upgrade crawlrank"
    )
