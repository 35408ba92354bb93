"""Fingerprints, and records of finished work that show whether its files are still whole."""

import json
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import xxhash

from crawlrank.pipeline.messages.progress import log
from crawlrank.pipeline.storage.store import Store


def fingerprint(*parts: Any) -> str:
    """Of these values and of crawlrank's own code, so that no release trusts another's work files."""
    return _hashed([code_version(), *parts])


@cache
def code_version() -> str:
    package = Path(__file__).parents[2]
    sources = sorted(path for folder in ("graphs", "pipeline") for path in (package / folder).rglob("*.py"))
    return xxhash.xxh3_64_hexdigest(b"".join(path.read_bytes() for path in sources))


def save_record(store: Store, name: str, metadata: Any, checksums: Mapping[str, str]) -> None:
    """Record that some work is done: what it found, and the checksum of each file that it wrote."""
    store.save_json(name, with_check({"facts": metadata, "files": checksums}))


def load_record(store: Store, name: str, checksums: Callable[[list[str]], dict[str, str]], what: str) -> Any:
    """The metadata, if the record and all its files are whole; else None."""
    if not store.exists(name):
        return None
    try:
        record = store.load_json(name)
        check_record(record)
        if checksums(list(record["files"])) == record["files"]:
            return record["facts"]
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
        pass
    log.warning("A file of %s is damaged or missing, so that work is done again.", what)
    store.remove(name)
    return None


def with_check(record: Mapping[str, Any]) -> dict[str, Any]:
    """The record with a checksum of its own content."""
    return {**record, "check": _hashed(record)}


def check_record(record: Mapping[str, Any]) -> None:
    """Raises `ValueError` if the record has changed since `with_check` made it."""
    content = {key: value for key, value in record.items() if key != "check"}
    if record.get("check") != _hashed(content):
        raise ValueError("it does not match its own checksum")


def _hashed(value: Any) -> str:
    return xxhash.xxh3_64_hexdigest(json.dumps(value, sort_keys=True).encode())
