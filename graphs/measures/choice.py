"""From a measure's settings to the method that works it out."""

import numpy as np

from crawlrank.graphs.measures.exact_harmonic import ExactHarmonic
from crawlrank.graphs.measures.hits import Hits
from crawlrank.graphs.measures.hyperball import HyperBall
from crawlrank.graphs.measures.method import Method
from crawlrank.graphs.measures.settings import MOST_EXACT_PAGES, HarmonicSettings, HitsSettings
from crawlrank.graphs.model.block_graph import BlockGraph


def method_for(graph: BlockGraph, settings: HarmonicSettings | HitsSettings) -> Method:
    if isinstance(settings, HitsSettings):
        return Hits.planned(graph, settings)
    if settings.method == "exact" or (settings.method == "auto" and len(graph) <= MOST_EXACT_PAGES):
        return ExactHarmonic(np.flatnonzero(graph.outflow.degree))  # no path starts at any other page
    return HyperBall.planned(graph, settings.error, settings.seed)
