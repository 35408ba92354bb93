"""The commands `links` and `sections`."""

import io
import os
import subprocess
import sys
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import crawlrank
from crawlrank.pipeline.cli.output import show_batches
from tests.oracles import command, random_links


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Its links fill more than one slice."""
    folder = tmp_path_factory.mktemp("site")
    links = random_links(2000, 70_000).map(lambda page: f"http://127.0.0.1:8000/{page % 3}/p?id={page}")
    links.to_parquet(folder / "links.parquet")
    return crawlrank.run(folder / "links.parquet", out=folder / "run")


def printed(*arguments):
    done = command(*arguments)
    assert done.returncode == 0, done.stderr
    return pd.read_csv(io.StringIO(done.stdout), sep="\t")


def test_links_are_piped_and_saved_as_python_gives_them(run, here):
    expected = run.links()
    assert_frame_equal(printed("links", run.path, "--table", "links"), expected, rtol=1e-10, atol=0)
    assert "links (70,000 rows)" in command("links", run.path, "--out", "a.parquet").stderr
    assert pd.read_parquet("a.parquet").equals(expected)
    command("links", run.path, "--out", "a.csv")
    assert_frame_equal(pd.read_csv("a.csv", dtype={"weight": float}), expected, rtol=1e-10, atol=0)
    command("links", run.path, "--source", "*=7", "--source", "*=8", "--target", "/1/*", "--out", "a.xlsx")
    chosen = expected[expected["source"].str.endswith(("=7", "=8")) & expected["target"].str.contains("/1/")]
    assert pd.read_excel("a.xlsx", engine="openpyxl")["flow"].tolist() == pytest.approx(chosen["flow"].tolist())
    sentence, _, _, *rows = command("links", run.path, "-n", 3).stdout.splitlines()
    assert sentence.startswith("70,000 links carry")
    assert [float(row.split("\t")[3]) for row in rows] == expected["flow"].nlargest(3).tolist()


def test_a_reader_that_stops_early_gets_no_error(run):
    arguments = [sys.executable, "-m", "crawlrank", "links", run.path, "--table", "links"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"source\ttarget\tweight\tflow\n"
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize(
    ("flags", "arguments"),
    [
        (["--source", "*=7"], {"source": "*=7"}),
        (["-n", 40], {"n": 40}),
        (["--source", "*=7", "--target", "*=1000"], {"source": "*=7", "target": "*=1000"}),  # no link joins them
    ],
)
def test_part_of_a_graph_has_only_the_pages_that_its_links_touch(run, here, flags, arguments):
    assert command("links", run.path, *flags, "--out", "a.gexf").returncode == 0
    graph = nx.read_gexf("a.gexf")
    graph = nx.relabel_nodes(graph, dict(graph.nodes(data="label")))
    links = run.links(**arguments)
    assert set(graph) == {*links["source"], *links["target"]}
    assert nx.get_edge_attributes(graph, "weight") == links.value_counts(["source", "target"]).to_dict()


def test_sections_by_pattern(run):
    flags = "--section", "One=/1/*", "--section", "/*?id=3*", "--section", "Ids=*?id=5"
    expected = run.sections(patterns={"One": "/1/*", "/*?id=3*": "/*?id=3*", "Ids": "*?id=5"})
    assert_frame_equal(printed("sections", run.path, *flags, "--table", "flows"), expected.flows)


def test_sections_fit_a_narrow_terminal(run, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    show_batches(run.sections().batches("sections"))
    shown = capsys.readouterr().out
    assert all(f"/{folder}/" in shown for folder in range(3)) and len(shown.splitlines()) == 6


@pytest.mark.parametrize("arguments", [["sections"], ["sections", "--section", "/1/*"], ["links", "--target", "/1/*"]])
def test_the_commands_do_not_import_pandas(run, arguments):
    done = command(*arguments, run.path, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0 and " numpy\n" in done.stderr and " pandas\n" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["links", "--out", "a.gml"], ".graphml or .gexf"),
        (["sections", "--out", "a.gexf"], "must end in"),
        (["links", "--source", "/blog/*", "--out", "a.csv"], "no page matches"),
        (["export", "a.gexf", "-n", 1], "crawlrank links"),
    ],
)
def test_bad_requests_write_nothing(run, here, arguments, message):
    done = command(arguments[0], run.path, *arguments[1:])
    assert done.returncode == 2 and message in done.stderr and not list(Path().iterdir())
