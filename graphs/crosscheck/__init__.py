"""An independent check of a solution, by NetworkX on a sample."""

from typing import Any

from crawlrank.graphs.model.solution import Solution


def crosschecked(solution: Solution) -> dict[str, Any]:
    """The verdict. Raises `CheckError` unless NetworkX agrees."""
    from crawlrank.graphs.crosscheck.sample import draw_sample
    from crawlrank.graphs.crosscheck.verdict import judge

    graph = solution.graph
    sample = draw_sample(graph.blocks, graph.outflow, graph.structure, solution.ranked)
    name = graph.label_index.names.name
    return judge(sample, graph.structure, solution.scores, solution.jumps, solution.error_bound, name)._asdict()
