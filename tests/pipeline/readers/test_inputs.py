"""Files as other tools write them. `index.json` gives the links that each means, and whether it must be read."""

import json
from collections import Counter

import pandas as pd
import pytest

import crawlrank
from crawlrank import InputError
from tests.oracles import ROOT, links_of, scores_of

INPUTS = ROOT / "tests/inputs"
CASES = {case["file"]: case for case in json.loads((INPUTS / "index.json").read_text())}
REFUSED = {
    "mtx-no-banner.mtx": "starts with a banner",
    "adjlist.txt": "adjacency list.*--format adjlist",
    "adjlist-hadoop.tsv": "adjacency list.*--format adjlist",
    "scrapy-links.csv": "adjacency list.*--format adjlist",
    "spark-tuples": "tuples",
    "r-na.csv": "line 7: 'NA' stands for a missing value",
    "matrix-bare.csv": "adjacency matrix",
    "matrix-labelled.csv": "adjacency matrix",
    "internal-all.csv": "list of pages",
    "internal-all-full.csv": "list of pages",
    "graph.dot": "Graphviz DOT",
}
# A link that evaporates is not stored, and its target is a page all the same.
NOFOLLOW_TARGETS = {
    name: ["https://example.test/login"] for name in ("sf-french.csv", "sf-german.csv", "sf-excel-de.csv")
}


def assert_means(run, name, further_pages=()):
    case = CASES[name]
    assert links_of(run) == Counter(map(tuple, case["links"]))
    linked = {page for link in case["links"] for page in link[:2]}
    assert set(run.ranks["node"]) == {*linked, *case.get("pages_without_links", []), *further_pages}


@pytest.mark.parametrize("name", sorted(set(CASES) - set(REFUSED)))
def test_read(here, name):
    assert_means(crawlrank.run(INPUTS / name, out="out"), name, NOFOLLOW_TARGETS.get(name, ()))


@pytest.mark.parametrize("name", REFUSED)
def test_refused(here, name):
    assert "refuse" in CASES[name]["must"]
    with pytest.raises(InputError, match=REFUSED[name]) as refusal:
        crawlrank.run(INPUTS / name, out="out")
    assert "--encoding" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("adjlist.txt", {"format": "adjlist"}),
        ("adjlist-hadoop.tsv", {"format": "adjlist"}),
        ("scrapy-links.csv", {"format": "adjlist", "header": True}),
        ("r-na.csv", {"bad_rows": "skip"}),
    ],
)
def test_the_advice_leads_to_the_links_that_are_meant(here, name, options):
    assert_means(crawlrank.run(INPUTS / name, out="out", **options), name)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("gephi-undirected.csv", {}),
        ("sf-french.csv", {}),
        ("sf-german.csv", {}),
        ("sf-excel-de.csv", {"sep": ";"}),
        ("ahrefs.csv", {}),
        ("sitebulb.csv", {}),
        ("pandas-float.csv", {}),
        ("pandas-index-noheader.csv", {"header": None}),
        ("r-table-num.txt", {"sep": " "}),
    ],
)
def test_a_dataframe_ranks_as_its_file_does(here, name, options):
    ranking = crawlrank.pagerank(pd.read_csv(INPUTS / name, **options))
    assert ranking.scores.to_dict() == scores_of(crawlrank.run(INPUTS / name, out="out"))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("internal-all.csv", {}, "list of pages"),
        ("internal-all-full.csv", {}, "list of pages"),
        ("scrapy-links.csv", {}, "adjacency list.*explode"),
        ("matrix-labelled.csv", {}, "adjacency matrix"),
        ("matrix-labelled.csv", {"index_col": 0}, "adjacency matrix|cannot tell"),
        ("matrix-bare.csv", {"header": None}, "adjacency matrix"),
        ("r-na.csv", {"keep_default_na": False}, r"row 5 .*missing value.*names='text'"),
    ],
)
def test_a_dataframe_is_refused_as_its_file_is(name, options, message):
    with pytest.raises(InputError, match=message):
        crawlrank.pagerank(pd.read_csv(INPUTS / name, **options))
