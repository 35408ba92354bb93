"""Join an earlier run's scores to this graph's pages, by name."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from crawlrank.graphs.errors import InputError
from crawlrank.graphs.kernel import Allocate
from crawlrank.graphs.rank.surfer import Surfer
from crawlrank.graphs.rank.warm import warm_scores
from crawlrank.pipeline.run_folder import DONE, SCORES, RunFolder
from crawlrank.pipeline.saved_run import Run
from crawlrank.pipeline.store import Store
from crawlrank.pipeline.stored_graph import StoredGraph


@dataclass(frozen=True)
class WarmStart:
    name: str
    generation: str
    graph: Store
    scores: Store
    scores_seal: str

    @classmethod
    def of(cls, location: str) -> "WarmStart":
        folder = RunFolder(location)
        folder.finish_interrupted()
        manifest = folder.committed()
        Run(folder)  # refuses a run that is of a newer format
        return cls(
            folder.name,
            manifest["generation"],
            folder.stage("partition", manifest["graph"]),
            folder.place_of(manifest, SCORES),
            manifest["files"][SCORES],
        )


def save_start(warm: WarmStart, graph: StoredGraph, surfer: Surfer, allocate: Allocate, store: Store) -> int:
    """Return the number of pages that had a score. Both name tables are sorted, so the join stays in cache."""
    names, start, joined = graph.names(), np.zeros(graph.pages), 0
    try:
        seals = warm.graph.load_json(DONE)["files"]
        files = [(warm.graph, name, seal) for name, seal in seals.items() if name.startswith("names-")]
        for place, name, seal in (*files, (warm.scores, SCORES, warm.scores_seal)):
            if place.seal(name) != seal:
                raise ValueError(f"{name} has changed")
        earlier, scores = StoredGraph.at(warm.graph).names(), warm.scores.load(SCORES)["scores"]
        for part, first in zip(earlier.parts, earlier.starts, strict=False):
            pages = names.find(part)
            found = np.flatnonzero(pages >= 0)
            start[pages[found]], joined = scores[first + found], joined + len(found)
    except (OSError, ValueError, KeyError, pa.ArrowException) as error:
        raise InputError(f"{warm.name} is damaged, and cannot give a warm start ({error})") from None
    store.save("start", scores=warm_scores(start, surfer, graph.blocks, graph.outflow().degree, allocate))
    return joined
