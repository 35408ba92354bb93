"""Common Crawl's layout, against the same links in a table of ordinary names."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import crawlrank
from crawlrank import InputError
from crawlrank.graphs.arrays.columns import TEXT
from crawlrank.graphs.names.reversal import reversed_hosts
from tests.oracles import links_of


def turned(host):
    return ".".join(reversed(host.split(".")))


def hosts_of(domains):
    """In Common Crawl's order."""
    suffixes = "com", "org", "co.uk"
    hosts = [f"{label}site{at}.{suffixes[at % 3]}" for at in range(domains) for label in ("", "www.", "blog.")]
    return sorted(hosts, key=turned)


def write_parts(folder, rows, parts):
    Path(folder).mkdir(parents=True)
    lines = [f"{first}\t{second}\n" for first, second in rows]
    for part in range(parts):
        text = "".join(lines[part * len(lines) // parts : (part + 1) * len(lines) // parts])
        Path(folder, f"part-{part}.txt.gz").write_bytes(gzip.compress(text.encode(), 1))


def write_host_graph(folder, hosts, links, ids=None, parts=2):
    """`links` are between places in `hosts`, which are also the ids unless those are given."""
    ids = np.arange(len(hosts)) if ids is None else ids
    write_parts(Path(folder, "vertices"), zip(ids, map(turned, hosts), strict=True), parts)
    write_parts(Path(folder, "edges"), ids[links].tolist(), parts)


def random_pairs(pages, count):
    return np.unique(np.random.default_rng(0).integers(pages, size=(count, 2)), axis=0)


def run_as_table(folder, hosts, links, **settings):
    pd.DataFrame(np.array(hosts)[links], columns=["source", "target"]).to_csv(folder / "links.csv", index=False)
    (folder / "nodes.txt").write_text("\n".join(hosts))
    return crawlrank.run(folder / "links.csv", nodes=folder / "nodes.txt", out=folder / "table", **settings)


def scores_of(run):
    return run.ranks.set_index("node")["rank"]


def assert_same_scores(scores, expected):
    assert sorted(scores.index) == sorted(expected.index)
    assert (scores - expected).abs().sum() < 1e-8


HOSTS = hosts_of(800)  # more than are all compared with a mistyped name
LINKS = random_pairs(len(HOSTS), 5000)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hosts")
    write_host_graph(folder / "cc", HOSTS, LINKS)
    return crawlrank.run(folder / "cc", out=folder / "out"), run_as_table(folder, HOSTS, LINKS), folder


@given(st.lists(st.none() | st.text("ab.é", max_size=12), max_size=6), st.integers(0, 2))
def test_reversed_hosts(names, skipped):
    found = reversed_hosts(pa.array(names, TEXT)[skipped:])
    assert found.to_pylist() == [name and turned(name) for name in names[skipped:]]


def test_ties_are_in_the_order_of_reversed_names(runs):
    run, table, _ = runs
    assert links_of(run) == links_of(table)
    assert_same_scores(scores_of(run), scores_of(table))
    unlinked = [HOSTS[page] for page in np.setdiff1d(np.arange(len(HOSTS)), LINKS[:, 1])]
    assert unlinked != sorted(unlinked)
    assert run.ranks["node"].tolist()[-len(unlinked) :] == unlinked


def test_questions_take_ordinary_names(runs):
    run, table, _ = runs
    assert run.explain("www.site7.org").summary["rank"] == pytest.approx(scores_of(table)["www.site7.org"], abs=1e-9)
    with pytest.raises(InputError, match=r"Did you mean 'www\.site7\.org'"):
        run.explain("wwe.site7.org")
    with pytest.raises(InputError, match="not a page"):
        run.explain("org.site7.www")
    sections = run.sections(patterns={"uk": "*.co.uk", "blogs": "re:^blog"}).sections.set_index("section")
    assert sections["pages"]["uk"] == sum(host.endswith(".co.uk") for host in HOSTS)
    assert sections["rank"]["uk"] == pytest.approx(scores_of(table).filter(like=".co.uk").sum())
    assert run.hosts().equals(table.hosts())


def test_what_if_with_new_pages(runs):
    run, table, _ = runs
    edits = {"add_links": [("new.a.zw", "site0.com"), ("site1.org", "z.aa")], "remove_pages": ["www.site3.com"]}
    scores = run.what_if(**edits).ranking.scores
    assert_same_scores(scores, table.what_if(**edits).ranking.scores)
    lowest = scores.index[scores == scores.min()].tolist()
    assert lowest == sorted(lowest, key=turned)


def test_seeds_comparisons_and_warm_starts_across_orders(runs):
    run, table, folder = runs
    for old, new in (run, table), (table, run):
        summary = crawlrank.compare(old, new).summary
        assert (summary["shared_pages"], summary["risers"], summary["fallers"]) == (len(HOSTS), 0, 0)
    warm = crawlrank.run(folder / "cc", out=folder / "warm", warm_start=folder / "table")
    assert warm.summary["iterations"] < run.summary["iterations"] / 3
    (folder / "seeds.txt").write_text("www.site7.org\nsite2.co.uk\n")
    seeded = crawlrank.run(folder / "cc", out=folder / "warm", seeds=folder / "seeds.txt")
    expected = crawlrank.run(
        folder / "links.csv", nodes=folder / "nodes.txt", out=folder / "seeded", seeds=folder / "seeds.txt"
    )
    assert_same_scores(scores_of(seeded), scores_of(expected))


@pytest.mark.parametrize("settings", [{"level": "host"}, {"level": "domain"}, {"site": "co.uk"}])
def test_levels_and_sites_keep_the_order(tmp_path, settings):
    hosts = hosts_of(40)
    links = random_pairs(len(hosts), 90)
    write_host_graph(tmp_path / "cc", hosts, links)
    run = crawlrank.run(tmp_path / "cc", out=tmp_path / "out", **settings)
    scores = scores_of(run)
    assert_same_scores(scores, scores_of(run_as_table(tmp_path, hosts, links, **settings)))
    lowest = scores.index[scores == scores.min()].tolist()
    assert lowest == sorted(lowest, key=turned) != sorted(lowest)
