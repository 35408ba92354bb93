"""A folder of files that appear whole or not at all: on a disk, or on S3 and other storage that fsspec knows."""

import json
import os
import shutil
import tempfile
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from tarfile import TarError
from typing import Any, NamedTuple, Self
from zipfile import BadZipFile

import pyarrow as pa
import xxhash

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.locations import urls_in, without_secrets
from crawlrank.pipeline.messages.redact import remember_secrets, without_known_secrets
from crawlrank.pipeline.storage.array_files import Arrays, Batches, write_batches
from crawlrank.pipeline.storage.scratch import SMALL, ScratchAllocator, mapped_file


class OpenFile(NamedTuple):
    """It has no position, so threads can share it."""

    size: int
    read: Callable[[int, int], pa.Buffer]  # the bytes from a start up to a stop


@dataclass(frozen=True)
class Store(ABC):
    """A folder, on disk or in object storage. A file in it appears whole or not at all."""

    location: str

    def __truediv__(self, name: str) -> Self:
        return replace(self, location=self.path(name))

    def path(self, name: str) -> str:
        return f"{self.location}/{name}"

    @abstractmethod
    def names(self) -> list[str]:
        """The files and folders in it, in order."""

    @abstractmethod
    def exists(self, name: str) -> bool: ...

    @abstractmethod
    def remove(self, name: str) -> None:
        """A file or a folder, if it is there."""

    @abstractmethod
    def move(self, name: str, to: "Store") -> None: ...

    @abstractmethod
    def flush(self, names: Sequence[str]) -> None:
        """Have these files, and the folder's list of them, survive a power cut."""

    @abstractmethod
    def writing(self, name: str) -> AbstractContextManager[Any]: ...

    @abstractmethod
    def reading(self, name: str) -> Any:
        """A binary file, of which only what is read is fetched."""

    @abstractmethod
    def opened(self, name: str) -> OpenFile: ...

    @abstractmethod
    def mapped(self, name: str) -> pa.BufferReader:
        """The whole file, in no memory of the process's own."""

    def checksum(self, name: str) -> str:
        """A checksum of the content, which therefore holds wherever the folder is copied to."""
        return checksum(self.mapped(name).read_buffer())

    def copy(self, name: str, to: "Store") -> None:
        with to.writing(name) as copy:
            copy.write(self.mapped(name).read_buffer())

    def save_json(self, name: str, value: Any) -> None:
        self.save_text(name, json.dumps(value, indent=2, allow_nan=False) + "\n")

    def save_text(self, name: str, text: str) -> None:
        with self.writing(name) as file:
            file.write(text.encode(errors="replace"))

    def load_json(self, name: str) -> Any:
        return json.loads(self.reading(name).read())

    def save_batches(self, name: str, batches: Iterable[Arrays]) -> None:
        with self.writing(name) as file:
            write_batches(file, batches)

    def save(self, name: str, **arrays: Array | pa.Array | None) -> None:
        self.save_batches(name, [arrays])

    def load_columns(self, name: str, batch: int | None = None) -> dict[str, pa.Array]:
        """Of a file that has one batch; or else of one batch, without fetching the others."""
        return Batches(self.mapped(name) if batch is None else self.reading(name)).columns(batch or 0)

    def load(self, name: str, batch: int | None = None) -> dict[str, Array]:
        return Batches(self.mapped(name) if batch is None else self.reading(name)).arrays(batch or 0)


class DiskStore(Store):
    def names(self) -> list[str]:
        return sorted(entry.name for entry in Path(self.location).iterdir()) if Path(self.location).is_dir() else []

    def exists(self, name: str) -> bool:
        return os.path.lexists(self.path(name))

    def remove(self, name: str) -> None:
        if (path := Path(self.path(name))).is_dir():
            shutil.rmtree(path, ignore_errors=True)  # a task of a failed run may still be writing there
        else:
            path.unlink(missing_ok=True)

    def move(self, name: str, to: Store) -> None:
        Path(self.path(name)).replace(to.path(name))

    def flush(self, names: Sequence[str]) -> None:
        if os.name != "posix":
            return
        for name in *names, ".":
            descriptor = os.open(self.path(name), os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    @contextmanager
    def writing(self, name: str) -> Iterator[Any]:
        draft = Path(self.path(f".{name}.{uuid.uuid4().hex}.draft"))
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            with pa.OSFile(str(draft), "wb") as file:
                yield file
            draft.replace(self.path(name))
        finally:
            draft.unlink(missing_ok=True)

    def reading(self, name: str) -> Any:
        return self.mapped(name)

    def opened(self, name: str) -> OpenFile:
        content = self.mapped(name).read_buffer()
        return OpenFile(content.size, lambda start, stop: content[start:stop])

    def mapped(self, name: str) -> pa.BufferReader:
        return mapped_file(self.path(name))


class RemoteStore(Store):
    """An object appears only when its upload is complete. Moving is a copy and then a removal."""

    @property
    def filesystem(self) -> Any:
        return filesystem_of(self.location)[0]

    def names(self) -> list[str]:
        filesystem, folder = filesystem_of(self.location)
        with suppress(FileNotFoundError):
            return sorted(
                PurePosixPath(entry).name
                for entry in filesystem.ls(folder, detail=False)
                if entry.rstrip("/") != folder
            )
        return []

    def exists(self, name: str) -> bool:
        with suppress(FileNotFoundError):
            return bool(self.filesystem.info(self.path(name)))
        return False

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self.filesystem.rm(self.path(name), recursive=True)

    def move(self, name: str, to: Store) -> None:
        self.filesystem.cp_file(self.path(name), to.path(name))
        self.filesystem.rm_file(self.path(name))

    def flush(self, names: Sequence[str]) -> None:
        """An upload is durable once it is acknowledged."""

    @contextmanager
    def writing(self, name: str) -> Iterator[Any]:
        with tempfile.NamedTemporaryFile(prefix="crawlrank-") as draft:
            with pa.OSFile(draft.name, "wb") as file:
                yield file
            self.filesystem.put_file(draft.name, self.path(name), chunksize=16 << 20, max_concurrency=2)

    def reading(self, name: str) -> Any:
        return self.filesystem.open(self.path(name), "rb", block_size=1 << 16)

    def opened(self, name: str) -> OpenFile:
        size = self.filesystem.size(self.path(name))

        def read(start: int, stop: int) -> pa.Buffer:
            if stop - start == size and size > SMALL:  # all of a large file may not fit in memory
                return self.mapped(name).read_buffer()
            return pa.py_buffer(self.filesystem.cat_file(self.path(name), start=start, end=stop))

        return OpenFile(size, read)

    def mapped(self, name: str) -> pa.BufferReader:
        return ScratchAllocator().mapped(lambda path: self.filesystem.get_file(self.path(name), path))


def checksum(content: Any) -> str:
    return xxhash.xxh3_64_hexdigest(content)


def check(content: Any, expected: str) -> None:
    """Raises `ValueError` unless the content has this checksum."""
    if checksum(content) != expected:
        raise ValueError("it is not as this run wrote it")


def store_at(location: str) -> Store:
    if "://" in location.removeprefix("file://"):
        return RemoteStore(location.rstrip("/"))
    return DiskStore(Path(location.removeprefix("file://")).expanduser().absolute().as_posix())


def filesystem_of(url: str) -> tuple[Any, str]:
    """Credentials come from the environment of whichever process asks, and are never passed on."""
    import fsspec

    remember_secrets(url)
    urls = urls_in(url)
    on_s3 = [each for each in urls if each.scheme.startswith("s3")]
    if any(each.login for each in on_s3):
        raise InputError(
            f"{without_secrets(url)}: keys do not go in the URL. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        )
    if any(each.is_misread for each in urls):  # or a part of the password would be sent out as a host's name
        raise InputError(f"{without_secrets(url)}: in a URL's password, write / as %2F, ? as %3F and # as %23")
    try:
        return fsspec.core.url_to_fs(url, use_listings_cache=False)
    except (ImportError, ValueError, BadZipFile, TarError) as error:
        if on_s3 and isinstance(error, ImportError):
            advice = "S3 needs the s3 extra. In crawlrank's folder, run: pip install '.[s3]'"
        else:
            advice = without_known_secrets(str(error))
        raise InputError(f"{without_secrets(url)} cannot be used: {advice}") from None
