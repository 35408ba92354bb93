"""Harmonic centrality and HITS as columns of a run, as commands, and in Common Crawl's layout."""

import gzip
import io
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

import crawlrank
from crawlrank import InputError
from crawlrank.graphs.questions import centrality
from crawlrank.pipeline.output import host_ranks
from crawlrank.pipeline.settings.config import read_measures
from tests.oracles import ROOT, command, random_links
from tests.pipeline.clusters import Running
from tests.pipeline.stages.test_host_graphs import hosts_of, random_pairs, turned, write_host_graph

EXAMPLE = ROOT / "examples/crawl.csv"
BOTH = ["harmonic", "hits"]


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    return crawlrank.run(EXAMPLE, tmp_path_factory.mktemp("measures") / "out", measures=BOTH)


@pytest.fixture(scope="module")
def three_blocks(tmp_path_factory):
    """Its file, and its threaded run with an estimate."""
    folder = tmp_path_factory.mktemp("blocks")
    random_links(90_000, 300_000, weighted=True).to_parquet(folder / "links.parquet")
    settings = {"measures": BOTH, "harmonic_method": "estimate", "harmonic_error": 0.08}
    return folder / "links.parquet", crawlrank.run(folder / "links.parquet", folder / "out", **settings)


def test_the_columns_are_networkxs(example):
    graph = example.to_networkx()
    ranks = example.ranks.set_index("node")
    hubs, authorities = nx.hits(graph)
    assert ranks["harmonic"].to_dict() == pytest.approx(nx.harmonic_centrality(graph))
    assert ranks["hub"].to_dict() == pytest.approx(hubs, abs=1e-9)
    assert ranks["authority"].to_dict() == pytest.approx(authorities, abs=1e-9)
    summary = example.summary["measures"]
    assert summary["harmonic"] == {"method": "exact", "error": 0.0}
    assert summary["hits"]["unique"] and summary["hits"]["residuals"][-1] <= 1e-10


def test_a_run_answers_from_its_columns_what_it_would_work_out(example, here, monkeypatch):
    plain = crawlrank.run(EXAMPLE, "out")
    assert not {"harmonic", "hub"} & set(plain.ranks)
    harmonic, hits = plain.harmonic(), plain.hits()
    assert example.harmonic(method="estimate").attrs["method"] == "estimate"
    monkeypatch.setattr(centrality, "measure", lambda *_: pytest.fail("worked out again"))
    assert example.harmonic().equals(harmonic)
    assert example.hits().equals(hits) and example.hits().attrs == hits.attrs


def test_a_rerun_reuses_each_measure_whose_settings_are_the_same(here):
    def reused(**settings):
        return [stage for stage in crawlrank.run(EXAMPLE, "out", **settings).summary["reused"] if stage in BOTH]

    assert reused(measures="hits") == []
    assert reused(measures="hits,harmonic", damping=0.5) == ["hits"]
    assert reused(measures=BOTH, hits_tol=1e-6) == ["harmonic"]
    assert reused(measures=BOTH, hits_tol=1e-6, reverse=True) == []


def test_bad_settings(here):
    with pytest.raises(InputError, match="the measures are harmonic and hits"):
        crawlrank.run(EXAMPLE, measures=["closeness"])
    with pytest.raises(InputError, match="harmonic_error cannot be 0"):
        crawlrank.run(EXAMPLE, harmonic_error=0)


def test_a_config_names_the_measures_for_the_dag(here):
    Path("config.yaml").write_text("damping: 0.5\nmeasures: hits\n")
    assert (read_measures("config.yaml"), read_measures(ROOT / "config.yaml")) == (["hits"], [])


def test_workers_that_lose_one_give_the_bits_of_threads(three_blocks, here):
    path, expected = three_blocks
    flags = "--measures", "harmonic,hits", "--harmonic-method", "estimate", "--harmonic-error", 0.08
    in_second_run = expected.summary["measures"]["harmonic"]["rounds"] - 1
    crawlrank.run(path, "out")  # so that it is not an iteration of PageRank that halts
    running = Running(str(in_second_run), path, "--out", "out", "--workers", 2, *flags)
    running.children[-1].kill()
    status, log = running.finish()
    assert status == 0, log
    assert "harmonic: resuming from the checkpoint" in log
    found = crawlrank.open_run("out")
    assert found.ranks.equals(expected.ranks)
    assert found.summary["measures"] == expected.summary["measures"]


@pytest.mark.parametrize(("measure", "halt_at"), [("hits", 3), ("harmonic", 2)])
def test_a_run_that_is_killed_on_workers_resumes_on_threads(three_blocks, here, measure, halt_at):
    """Exact harmonic centrality takes an iteration for each 16,384 pages with out-links."""
    path = three_blocks[0]
    if measure == "harmonic":
        path = "chains.csv"
        pages = pd.Series(range(60_000))
        pd.DataFrame({"source": pages, "target": pages // 7 + 30_000}).to_csv(path, index=False)
    expected = getattr(crawlrank.run(path, "out"), measure)()
    running = Running(str(halt_at), path, "--out", "out", "--workers", 2, "--measures", measure)
    running.process.kill()
    running.finish()
    again = command("run", path, "--out", "out", "--measures", measure)
    assert f"{measure}: resuming from the checkpoint after iteration {halt_at - 1}" in again.stderr
    found = getattr(crawlrank.open_run("out"), measure)()
    assert found.equals(expected) and found.attrs == expected.attrs


def test_the_commands(example, here):
    shown = command("harmonic", example.path, "--table", "pages", "-n", 3).stdout
    table = pd.read_csv(io.StringIO(shown), sep="\t", index_col="node")
    assert table["harmonic"].to_dict() == pytest.approx(example.harmonic().head(3).to_dict())
    assert (
        "standard error of at most 9.9%" in command("harmonic", example.path, "--method=estimate", "--error=.1").stdout
    )
    assert command("hits", example.path, "--out", "hits.parquet").returncode == 0
    assert pd.read_parquet("hits.parquet").set_index("node").to_dict() == example.hits().to_dict()


def test_scores_that_are_not_unique_are_said_to_be(rank, caplog):
    assert not rank("1 2\n3 4\n", measures="hits").summary["measures"]["hits"]["unique"]
    assert "not unique" in caplog.text
    assert "not unique" in command("hits", "out").stdout
    assert "not unique" in command("hits", "out", "--table", "residuals").stderr


@pytest.mark.parametrize("is_common_crawl", [True, False])
def test_export_in_common_crawls_layout(here, monkeypatch, is_common_crawl):
    hosts = hosts_of(20)
    links = random_pairs(len(hosts), 300)
    if is_common_crawl:
        write_host_graph("graph", hosts, links)
        run = crawlrank.run("graph", "out", measures="harmonic")
    else:
        run = crawlrank.run([_table(hosts, links)], "out")
    monkeypatch.setattr(host_ranks, "BATCH_ROWS", 7)
    crawlrank.export(run, "ranks.txt.gz")
    found = pd.read_csv("ranks.txt.gz", sep="\t")
    assert list(found) == ["#harmonicc_pos", "#harmonicc_val", "#pr_pos", "#pr_val", "#host_rev"]
    assert found["#harmonicc_pos"].tolist() == list(range(1, len(hosts) + 1))
    assert found["#harmonicc_val"].is_monotonic_decreasing
    found.index = found["#host_rev"].map(turned)
    assert found["#harmonicc_val"].to_dict() == pytest.approx(nx.harmonic_centrality(run.to_networkx()))
    ranks = run.ranks.set_index("node")
    assert found["#pr_pos"].to_dict() == ranks["position"].to_dict()
    assert found["#pr_val"].to_dict() == pytest.approx(ranks["rank"].to_dict(), rel=1e-12)
    assert command("export", "out", "head.txt", "-n", 2).returncode == 0
    assert (
        Path("head.txt").read_bytes().splitlines()
        == gzip.decompress(Path("ranks.txt.gz").read_bytes()).splitlines()[:3]
    )


def _table(hosts, links):
    Path("links.csv").write_text("source,target\n" + "".join(f"{hosts[a]},{hosts[b]}\n" for a, b in links))
    return "links.csv"


def test_the_header_is_common_crawls(data):
    assert (data / "common-crawl/host-ranks-head.txt").read_bytes().startswith(host_ranks.HEADER)


def test_urls_are_not_exported_as_hosts(example, here):
    with pytest.raises(InputError, match="Rank with --level host"):
        crawlrank.export(example, "ranks.txt")
    assert not Path("ranks.txt").exists()
