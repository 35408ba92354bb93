"""Start the iteration from an earlier run's scores, joined to this graph's pages by name."""

from typing import NamedTuple, Self

from crawlrank.graphs.rank.jumps import JumpModel
from crawlrank.pipeline.runs.graph_files import GraphFiles
from crawlrank.pipeline.runs.run_files import RunFiles
from crawlrank.pipeline.runs.run_folder import RunFolder
from crawlrank.pipeline.storage.store import Store


class WarmStart(NamedTuple):
    folder: RunFolder
    generation: str

    @classmethod
    def of(cls, location: str) -> Self:
        """Raises `InputError` at once if no finished run is there."""
        folder = RunFolder(location)
        folder.finish_interrupted()
        return cls(RunFolder(location), folder.committed()["generation"])  # a folder that was claimed cannot be pickled


def save_start(warm: WarmStart, files: GraphFiles, jumps: JumpModel, store: Store) -> int:
    """Return the number of pages that had a score."""
    graph = files.load()
    earlier, joined = RunFiles(warm.folder).load_solution().scores_on(graph)
    store.save("start", scores=graph.warm_start(earlier, jumps))
    return joined
