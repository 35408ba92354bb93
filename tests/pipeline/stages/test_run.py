"""A run's files, its bits, and the safety of its folder."""

import json
import shutil
from collections import Counter
from pathlib import Path

import networkx as nx
import pandas as pd
import pyarrow as pa
import pytest

import crawlrank
from crawlrank import CheckError, InputError
from crawlrank.graphs.rank.block_state import BlockState
from crawlrank.pipeline.readers.text import lines
from crawlrank.pipeline.runs.run_folder import RESULTS
from crawlrank.pipeline.stages import numbering
from crawlrank.pipeline.stages.ingest import chunks
from crawlrank.pipeline.storage.store import DiskStore
from tests.oracles import ROOT, links_of, random_links, scores_of

LINKS = "source,target\np,q\nq,p\nq,r\n"


def results():
    return {name: Path("out", name).read_bytes() for name in RESULTS if Path("out", name).exists()}


def test_the_files_have_the_documented_shape(rank):
    run = rank(LINKS)
    ranks = pd.read_parquet("out/ranks.parquet")
    assert ranks.drop(columns="rank").to_dict("list") == {
        "node": ["q", "p", "r"],
        "position": [1, 2, 3],
        "in_degree": [1, 1, 1],
        "out_degree": [2, 1, 0],
        "dangling": [False, False, True],
        "component": [0, 0, 1],
        "weak_component": [0, 0, 0],
        "region": ["core", "core", "out"],
    }
    component = {"component": 0, "size": 2, "links": 2, "period": 2, "closed": False, "region": "core", "top_node": "q"}
    assert pd.read_parquet("out/components.parquet").to_dict("records") == [
        component | {"rank_mass": pytest.approx(131 / 188)}
    ]
    assert list(pd.read_csv("out/residuals.csv")) == ["iteration", "residual", "seconds"]
    assert len(run.residuals) == run.summary["iterations"]
    assert run.summary == json.loads(Path("out/summary.json").read_text())
    assert run.summary["crosscheck"]["passed"] and run.summary["undamped"]["unique"] and not run.summary["irreducible"]
    assert run.top(2).to_dict("list") == ranks[:2].to_dict("list")


@pytest.mark.parametrize("kind", ["integers", "urls", "mixed", "weighted"])
def test_the_same_bits_for_any_order_split_format_and_thread_count(kind, here, monkeypatch):
    frame = random_links(70_000, 250_000, weighted=kind == "weighted")
    if kind == "urls":
        frame = "https://a.example/" + frame.astype(str)
    if kind == "mixed":
        frame = pd.concat([frame.astype(str), pd.DataFrame({"source": ["007"], "target": ["7"]})])
    frame.to_csv("whole.csv", index=False)
    first = crawlrank.run("whole.csv", out="first", threads=1)

    Path("dump/deeper").mkdir(parents=True)
    shuffled = frame.sample(frac=1, random_state=0)
    shuffled[:50_000].to_csv("dump/a.tsv.gz", sep="\t", index=False)
    shuffled[50_000:90_000].to_parquet("dump/deeper/b.parquet", row_group_size=7000)
    with pa.output_stream("dump/c.csv.zst") as file:
        file.write(shuffled[90_000:100_000].to_csv(index=False).encode())
    shuffled[100_000:].to_csv("dump/d.csv", index=False, quoting=1)
    monkeypatch.setattr(lines, "CHUNK", 200_000)
    monkeypatch.setattr(chunks, "TASK_LINKS", 30_000)
    monkeypatch.setattr(numbering, "RANGE_BYTES", 2_000_000)
    second = crawlrank.run("dump", out="second", threads=2)

    assert first.ranks.equals(second.ranks)
    assert first.components.equals(second.components)
    assert first.residuals["residual"].equals(second.residuals["residual"])
    graph = crawlrank.Graph.from_edges(frame)
    in_memory = graph.structure(graph.pagerank())
    assert in_memory.nodes.equals(first.ranks)
    assert in_memory.components.equals(first.components)


def test_every_row_is_accounted_for(rank):
    rows = "source,target,weight\na,b,1\na,b,2\nb,a,3\na,a,1\nb,c,0\n"
    summary = rank(rows, repeats="collapse", self_links="drop", undirected=True).summary
    assert summary["rows"] == {"read": 5, "used": 1, "left_out": {"zero_weight": 1, "self_link": 1, "repeat": 2}}
    assert (summary["nodes"], summary["links"]) == (3, 2)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("seeds.txt", "p\n\nr\n", {"p": 1, "r": 1}),
        ("seeds.txt", "\ufeff# trusted\r\n p \r\np\r\nr", {"p": 2, "r": 1}),
        ("seeds.txt", "p\t3\nr\t1\n", {"p": 3, "r": 1}),
        ("seeds.txt", "p 3\nr 1\n", {"p": 3, "r": 1}),
        ("seeds.csv", "p,3\nr,1\n", {"p": 3, "r": 1}),
        ("seeds.csv", "Weight;URL\n3;p\n1;r\n", {"p": 3, "r": 1}),
        ("seeds.csv", "node\np\n", {"p": 1}),
        ("seeds.txt", "a, b\np\n", {"a, b": 1, "p": 1}),
        ("seeds.txt", "p 11\n", {"p 11": 1}),
        ("seeds.txt", "page\np\n", {"page": 1, "p": 1}),
        ("seeds.txt", "p,3\nr\n", {"p": 3, "r": 1}),
        ("seeds.txt", "p;0,5\nr;1\n", {"p": 0.5, "r": 1}),
        ("seeds.csv", "id,url,status\n1,p,200\n2,r,404\n", {"p": 1, "r": 1}),
        ("seeds.csv", ",0\np,3\nr,1\n", {"p": 3, "r": 1}),
    ],
)
def test_seed_files(rank, name, content, expected):
    Path(name).write_bytes(content.encode())
    run = rank(LINKS + '"a, b",p\np 11,page\n', seeds=name)
    assert scores_of(run) == crawlrank.pagerank(pd.read_csv("links.txt"), seeds=expected).scores.to_dict()


@pytest.mark.parametrize("nodes", ["z z\np\n", "id,label\nz z,last\np,first\n", "url\nz z\nz z\n"])
def test_nodes_adds_pages_without_links(rank, nodes):
    Path("nodes.txt").write_text(nodes)
    assert set(rank(LINKS, nodes="nodes.txt").ranks["node"]) == {"p", "q", "r", "z z"}


@pytest.mark.parametrize(
    "nodes", ["user_id\n1\n4\n", "1,alice\n4,bob\n", "All users\nid\n4\n", "# all\n4 0.5\n1 0.2\n"]
)
def test_lists_of_numbered_pages(rank, nodes):
    Path("nodes.txt").write_text(nodes)
    assert set(rank("1,2\n", nodes="nodes.txt").ranks["node"]) == {1, 2, 4}


def test_a_failed_rerun_leaves_the_results_whole(rank, monkeypatch):
    rank(LINKS)
    before = results()
    with pytest.raises(InputError):
        rank(LINKS + "r,\n")
    with pytest.raises(CheckError, match="no convergence"):
        rank(LINKS + "r,s\n", max_iterations=1)
    saved = BlockState.saved
    monkeypatch.setattr(BlockState, "saved", lambda member: {"scores": saved(member)["scores"][::-1]})
    with pytest.raises(CheckError, match="cross-check"):
        rank(LINKS + "r,s\n")
    assert results() == before
    assert len(crawlrank.open_run("out").ranks) == 3


@pytest.mark.parametrize("moves", range(7))
def test_a_replacement_cut_short_shows_one_generation_and_is_completed(rank, monkeypatch, moves):
    old = rank(LINKS)
    move, left = DiskStore.move, iter(range(moves))

    def failing(*arguments):
        if next(left, None) is None:
            raise OSError("cut short")
        move(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(DiskStore, "move", failing)
        with pytest.raises(OSError, match="cut short"):
            rank(LINKS + "r,s\n")
        meanwhile = crawlrank.open_run("out")
    pages = 4 if moves else 3  # the first move is the manifest's
    assert len(meanwhile.ranks) == meanwhile.summary["nodes"] == pages
    crawlrank.open_run("out")
    assert (
        len(pd.read_parquet("out/ranks.parquet")) == json.loads(Path("out/summary.json").read_text())["nodes"] == pages
    )
    assert len(old.ranks) == 3


def test_other_peoples_files_are_left_alone(rank):
    Path("out/graph/0123456789abcdef").mkdir(parents=True)
    mine = [Path("out/notes.txt"), Path("out/graph/0123456789abcdef/mine.png")]
    for path in mine:
        path.write_text("mine")
    rank(LINKS)
    rank(LINKS + "r,s\n")
    assert [path.read_text() for path in mine] == ["mine", "mine"]
    assert len(list(Path("out/graph").iterdir())) == 2
    Path("out/bad_rows.jsonl").write_text("mine")
    with pytest.raises(InputError, match=r"bad_rows\.jsonl"):
        rank(LINKS)


@pytest.mark.parametrize("name", ["report.html", "manifest.json"])
def test_a_foreign_file_of_the_same_name_is_not_replaced(rank, name):
    Path("out").mkdir()
    Path("out", name).write_text("{}")
    with pytest.raises(InputError, match=name):
        rank(LINKS)
    assert [path.name for path in Path("out").iterdir()] == [name]


def test_results_inside_the_input_folder_are_not_read_as_links(here):
    Path("links.csv").write_text(LINKS)
    assert [crawlrank.run(".", out=out).summary["links"] for out in ("a", "a", "b", ".", ".")] == [3] * 5
    assert crawlrank.run("**", out="c").summary["links"] == 3


@pytest.mark.parametrize("stored", sorted(ROOT.glob("tests/stored/format-*")), ids=lambda path: path.name)
def test_runs_that_released_versions_stored_open_whole(here, stored):
    """These folders are never written again. Each is a run of the example, less its work files."""
    shutil.copytree(stored, "old")
    old, links = crawlrank.open_run("old"), pd.read_csv(stored.parent / "links.csv")
    assert scores_of(old) == pytest.approx(
        nx.pagerank(nx.DiGraph(links.values.tolist()), tol=1e-13, max_iter=999), abs=1e-9
    )
    assert links_of(old) == Counter(map(tuple, links.values))
    assert (len(old.components), len(old.residuals)) == (4, old.summary["iterations"])
    assert crawlrank.run(stored.parent / "links.csv", out="old", warm_start="old").summary["iterations"] < 4
