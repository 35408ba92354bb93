import socket
import subprocess
import sys
from pathlib import Path

import neo4j
import pytest

import crawlrank
from crawlrank import CrawlrankError, InputError
from crawlrank.pipeline.databases import bolt
from tests.oracles import command, scores_of
from tests.pipeline.databases.sample import expected, fill

PASSWORD = "open-sesame-42"


class Server:
    def __init__(self, port):
        self.url = f"bolt://127.0.0.1:{port}/crawl"
        self.driver = neo4j.GraphDatabase.driver(f"bolt://127.0.0.1:{port}", auth=("root", PASSWORD))

    def query(self, text, **parameters):
        with self.driver.session(database="crawl") as session:
            return session.run(text, parameters).values()

    def stored(self, name="rank"):
        return dict(self.query(f"MATCH (n:Page) RETURN n.url, n.`{name}`"))


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        ports = [str(each.getsockname()[1]) for each in (one, other)]
    folder, script = tmp_path_factory.mktemp("server"), Path(__file__).with_name("bolt_server.py")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, script, folder, PASSWORD, *ports], cwd=folder, **pipes) as process:
        assert "ready\n" in process.stdout
        with (server := Server(ports[0])).driver:
            yield server


@pytest.fixture
def server(started, here, monkeypatch):
    monkeypatch.setenv("NEO4J_USERNAME", "root")
    monkeypatch.setenv("NEO4J_PASSWORD", PASSWORD)
    monkeypatch.setattr(bolt, "READ_ROWS", 4)
    monkeypatch.setattr(bolt, "WRITE_ROWS", 2)
    started.query("MATCH (n) DETACH DELETE n")
    fill(started.query)
    return started


def test_a_servers_graph_is_ranked_and_written_back(server):
    done = command("db", "rank", server.url)
    assert done.returncode == 0, done.stderr
    assert server.stored() == expected() and server.stored("region")["alone"] == "disconnected"
    crawlrank.db.rank(server.url, weight="none", seeds=["c"])
    assert server.stored() == expected(None, personalization={"c": 1})


def test_a_server_is_an_input_and_its_password_reaches_no_output(server):
    done = command("run", server.url, "--out", "out")
    assert scores_of(crawlrank.open_run("out")) == expected()
    refused = command("run", server.url.replace("//", f"//root:x@/{PASSWORD}@"), "--out", "out")
    assert refused.returncode == 2 and "NEO4J_PASSWORD" in refused.stderr
    written = b"".join(path.read_bytes() for path in Path("out").rglob("*") if path.is_file())
    assert PASSWORD not in done.stdout + done.stderr + refused.stderr and PASSWORD.encode() not in written
    crawlrank.db.write("out", server.url)
    assert server.stored() == expected()


def test_the_users_properties_are_left_alone_unless_asked(server):
    server.query("MATCH (n:Page {url: 'c'}) SET n.region = 'EMEA'")
    with pytest.raises(InputError, match="'region', which crawlrank did not make"):
        crawlrank.db.rank(server.url)
    crawlrank.db.rank(server.url, prefix="`} DELETE n //")
    assert server.stored("``} DELETE n //rank") == expected() and server.stored("region")["c"] == "EMEA"
    with pytest.raises(InputError, match="cannot be quoted"):
        crawlrank.db.rank(server.url, prefix="\\u0060")
    crawlrank.db.rank(server.url, overwrite=True)
    assert server.stored("region")["c"] == "out"


def test_a_failed_write_leaves_the_old_values_or_says_how_to_complete_it(server, monkeypatch, caplog):
    crawlrank.db.rank(server.url)
    old, values, calls = server.stored(), bolt.Bolt._values, []

    def failing(self, query, **parameters):
        if "SET" in query:
            calls.append(query)
            if len(calls) % 3 == 0:
                query = "NOT CYPHER"
        return values(self, query, **parameters)

    with monkeypatch.context() as patch:
        patch.setattr(bolt.Bolt, "_values", failing)
        with pytest.raises(CrawlrankError, match="Nothing was written"):
            crawlrank.db.rank(server.url, damping=0.5)
        assert server.stored() == old
        with pytest.raises(CrawlrankError, match=r"4 of 6 nodes have their new values\. Run again"):
            crawlrank.db.rank(server.url, damping=0.5, commit_every=4)
    assert sum(server.stored()[name] == rank for name, rank in old.items()) == 2
    crawlrank.db.rank(server.url, damping=0.5, commit_every=4)
    assert server.stored() == expected(alpha=0.5) and "more than one earlier write" in caplog.text


def test_nodes_without_a_usable_key_are_known_by_their_ids(server):
    server.query("CREATE (:Page {url: 'a', name: ['x']}), (:Other)")
    with pytest.raises(InputError, match="several Page nodes have the url 'a'"):
        crawlrank.db.rank(server.url, node="Page", key="url")
    scores = crawlrank.db.rank(server.url, node="Page").scores
    assert dict(server.query("MATCH (n:Page) RETURN id(n), n.rank")) == scores.to_dict()


def test_a_wrong_login_or_database_is_a_message(server, monkeypatch):
    with pytest.raises(CrawlrankError, match="nowhere"):
        crawlrank.db.rank(server.url.replace("crawl", "nowhere"))
    monkeypatch.setenv("NEO4J_PASSWORD", "wrong-password")
    refused = command("db", "rank", server.url)
    assert refused.returncode == 2 and "refused the login" in refused.stderr and "wrong-password" not in refused.stderr
