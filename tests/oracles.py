"""Answers computed without crawlrank, and what tests share to compare with them."""

import math
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

from crawlrank.graphs.api.ranking import solution_of

ROOT = Path(__file__).parents[1]
IMPORT_PATH = os.pathsep.join([str(ROOT), str(ROOT / "src")])  # for a child process to find the tests and this code


def transitions(pages, links, landing):
    """The dense undamped chain, in extended precision. Links are (source, target, weight)."""
    matrix = np.zeros((pages, pages), np.longdouble)
    for source, target, weight in links:
        matrix[source, target] += weight
    matrix[matrix.sum(axis=1) == 0] = landing
    return matrix / matrix.sum(axis=1, keepdims=True)


def dense_pagerank(pages, links, damping=0.85, seeds=None, dangling="teleport"):
    """A direct solve, refined in extended precision."""
    uniform = np.ones(pages, np.longdouble)
    teleport = uniform if seeds is None else np.array([seeds.get(page, 0) for page in range(pages)], np.longdouble)
    system = np.eye(pages) - damping * transitions(pages, links, teleport if dangling == "teleport" else uniform).T
    wanted, scores = (1 - np.longdouble(damping)) * teleport / teleport.sum(), np.zeros(pages, np.longdouble)
    for _ in range(3):
        scores += np.linalg.solve(system.astype(float), (wanted - system @ scores).astype(float))
    return scores


def period_by_powers(adjacency):
    """The gcd of the lengths of closed walks, straight from the definition."""
    power, lengths = np.eye(len(adjacency), dtype=bool), []
    for length in range(1, len(adjacency) + 1):
        power = power @ (adjacency > 0)
        lengths += [length] * bool(power.trace())
    return math.gcd(*lengths)


def bow_tie(graph, core):
    page = next(iter(core))
    inside, outside = nx.ancestors(graph, page) - core, nx.descendants(graph, page) - core
    attached = nx.node_connected_component(graph.to_undirected(), page)

    def region(node):
        for name, members in ("core", core), ("in", inside), ("out", outside):
            if node in members:
                return name
        if nx.ancestors(graph, node) & inside and nx.descendants(graph, node) & outside:
            return "tube"
        return "tendril" if node in attached else "disconnected"

    return {node: region(node) for node in graph}


def random_links(pages, links, seed=0, weighted=False):
    """Mostly short links, with some long ones, some repeats and some dangling pages."""
    random = np.random.default_rng(seed)
    source = random.integers(0, pages, links)
    source -= source % 5 == 4
    near = (source + random.integers(-20, 20, links)) % pages
    target = np.where(random.random(links) < 0.8, near, (pages * random.random(links) ** 3).astype(int))
    frame = pd.DataFrame({"source": source, "target": target})
    return frame.assign(weight=random.lognormal(0, 2, links)) if weighted else frame


def scores_of(run):
    return dict(zip(run.ranks["node"], run.ranks["rank"], strict=True))


def links_of(run):
    """The stored links with their repeats: (source, target), and the weight if there is one."""
    graph = solution_of(run).graph
    names, links = graph.label_index.names.take(np.arange(graph.pages)).to_pylist(), Counter()
    for block in graph.blocks:
        targets = block.first + np.repeat(np.arange(len(block.offsets) - 1), np.diff(block.offsets).astype(int))
        columns = [[names[page] for page in pages] for pages in (block.sources, targets)]
        links.update(zip(*columns, *([] if block.weights is None else [block.weights.tolist()]), strict=True))
    return links


def command(*arguments, **options):
    return subprocess.run(
        [sys.executable, "-m", "crawlrank", *map(str, arguments)], capture_output=True, text=True, **options
    )
