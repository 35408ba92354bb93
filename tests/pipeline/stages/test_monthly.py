"""Warm starts and quality gates."""

from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import crawlrank
from crawlrank import CheckError
from crawlrank.graphs.arrays.columns import texts, to_arrow
from crawlrank.graphs.names.encoding import narrowed
from crawlrank.graphs.names.name_table import NameTable
from tests.graphs.rank.test_pagerank import error, graph_of, problems
from tests.oracles import command, dense_pagerank, random_links, scores_of

RING = "".join(f"{page} {(page + 1) % 10}\n" for page in range(10))


@pytest.mark.parametrize("new_page", [80_000, "text"])
@pytest.mark.parametrize("method", ["accelerated", "power"])
def test_a_warm_start_reaches_the_same_bound_in_fewer_rounds(here, new_page, method):
    january = random_links(70_000, 400_000)
    january.to_csv("january.csv", index=False)
    pd.concat([january[20:], pd.DataFrame({"source": [5], "target": [new_page]})]).to_csv("february.csv", index=False)
    earlier = crawlrank.run("january.csv", out="january")
    cold = crawlrank.run("february.csv", out="cold", method=method)
    warm = crawlrank.run("february.csv", out="warm", method=method, warm_start="january")
    assert warm.summary["iterations"] < cold.summary["iterations"]
    difference = (pd.Series(scores_of(warm)) - pd.Series(scores_of(cold))).abs().sum(skipna=False)
    assert difference <= warm.summary["error_bound"] + cold.summary["error_bound"] <= 2e-9
    graph = crawlrank.Graph.from_edges(pd.read_csv("february.csv", dtype=str))
    assert graph.pagerank(method=method, warm_start=earlier).iterations < cold.summary["iterations"]


@given(
    problems(),
    st.dictionaries(st.integers(0, 30), st.floats(0, 10), min_size=1),
    st.sampled_from(["teleport", "uniform"]),
)
def test_any_warm_start_keeps_the_bound_and_the_exact_zeros(problem, earlier, dangling):
    pages, links, weighted, seeds = problem
    graph = graph_of(pages, links, weighted)
    warm = graph.pagerank(seeds=seeds, dangling=dangling, warm_start=pd.Series(earlier))
    assert error(warm, dense_pagerank(pages, links, seeds=seeds, dangling=dangling)) <= warm.error_bound
    far = graph.pagerank(seeds=seeds, dangling=dangling, iterations=pages + 1).scores
    assert (warm.scores[far.index[far == 0]] == 0).all()


def test_unreachable_pages_score_zero_after_a_warm_start(rank):
    rank("source,target\np,q\nq,p\nr,s\ns,r\n")
    Path("seeds.txt").write_text("p")
    scores = scores_of(crawlrank.run("links.txt", out="out", warm_start="out", seeds="seeds.txt"))
    assert (scores["r"], scores["s"]) == (0, 0)


def test_a_changed_warm_start_is_a_changed_input(rank):
    rank(RING + "0 5\n")
    assert "rank" not in crawlrank.run("links.txt", out="next", warm_start="out").summary["reused"]
    assert "rank" in crawlrank.run("links.txt", out="next", warm_start="out").summary["reused"]
    crawlrank.run("links.txt", out="out", damping=0.5)
    assert "rank" not in crawlrank.run("links.txt", out="next", warm_start="out").summary["reused"]


@given(
    st.sets(st.integers(-3, 30) | st.just(2**63 - 1), min_size=1),
    st.lists(st.integers(-5, 2**64).map(str) | st.sampled_from(["07", "a", "5"])),
    st.booleans(),
)
def test_names_are_found_across_parts_and_types(values, asked, as_text):
    names = sorted(map(str, values)) if as_text else sorted(values)
    table = texts(names) if as_text else to_arrow(pd.array(names).to_numpy())
    found = NameTable([table[:0], table[:2], table[2:]]).find(narrowed(texts(asked)))
    spelled = list(map(str, names))
    assert found.tolist() == [spelled.index(name) if name in spelled else -1 for name in asked]


@pytest.mark.parametrize(
    ("gate", "links", "message"),
    [
        ("max_link_change: 0.2", RING + "0 2\n0 3\n0 4\n", "the links went from 10 to 13"),
        ("max_dangling_change: 0.1", RING + "0 20\n0 21\n", "the dangling share went from 0.0% to 16.7%"),
        ("max_top_turnover: 0.4\ngate_top: 2", RING + "0 5\n1 5\n", "2 of the top 2 pages dropped out"),
    ],
)
def test_a_gate_fails_the_run_before_it_replaces_good_results(here, gate, links, message):
    Path("config.yaml").write_text(f"inputs: links.txt\nout: out\n{gate}\n")
    Path("links.txt").write_text(RING)
    assert crawlrank.run(config="config.yaml").summary["gates"] is None
    good = crawlrank.run(config="config.yaml").summary
    assert good["gates"][gate.partition(":")[0]]["found"] == 0

    Path("links.txt").write_text(links)
    done = command("run", "--config", "config.yaml")
    assert (done.returncode, message in done.stderr) == (3, True)
    assert crawlrank.open_run("out").summary == good
    for earlier in "baseline", "warm_start":
        with pytest.raises(CheckError, match=message):
            crawlrank.run(config="config.yaml", out="next", **{earlier: "out"})
