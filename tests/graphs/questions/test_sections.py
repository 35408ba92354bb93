"""Sections, against plain loops over a dense solve."""

import random
from collections import Counter
from urllib.parse import urlsplit

import networkx as nx
import pandas as pd
import pytest

import crawlrank
from crawlrank import InputError
from crawlrank.graphs.questions.flow import flows, sections
from tests.oracles import dense_pagerank, random_links


def section_by_loops(url, urls, depth):
    def steps(each):
        parts = urlsplit(each)
        return [parts.hostname, *filter(None, parts.path.split("/"))]

    own = steps(url)
    is_folder = any(steps(other)[: len(own)] == own and len(steps(other)) > len(own) for other in urls)
    host, *folders = own if is_folder or len(own) == 1 else own[:-1]
    shown_host = host if len({steps(each)[0] for each in urls}) > 1 else ""
    return "/".join([shown_host, *folders[:depth], ""])


def ring(names):
    return crawlrank.Graph.from_networkx(nx.cycle_graph(names, nx.DiGraph))


@pytest.mark.parametrize("dense_pairs", [0, 1 << 22])
@pytest.mark.parametrize("seed", range(12))
def test_sections_match_plain_loops(seed, dense_pairs, monkeypatch):
    monkeypatch.setattr(sections, "DENSE_PAIRS", dense_pairs)
    monkeypatch.setattr(flows, "SLICE_LINKS", 17)
    pick = random.Random(seed)
    origins = ["http://a.example", "https://A.example:443", "https://b.example"][: 1 + seed % 3]
    paths = ("".join("/" + pick.choice(["a", "b", "é", "d.html"]) for _ in range(pick.randrange(5))) for _ in range(40))
    urls = sorted({pick.choice(origins) + path + pick.choice(["", "/", "?to=/x/y"]) for path in paths})
    depth = seed % 4
    links = list(random_links(len(urls), 120, seed, weighted=True).itertuples(index=False, name=None))
    named = [(urls[source], urls[target], weight) for source, target, weight in links]
    ranking = crawlrank.pagerank(pd.DataFrame(named, columns=["source", "target", "weight"]), nodes=urls, tol=1e-13)
    scores = [float(score) for score in dense_pagerank(len(urls), links)]
    section_of = [section_by_loops(url, urls, depth) for url in urls]
    pair_flows = Counter()
    for source, target, weight in links:
        out_weight = sum(link[2] for link in links if link[0] == source)
        pair_flows[section_of[source], section_of[target]] += 0.85 * scores[source] * weight / out_weight

    answer = ranking.sections(depth=depth)
    found = answer.flows.set_index(["source", "target"])
    assert found["flow"].to_dict() == pytest.approx(pair_flows, abs=1e-12)
    assert found["links"].to_dict() == Counter((section_of[source], section_of[target]) for source, target, _ in links)
    assert found["flow"].is_monotonic_decreasing and answer.sections["rank"].is_monotonic_decreasing
    assert sorted(answer.sections["section"]) == sorted(set(section_of))
    for row in answer.sections.itertuples():
        own = [score for score, section in zip(scores, section_of, strict=True) if section == row.section]
        inside = pair_flows[row.section, row.section]
        entering = sum(flow for pair, flow in pair_flows.items() if pair[1] == row.section) - inside
        leaving = sum(flow for pair, flow in pair_flows.items() if pair[0] == row.section) - inside
        assert row[2:-1] == pytest.approx(
            (len(own), len(own) / len(urls), sum(own), inside, entering, leaving, 0), abs=1e-12
        )
        top = urls.index(row.top_node)
        assert section_of[top] == row.section and scores[top] == pytest.approx(max(own))


def test_a_folders_own_page_belongs_to_it():
    paths = ["", "/about.html", "/contact/", "/?a=/b/c", "/blog", "/blog/", "/blog?page=2", "/blog/2026/post"]
    graph = ring([*(f"http://s.example{path}" for path in paths), "mailto:a@s.example"])
    for depth, expected in (1, {"/blog/": 4}), (2, {"/blog/": 3, "/blog/2026/": 1}):
        found = graph.sections(depth=depth).sections.set_index("section")["pages"].to_dict()
        assert found == expected | {"/": 4, "other": 1}


def test_the_first_pattern_wins_and_the_rest_is_other():
    graph = ring(["ab", "ac", "b", "c", "d"])
    table = graph.sections(patterns={"A": ["a*", "d"], "B": "*b", "None left": "ac"}).sections.set_index("section")
    assert table["pages"].to_dict() == {"A": 3, "B": 1, "other": 1, "None left": 0}
    assert pd.isna(table["top_node"]["None left"])
    assert list(graph.sections(patterns=["a*", "*"]).sections["section"]) == ["*", "a*"]


def test_as_many_sections_as_pages():
    answer = ring([f"http://s/{page}/index.html" for page in range(70_000)]).sections()
    assert len(answer.sections) == len(answer.flows) == 70_000
    pairs = zip(answer.flows["source"], answer.flows["target"], strict=True)
    assert set(pairs) == {(f"/{page}/", f"/{(page + 1) % 70_000}/") for page in range(70_000)}


@pytest.mark.parametrize(
    ("names", "arguments", "message"),
    [
        ([1, 2], {}, "named by URL, and these have names such as 2. Give patterns"),
        (["a", "b"], {}, "named by URL"),
        (["/a", "/b"], {"depth": -1}, "depth cannot be -1"),
        (["/a", "/b"], {"depth": 2, "patterns": ["/a"]}, "only one of them"),
        (["/a", "/b"], {"patterns": {"C": "/c"}}, "no page matches '/c'"),
    ],
)
def test_what_makes_no_sections_is_refused(names, arguments, message):
    with pytest.raises(InputError, match=message):
        ring(names).sections(**arguments)
