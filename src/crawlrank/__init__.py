"""PageRank for web crawls, with a proven error bound and the crawl's structure as a Markov chain."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crawlrank import db as db
    from crawlrank.graphs.api.graph import Graph as Graph
    from crawlrank.graphs.api.graph import pagerank as pagerank
    from crawlrank.graphs.api.ranking import Ranking as Ranking
    from crawlrank.graphs.api.structure import Structure as Structure
    from crawlrank.graphs.errors import CheckError as CheckError
    from crawlrank.graphs.errors import ConvergenceError as ConvergenceError
    from crawlrank.graphs.errors import CrawlrankError as CrawlrankError
    from crawlrank.graphs.errors import InputError as InputError
    from crawlrank.graphs.markov.chain import MarkovChain as MarkovChain
    from crawlrank.graphs.markov.hidden import HiddenMarkovModel as HiddenMarkovModel
    from crawlrank.graphs.markov.metropolis import metropolis_chain as metropolis_chain
    from crawlrank.graphs.markov.metropolis import metropolis_hastings as metropolis_hastings
    from crawlrank.pipeline.api import run as run
    from crawlrank.pipeline.output.exports import export as export
    from crawlrank.pipeline.output.report.pages import report as report
    from crawlrank.pipeline.runs.saved_run import Run as Run
    from crawlrank.pipeline.runs.saved_run import compare as compare
    from crawlrank.pipeline.runs.saved_run import open_run as open_run
    from crawlrank.pipeline.schedule.history import history as history

# Names load on first use, so that `import crawlrank` does not pay for numba and pandas.
_HOMES = {
    "CheckError": "graphs.errors",
    "ConvergenceError": "graphs.errors",
    "CrawlrankError": "graphs.errors",
    "InputError": "graphs.errors",
    "Graph": "graphs.api.graph",
    "pagerank": "graphs.api.graph",
    "MarkovChain": "graphs.markov.chain",
    "HiddenMarkovModel": "graphs.markov.hidden",
    "metropolis_hastings": "graphs.markov.metropolis",
    "metropolis_chain": "graphs.markov.metropolis",
    "Ranking": "graphs.api.ranking",
    "Structure": "graphs.api.structure",
    "run": "pipeline.api",
    "Run": "pipeline.runs.saved_run",
    "open_run": "pipeline.runs.saved_run",
    "compare": "pipeline.runs.saved_run",
    "history": "pipeline.schedule.history",
    "report": "pipeline.output.report.pages",
    "export": "pipeline.output.exports",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("crawlrank")
    if name == "db":
        return import_module("crawlrank.db")
    if name not in _HOMES:
        raise AttributeError(f"module 'crawlrank' has no attribute {name!r}")
    return getattr(import_module(f"crawlrank.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "db", "__version__"]
