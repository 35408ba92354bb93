"""Graph files with headers of their own, Common Crawl's graphs, and crawlers' exports."""

import gzip
import json
from collections import Counter
from functools import partial
from itertools import pairwise
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import pandas as pd
import pytest
import scipy.io

import crawlrank
from crawlrank import InputError
from tests.oracles import links_of, scores_of
from tests.site_oracle import OLD_MODEL, Crawl, Link, Model

FROG_2019 = "screaming-frog/2019-all_outlinks.csv"
FROG_2025 = "screaming-frog/2025-all_inlinks.csv"
MATRIX = "%%MatrixMarket matrix coordinate "
FROG = """"All Outlinks"
"Type","Source","Destination","Anchor","Status Code","Follow","Target"
"HREF","http://s/a","http://s/old","two
lines","301","true","_blank"
"Hyperlink","http://s/a","http://s/n","","200","FALSE",""
"IMG","http://s/i","http://s/i.png","200","true"
"HTTP Redirect","http://s/old","http://s/b","200","true"
"AHREF","http://s/b","http://s/a","","200","True","_self"
"""


@pytest.mark.parametrize(
    ("content", "links", "pages"),
    [
        (MATRIX + "pattern general\n% note\n4 4 2\n1 2\n2 3\n", [(1, 2), (2, 3)], 4),
        (MATRIX + "REAL Symmetric novel\n\n2 2 2\n2 1 .5\n1 1 2e0\n", [(1, 2, 0.5), (2, 1, 0.5), (1, 1, 2.0)], 2),
        ("% asym posweighted novel\n% 1 3 3\n1 2  1.5\n", [(1, 2, 1.5)], 3),
        ("% sym unweighted\n1\t2 1 999\n", [(1, 2), (2, 1)], 2),
        ("% asym positive\n1 2\n1 2\n", [(1, 2), (1, 2)], 2),
        ("% bip unweighted\n% 1 1 2\n1 1\n", [("left:1", "right:1"), ("right:1", "left:1")], 3),
        ("# Undirected graph: x\n# Nodes: 2 Edges: 1\n# FromNodeId\tToNodeId\n5\t9\n", [(5, 9), (9, 5)], 2),
        ("# Directed graph (each unordered pair of nodes is saved once)\n# Nodes: 4 Edges: 1\n0\t1\n", [(0, 1)], 4),
        ("# Nodes: 400 Edges: 900\n0\t1\n", [(0, 1)], 2),
        ("# Directed graph\n# FromNodeId\tToNodeId\tWeight\n0\t1\t3\n", [(0, 1, 3.0)], 2),
    ],
)
def test_headers_are_honoured(rank, content, links, pages):
    run = rank(content)
    assert links_of(run) == Counter(links)
    assert run.summary["nodes"] == pages


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (MATRIX + "pattern general\n2 2 2\n1 2\n", "declares 2 links, and it holds 1"),
        (MATRIX + "pattern general\n2 2 1\n1 3\n", "line 3: the index '3' is not from 1 to 2"),
        (MATRIX + "pattern general\n2 3 1\n1 2\n", "line 2: .*square"),
        (MATRIX + "complex general\n2 2 1\n1 2 1 1\n", "line 1: complex"),
        (MATRIX + "pattern general\n9000000000 9000000000 1\n1 2\n", "limit is 2,147,483,647"),
        ("% asym signed\n1 2 -1\n", "line 2: the weight '-1' is negative"),
        (FROG.replace('"True"', '"maybe"'), "line 8: Follow is 'maybe'"),
        ('{"url": "http://s/", "links_url": "a@@b", "links_nofollow": "False"}', "line 1: .*different lengths"),
    ],
)
def test_refusals(rank, content, message):
    with pytest.raises(InputError, match=message):
        rank(content)


@pytest.mark.parametrize(
    ("name", "options", "facts"),
    [
        ("web-Google_10k.txt", {}, {"nodes": 10_000, "links": 78_323, "strong_components": 2_281}),
        ("wikispeedia.tsv", {"header": True}, {"nodes": 4_592, "links": 119_882, "strong_components": 519}),
        ("foodweb-baydry.konect", {}, {"nodes": 128, "links": 2_137, "weighted": True}),
        ("GD01_b.mtx", {}, {"nodes": 18, "links": 37}),
        ("clickstream.tsv", {"weight": 4}, {"nodes": 1_336, "links": 1_039, "weighted": True}),
        ("advertools.jl", OLD_MODEL | {"nofollow": "keep"}, {"links": 1_795}),
    ],
)
def test_public_edge_lists(data, here, name, options, facts):
    run = crawlrank.run(data / "edge-lists" / name, out="out", **options)
    assert {key: run.summary[key] for key in facts} == facts
    if name.endswith(".mtx"):
        matrix = scipy.io.mmread(data / "edge-lists" / name, spmatrix=False)
        assert links_of(run) == Counter(zip(matrix.row + 1, matrix.col + 1, strict=True))


@pytest.fixture
def web_graph(here):
    parts = {
        "vertices/part-0": "0\tcom.example\n1\tcom.example.www\n",
        "vertices/part-1": "2\torg.lonely\t7\n3\tuk.co.shop.www\t1\n",
        "edges/part-0": "0\t1\n0\t3\n",
        "edges/part-1": "1\t3\n3\t0\n",
    }
    for name, text in parts.items():
        Path("cc", name).parent.mkdir(parents=True, exist_ok=True)
        Path("cc", f"{name}.txt.gz").write_bytes(gzip.compress(text.encode()))


def test_common_crawl_results_are_under_ordinary_host_names(web_graph):
    run = crawlrank.run("cc", out="out")
    named = {"source": ["example.com", "example.com", "www.example.com", "www.shop.co.uk"]}
    named["target"] = ["www.example.com", "www.shop.co.uk", "www.shop.co.uk", "example.com"]
    assert scores_of(run) == crawlrank.pagerank(named, nodes=["lonely.org"]).scores.to_dict()
    domains = crawlrank.run("cc", out="out", level="domain")
    assert links_of(domains) == Counter([("example.com", "shop.co.uk"), ("shop.co.uk", "example.com")])
    assert domains.summary["rows"] == {"read": 4, "used": 2, "left_out": {"inside_domain": 1, "repeat": 1}}


def test_common_crawl_with_a_part_missing(web_graph):
    with pytest.raises(InputError, match="needs its edges"):
        crawlrank.run("cc/vertices", out="out")
    with pytest.raises(InputError, match="the id 3 is in none of the vertex files"):
        crawlrank.run(["cc/vertices/part-0*", "cc/edges"], out="out")


@pytest.mark.parametrize(
    ("name", "host"), [("host-vertices-head.txt", "aaaa.aa.aaa"), ("domain-vertices-head.txt", "aa.aaa")]
)
def test_real_common_crawl_vertices(data, here, name, host):
    Path("edges.txt").write_text("0\t4\n")
    assert crawlrank.run([data / "common-crawl" / name, "edges.txt"], out="out").ranks["node"][0] == host


def test_screaming_frog(rank):
    run = rank(FROG, **OLD_MODEL)
    assert links_of(run) == Counter([("http://s/a", "http://s/b"), ("http://s/b", "http://s/a")])
    assert run.summary["nodes"] == 2
    assert run.summary["rows"] == {"read": 5, "used": 2, "left_out": {"not_hyperlink": 1, "nofollow": 1, "redirect": 1}}
    assert {target for _, target in links_of(rank(FROG, redirects="keep", nofollow="keep"))} == {
        "http://s/a",
        "http://s/n",
        "http://s/old",
    }


def test_screaming_frog_reproduces_the_published_2019_scores(data, here):
    ours = scores_of(crawlrank.run(data / FROG_2019, out="out", redirects="keep", **OLD_MODEL))
    published = pd.read_csv(data / "screaming-frog/2019-pagerank.csv")
    assert len(published) == 369
    assert (published["url"].map(ours) - published["pr"]).abs().sum(skipna=False) < 1e-9


@pytest.mark.parametrize("saved_as", ["csv", "xlsx", "parquet", "jsonl"])
def test_screaming_frog_2025(data, here, saved_as):
    path = data / FROG_2025
    export = pd.read_csv(path)
    if saved_as != "csv":
        path = f"export.{saved_as}"
        as_lines = partial(export.to_json, orient="records", lines=True)
        {"xlsx": export.to_excel, "parquet": export.to_parquet, "jsonl": as_lines}[saved_as](path, index=False)
    run = crawlrank.run(path, out="out", **OLD_MODEL)
    followed = export[(export["Type"] == "Hyperlink") & export["Follow"]]
    assert links_of(run) == Counter(zip(followed["Source"], followed["Destination"], strict=True))
    assert run.summary["rows"]["read"] == 3_313


def test_advertools(rank):
    rows = [
        {
            "url": "http://s/a",
            "links_url": "http://s/stale",
            "links_nofollow": "False",
            "crawl_time": "2026-01-01 10:00:00",
        },
        {
            "url": "http://s/a",
            "links_url": "http://s/old#x@@http://s/n@@tel:1",
            "links_nofollow": "False@@True@@False",
            "crawl_time": "2026-01-02 10:00:00",
        },
        {"url": "http://s/b", "links_url": None, "redirect_urls": "http://s/old@@http://s/older"},
        {"url": "http://s/lonely"},
    ]
    run = rank("\n".join(map(json.dumps, rows)), **OLD_MODEL)
    assert links_of(run) == Counter([("http://s/a", "http://s/b")])
    assert set(run.ranks["node"]) == {"http://s/a", "http://s/b", "http://s/lonely"}


def frog_crawl(path):
    """A real export, as pandas reads it. That of 2019 has a title above its header."""
    export = pd.read_csv(path, skiprows=1 if path.match(FROG_2019) else 0)

    def targets(kind):
        return export[export["Type"] == kind].set_index("Source")["Destination"].to_dict()

    hyperlinks = export[export["Type"].isin(["AHREF", "Hyperlink"])]
    links = [Link(*row) for row in hyperlinks[["Source", "Destination", "Follow"]].itertuples(index=False)]
    statuses = export.set_index("Destination")["Status Code"].dropna().to_dict()
    return Crawl(links, targets("HTTP Redirect") | targets("HSTS Redirect"), targets("HTML Canonical"), statuses)


def advertools_crawl(path):
    def resolved(base, href):
        parts = urlsplit(urljoin(base, href.strip()))
        return parts._replace(path=parts.path or "/", fragment="").geturl()

    crawl = Crawl([])
    for row in map(json.loads, path.read_text().splitlines()):
        url = row["url"]
        if row.get("links_url"):
            for href, nofollow in zip(row["links_url"].split("@@"), row["links_nofollow"].split("@@"), strict=True):
                if resolved(url, href).startswith("http"):
                    crawl.links.append(Link(url, resolved(url, href), nofollow == "False"))
        if row.get("redirect_urls"):
            crawl.redirects.update(pairwise(resolved(url, hop) for hop in [*row["redirect_urls"].split("@@"), url]))
        if row.get("canonical"):
            crawl.canonicals[url] = resolved(url, row["canonical"])
        crawl.statuses[url] = row["status"]
    return crawl


def assert_ranked_by_the_crawl_model(run, crawl, fetched=()):
    scores = scores_of(run)
    assert scores == pytest.approx(Model(crawl, pages=fetched).scores, abs=1e-9)
    linking_hosts = {urlsplit(link.source).hostname for link in crawl.links}
    assert {urlsplit(link.target).hostname for link in crawl.links} > linking_hosts
    assert {urlsplit(page).hostname for page in scores} == linking_hosts


@pytest.mark.parametrize("name", [FROG_2019, FROG_2025])
def test_a_real_screaming_frog_export_gets_the_crawl_model(data, here, name):
    assert_ranked_by_the_crawl_model(crawlrank.run(data / name, out="out"), frog_crawl(data / name))


def test_a_real_advertools_crawl_gets_the_crawl_model(data, here):
    path = data / "edge-lists/advertools.jl"
    crawl = advertools_crawl(path)
    assert_ranked_by_the_crawl_model(crawlrank.run(path, out="out"), crawl, fetched=crawl.statuses)


def test_a_redirect_status_without_a_redirect_row_is_reported(data, here):
    crawl = frog_crawl(data / FROG_2025)
    expected = {url: status for url, status in crawl.statuses.items() if status in (301, 302)}
    assert set(expected.values()) == {301, 302}
    assert not crawl.redirects
    found = crawlrank.run(data / FROG_2025, out="out").audit().redirects
    rows = found[["url", "status", "problem"]].itertuples(index=False, name=None)
    assert sorted(rows) == sorted((url, status, "no target") for url, status in expected.items())
