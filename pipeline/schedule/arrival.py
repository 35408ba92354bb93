"""Whether a period's dump is complete: its marker is there, and its files have stopped changing."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from crawlrank.graphs.errors import Absent, InputError
from crawlrank.graphs.locations import without_secrets
from crawlrank.pipeline.readers.sources.files import InputFile, find_files
from crawlrank.pipeline.storage.store import Store, checksum, store_at


def reason_to_wait(inputs: Sequence[str], marker: str | None, quiet: float, store: Store, record: str) -> str | None:
    """Why the dump is not complete, or None once it is.

    Its files must stay unchanged for `quiet` seconds. The file `record` in `store` remembers them between calls.
    """
    if marker is not None:
        folder, _, name = marker.rpartition("/")
        if not store_at(folder or "/").exists(name):
            return f"the marker {without_secrets(marker)} is not there"
    try:
        files = find_files(inputs)
    except Absent as error:
        return str(error)
    if marker is not None and {marker, str(Path(marker))} & {file.url for file in files}:
        raise InputError(
            f"{without_secrets(marker)}: the marker would be read as part of the dump. "
            "Start its name with _ or a dot, or keep it outside the inputs"
        )
    if quiet and (unchanged := _seconds_unchanged(files, store, record)) < quiet:
        return f"its files have been seen unchanged for {unchanged:.0f} s of {quiet:g} s"
    return None


def _seconds_unchanged(files: list[InputFile], store: Store, record: str) -> float:
    """The time since this listing was first seen.

    The files' own dates would mislead: copies keep old dates, and S3 dates an upload by its start. The listing is
    kept in the store, because each check may run in a new process on another machine.
    """
    listing = checksum(ascii(sorted((file.url, file.size, file.version) for file in files)).encode())
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        seen = store.load_json(record)
        if seen["listing"] == listing:
            return time.time() - float(seen["since"])
    store.save_json(record, {"listing": listing, "since": time.time()})
    return 0.0
