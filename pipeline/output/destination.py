"""A file that the user names for output. It appears whole or not at all, and never replaces a run's results."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from crawlrank.graphs.errors import InputError
from crawlrank.graphs.locations import without_secrets
from crawlrank.pipeline.runs.run_folder import MANIFEST, RESULTS
from crawlrank.pipeline.storage.store import DiskStore, Store, store_at


@contextmanager
def writing_to(location: str | os.PathLike[str]) -> Iterator[Any]:
    given = os.fspath(location)
    folder, slash, name = given.rpartition("/")
    if not folder:
        folder = "/" if slash else "."
    store = store_at(folder)
    path = Path(given).expanduser()
    if not name or (path.exists() and not path.is_file()):
        raise InputError(f"{without_secrets(given)} is not a file. Name a file to write")
    if name in (*RESULTS, MANIFEST) and store.exists(MANIFEST):
        raise InputError(f"{without_secrets(given)} belongs to a run's results. Name another file")
    try:
        with _new_folders_removed_on_failure(store), store.writing(name) as file:
            yield file
    except (PermissionError, NotADirectoryError, FileExistsError, FileNotFoundError) as error:
        raise InputError(f"cannot write {without_secrets(given)}: {os.strerror(error.errno or 0)}") from None


@contextmanager
def _new_folders_removed_on_failure(store: Store) -> Iterator[None]:
    folder = Path(store.location)
    folders = [folder, *folder.parents] if isinstance(store, DiskStore) else []
    missing = [each for each in folders if not each.exists()]
    try:
        yield
    except BaseException:
        for each in missing:
            with suppress(OSError):  # it was never made, or something else has been put in it
                each.rmdir()
        raise


def save_page(location: str | os.PathLike[str], page: str) -> None:
    with writing_to(location) as file:
        file.write(page.encode(errors="replace"))
