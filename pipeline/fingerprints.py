"""Fingerprints, and records of sealed files that can be trusted or found damaged."""

import json
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import xxhash

from crawlrank.pipeline.progress import log
from crawlrank.pipeline.store import Store


def fingerprint(*parts: Any) -> str:
    """Of these values and of crawlrank's own code, so that no release trusts another's work files."""
    return _hashed([code_version(), *parts])


@cache
def code_version() -> str:
    package = Path(__file__).parents[1]
    sources = sorted(path for folder in ("graphs", "pipeline") for path in (package / folder).rglob("*.py"))
    return xxhash.xxh3_64_hexdigest(b"".join(path.read_bytes() for path in sources))


def save_record(store: Store, name: str, facts: Any, seals: Mapping[str, str]) -> Any:
    """Return the facts as they will be read back."""
    record = json.loads(json.dumps({"facts": facts, "files": seals}))
    store.save_json(name, with_check(record))
    return record["facts"]


def load_record(store: Store, name: str, seal: Callable[[list[str]], dict[str, str]], what: str) -> Any:
    """The facts, if the record and all its files are whole; else None."""
    if not store.exists(name):
        return None
    try:
        record = store.load_json(name)
        check_record(record)
        if seal(list(record["files"])) == record["files"]:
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
