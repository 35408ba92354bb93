"""Read the runs that were stored with `format_version` 1. Their files are never changed.

Format 1 has one checksum for each whole table, and none for the manifest, `summary.json` or `residuals.csv`.
The summary is therefore compared with the files that do have one, and with the residuals.
"""

import math
import sys
from collections import Counter
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from crawlrank.pipeline.runs import format_2
from crawlrank.pipeline.runs.metadata import GraphMetadata

RECOUNTED_PAGES = 2_000_000  # for a larger run, a pass over the tables would make opening it slow
_BLOCK_PAGES = 1 << 15
_UNCHECKED = "residuals.csv", "bad_rows.jsonl", "report.html", "summary.json"
_UNDIRECTED_NOTE = "; undirected, as its header says"


def upgraded_manifest(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """In today's form, with each table as a single piece. Raises `ValueError` if it is not of format 1."""
    files = {}
    for name, checksum in manifest["files"].items():
        if not (isinstance(checksum, str) or (checksum is None and name in _UNCHECKED)):
            raise ValueError(f"{name} has no checksum of format 1")
        files[name] = None if checksum is None else [checksum]
    return {**manifest, "files": files, "piece_bytes": sys.maxsize, "graph_checksum": None}


def upgraded_graph_metadata(stored: Mapping[str, Any], summary: Mapping[str, Any]) -> dict[str, Any]:
    """The metadata in the graph's `done.json`, with what format 1 did not record."""
    is_declared = any(note.endswith(_UNDIRECTED_NOTE) for note in stored["notes"])
    return {
        **stored,
        "block_pages": _BLOCK_PAGES,
        "undirected": summary["settings"]["undirected"] or is_declared,
        "crawled": format_2.is_crawl(stored),
    }


def check_proof(summary: Mapping[str, Any], residuals: pa.Table) -> None:
    """The error bound must follow from the damping and the last residual, so a change to any of the three shows."""
    if residuals["iteration"].to_pylist() != list(range(1, summary["iterations"] + 1)):
        raise ValueError("they disagree on the iterations")
    damping = summary["settings"]["damping"]
    residual = residuals["residual"][-1].as_py()
    # The number of links adds a little for rounding. It is bracketed, since the summary omits those that evaporate.
    most_links = max(summary["links"], 2 * summary["rows"]["read"])
    if not (
        0 <= damping < 1
        and _error_bound(residual, damping, 0) <= summary["error_bound"] <= _error_bound(residual, damping, most_links)
    ):
        raise ValueError("error_bound does not follow from the damping and the last residual")


def check_against_graph(summary: Mapping[str, Any], graph: GraphMetadata) -> None:
    expected = {"nodes": graph.pages, "links": sum(graph.block_links)}
    _compare(summary, expected | graph.model_dump(include={"weighted", "rows", "inputs"}))


def check_against_tables(summary: Mapping[str, Any], ranks: pq.ParquetFile, components: pq.ParquetFile) -> None:
    import pyarrow.compute as pc  # slow to import, and opening a newer run does not need it

    _compare(summary, {"nodes": ranks.metadata.num_rows})
    if summary["nodes"] > RECOUNTED_PAGES:
        return
    pages = ranks.read(["rank", "dangling", "component", "weak_component", "region"], use_threads=False)
    cyclic = components.read(["period", "closed", "rank_mass"], use_threads=False)
    strong = pc.max(pages["component"]).as_py() + 1
    region_pages = Counter[str]()
    region_mass = dict.fromkeys(summary["regions"], 0.0)
    for region in pc.unique(pages["region"]):
        scores = pages["rank"].filter(pc.equal(pages["region"], region))
        region_pages[region.as_py()] = len(scores)
        region_mass[region.as_py()] = _total(scores)
    expected = {
        "dangling": _total(pages["dangling"]),
        "strong_components": strong,
        "weak_components": pc.max(pages["weak_component"]).as_py() + 1,
        "lone_pages": strong - len(cyclic),
        "traps": _total(cyclic["closed"]),
        "periodic_components": sum(period > 1 for period in cyclic["period"].to_pylist()),
        "irreducible": strong == 1,
        "regions": {region: region_pages[region] for region in region_mass},
    }
    _compare(summary, expected)
    mass = summary["rank_mass"]
    _compare(mass, {"dangling": _total(pages["rank"].filter(pages["dangling"]))})
    _compare(mass, {"traps": _total(cyclic["rank_mass"].filter(cyclic["closed"]))})
    _compare(mass["regions"], region_mass)


def _error_bound(residual: float, damping: float, links: int) -> float:
    """As format 1 computed it, whatever the solver does now."""
    unit = 2.0**-53
    rounding = 20 * unit + 2 * (links * unit) ** 2
    return (damping * residual + rounding) / (1 - damping) * (1 + 16 * unit)


def _total(column: pa.ChunkedArray) -> Any:
    import pyarrow.compute as pc

    return pc.sum(column, min_count=0).as_py()


def _compare(stated: Mapping[str, Any], expected: Mapping[str, Any]) -> None:
    for key, value in expected.items():
        # Sums of ranks were added in another order.
        agrees = math.isclose(stated[key], value, abs_tol=1e-9) if isinstance(value, float) else stated[key] == value
        if not agrees:
            raise ValueError(f"the run's other files disagree with its '{key}'")
