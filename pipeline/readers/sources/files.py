"""From what the user named (files, folders, globs and URLs) to a list of files."""

import os
import sys
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

import fsspec
import xxhash
from fsspec.implementations.local import LocalFileSystem

from crawlrank.graphs.errors import Absent, InputError, suggestion
from crawlrank.pipeline.databases import is_database
from crawlrank.pipeline.redact import redacted
from crawlrank.pipeline.run_folder import is_result
from crawlrank.pipeline.store import Store, filesystem_of

_CHECKSUMS = {".crc", ".md5", ".sha1", ".sha256", ".sha512", ".md5sum", ".sha256sum"}
_SIDE_FILES = {"md5sums", "sha1sums", "sha256sums", "sha512sums", "checksums", "readme", "license", "licence"}
_SIDE_FILES |= {"thumbs.db", "desktop.ini"}
PIPE = -1  # the size of what can be read only once


@dataclass(frozen=True)
class InputFile:
    url: str
    name: str  # for messages and the summary; it holds no credentials
    size: int
    version: str  # changes whenever the content may have
    member: str | None = None  # of the zip archive at `url`
    is_sheet: bool = False  # a workbook's sheet, saved as text
    is_database: bool = False

    @contextmanager
    def open(self) -> Iterator[Any]:
        filesystem, path = _located(self.url)
        with filesystem.open(path, "rb", block_size=4 << 20 if "://" in self.url else None) as raw:
            if self.member is None:
                yield raw
            else:
                with zipfile.ZipFile(raw) as archive, archive.open(self.member) as member:
                    yield member

    def saved(self, spool: Store) -> "InputFile":
        """A copy of a pipe's content, or else the file itself."""
        if self.size != PIPE:
            return self
        digest, size, name = xxhash.xxh3_128(), 0, f"pipe-{xxhash.xxh3_64_hexdigest(self.url.encode())}"
        with (
            nullcontext(sys.stdin.buffer) if self.url == "-" else Path(self.url).open("rb") as pipe,
            spool.writing(name) as copy,
        ):
            while block := pipe.read(1 << 20):
                digest.update(block)
                size += copy.write(block)
        return InputFile(spool.path(name), self.name, size, digest.hexdigest())

    def error(self, message: str, line: int | None = None) -> InputError:
        return InputError(f"{self.name}{'' if line is None else f', line {line}'}: {message}")


def find_files(locations: Sequence[str], is_listed: Callable[[str], bool] = lambda _: False) -> list[InputFile]:
    """Each file once, however often it is named. In folders, `is_listed` tells lists of pages from links."""
    files: dict[str, InputFile] = {}
    for location in locations:
        try:
            found = _expand(location, is_listed)
        except InputError:
            raise
        except (OSError, ValueError, ImportError) as error:
            raise InputError(redacted(f"{location}: {getattr(error, 'strerror', None) or error}")) from None
        for file in found:
            files.setdefault(file.url if "://" in file.url else os.path.realpath(file.url), file)
    return list(files.values())


def is_side_file(relative: str) -> bool:
    """Whether a path in a folder or an archive is a marker, a checksum or hidden, and so no data."""
    path = PurePosixPath(relative.lower())
    hidden = any(part.startswith((".", "_", "~$")) and "=" not in part for part in path.parts)
    return hidden or path.suffix in _CHECKSUMS or path.name in _SIDE_FILES or path.stem in _SIDE_FILES


def _located(url: str) -> tuple[Any, str]:
    if "://" in url:
        return filesystem_of(url)
    return LocalFileSystem(), Path(url).expanduser().absolute().as_posix()


def _expand(location: str, is_listed: Callable[[str], bool]) -> list[InputFile]:
    is_ours_alone = location == "-" or location.startswith(("/dev/stdin", "/dev/fd/", "/proc/self/"))
    if is_ours_alone or Path(location).is_fifo():
        return [InputFile(location, "standard input" if location == "-" else location, PIPE, "")]
    if is_database(location):
        url = location if "://" in location else _located(location)[1]
        return [InputFile(url, redacted(location), 0, "", is_database=True)]
    filesystem, root = _located(location)
    if filesystem.isfile(root):
        return [_described(filesystem, root, location if "://" in location else root, location)]
    is_folder = filesystem.isdir(root)
    if not is_folder and not fsspec.core.has_magic(root):
        if "://" in location:
            with suppress(FileNotFoundError):
                filesystem.info(root)  # raises any other reason, such as a refused key
        parent = Path(root).parent
        hint = suggestion(Path(root).name, [entry.name for entry in parent.iterdir()]) if parent.is_dir() else ""
        raise Absent(f"{redacted(location)}: no such file or folder.{hint}")

    matches = [root] if is_folder else sorted(filesystem.glob(root))
    if not is_folder:  # a wildcard passes over what a walk passes over
        fixed = next(depth for depth, part in enumerate(root.split("/")) if fsspec.core.has_magic(part))
        listed = cache(lambda folder: set(_data_in(filesystem, folder)))
        steps = {
            match: ["/".join(match.split("/")[:depth]) for depth in range(fixed + 1, match.count("/") + 2)]
            for match in matches
        }
        matches = [
            match for match in matches if all(step in listed(step.rpartition("/")[0] or "/") for step in steps[match])
        ]
    paths = [path for match in matches for path in _walk(filesystem, match)]
    if isinstance(filesystem, LocalFileSystem):
        named = {path: path if Path(location).is_absolute() else os.path.relpath(path) for path in paths}
        files = [_described(filesystem, path, path, name) for path, name in named.items()]
    else:
        files = [_described(filesystem, path, *[filesystem.unstrip_protocol(path)] * 2) for path in paths]
    if not (files := [file for file in files if not is_listed(file.url)]):
        raise Absent(f"{redacted(location)}: {'the folder holds no data files' if is_folder else 'no file matches'}")
    return files


def _walk(filesystem: Any, path: str) -> list[str]:
    """Unlike fsspec's own walk, this follows links, and fails on a folder that it cannot list."""
    if not filesystem.isdir(path):
        return [path]
    return [file for entry in _data_in(filesystem, path) for file in _walk(filesystem, entry)]


def _data_in(filesystem: Any, folder: str) -> list[str]:
    entries = {entry.rstrip("/") for entry in filesystem.ls(folder, detail=False)} - {folder.rstrip("/")}
    names = {entry: PurePosixPath(entry).name for entry in sorted(entries)}
    beside = set(names.values())
    return [entry for entry, name in names.items() if not is_side_file(name) and not is_result(name, beside)]


def _described(filesystem: Any, path: str, url: str, name: str) -> InputFile:
    if isinstance(filesystem, LocalFileSystem):
        status = Path(path).stat()  # ctime catches an edit that kept the size and put the date back
        return InputFile(path, name, status.st_size, f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}")
    info = filesystem.info(path)
    marks = [info[key] for key in ("ETag", "etag", "md5Hash", "LastModified", "mtime", "updated") if info.get(key)]
    # A source that says nothing of its content's age is read afresh on every run.
    return InputFile(url, redacted(name), info["size"] or 0, f"{info['size']}:{marks}" if marks else "")
