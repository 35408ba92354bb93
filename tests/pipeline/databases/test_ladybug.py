import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import ladybug
import pandas as pd
import pytest

import crawlrank
from crawlrank import CrawlrankError, InputError
from crawlrank.pipeline.databases import loading
from crawlrank.pipeline.databases.ladybug import Ladybug
from tests.oracles import command, links_of, random_links, scores_of
from tests.pipeline.databases.sample import expected, fill

DB = "crawl.lbug"


@contextmanager
def connection():
    with ladybug.Database(DB, buffer_pool_size=1 << 29) as database, ladybug.Connection(database) as opened:
        yield opened


def query(text, **parameters):
    """The database is opened anew each time."""
    with connection() as opened:
        result = opened.execute(text, parameters)
        return (result[-1] if isinstance(result, list) else result).get_all()


def stored(name="rank"):
    return dict(query(f"MATCH (n:Page) RETURN n.url, n.`{name}`"))


@pytest.fixture
def sample(here):
    with connection() as opened:
        opened.execute(
            "CREATE NODE TABLE Page(url STRING PRIMARY KEY); CREATE REL TABLE Link(FROM Page TO Page, weight DOUBLE)"
        )
        fill(lambda text, **parameters: opened.execute(text, parameters))


def test_a_graph_is_ranked_where_it_lives(sample):
    done = command("db", "rank", DB)
    assert done.returncode == 0, done.stderr
    assert stored() == expected()
    assert stored("region") == {
        "a": "core",
        "b'\"; DROP": "core",
        "c": "out",
        "d": "out",
        "007": "out",
        "alone": "disconnected",
    }
    assert len(set(stored("component").values())) == 5
    crawlrank.db.rank(DB, weight="none", damping=0.5, seeds=["c"])
    assert stored() == expected(None, alpha=0.5, personalization={"c": 1})


def test_a_database_is_an_input_of_a_run(sample):
    before = Path(DB).read_bytes()
    assert scores_of(crawlrank.run(DB, out="out")) == expected()
    assert Path(DB).read_bytes() == before and "Page nodes, named by url" in Path("out/report.html").read_text()
    query("MATCH (a:Page {url: 'd'}), (b:Page {url: 'alone'}) CREATE (a)-[:Link {weight: 1.0}]->(b)")
    assert scores_of(crawlrank.run(DB, out="out")) == expected(extra=[("d", "alone", 1.0)])


def test_a_loaded_run_has_its_links_and_ranks_alike_after_a_change(here, monkeypatch):
    monkeypatch.setattr(loading, "BATCH_ROWS", 50_000)
    monkeypatch.setattr("crawlrank.pipeline.databases.ladybug.BATCH_LINKS", 70_000)
    links = random_links(140_000, 200_000, weighted=True)
    links.to_parquet("links.parquet")
    run = crawlrank.run("links.parquet", out="run")
    assert crawlrank.db.load("run", DB) == {"nodes": len(run.ranks), "links": len(links)}
    columns = ", ".join(f"n.{name}" for name in run.ranks.columns[1:])
    assert query(f"MATCH (n:Page) RETURN n.id, {columns} ORDER BY n.position") == run.ranks.values.tolist()
    assert Counter(map(tuple, query("MATCH (a)-[r:Link]->(b) RETURN a.id, b.id, r.weight"))) == links_of(run)
    a, b = run.ranks["node"][:2].tolist()
    with connection() as opened:
        opened.execute(
            "MATCH (a:Page {id: $a}), (b:Page {id: $b}) CREATE (a)-[:Link {weight: 3.0}]->(b)", {"a": a, "b": b}
        )
        crawlrank.db.rank(opened)
    fresh = crawlrank.pagerank(pd.concat([links, pd.DataFrame([(a, b, 3.0)], columns=links.columns)]))
    assert dict(query("MATCH (n:Page) RETURN n.id, n.rank")) == fresh.scores.to_dict()
    with pytest.raises(InputError, match="has changed since"):
        crawlrank.db.load(run, DB)


def test_loading_replaces_only_its_own_tables_and_all_at_once(sample, monkeypatch):
    old, new = (crawlrank.pagerank({"source": ["x", last], "target": ["y", "x"]}) for last in ("y", "z"))
    with pytest.raises(InputError, match="not known to be"):
        crawlrank.db.load(old, DB)
    crawlrank.db.load(new, DB, overwrite=True)
    crawlrank.db.load(old, DB)
    with monkeypatch.context() as patch:
        patch.setattr(loading, "_links", lambda *_: [pd.DataFrame({"source": [1], "target": [2]})])
        with pytest.raises(CrawlrankError):
            crawlrank.db.load(new, DB)
    assert stored() == old.scores.to_dict() and query("MATCH ()-[:Link]->() RETURN count(*)") == [[2]]
    crawlrank.db.load(new, DB)
    assert stored() == new.scores.to_dict()


def test_the_users_properties_are_left_alone_unless_asked(sample):
    query("ALTER TABLE Page ADD Rank DOUBLE DEFAULT 7.0")
    refused = command("db", "rank", DB)
    assert refused.returncode == 2 and "--prefix" in refused.stderr
    crawlrank.db.rank(DB, prefix="pr `x` ")
    assert set(stored().values()) == {7.0} and stored("pr ``x`` rank") == expected()
    crawlrank.db.rank(DB, overwrite=True)
    assert stored() == expected()
    query("ALTER TABLE Page ADD my_region INT64 DEFAULT 1")
    with pytest.raises(InputError, match="of type INT64"):
        crawlrank.db.rank(DB, prefix="my_", overwrite=True)


@pytest.mark.parametrize("end", ["os._exit(9)", "1 / 0"])
def test_a_write_that_dies_before_its_commit_leaves_the_old_values(sample, end):
    script = f"""
import os, crawlrank
from crawlrank.pipeline.databases.ladybug import Ladybug
rows = Ladybug.rows
Ladybug.rows = lambda self, text, **given: (rows(self, text, **given), {end} if " SET " in text else 0)[0]
crawlrank.db.rank({DB!r}, damping=0.1)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode
    assert len(query("CALL table_info('Page') RETURN *")) == 1
    crawlrank.db.rank(DB)
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode
    assert stored() == expected()


@pytest.mark.parametrize(
    ("kind", "keys"),
    [
        ("INT32", ["5", "-1"]),
        ("UINT64", ["18446744073709551615", "1"]),
        ("DOUBLE", ["0.1234567890123", "0.1234567890124"]),
        ("DATE", ["2020-01-01", "2020-01-02"]),
        ("UUID", ["a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a12"]),
    ],
)
def test_any_key_and_any_table_name(here, kind, keys):
    node, first, second = "`it's ``a`` page`", *(f"{{`the key`: CAST('{key}' AS {kind})}}" for key in keys)
    query(f"CREATE NODE TABLE {node}(`the key` {kind} PRIMARY KEY); CREATE REL TABLE `to`(FROM {node} TO {node})")
    query(f"CREATE (:{node} {first})-[:`to`]->(:{node} {second})")
    crawlrank.db.rank(DB)
    assert query("MATCH (a)-[]->(b) RETURN a.rank, b.rank")[0] == pytest.approx([20 / 57, 37 / 57])
    with connection() as opened:
        crawlrank.db.plug_in(opened)
        assert opened.execute("MATCH (n) RETURN pagerank(n.`the key`) = n.rank").get_all() == [[True]] * 2


def test_choices_and_mistakes_are_named(sample):
    query("CREATE NODE TABLE Host(name STRING PRIMARY KEY); CREATE REL TABLE On_(FROM Page TO Host)")
    Path("text.csv").write_text("a,b\n")
    for database, settings, message in [
        (DB, {}, r"--node one of \['Host', 'Page'\]"),
        (DB, {"node": "Pgae"}, "Did you mean 'Page'"),
        (DB, {"node": "Host"}, "no Host nodes"),
        (DB, {"node": "page", "weight": "cost"}, "no property of Link 'cost'"),
        ("absent.lbug", {}, "no such file"),
        ("text.csv", {}, "not a Ladybug database"),
        ("gremlin://host", {}, "no connector"),
        ("root:secret@localhost:7687/crawl", {}, "^that looks like a server"),
    ]:
        with pytest.raises(InputError, match=message):
            crawlrank.db.rank(database, **settings)
    assert not Path("absent.lbug").exists()
    assert crawlrank.db.rank(DB, link="Link", write=False).scores.to_dict() == expected()
    with connection():
        with pytest.raises(InputError, match="open in this program"):
            crawlrank.db.rank(DB, write=False)
        assert "open in another program" in command("db", "rank", DB).stderr
    query("MATCH (a:Page {url: 'd'}), (b:Page {url: 'a'}) CREATE (a)-[:Link]->(b)")
    with pytest.raises(InputError, match="the link from 'd' to 'a': the weight is missing"):
        crawlrank.db.rank(DB, node="Page")


def test_a_runs_results_go_onto_nodes_by_name(sample):
    crawlrank.db.rank(DB)
    ranking = crawlrank.pagerank({"source": ["a", "7"], "target": ["c", "c"]})
    assert crawlrank.db.write(ranking, DB) == {"written": 2, "nodes_without_page": 4, "pages_without_node": 1}
    assert {name: rank for name, rank in stored().items() if rank is not None} == ranking.scores[["a", "c"]].to_dict()


def test_the_plugin_answers_in_cypher_and_is_refreshed(sample):
    with connection() as opened:

        def answers(function):
            return dict(opened.execute(f"MATCH (p:Page) RETURN p.url, {function}(p.url)").get_all())

        plugin = crawlrank.db.plug_in(opened)
        assert answers("pagerank") == expected()
        assert {name: period for name, period in answers("period").items() if period} == {
            "a": 2,
            "b'\"; DROP": 2,
            "d": 1,
        }
        assert (answers("component")["a"], answers("region")["alone"]) == (0, "disconnected")
        opened.execute(
            "BEGIN TRANSACTION; MATCH (a:Page {url: 'a'}) CREATE (a)-[:Link {weight: 1.0}]->(:Page {url: 'new'})"
        )
        with pytest.raises(InputError):
            plugin.refresh(link="nothing")
        opened.execute("COMMIT")  # the user's transaction is still there
        assert answers("pagerank")["new"] is None
        plugin.refresh(damping=0.6)
        assert answers("pagerank") == expected(extra=[("a", "new", 1.0)], alpha=0.6)
        crawlrank.db.plug_in(opened)
        crawlrank.db.plug_in(opened, prefix="near_", seeds="d")
        assert answers("pagerank") == expected(extra=[("a", "new", 1.0)]) and answers("near_pagerank")[
            "d"
        ] == pytest.approx(1)
        plugin.remove()
        with pytest.raises(RuntimeError, match="does not exist"):
            answers("pagerank")
        assert list(Ladybug(opened).columns("Page")) == ["url"]


def test_a_missing_driver_gives_the_install_command(monkeypatch):
    for module, location, extra in ("ladybug", DB, "ladybug"), ("neo4j", "bolt://127.0.0.1:1", "bolt"):
        monkeypatch.setitem(sys.modules, module, None)
        with pytest.raises(InputError, match=rf"pip install '\.\[{extra}\]'"):
            crawlrank.db.rank(location)


def test_another_package_can_add_a_connector(sample, here, monkeypatch):
    Path("theirs.py").write_text(
        "from crawlrank.pipeline.databases.ladybug import Ladybug\n"
        f"class Theirs:\n    opened = lambda location, writing: Ladybug.opened({DB!r}, writing)\n"
    )
    Path("theirs-1.dist-info").mkdir()
    Path("theirs-1.dist-info/METADATA").write_text("Name: theirs\nVersion: 1\n")
    Path("theirs-1.dist-info/entry_points.txt").write_text("[crawlrank.connectors]\ntheirs = theirs:Theirs\n")
    monkeypatch.syspath_prepend(here)
    assert scores_of(crawlrank.run("theirs://graph", out="out")) == expected()


def test_a_kill_in_the_middle_of_the_commit_leaves_a_database_that_opens(here):
    old = crawlrank.pagerank(random_links(150_000, 150_000))
    crawlrank.db.load(old, DB)
    Path(DB).chmod(0o640)
    with subprocess.Popen([sys.executable, "-m", "crawlrank", "db", "rank", DB, "--damping", "0.5"]) as process:
        while not any(log.stat().st_size > 10_000 for log in here.rglob("*.wal")):
            assert process.poll() is None
            time.sleep(0.001)
        process.kill()
    assert dict(query("MATCH (n:Page) RETURN n.id, n.rank")) == old.scores.to_dict()
    crawlrank.db.write(old, DB, prefix="old_")
    crawlrank.db.load(old, DB)
    assert [(path.name, path.stat().st_mode & 0o777) for path in here.iterdir()] == [(DB, 0o640)]
