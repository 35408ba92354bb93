"""Levels, sites and URL normalisation, through a run and in memory."""

from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

import crawlrank
from crawlrank import InputError
from tests.oracles import links_of, scores_of

LINKS = """source,target
https://a.example.com/1,https://a.example.com/2
https://a.example.com/1,https://b.example.com/
https://a.example.com/2,https://b.example.com/x
https://b.example.com/,HTTP://Other.org:80/p/../q#top
https://b.example.com/,mailto:me@example.com
http://other.org/q,https://notexample.com/
"""


@pytest.mark.parametrize(
    ("name", "host", "domain"),
    [
        ("HTTPS://user:pw@WWW.Example.CO.UK.:8443/x?y=//z", "www.example.co.uk", "example.co.uk"),
        ("http://www.Bücher.de/", "www.xn--bcher-kva.de", "xn--bcher-kva.de"),
        ("http://a.b.公司.cn", "a.b.xn--55qx5d.cn", "b.xn--55qx5d.cn"),
        ("http://192.0.2.7:8080/", "192.0.2.7", "192.0.2.7"),
        ("http://[2001:DB8:0::1]:80/", "[2001:db8::1]", "[2001:db8::1]"),
        ("https://x.me.github.io/", "x.me.github.io", "me.github.io"),
        ("Shop.Example.com:81/path", "shop.example.com", "example.com"),
        ("co.uk", "co.uk", "co.uk"),
        ("http://localhost:3000/", "localhost", "localhost"),
    ],
)
def test_hosts_and_domains(name, host, domain):
    links = {"source": ["https://start.test/"], "target": [name]}
    assert [crawlrank.pagerank(links, level=level).scores.index[0] for level in ("host", "domain")] == [host, domain]


@pytest.mark.parametrize(
    ("options", "links", "left_out"),
    [
        (
            {"level": "host"},
            ["a.example.com b.example.com", "b.example.com other.org", "other.org notexample.com"],
            {"inside_host": 1, "repeat": 1, "no_host": 1},
        ),
        (
            {"level": "host", "repeats": "count", "site": "example.com", "outside": "drop"},
            ["a.example.com b.example.com"] * 2,
            {"inside_host": 1, "outside_site": 3},
        ),
        (
            {"level": "domain"},
            ["example.com other.org", "other.org notexample.com"],
            {"inside_domain": 3, "no_host": 1},
        ),
        (
            {"site": "https://A.example.com/", "outside": "drop"},
            ["https://a.example.com/1 https://a.example.com/2"],
            {"outside_site": 5},
        ),
    ],
)
def test_folding(rank, options, links, left_out):
    run = rank(LINKS, **options)
    assert links_of(run) == Counter(tuple(link.split()) for link in links)
    assert run.summary["rows"] == {"read": 6, "used": len(links), "left_out": left_out}
    assert scores_of(run) == crawlrank.pagerank(pd.read_csv("links.txt"), **options).scores.to_dict()


def test_links_that_leave_a_site_take_their_share(rank):
    run = rank(LINKS, site="https://A.example.com/")
    assert run.summary["rows"] == {"read": 6, "used": 3, "left_out": {"outside_site": 3}}
    # Both get the same by teleporting, and the second also half of what the first passes on.
    second = 1 + 0.85 / 2
    expected = {"https://a.example.com/1": 1 / (1 + second), "https://a.example.com/2": second / (1 + second)}
    assert scores_of(run) == pytest.approx(expected, abs=1e-9)


def test_links_that_leave_a_site_take_their_share_among_hosts(rank):
    links = LINKS + "https://a.example.com/2,http://other.org/q\n"
    run = rank(links, level="host", repeats="count", site="example.com")
    assert run.summary["rows"] == {"read": 7, "used": 4, "left_out": {"inside_host": 1, "outside_site": 2}}
    second = 1 + 0.85 * 2 / 3
    expected = {"a.example.com": 1 / (1 + second), "b.example.com": second / (1 + second)}
    assert scores_of(run) == pytest.approx(expected, abs=1e-9)


def test_normalisation_is_on_request(rank):
    assert rank(LINKS).summary["nodes"] == 8
    run = rank(LINKS, normalize_urls=True)
    assert run.summary["nodes"] == 7
    assert ("https://b.example.com/", "http://other.org/q") in links_of(run)
    assert scores_of(run) == crawlrank.pagerank(pd.read_csv("links.txt"), normalize_urls=True).scores.to_dict()


def test_seeds_and_nodes_are_folded_too(rank):
    Path("list.txt").write_text("https://WWW.Lonely.net/page\n")
    assert scores_of(rank(LINKS, level="domain", nodes="list.txt", seeds="list.txt"))["lonely.net"] == 1


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("1,2\n", {"level": "host"}, "named by number"),
        (LINKS, {"site": "absent.example"}, "6 outside site"),
        (LINKS, {"site": "example.com/blog"}, "must be a host"),
    ],
)
def test_refusals(rank, content, options, message):
    with pytest.raises(InputError, match=message):
        rank(content, **options)
