"""All that is read back from a run's folder is checked, in every format, and by threads that share a `Run`."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

import crawlrank
from crawlrank import InputError
from crawlrank.pipeline.runs import format_1
from crawlrank.pipeline.runs.saved_run import files_of
from crawlrank.pipeline.storage.fingerprints import save_record, with_check
from crawlrank.pipeline.storage.store import DiskStore, OpenFile
from tests.oracles import ROOT, command, random_links, scores_of
from tests.pipeline.engines.test_cluster import s3  # noqa: F401 - a fixture
from tests.pipeline.readers.archives import page, redirect, response
from tests.pipeline.readers.test_formats import frog_crawl
from tests.site_oracle import OLD_MODEL, Crawl, Link, Model, depths_of, leaks_of

EXAMPLE = ROOT / "examples/crawl.csv"
STORED = ROOT / "tests/stored"
HOME = "https://orchard.example/"


def changed_digits(text):
    """The text with each of its digits changed in turn."""
    for match in re.finditer(r"\d", text):
        digit = (int(match[0]) + 1) % 10
        yield f"{text[: match.start()]}{digit}{text[match.end() :]}"


def replace_in(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))


def flip(path, offset):
    with Path(path).open("r+b") as file:
        file.seek(offset)
        byte = file.read(1)[0]
        file.seek(offset)
        file.write(bytes([byte ^ 1]))


@pytest.mark.parametrize("name", ["summary.json", "manifest.json", "residuals.csv", "graph/*/done.json"])
def test_any_changed_digit_is_refused(here, name):
    crawlrank.run(EXAMPLE, out="out")
    path = next(Path("out").glob(name))
    for text in changed_digits(path.read_text()):
        path.write_text(text)
        with pytest.raises(InputError, match=r"damaged|format_version 4"):
            crawlrank.open_run("out").explain(HOME)


READERS = {
    "top": lambda: crawlrank.open_run("out").top(),
    "export": lambda: crawlrank.export(crawlrank.open_run("out"), "all.xlsx"),
    "report": lambda: crawlrank.report("out"),
    "compare": lambda: crawlrank.compare("out", "out"),
    "gates": lambda: crawlrank.run(EXAMPLE, out="next", baseline="out", max_link_change=1),
    "warm start": lambda: crawlrank.run(EXAMPLE, out="next", warm_start="out"),
}


@pytest.mark.parametrize(
    ("name", "old", "new", "readers"),
    [
        ("summary.json", '"links": 36', '"links": 37', ["top", "export", "report", "compare", "gates"]),
        ("manifest.json", '"piece_bytes": 1', '"piece_bytes": 2', list(READERS)),
        ("manifest.json", '"format_version": 3', '"format_version": 2', list(READERS)),
        ("manifest.json", '"format_version": 3', '"format_version": 1', list(READERS)),
        ("residuals.csv", "\n1,0.", "\n1,1.", ["export", "report", "compare"]),
        ("graph/*/done.json", '"pages": 23', '"pages": 22', ["report", "compare", "warm start"]),
    ],
)
def test_every_reader_refuses_damage_and_a_rerun_mends_it(here, name, old, new, readers):
    expected = crawlrank.run(EXAMPLE, out="out").ranks
    replace_in(next(Path("out").glob(name)), old, new)
    for reader in readers:
        with pytest.raises(InputError, match=f"{Path(name).name} is missing or damaged"):
            READERS[reader]()
    assert crawlrank.run(EXAMPLE, out="out").ranks.equals(expected)


def test_another_runs_graph_is_refused(here):
    crawlrank.run(EXAMPLE, out="out")
    crawlrank.run(EXAMPLE, out="reversed", reverse=True)
    shutil.copytree(next(Path("reversed/graph").iterdir()), next(Path("out/graph").iterdir()), dirs_exist_ok=True)
    with pytest.raises(InputError, match=r"done\.json is missing or damaged"):
        crawlrank.open_run("out").explain(HOME)


@pytest.mark.parametrize("version", [1, 2])
def test_top_refuses_damage_to_a_parquet_footer_or_page_header(here, version):
    if version == 1:
        shutil.copytree(STORED / "format-1", "out")
    else:
        crawlrank.run(EXAMPLE, out="out")
    for offset in range(0, Path("out/ranks.parquet").stat().st_size, 7):
        flip("out/ranks.parquet", offset)
        with pytest.raises(InputError, match=r"ranks\.parquet is missing or damaged"):
            crawlrank.open_run("out").top(1)
        flip("out/ranks.parquet", offset)


def test_top_reads_and_checks_only_the_ends_of_a_large_table(here, monkeypatch):
    monkeypatch.setattr("crawlrank.pipeline.stages.publish.GROUP_ROWS", 5000)
    random_links(200_000, 400_000).to_parquet("links.parquet")
    expected = crawlrank.run("links.parquet", out="out").ranks.head(10)
    size = Path("out/ranks.parquet").stat().st_size
    fetched = []
    opened = DiskStore.opened

    def watched(store, name):
        file = opened(store, name)

        def read(start, stop):
            fetched.append(stop - start)
            return file.read(start, stop)

        return OpenFile(file.size, read)

    monkeypatch.setattr(DiskStore, "opened", watched)
    flip("out/ranks.parquet", size // 2)
    assert crawlrank.open_run("out").top().to_dict() == expected.to_dict()
    assert sum(fetched) < 0.6 * size
    with pytest.raises(InputError, match="damaged"):
        crawlrank.export(crawlrank.open_run("out"), "ranks.csv")
    assert not Path("ranks.csv").exists()
    flip("out/ranks.parquet", size - 100)
    with pytest.raises(InputError, match="damaged"):
        crawlrank.open_run("out").top()


@pytest.mark.parametrize("name", ["residuals.csv", "summary.json", "scores.arrow"])
def test_an_emptied_file_is_refused(rank, name):
    rank("1 2\n")
    Path("out", name).write_text("")
    with pytest.raises(InputError, match=f"{name} is missing or damaged"):
        crawlrank.open_run("out").explain(1)


def test_a_graph_of_another_block_size_is_refused_but_gives_a_warm_start(here):
    crawlrank.run(EXAMPLE, out="out")
    root = DiskStore("out")
    manifest = root.load_json("manifest.json")
    graph = root / "graph" / manifest["graph"]
    record = graph.load_json("done.json")
    save_record(graph, "done.json", record["facts"] | {"block_pages": 16}, record["files"])
    del manifest["check"]
    root.save_json("manifest.json", with_check(manifest | {"graph_checksum": graph.checksum("done.json")}))
    with pytest.raises(InputError, match="blocks of 16 pages"):
        crawlrank.open_run("out").explain(HOME)
    assert crawlrank.run(EXAMPLE, out="next", warm_start="out").summary["iterations"] < 4


def test_undirected_is_a_field_and_no_matter_of_wording(rank):
    assert rank((STORED / "undirected/links.mtx").read_text()).summary["undirected"]
    run = rank("1 2\n2 3\n", name="a; undirected, as its header says")
    assert not run.summary["undirected"]
    assert run.what_if(add_links=[(3, 1)]).ranking.scores.to_numpy() == pytest.approx([1 / 3] * 3)


@pytest.mark.parametrize("place", ["disk", "s3"])
def test_threads_share_a_run(here, request, place):
    out = "out"
    if place == "s3":
        request.getfixturevalue("s3")
        out = "s3://crawls/shared"
    alone = crawlrank.run(EXAMPLE, out=out)
    questions = [
        lambda run: run.top(5).to_dict(),
        lambda run: files_of(run).residual_table().to_pydict(),
        lambda run: files_of(run).checked("ranks.parquet").read(),
        lambda run: run.ranks.to_dict(),
        lambda run: run.explain(HOME).summary,
    ]
    expected = [question(alone) for question in questions]
    shared = crawlrank.open_run(out)
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(lambda question: question(shared), questions * 40)) == expected * 40


def test_readers_of_one_file_keep_their_own_positions(here):
    run = crawlrank.run(EXAMPLE, out="out")
    with files_of(run).parquet("ranks.parquet") as table:
        whole = files_of(run).checked("ranks.parquet")
        assert table.read(use_threads=False).num_rows == 23
        assert whole.read() == Path("out/ranks.parquet").read_bytes()


def test_a_site_of_format_3_opens_with_all_that_it_kept(here):
    shutil.copytree(STORED / "site/format-3", "old")
    old = crawlrank.open_run("old")
    crawl = frog_crawl(STORED / "site/links.csv")
    crawl.noindex = {"https://orchard.example/basket", "https://orchard.example/account"}
    model = Model(crawl)
    assert scores_of(old) == pytest.approx(model.scores, abs=1e-9)
    assert leaks_of(old.audit(), model) == pytest.approx(model.leaks(), abs=1e-9)
    assert depths_of(old.ranks) == model.depths(HOME)
    moved = old.explain(f"{HOME}guides/old-planting").summary
    assert (moved["title"], moved["Clicks"], moved["status"]) == ("How to plant a fruit tree", 570, 200)
    assert set(old.links(target=f"{HOME}delivery")["position"]) == {"footer"}
    assert old.what_if(fixes="broken").summary["lost_pages"] == 2


def test_a_host_graph_of_format_3_opens_with_its_measures(here):
    shutil.copytree(STORED / "hosts/format-3", "old")
    old = crawlrank.open_run("old")
    graph = nx.DiGraph([("b.com", "www.b.com"), ("www.b.com", "a.org"), ("a.org", "b.com"), ("a.org", "c.org")])
    assert set(old.to_networkx().edges) == set(graph.edges)
    assert scores_of(old) == pytest.approx(nx.pagerank(graph, tol=1e-13, max_iter=1000), abs=1e-9)
    assert old.harmonic().to_dict() == pytest.approx(nx.harmonic_centrality(graph))
    assert old.hits()["hub"].to_dict() == pytest.approx(nx.hits(graph)[0], abs=1e-9)
    assert old.explain("www.b.com").summary["in_degree"] == 1


def test_format_1_undirected_by_its_header(here):
    shutil.copytree(STORED / "undirected/format-1", "old")
    ring = crawlrank.open_run("old").what_if(add_links=[(1, 4)])
    assert ring.ranking.scores.to_numpy() == pytest.approx([1 / 4] * 4)


def test_format_1_with_seeds_and_weights(here):
    shutil.copytree(STORED / "seeded/format-1", "old")
    old = crawlrank.open_run("old")
    graph = nx.from_pandas_edgelist(pd.read_csv(STORED / "seeded/links.csv"), edge_attr=True, create_using=nx.DiGraph)
    settings = {"alpha": 0.7, "personalization": {"a": 3, "e": 1}, "tol": 1e-13}
    assert scores_of(old) == pytest.approx(nx.pagerank(graph, **settings), abs=1e-9)
    graph.add_edge("d", "b", weight=2)
    changed = old.what_if(add_links=[("d", "b", 2)]).ranking.scores.to_dict()
    assert changed == pytest.approx(nx.pagerank(graph, **settings), abs=1e-9)


@pytest.mark.parametrize(
    ("kind", "links", "settings"),
    [
        (".", "links.csv", {}),
        ("undirected", "links.mtx", {}),
        ("seeded", "links.csv", {"seeds": STORED / "seeded/seeds.txt", "damping": 0.7}),
        ("crawl", "links.csv", OLD_MODEL | {"nofollow": "evaporate"}),
    ],
)
def test_format_1_is_a_baseline_and_a_warm_start_and_is_replaced_in_place(here, kind, links, settings):
    shutil.copytree(STORED / kind / "format-1", "old")
    old = crawlrank.open_run("old")
    assert old.summary == json.loads(Path("old/summary.json").read_text())
    assert crawlrank.report("old")
    expected = scores_of(old)
    settings = settings | {"warm_start": "old", "baseline": "old", "max_link_change": 0, "max_dangling_change": 0}
    new = crawlrank.run(STORED / kind / links, out="new", **settings)
    assert "settings differ" not in " ".join(crawlrank.compare(old, new).sentences())
    replaced = crawlrank.run(STORED / kind / links, out="old", **settings)
    assert replaced.summary["format_version"] == 3
    assert replaced.summary["iterations"] < 4
    assert scores_of(replaced) == pytest.approx(expected, abs=2e-9)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("summary.json", '"damping": 0.85', '"damping": 0.86'),
        ("summary.json", '"damping": 0.85', '"damping": 0.84'),
        ("summary.json", '"error_bound": 3.0494', '"error_bound": 3.0493'),
        ("summary.json", '"nodes": 23', '"nodes": 24'),
        ("summary.json", '"links": 36', '"links": 35'),
        ("summary.json", '"dangling": 3', '"dangling": 4'),
        ("summary.json", '"strong_components": 12', '"strong_components": 11'),
        ("summary.json", '"core": 7', '"core": 8'),
        ("summary.json", '"traps": 0.57', '"traps": 0.58'),
        ("summary.json", '"iterations": 13', '"iterations": 12'),
        ("residuals.csv", "13,5.37", "13,5.38"),
        ("graph/*/done.json", '"name_parts": 1', '"name_parts": 0'),
        ("manifest.json", '"c79d975bb1ba921f"', "null"),
    ],
)
def test_format_1_is_cross_checked(here, name, old, new):
    shutil.copytree(STORED / "format-1", "old")
    replace_in(next(Path("old").glob(name)), old, new)
    with pytest.raises(InputError, match=f"{Path(name).name}.* damaged"):
        crawlrank.open_run("old")


def test_a_large_run_of_format_1_is_not_recounted_but_answers_from_its_tables(here, monkeypatch):
    monkeypatch.setattr(format_1, "RECOUNTED_PAGES", 10)
    shutil.copytree(STORED / "format-1", "old")
    expected = crawlrank.compare("old", "old").region_moves
    replace_in("old/summary.json", '"strong_components": 12', '"strong_components": 2')
    assert crawlrank.compare("old", "old").region_moves.equals(expected)


def test_the_tables_of_format_1_open_without_the_graph(here):
    shutil.copytree(STORED / "format-1", "old", ignore=shutil.ignore_patterns("graph"))
    assert len(command("top", "old", "-n", 10).stdout.splitlines()) == 11


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("nofollow", "drop", "keep"), ("redirects", "fold", "keep"), ("canonicals", "keep", "fold")],
)
def test_compare_names_the_crawl_settings_that_differ_where_they_count(here, name, old, new):
    def said(links):
        runs = [crawlrank.run(links, out=value, **{name: value}) for value in (old, new)]
        return " ".join(crawlrank.compare(*runs).sentences())

    assert "settings differ" not in said(EXAMPLE)
    assert f"{name} was {old} and is {new}" in said(STORED / "crawl/links.csv")
    what_if = crawlrank.open_run(new).what_if(add_links=[("http://s/b", "http://s/d")])
    assert "settings differ" not in " ".join(what_if.sentences())


def test_compare_knows_the_crawl_settings_of_format_1(here):
    shutil.copytree(STORED / "crawl/format-1", "old")
    new = crawlrank.run(STORED / "crawl/links.csv", out="new", nofollow="keep")
    assert "nofollow was evaporate and is keep" in " ".join(crawlrank.compare("old", new).sentences())


@pytest.fixture(params=["format-1", "format-2"])
def old_crawl(here, request):
    """a links to b and, with a nofollow link that evaporates, to c; b links to a."""
    shutil.copytree(STORED / "crawl" / request.param, "old")
    return crawlrank.open_run("old")


def test_an_older_crawl_has_the_new_columns_as_nulls(old_crawl):
    stored = pd.read_parquet("old/ranks.parquet")
    added = ["status", "indexable", "title", "depth", "score"]
    crawlrank.export(old_crawl, "ranks.parquet")
    crawlrank.export(old_crawl, "ranks.csv")
    exports = pd.read_parquet("ranks.parquet"), pd.read_csv("ranks.csv")
    for table in old_crawl.ranks, old_crawl.top(), *exports:
        assert list(table) == [*stored, *added]
        assert table[added].isna().all(axis=None)
        assert table.drop(columns=added).to_dict() == stored.to_dict()


def test_an_older_crawl_answers_questions(old_crawl):
    a, b, c = (f"http://s/{name}" for name in "abc")
    links = [Link(a, b), Link(a, c, follow=False), Link(b, a)]
    scores = Model(Crawl(links)).scores
    assert scores_of(old_crawl) == pytest.approx(scores, abs=1e-9)
    assert list(old_crawl.explain(a).destinations["share"]) == pytest.approx([0.85 / 2, 0.85 / 2, 0.15])

    changed = old_crawl.what_if(add_links=[(c, b)]).ranking.scores.to_dict()
    assert changed == pytest.approx(Model(Crawl([*links, Link(c, b)])).scores, abs=2e-9)

    flows = {(a, b): 0.85 * scores[a] / 2, (b, a): 0.85 * scores[b]}
    assert old_crawl.links().set_index(["source", "target"])["flow"].to_dict() == pytest.approx(flows)
    (section,) = old_crawl.sections().sections.to_dict("records")
    assert section["pages"] == 3
    assert section["flow_inside"] == pytest.approx(sum(flows.values()))
    assert section["flow_evaporated"] == pytest.approx(0.85 * scores[a] / 2)

    assert depths_of(old_crawl.depth(a).pages) == {a: 0, b: 1}
    Path("old/report.html").unlink()
    assert f"The top page is “{a}”, with {scores[a]:.1%} of the rank" in Path(crawlrank.report("old")).read_text()


def test_the_audit_of_an_older_crawl_says_to_run_again(old_crawl):
    with pytest.raises(InputError, match="Run the ranking again"):
        old_crawl.audit()


@pytest.mark.parametrize(
    "name",
    [
        "graph/*/urls.arrow",
        "graph/*/urls-00000.arrow",
        "graph/*/titles-00000.arrow",
        "graph/*/hyperlinks-00000.arrow",
        "graph/*/depths.arrow",
        "joined.arrow",
    ],
)
def test_a_damaged_file_of_a_site_is_refused_and_a_rerun_mends_it(here, name):
    def answers(run):
        crawlrank.export(run, "site.graphml")  # with every column of every page, read from these files
        return Path("site.graphml").read_text(), run.audit().leaks.to_csv()

    home = response("http://s/", "<title>Home</title><a href=old>1</a><a href=gone>2</a>")
    archive = home + redirect("old", "/new") + page("new", "/") + page("gone", status=404)
    Path("crawl.warc").write_bytes(archive)
    Path("clicks.csv").write_text("url,clicks\nhttp://s/old,7\n")
    expected = answers(crawlrank.run("crawl.warc", out="out", join=["clicks.csv"]))
    (path,) = Path("out").glob(name)
    flip(path, path.stat().st_size // 2)
    with pytest.raises(InputError, match=f"{path.name} is missing or damaged"):
        answers(crawlrank.open_run("out"))
    assert answers(crawlrank.run("crawl.warc", out="out", join=["clicks.csv"])) == expected


def test_the_structure_is_found_once_and_kept_with_the_graph(here, monkeypatch):
    expected = crawlrank.run(EXAMPLE, "out").explain(HOME).summary["region"]
    shutil.rmtree("out/.crawlrank")
    monkeypatch.setattr("crawlrank.graphs.model.block_graph.analyze_structure", None)
    again = crawlrank.run(EXAMPLE, "out", damping=0.5)
    assert "structure" in again.summary["reused"]
    assert again.explain(HOME).summary["region"] == expected == "core"


@pytest.mark.parametrize("damaged", ["structure/structure.arrow", "structure/done.json", "outflow.arrow"])
def test_running_again_mends_the_graphs_folder(here, damaged):
    expected = crawlrank.run(EXAMPLE, "out").explain(HOME).summary
    (path,) = Path("out/graph").glob(f"*/{damaged}")
    flip(path, path.stat().st_size // 2)
    again = crawlrank.run(EXAMPLE, "out")
    assert "structure" not in again.summary["reused"]
    assert again.explain(HOME).summary == expected


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: crawlrank.Run("out"), "open_run"),
        (lambda: crawlrank.Graph([("a", "b")]), "from_edges"),
        (lambda: crawlrank.run(EXAMPLE, "out", seeds=[HOME]), "the path or URL of a file"),
    ],
)
def test_a_natural_but_wrong_call_names_the_right_one(here, call, advice):
    with pytest.raises(InputError, match=advice):
        call()


def test_weights_are_turned_off_as_in_pagerank(rank):
    assert not rank("source,target,weight\na,b,3\n", weight=False).summary["weighted"]
