"""Whole runs, against published and exact answers."""

import json
from fractions import Fraction
from pathlib import Path

import igraph
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import crawlrank
from tests.oracles import ROOT, command, scores_of

CASES = json.loads((ROOT / "tests/cases.json").read_text())
REFUSALS = {
    "a negative weight": ["links.csv, line 3", "'-1'"],
    "a row with no target": ["links.csv, line 3"],
    "a seed that is not in the graph": ["seeds.txt, line 2", "'zz'"],
    "damping 1 has no unique answer": ["[0, 1)", "MarkovChain"],
    "no links": ["links.csv", "holds no links"],
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["case"])
def test_cases_that_other_tools_get_wrong(case, here):
    for name, content in case["files"].items():
        Path(name).write_text(content)
    done = command("run", "links.csv", "--out", "out", *case["options"])
    if "ranks" not in case:
        assert done.returncode == 2
        assert "Traceback" not in done.stderr
        assert all(words in done.stderr for words in REFUSALS[case["case"]])
        return
    assert done.returncode == 0, done.stderr
    run = crawlrank.open_run("out")
    ours, exact = (
        {str(name): rank for name, rank in scores_of(run).items()},
        {n: Fraction(r) for n, r in case["ranks"].items()},
    )
    assert ours.keys() == exact.keys()
    assert sum(abs(Fraction(ours[name]) - exact[name]) for name in exact) <= run.summary["error_bound"] <= 1e-9
    assert all(ours[name] == 0 for name in exact if exact[name] == 0)


def test_cnr_2000(data, here):
    edges = data / "cnr-2000/edges.tsv.gz"
    run = crawlrank.run(edges, out="out")
    counts = [run.summary[key] for key in ("nodes", "links", "strong_components", "dangling", "weak_components")]
    assert counts == [325_557, 3_216_152, 100_977, 78_056, 1]
    published = pd.read_csv(data / "cnr-2000/component-sizes.tsv", sep="\t").set_index("size")["components"]
    assert run.ranks["component"].value_counts().value_counts().to_dict() == published.to_dict()

    source, target = pd.read_csv(edges, sep="\t", header=None).to_numpy().T
    ours = run.ranks.sort_values("node")["rank"].to_numpy()
    theirs = igraph.Graph(len(ours), zip(source.tolist(), target.tolist(), strict=True), directed=True).pagerank()
    assert np.abs(ours - theirs).sum() < 1e-9
    matrix = scipy.sparse.csr_array((0.85 / np.bincount(source)[source], (target, source)), shape=(len(ours),) * 2)
    exact = np.array(theirs)
    for _ in range(80):  # from igraph's 1e-11 down to rounding
        exact = matrix @ exact
        exact += (1 - exact.sum()) / len(exact)
    assert np.abs(ours - exact).sum() <= run.summary["error_bound"] <= 1e-9


def test_graphalytics(data, here):
    stem = f"{data}/graphalytics/example-directed"
    run = crawlrank.run(f"{stem}.e", out="out", nodes=f"{stem}.v", iterations=2, weight="none")
    assert scores_of(run) == pytest.approx({int(node): rank for node, rank in np.loadtxt(f"{stem}-PR")}, rel=1e-12)
    assert run.summary["weak_components"] == len(set(np.loadtxt(f"{stem}-WCC")[:, 1]))
    assert len(run.residuals) == 2


def test_the_example_shows_every_region_a_trap_and_a_period(here):
    run = crawlrank.run(config=ROOT / "config.yaml", out="out")
    assert set(run.ranks["region"]) == {"core", "in", "out", "tube", "tendril", "disconnected"}
    gallery = run.components.set_index("top_node").loc["https://gallery.example/1"]
    assert (gallery["size"], gallery["period"], gallery["closed"]) == (3, 3, True)
