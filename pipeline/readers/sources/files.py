"""From what the user named (files, folders, globs, URLs and listings) to a list of files."""

import os
import sys
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import Any

import fsspec
import xxhash
from fsspec.implementations.local import LocalFileSystem

from crawlrank.graphs.errors import Absent, InputError, located, suggestion
from crawlrank.graphs.locations import without_secrets
from crawlrank.pipeline.databases import is_database
from crawlrank.pipeline.messages.redact import without_known_secrets
from crawlrank.pipeline.readers.sources import listings
from crawlrank.pipeline.readers.sources.remote import is_busy, open_remote, patiently
from crawlrank.pipeline.readers.sources.side_files import data_names
from crawlrank.pipeline.runs.run_folder import is_result
from crawlrank.pipeline.storage.store import Store, filesystem_of

PIPE = -1  # the size of what can be read only once
_VERSION_KEYS = "ETag", "etag", "md5Hash", "LastModified", "Last-Modified", "mtime", "updated"


@dataclass(frozen=True)
class InputFile:
    url: str
    name: str  # for messages and the summary; it holds no credentials
    size: int
    version: str  # changes whenever the content may have
    member: str | None = None  # of the zip archive at `url`
    first_row: int | None = None  # for a workbook's sheet that was saved as text: the row of its first line
    is_database: bool = False

    @property
    def is_sheet(self) -> bool:
        return self.first_row is not None

    @property
    def rows_above(self) -> int:
        """What to add to a line's number, to get the number that the user sees."""
        return 0 if self.first_row is None else self.first_row - 1

    @contextmanager
    def open(self) -> Iterator[Any]:
        filesystem, path = _located(self.url)
        with open_remote(filesystem, path) if "://" in self.url else filesystem.open(path, "rb") as raw:
            if self.member is None:
                yield raw
            else:
                with zipfile.ZipFile(raw) as archive, archive.open(self.member) as member:
                    yield member

    def saved(self, spool: Store) -> "InputFile":
        """A copy of a pipe's content, or else the file itself."""
        if self.size != PIPE:
            return self
        name = f"pipe-{xxhash.xxh3_64_hexdigest(self.url.encode())}"
        digest = xxhash.xxh3_128()
        size = 0
        with (
            nullcontext(sys.stdin.buffer) if self.url == "-" else Path(self.url).open("rb") as pipe,
            spool.writing(name) as copy,
        ):
            while block := pipe.read(1 << 20):
                digest.update(block)
                size += copy.write(block)
        return InputFile(spool.path(name), self.name, size, digest.hexdigest())

    def error(self, message: str, line: int | None = None) -> InputError:
        return InputError(located(self.name, message, None if line is None else line + self.rows_above))


def find_files(locations: Sequence[str], is_listed: Callable[[str], bool] = lambda _: False) -> list[InputFile]:
    """Each file once, however often it is named. In folders, `is_listed` tells lists of pages from links."""
    files: dict[str, InputFile] = {}
    for location in locations:
        try:
            found = _expand(location, is_listed)
        except InputError:
            raise
        except (OSError, EOFError, ValueError, ImportError) as error:
            raise InputError(
                without_known_secrets(f"{without_secrets(location)}: {getattr(error, 'strerror', None) or error}")
            ) from None
        for file in found:
            files.setdefault(file.url if "://" in file.url else os.path.realpath(file.url), file)
    return list(files.values())


def _located(url: str) -> tuple[Any, str]:
    if "://" in url:
        return filesystem_of(url)
    return LocalFileSystem(), Path(url).expanduser().absolute().as_posix()


def _expand(location: str, is_listed: Callable[[str], bool]) -> list[InputFile]:
    is_own_descriptor = location == "-" or location.startswith(("/dev/stdin", "/dev/fd/", "/proc/self/"))
    if is_own_descriptor or Path(location).is_fifo():
        return [InputFile(location, "standard input" if location == "-" else location, PIPE, "")]
    if is_database(location):
        url = location if "://" in location else _located(location)[1]
        return [InputFile(url, without_secrets(location), 0, "", is_database=True)]
    filesystem, root = _located(location)
    url = location if "://" in location else root
    if listings.is_listing(location) and _file_at(url):
        return _listed(url)
    if filesystem.isfile(root):
        return [_described(filesystem, root, url, location)]
    is_folder = filesystem.isdir(root)
    if not is_folder and not fsspec.core.has_magic(root):
        if "://" in location:
            with suppress(FileNotFoundError):
                filesystem.info(root)  # raises any other reason, such as a refused key
        parent = Path(root).parent
        hint = suggestion(Path(root).name, [entry.name for entry in parent.iterdir()]) if parent.is_dir() else ""
        raise Absent(f"{without_secrets(location)}: no such file or folder.{hint}")

    visited: set[str] = set()
    matches = [root] if is_folder else _matches(filesystem, root)
    paths = [path for match in matches for path in _walk(filesystem, match, visited)]
    if is_folder:
        listings.check_complete(filesystem, _entries(filesystem, root), paths)
    if isinstance(filesystem, LocalFileSystem):
        named = {path: path if Path(location).is_absolute() else os.path.relpath(path) for path in paths}
        files = [_described(filesystem, path, path, name) for path, name in named.items()]
    else:
        urls = {path: filesystem.unstrip_protocol(path) for path in paths}
        files = [_described(filesystem, path, url, url) for path, url in urls.items()]
    files = [file for file in files if not is_listed(file.url)]
    if not files:
        raise Absent(
            f"{without_secrets(location)}: {'the folder holds no data files' if is_folder else 'no file matches'}"
        )
    return files


def _listed(listing: str) -> list[InputFile]:
    paths = listings.listed_paths(*_located(listing), without_secrets(listing))
    files = []
    for url in listings.listed_locations(listing, paths, lambda url: _file_at(url) is not None):
        if (file := _file_at(url)) is None:
            raise listings.missing_part(listing, url)
        files.append(file)
    return files


def _file_at(url: str) -> InputFile | None:
    try:
        return _described(*_located(url), url, url)
    except (FileNotFoundError, NotADirectoryError) as error:
        if is_busy(error):
            raise InputError(f"{without_secrets(url)}: its server is too busy to answer. Try again later") from None
        return None


def _matches(filesystem: Any, pattern: str) -> list[str]:
    """What a glob matches, without side files and what lies in hidden folders."""
    fixed = next(depth for depth, part in enumerate(pattern.split("/")) if fsspec.core.has_magic(part))
    data_in = cache(lambda folder: set(_data_in(filesystem, folder)))

    def is_data(match: str) -> bool:
        parts = match.split("/")
        steps = ["/".join(parts[:depth]) for depth in range(fixed + 1, len(parts) + 1)]
        return all(step in data_in(step.rpartition("/")[0] or "/") for step in steps)

    return list(filter(is_data, sorted(filesystem.glob(pattern))))


def _walk(filesystem: Any, path: str, visited: set[str]) -> list[str]:
    """Unlike fsspec's own walk, this follows links, and fails on a folder that it cannot list."""
    if not filesystem.isdir(path):
        return [path]
    folder = os.path.realpath(path) if isinstance(filesystem, LocalFileSystem) else path
    if folder in visited:  # by way of another link
        return []
    visited.add(folder)
    return [file for entry in _data_in(filesystem, path) for file in _walk(filesystem, entry, visited)]


def _entries(filesystem: Any, folder: str) -> dict[str, str]:
    """The path of each file and folder in it, by name."""
    paths = {entry.rstrip("/") for entry in filesystem.ls(folder, detail=False)} - {folder.rstrip("/")}
    return {PurePosixPath(path).name: path for path in paths}


def _data_in(filesystem: Any, folder: str) -> list[str]:
    entries = _entries(filesystem, folder)
    names = set(entries)
    return [entries[name] for name in data_names(names) if not is_result(name, names)]


def _described(filesystem: Any, path: str, url: str, name: str) -> InputFile:
    if isinstance(filesystem, LocalFileSystem):
        status = Path(path).stat()  # ctime catches an edit that kept the size and put the date back
        return InputFile(path, name, status.st_size, f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}")
    info = patiently(partial(filesystem.info, path))
    marks = [info[key] for key in _VERSION_KEYS if info.get(key)]
    # A source that says nothing of its content's age is read afresh on every run.
    return InputFile(url, without_secrets(name), info["size"] or 0, f"{info['size']}:{marks}" if marks else "")
