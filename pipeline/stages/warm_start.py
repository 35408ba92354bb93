"""Join an earlier run's scores to this graph's pages, by name."""

from dataclasses import dataclass

import numpy as np

from crawlrank.graphs.kernel import Allocate
from crawlrank.graphs.rank.surfer import Surfer
from crawlrank.graphs.rank.warm import warm_scores
from crawlrank.pipeline.array_files import Batches
from crawlrank.pipeline.run_folder import SCORES, RunFolder, damage_to, seal_of
from crawlrank.pipeline.sealed import Seal, SealedFile
from crawlrank.pipeline.store import Store
from crawlrank.pipeline.stored_graph import StoredGraph


@dataclass(frozen=True)
class WarmStart:
    name: str
    generation: str
    graph: Store
    graph_checksum: str | None
    scores: Store
    scores_seal: Seal | None

    @classmethod
    def of(cls, location: str) -> "WarmStart":
        folder = RunFolder(location)
        folder.finish_interrupted()
        manifest = folder.committed()
        with damage_to(folder.name, SCORES):
            scores_seal = seal_of(manifest, SCORES)
        return cls(
            folder.name,
            manifest["generation"],
            folder.stage("partition", manifest["graph"]),
            manifest["graph_checksum"],
            folder.place_of(manifest, SCORES),
            scores_seal,
        )


def save_start(warm: WarmStart, graph: StoredGraph, surfer: Surfer, allocate: Allocate, store: Store) -> int:
    """Return the number of pages that had a score. Both name tables are sorted, so the join stays in cache."""
    names, start, joined = graph.names(), np.zeros(graph.pages), 0
    earlier = StoredGraph.published(warm.graph, warm.name, warm.graph_checksum).names()
    with damage_to(warm.name, SCORES):
        scores = Batches(SealedFile(warm.scores.opened(SCORES), warm.scores_seal).whole()).arrays()["scores"]
    for part, first in zip(earlier.parts, earlier.starts, strict=False):
        pages = names.find(part)
        found = np.flatnonzero(pages >= 0)
        start[pages[found]], joined = scores[first + found], joined + len(found)
    store.save("start", scores=warm_scores(start, surfer, graph.blocks, graph.outflow().degree, allocate))
    return joined
