"""Read the runs that were stored with `format_version` 2, and those of format 1 once they are in its form.

They keep nothing of a crawl but its links, and have none of the settings that came with format 3.
"""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

_CRAWL_FORMATS = "warc", "wat", "arc", "screaming-frog", "advertools"
_CRAWL_COLUMNS = {
    "status": pa.int16(),
    "indexable": pa.bool_(),
    "title": pa.string(),
    "depth": pa.int32(),
    "score": pa.float64(),
}


def is_crawl(record: Mapping[str, Any]) -> bool:
    """By the summary, or by the graph's metadata."""
    return any(file["format"] in _CRAWL_FORMATS for file in record["inputs"])


def upgraded_settings(stored: Mapping[str, Any]) -> dict[str, Any]:
    return {**stored, "outside": "drop" if stored["site"] else "keep", "position_weights": None, "start": None}


def upgraded_graph_metadata(stored: Mapping[str, Any]) -> dict[str, Any]:
    return {**stored, "is_crawl": is_crawl(stored), "site": None, "model": None}


def with_crawl_columns(ranks: pa.Table) -> pa.Table:
    """A crawl's table of pages, with the columns that it has from format 3 on, all null."""
    for name, kind in _CRAWL_COLUMNS.items():
        ranks = ranks.append_column(name, pa.nulls(len(ranks), kind))
    return ranks
