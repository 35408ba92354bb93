"""The solver on graphs whose links lie far apart, as a host graph's do."""

import igraph
import numpy as np
import pandas as pd
import pytest

import crawlrank


def against_igraph(pages, sources, targets, weights=None):
    links = pd.DataFrame({"source": sources, "target": targets} | ({} if weights is None else {"weight": weights}))
    ranking = crawlrank.pagerank(links, nodes=np.arange(pages))
    expected = igraph.Graph(pages, np.c_[sources, targets].tolist(), directed=True).pagerank(weights=weights)
    assert np.abs(ranking.scores.sort_index().to_numpy() - expected).sum() < 2e-9
    return ranking


@pytest.mark.parametrize("weights", [None, [1, 2, 3, 4, 5, 6, 7]])
def test_sources_that_are_more_than_16_bits_apart(weights):
    """Plain steps would mend wrong sweeps, but only in over a hundred iterations."""
    sources = [0, 65_535, 131_071, 199_999, 70_000, 70_000, 1]
    targets = [70_000, 1, 1, 1, 199_999, 131_071, 65_535]
    assert against_igraph(200_000, sources, targets, weights).iterations < 40


def test_closed_rings_among_scattered_links_take_few_iterations():
    pages = 300_000
    random = np.random.default_rng(0)
    in_ring = np.arange(pages) // 8 % 97 == 5
    rings = np.flatnonzero(in_ring)
    sources = np.flatnonzero(~in_ring)[::4].repeat(32)
    near = (sources + random.integers(-100, 100, len(sources))) % pages
    targets = np.where(random.random(len(sources)) < 1 / 16, near, random.integers(0, pages, len(sources)))
    following = rings - rings % 8 + (rings + 1) % 8
    # Power iteration needs over 100, since a ring keeps all but the share that teleports.
    assert against_igraph(pages, np.r_[sources, rings], np.r_[targets, following]).iterations <= 30
