"""PageRank for web crawls, with a proven error bound and the crawl's structure as a Markov chain."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crawlrank import db as db
    from crawlrank.graphs.errors import CheckError as CheckError
    from crawlrank.graphs.errors import ConvergenceError as ConvergenceError
    from crawlrank.graphs.errors import CrawlrankError as CrawlrankError
    from crawlrank.graphs.errors import InputError as InputError
    from crawlrank.graphs.graph import Graph as Graph
    from crawlrank.graphs.graph import pagerank as pagerank
    from crawlrank.graphs.markov.chain import MarkovChain as MarkovChain
    from crawlrank.graphs.markov.hidden import HiddenMarkovModel as HiddenMarkovModel
    from crawlrank.graphs.markov.metropolis import metropolis_chain as metropolis_chain
    from crawlrank.graphs.markov.metropolis import metropolis_hastings as metropolis_hastings
    from crawlrank.graphs.results import Ranking as Ranking
    from crawlrank.graphs.results import Structure as Structure
    from crawlrank.pipeline.exports import export as export
    from crawlrank.pipeline.report.pages import report as report
    from crawlrank.pipeline.runner import run as run
    from crawlrank.pipeline.saved_run import Run as Run
    from crawlrank.pipeline.saved_run import compare as compare
    from crawlrank.pipeline.saved_run import open_run as open_run

# Names load on first use, so that `import crawlrank` does not pay for numba and pandas.
_HOMES = {
    "CheckError": "graphs.errors",
    "ConvergenceError": "graphs.errors",
    "CrawlrankError": "graphs.errors",
    "InputError": "graphs.errors",
    "Graph": "graphs.graph",
    "pagerank": "graphs.graph",
    "MarkovChain": "graphs.markov.chain",
    "HiddenMarkovModel": "graphs.markov.hidden",
    "metropolis_hastings": "graphs.markov.metropolis",
    "metropolis_chain": "graphs.markov.metropolis",
    "Ranking": "graphs.results",
    "Structure": "graphs.results",
    "run": "pipeline.runner",
    "Run": "pipeline.saved_run",
    "open_run": "pipeline.saved_run",
    "compare": "pipeline.saved_run",
    "report": "pipeline.report.pages",
    "export": "pipeline.exports",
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
