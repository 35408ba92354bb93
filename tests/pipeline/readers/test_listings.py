"""Common Crawl's `paths.gz` listings as inputs: in a mirror, and from a web server on loopback."""

import gzip
import logging
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle, repeat
from pathlib import Path

import pytest

import crawlrank
from crawlrank import InputError
from crawlrank.pipeline.messages import redact
from crawlrank.pipeline.readers.sources import remote
from tests.oracles import links_of

FOLDER = "projects/hyperlinkgraph/cc-main-2026-a/host"
PARTS = {
    "vertices/part-0.txt.gz": "0\tcom.a\n1\tcom.b\n",
    "vertices/part-1.txt.gz": "2\torg.c\n3\torg.c.www\n",
    "edges/part-0.txt.gz": "0\t1\n1\t2\n",
    "edges/part-1.txt.gz": "3\t0\n3\t2\n",
}
LINKS = Counter([("a.com", "b.com"), ("b.com", "c.org"), ("www.c.org", "a.com"), ("www.c.org", "c.org")])
LISTINGS = {kind: f"cc-main-2026-a-host-{kind}.paths.gz" for kind in ("vertices", "edges")}


def web_graph():
    """The content of each file, by its path from the listings' folder."""
    listings = {
        name: "".join(f"{FOLDER}/{part}\n" for part in PARTS if part.startswith(kind))
        for kind, name in LISTINGS.items()
    }
    unlisted = {"edges/part-2.txt.gz": "2\t3\n"}
    return {name: gzip.compress(text.encode()) for name, text in (PARTS | listings | unlisted).items()}


def listings_in(folder, query=""):
    return [f"{folder}/{name}{query}" for name in LISTINGS.values()]


def write_web_graph(folder):
    for name, content in web_graph().items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(content)


@pytest.mark.parametrize("folder", [f"mirror/{FOLDER}", "download", "host", "."])
def test_a_mirror_with_or_without_the_upper_folders(here, folder):
    write_web_graph(folder)
    assert links_of(crawlrank.run(listings_in(folder), out="out")) == LINKS


def test_listings_at_the_root_of_a_mirror(here):
    write_web_graph(FOLDER)
    for name in LISTINGS.values():
        Path(name).write_bytes(gzip.decompress(Path(FOLDER, name).read_bytes()))
    assert links_of(crawlrank.run(listings_in("."), out="out")) == LINKS


@pytest.mark.parametrize("part", ["edges/part-0.txt.gz", "edges/part-1.txt.gz"])
def test_a_listed_part_that_is_missing(here, part):
    write_web_graph(FOLDER)
    Path(FOLDER, part).unlink()
    with pytest.raises(InputError, match=rf"edges\.paths\.gz: it lists {here}/{FOLDER}/{part}, which is not there"):
        crawlrank.run(listings_in(FOLDER), out="out")


def test_a_part_of_no_bytes_is_refused(here):
    write_web_graph(FOLDER)
    Path(FOLDER, "edges/part-1.txt.gz").write_bytes(b"")
    with pytest.raises(InputError, match=r"part-1\.txt\.gz: it has no bytes"):
        crawlrank.run(listings_in(FOLDER), out="out")


def test_a_gap_among_the_parts_is_refused_without_a_listing_too(here):
    write_web_graph("graph")
    for name in *LISTINGS.values(), "edges/part-1.txt.gz":
        Path("graph", name).unlink()
    with pytest.raises(InputError, match="has part 2, but no part 1"):
        crawlrank.run("graph", out="out")
    assert crawlrank.run(["graph/vertices", "graph/edges"], out="out").summary["links"] == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\n", "it lists no files"),
        (gzip.compress(b"a/b.gz\n")[:-9], "damaged or cut short"),
        (b"a/b.gz\na/../b.gz\n", "line 2: 'a/../b.gz' is not a path"),
        (b"<html>\n", "line 1: '<html>' is not a path"),
        (b"file:///a/b.gz\n", "is not a path"),
    ],
    ids=["empty", "cut", "upwards", "html", "url"],
)
def test_a_bad_listing(rank, content, message):
    with pytest.raises(InputError, match=rf"edges\.paths\.gz.*{message}"):
        rank(content, "edges.paths.gz")


class Site(BaseHTTPRequestHandler):
    """Serves only those who give a login and a key."""

    def do_GET(self):
        path, _, query = self.path.partition("?")
        body = self.server.files.get(path, b"")
        status = 200 if body else 404
        if query != "key=hush-hush" or "Authorization" not in self.headers:
            status = 403
        elif body and "Range" in self.headers:
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            if self.server.takes_ranges:
                body = body[first : last + 1]
                status = 206
            self.server.fetched[path] += len(body)
        if next(self.server.is_busy):
            status = 503
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Last-Modified", "Mon, 04 May 2026 00:00:00 GMT")
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr(redact, "_remembered", {})
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.files = {f"/{FOLDER}/{name}": content for name, content in web_graph().items()}
        server.fetched = Counter()
        server.is_busy = repeat(False)
        server.takes_ranges = True
        server.listings = listings_in(f"http://me:hush@127.0.0.1:{server.server_port}/{FOLDER}", "?key=hush-hush")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_listings_on_a_site_that_needs_secrets(site, here, caplog):
    caplog.set_level(logging.INFO, "crawlrank")
    run = crawlrank.run(site.listings, out="out")
    assert links_of(run) == LINKS
    folder = f"http://127.0.0.1:{site.server_port}/{FOLDER}"
    assert [file["path"] for file in run.summary["inputs"]] == [f"{folder}/{part}" for part in PARTS]
    assert "hush" not in caplog.text
    assert not [path for path in here.rglob("*") if path.is_file() and b"hush" in path.read_bytes()]

    site.fetched.clear()
    assert links_of(crawlrank.run(site.listings, out="out", damping=0.5)) == LINKS
    assert all(path.endswith(".paths.gz") for path in site.fetched)

    del site.files[f"/{FOLDER}/edges/part-1.txt.gz"]
    with pytest.raises(InputError, match=rf"it lists {folder}/edges/part-1\.txt\.gz, which") as refusal:
        crawlrank.run(site.listings, out="out")
    assert "hush" not in str(refusal.value)


def test_a_busy_site_is_asked_again(site, here, monkeypatch):
    monkeypatch.setattr(remote, "PAUSES", [0] * 5)
    site.is_busy = cycle([True, True, False])
    assert links_of(crawlrank.run(site.listings, out="out", threads=1)) == LINKS
    site.is_busy = repeat(True)
    with pytest.raises(InputError, match=r"vertices\.paths\.gz: its server is too busy"):
        crawlrank.run(site.listings, out="out")


def test_a_large_part_is_fetched_little_more_than_once(site, here):
    path = f"/{FOLDER}/edges/part-1.txt.gz"
    site.files[path] = gzip.compress(b"3\t0\n" * 3_000_000, compresslevel=0)
    assert crawlrank.run(site.listings, out="out").summary["links"] == 3_000_002
    assert site.fetched[path] < 1.5 * len(site.files[path])
    site.takes_ranges = False
    with pytest.raises(InputError, match=r"part-1\.txt\.gz: cannot be read: its server does not send ranges"):
        crawlrank.run(site.listings, out="again")
