"""Ranks as Common Crawl publishes them: tab-separated, by falling harmonic centrality, with reversed host names."""

import os
from collections.abc import Iterator
from contextlib import nullcontext

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from isal import igzip

from crawlrank.graphs.arrays.columns import TEXT, text_buffers, texts, to_arrow
from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.arrays.ordering import best_first
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.measures.choice import method_for
from crawlrank.graphs.measures.method import measure
from crawlrank.graphs.measures.settings import HarmonicSettings
from crawlrank.graphs.model.solution import Solution
from crawlrank.graphs.names.name_table import NameTable
from crawlrank.graphs.names.reversal import reversed_hosts
from crawlrank.pipeline.messages.redact import storage_errors
from crawlrank.pipeline.output.destination import writing_to

HEADER = b"#harmonicc_pos\t#harmonicc_val\t#pr_pos\t#pr_val\t#host_rev\n"
BATCH_ROWS = 1 << 18


@storage_errors()
def save_host_ranks(solution: Solution, out: str | os.PathLike[str], limit: int | None) -> int:
    """Return the number of rows. Harmonic centrality is worked out now, unless the run has it."""
    graph = solution.graph
    _check_hosts(graph.label_index.names)
    is_gzip = os.fspath(out).lower().endswith(".gz")
    with writing_to(out) as file:
        measured = solution.measures.get("harmonic") or measure(graph, method_for(graph, HarmonicSettings()))
        harmonic = measured.columns["harmonic"]
        order = best_first(harmonic)[:limit]
        # No name and no time in the gzip header, so that the same ranks give the same bytes.
        with igzip.IGzipFile("", "wb", fileobj=file, mtime=0) if is_gzip else nullcontext(file) as stream:
            stream.write(HEADER)
            for lines in _lines(solution, harmonic, order):
                offsets, data = text_buffers(lines)
                stream.write(data[offsets[0] : offsets[-1]].data)
    return len(order)


def _check_hosts(names: NameTable) -> None:
    if names.is_reversed or names.type != TEXT:
        return
    for part in names.parts:
        others = part.filter(pc.match_substring_regex(part, r"[/\s]"))
        if len(others):
            raise InputError(
                f"a .txt file gets Common Crawl's layout, which is for hosts, and {shown(others[0].as_py())} is not "
                "one. Rank with --level host, or write to .csv, .xlsx or .parquet"
            )


def _lines(solution: Solution, harmonic: Array, order: Array) -> Iterator[pa.Array]:
    label_index = solution.graph.label_index
    tab, newline, nothing = texts(["\t", "\n", ""])
    for start in range(0, len(order), BATCH_ROWS):
        pages = order[start : start + BATCH_ROWS]
        if label_index.names.is_reversed:
            hosts = label_index.names.take_stored(pages)
        else:
            hosts = reversed_hosts(label_index.printable(pages))
        positions = np.arange(start + 1, start + 1 + len(pages))
        numbers = positions, harmonic[pages], solution.positions[pages], solution.scores[pages]
        cells = [to_arrow(column).cast(TEXT) for column in numbers]
        last_cells = pc.binary_join_element_wise(hosts.cast(TEXT), newline, nothing)
        yield pc.binary_join_element_wise(*cells, last_cells, tab)
