"""An independent check of a solution, by NetworkX on a sample."""

from typing import Any

from crawlrank.graphs.prepared import Solution


def crosschecked(solution: Solution) -> dict[str, Any]:
    """The verdict. Raises `CheckError` unless NetworkX agrees."""
    from crawlrank.graphs.crosscheck.sample import draw
    from crawlrank.graphs.crosscheck.verdict import judge

    graph = solution.graph
    sample = draw(graph.blocks, graph.outflow, graph.anatomy, solution.ranked)
    known = solution.scores, solution.surfer, solution.error_bound
    return judge(sample, graph.anatomy, *known, graph.naming.names.name)._asdict()
