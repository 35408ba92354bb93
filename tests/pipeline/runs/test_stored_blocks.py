"""Runs of several blocks that the released format 1 wrote (commit 85ebb19) answer as new runs of their inputs do."""

import tarfile

import igraph
import numpy as np
import pandas as pd
import pytest

import crawlrank
from tests import stored_blocks
from tests.oracles import ROOT
from tests.site_oracle import OLD_MODEL
from tests.stored_blocks import PAGES, SEEDS

NAMES = {"plain": int, "seeded": int, "crawl": "http://s/{}".format}


@pytest.fixture(scope="module", params=list(NAMES))
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def old(kind, tmp_path_factory):
    folder = tmp_path_factory.mktemp(kind)
    with tarfile.open(ROOT / f"tests/stored/blocks/{kind}-format-1.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return crawlrank.open_run(folder)


@pytest.fixture(scope="module")
def new(kind):
    if kind == "seeded":
        seeds = {int(page): weight for page, weight in SEEDS.items()}
        return crawlrank.pagerank(stored_blocks.weighted_links(), seeds=seeds)
    if kind == "crawl":
        return crawlrank.pagerank(stored_blocks.crawl_links(), **OLD_MODEL | {"nofollow": "evaporate"})
    return crawlrank.pagerank(stored_blocks.plain_links())


def distance(one, other):
    assert len(one) == len(other)
    return (one - other).abs().sum(skipna=False)


def test_the_stored_scores_are_igraphs(kind, old):
    links = stored_blocks.weighted_links()
    pages = PAGES
    reset = None
    if kind == "seeded":
        reset = [SEEDS.get(str(page), 0) for page in range(PAGES)]
    if kind == "crawl":  # a link that evaporates is one to a dead end, which is then left out
        links["target"] = links["target"].replace(0, PAGES)
        pages += 1
    graph = igraph.Graph(pages, links[["source", "target"]].to_numpy().tolist(), directed=True)
    weights = links["weight"].tolist() if kind == "seeded" else None
    expected = pd.Series(graph.personalized_pagerank(reset=reset, weights=weights)[:PAGES]).rename(NAMES[kind])
    assert old.summary["format_version"] == 1
    assert distance(old.ranks.set_index("node")["rank"], expected / expected.sum()) < 2e-9


def test_its_links_and_structure_are_whole(kind, old, new):
    columns = ["source", "target", "weight"]
    assert old.links()[columns].equals(new.links()[columns])
    by_page = ["in_degree", "out_degree", "component", "weak_component", "region"]
    assert old.ranks.set_index("node")[by_page].sort_index().equals(new.ranks.set_index("node")[by_page].sort_index())
    changes = crawlrank.compare(old, new).summary
    assert (changes["shared_pages"], changes["risers"], changes["fallers"]) == (PAGES, 0, 0)


def test_it_answers_questions(kind, old, new, tmp_path):
    first, middle, last = map(NAMES[kind], (1, 40_000, 73_000))
    for side in "sources", "destinations":
        flows = (
            getattr(each.explain(middle), side).dropna(subset="node").set_index("node")["rank"] for each in (old, new)
        )
        assert distance(*flows) < 2e-9
    assert old.depth(first).pages[["node", "depth"]].merge(new.depth(first).pages[["node", "depth"]]).shape[0] == PAGES
    edits = {"add_links": [(last, first)], "remove_pages": [NAMES[kind](5)]}
    assert distance(old.what_if(**edits).ranking.scores, new.what_if(**edits).ranking.scores) < 2e-9
    assert distance(*(each.rerank(damping=0.5).set_index("node")["rank"] for each in (old, new))) < 2e-9
    gains = (each.suggest(middle, n=1, sources=[first, last]).links["gain"] for each in (old, new))
    assert np.allclose(*gains, rtol=1e-6, atol=2e-9)
    assert old.hosts()["pages"].tolist() == ([PAGES] if kind == "crawl" else [])
    crawlrank.report(old, tmp_path / "report.html")
    assert f"{PAGES:,}" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("kind", ["seeded"], indirect=True)
def test_it_has_the_further_measures(old, new):
    assert old.hits().equals(new.hits())
    assert old.harmonic(method="estimate", error=0.2).equals(new.harmonic(method="estimate", error=0.2))
