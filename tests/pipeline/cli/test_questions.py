"""Questions put to saved runs, from Python and from the command line."""

import io
import shutil
from pathlib import Path

import pandas as pd
import pytest

import crawlrank
from crawlrank import InputError
from crawlrank.graphs.blocks.block import Block
from crawlrank.pipeline.storage.store import DiskStore
from tests.oracles import ROOT, command, random_links, scores_of

HOME, HELP = "https://orchard.example/", "https://shop.example/help"


def printed(*arguments):
    done = command(*arguments)
    assert done.returncode == 0, done.stderr
    return pd.read_csv(io.StringIO(done.stdout), sep="\t")


@pytest.fixture
def example(here):
    shutil.copy(ROOT / "examples/crawl.csv", here)
    run = crawlrank.run("crawl.csv", out="run")
    Path("crawl.csv").unlink()
    shutil.rmtree("run/.crawlrank")
    return run


def test_a_saved_run_answers_as_the_graph_in_memory_does(here, monkeypatch):
    monkeypatch.setattr("crawlrank.pipeline.stages.publish.GROUP_ROWS", 9000)
    links = random_links(70_000, 200_000, weighted=True)
    links.to_parquet("links.parquet")
    Path("seeds.txt").write_text("5\t2\n60000\t1\n")
    run = crawlrank.run("links.parquet", out="run", seeds="seeds.txt", dangling="uniform")
    Path("seeds.txt").unlink()
    ranking = crawlrank.pagerank(links, seeds={5: 2, 60000: 1}, dangling="uniform")
    for page in run.ranks["node"].iloc[[0, 8999, 9000, 30_000, -1]]:
        saved, held = run.explain(page), ranking.explain(page)
        assert saved.summary == held.summary
        assert saved.sources.equals(held.sources) and saved.destinations.equals(held.destinations)
    saved, held = (each.what_if(add_links=[(5, "new")], remove_pages=[60000]) for each in (run, ranking))
    assert saved.summary == held.summary
    assert all(saved.frame(name).equals(held.frame(name)) for name in saved.TABLES)
    assert run.depth(5).pages.equals(ranking.depth(5).pages)
    assert run.trust([1, 2]).equals(ranking.trust([1, 2]))
    assert all(
        (ours == theirs).all()
        for ours, theirs in zip(run._solution.graph.structure, ranking._solution.graph.structure, strict=True)
    )
    blocks: list[Block] = saved.ranking._solution.graph.blocks
    assert not any(block.sources.flags.writeable for block in blocks)  # they are mapped files


def test_what_if_follows_what_the_file_declared_and_the_crawl_settings(rank):
    run = rank("%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 2\n")
    assert run.what_if(add_links=[(1, 3)]).ranking.scores.to_numpy() == pytest.approx([1 / 3] * 3)

    rows = (
        "Type,Source,Destination,Follow\nHyperlink,http://s/a,http://s/b,true\nHyperlink,http://s/a,http://s/c,false\n"
    )
    run = rank(rows, nofollow="evaporate")
    found, given = run.what_if(add_links=[("http://s/0", "http://s/a")]), run.explain("http://s/a").destinations
    shares = {"link": 0.85 / 2, "nofollow and outside links": 0.85 / 2, "teleport": 0.15}
    assert dict(zip(given["by"], given["share"], strict=True)) == pytest.approx(shares)
    fresh = rank(rows + "Hyperlink,http://s/0,http://s/a,true\n", nofollow="evaporate")
    assert found.ranking.scores.to_dict() == pytest.approx(scores_of(fresh), abs=2e-9)

    run = rank("http://a.example/1,http://b.example/2\n", level="host")
    found = run.what_if(
        add_links=[("http://b.example/x", "https://a.example/"), ("http://a.example/1", "http://a.example/2")]
    )
    assert found.ranking.scores.to_dict() == pytest.approx({"a.example": 0.5, "b.example": 0.5})


def test_each_command_prints_what_python_returns(example):
    Path("blog.txt").write_text(f"{HOME}blog\n")
    Path("sitemap.csv").write_text(f"url,priority\n{HOME},1\n{HOME}lost,0.5\n")
    Path("added.csv").write_text(f"source,target,weight\n{HELP},{HOME}new,3\n")
    changed = example.what_if(add_links=[(HELP, HOME), (HELP, f"{HOME}new", 3)], remove_pages=f"{HOME}pears")
    edits = "--add-link", HELP, HOME, "--add-links", "added.csv", "--remove-page", f"{HOME}pears"
    asked = [
        (("explain", "run", HOME, "--table", "sources"), example.explain(HOME).sources),
        (("what-if", "run", *edits, "--table", "risers"), changed.risers),
        (
            ("rerank", "run", "--seeds", "blog.txt", "--damping", 0.5, "--table", "pages"),
            example.rerank(seeds={"blog": f"{HOME}blog"}, damping=0.5),
        ),
        (("trust", "run", "--seeds", "blog.txt", "--table", "pages"), example.trust(f"{HOME}blog")),
        (
            ("depth", "run", HOME, "--nodes", "sitemap.csv", "--table", "orphans"),
            example.depth(HOME, nodes=[f"{HOME}lost"]).orphans,
        ),
        (("hosts", "run", "--table", "hosts"), example.hosts()),
        (("compare", "run", "run", "--table", "structure"), crawlrank.compare("run", example).structure),
    ]
    for arguments, expected in asked:
        assert len(expected) > 3
        assert printed(*arguments).to_csv() == expected.to_csv(), arguments


def test_off_a_terminal_names_are_whole_and_harmless(rank):
    name = "\x1b]0;owned\x07" + "long/" * 100
    rank(f'source,target\n"{name}",b\nb,"{name}"\n')
    for arguments in ("explain", "out", "b"), ("explain", "out", name), ("what-if", "out", "--add-link", "b", "c"):
        output = command(*arguments).stdout
        assert "\\x1b]0;owned\\x07" + "long/" * 100 in output and "\x1b" not in output
    refused = command("explain", "out", name[:-1])
    assert refused.returncode == 2 and "Did you mean" in refused.stderr and "\x1b" not in refused.stderr


def test_a_bad_row_in_a_list_of_edits_is_placed(example):
    Path("added.csv").write_text("source,target,weight\na,b,1\nb,c,heavy\n")
    refused = command("what-if", "run", "--add-links", "added.csv")
    assert refused.returncode == 2 and "added.csv, line 3" in refused.stderr


def test_damage_to_the_graph_is_an_error_and_no_answer(example):
    for file in [*Path("run/graph").rglob("*.arrow"), *Path("run/graph").glob("*/done.json"), Path("run/scores.arrow")]:
        whole = file.read_bytes()
        file.write_bytes(whole[: len(whole) // 2] + b"\xff" + whole[len(whole) // 2 + 1 :])
        with pytest.raises(InputError, match="missing or damaged"):
            crawlrank.open_run("run").explain(HOME)
        file.write_bytes(whole)


def test_a_run_whose_graph_was_replaced_says_so(rank):
    old, _ = rank("1 2\n"), rank("1 2\n2 3\n")
    with pytest.raises(InputError, match="a later run has replaced"):
        old.explain(1)


def test_a_stored_run_of_format_1_answers(here, example):
    shutil.copytree(ROOT / "tests/stored/format-1", "old")
    assert crawlrank.open_run("old").explain(HOME).summary == pytest.approx(example.explain(HOME).summary, abs=1e-9)
    assert "2 traps hold 57.1% of the rank" in Path(crawlrank.report("old")).read_text()


def test_a_seeded_run_that_holds_no_seeds_opens_but_is_never_taken_for_an_unseeded_one(here):
    shutil.copytree(ROOT / "tests/stored/seeded/format-1", "out")
    expected = crawlrank.open_run("out").ranks
    store = DiskStore("out")
    store.save("scores.arrow", scores=store.load("scores.arrow")["scores"])
    manifest = store.load_json("manifest.json")
    manifest["files"]["scores.arrow"] = store.checksum("scores.arrow")
    store.save_json("manifest.json", manifest)
    assert crawlrank.open_run("out").ranks.equals(expected)
    with pytest.raises(InputError, match="Run the ranking again"):
        crawlrank.open_run("out").what_if(add_links=[("d", "a")])


@pytest.mark.parametrize(
    "listed",
    [
        "sep=,\nurl,lastmod\nhttp://s/a,2026-01-01\nhttp://s/b?x&y,2026-01-01\n",
        '<?xml version="1.0"?><urlset xmlns="urn:map" xmlns:i="urn:image"><url><loc> http://s/a </loc></url>'
        "<url><i:image><i:loc>http://s/c.png</i:loc></i:image><loc>http://s/b?x&amp;y</loc></url></urlset>",
    ],
)
def test_sitemaps_give_orphans(rank, listed):
    Path("sitemap").write_text(listed)
    assert list(rank("http://s/,http://s/a\n", nodes="sitemap").depth("http://s/").orphans["node"]) == [
        "http://s/b?x&y"
    ]
