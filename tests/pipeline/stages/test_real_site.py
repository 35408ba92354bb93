"""Python's documentation, with faults planted in it, as wget crawls it on loopback."""

import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, urldefrag, urljoin

import lxml.html
import pandas as pd
import pytest
from warcio.archiveiterator import ArchiveIterator

import crawlrank
from tests.oracles import command, scores_of
from tests.site_oracle import Crawl, Link, Model, depths_of, leaks_of

DOCS = Path("/usr/share/doc/python3.11/html")
pytestmark = pytest.mark.skipif(not (shutil.which("wget") and DOCS.exists()), reason="needs wget and python3.11-doc")

ROOT = "http://docs.example"
REDIRECTS = {
    "/library/json.html": "/library/json-moved.html",
    "/library/csv.html": "/hop/csv",
    "/hop/csv": "/library/csv-moved.html",
    "/library/cgi.html": "/loop",
    "/loop": "/library/cgi.html",
    "/library/nis.html": "/library/nis-gone.html",
    "/bugs.html": "http://tracker.example/",
}
STATUSES = {"/library/imp.html": 404, "/library/crypt.html": 503}
HEADS = {
    "/copyright.html": '<meta name="robots" content="noindex">',
    "/library/uu.html": '<meta name="robots" content="nofollow">',
    "/genindex-all.html": '<link rel="canonical" href="/genindex.html">',
    "/library/xdrlib.html": '<link rel="canonical" href="https://mirror.example/xdrlib">',
}
FOOTER = '<footer><a href="/imprint.html">Imprint</a> <a href="/login" rel="nofollow">Log in</a></footer>'
HOSTILE_TITLE = '=cmd|"/c calc"!A1 <script>alert(1)</script>'
ROLES = {
    "navigation": "navigation",
    "banner": "header",
    "contentinfo": "footer",
    "complementary": "aside",
    "main": "content",
}
TAGS = {"nav": "navigation", "header": "header", "footer": "footer", "aside": "aside", "main": "content"}


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        path = "/index.html" if self.path == "/" else self.path.replace("-moved", "")
        file = DOCS / path.lstrip("/")
        headers = {"Content-Type": "text/html; charset=utf-8"}
        body = b""
        if self.path in REDIRECTS:
            status = 301
            headers["Location"] = REDIRECTS[self.path]
        elif self.path == "/robots.txt":
            status, body, headers = 200, b"User-agent: *\nDisallow: /_sources/\nDisallow: /_downloads/\n", {}
        elif path in STATUSES or file.suffix != ".html" or not file.is_file():
            status = STATUSES.get(path, 404)
        else:
            status = 200
            page = file.read_text().replace('<link rel="canonical"', '<link rel="origin"')
            page = page.replace("</head>", HEADS.get(path, "") + "</head>").replace("</body>", FOOTER + "</body>")
            if path == "/about.html":
                page = page.replace("<title>", f"<title>{HOSTILE_TITLE}")
                headers["X-Robots-Tag"] = "noindex"
            body = page.encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Proxy(Site):
    """wget is sent through this as its proxy, so that no redirect can lead it off this machine."""

    def do_GET(self):
        if self.path.startswith(ROOT):
            self.path = self.path.removeprefix(ROOT)
            super().do_GET()
        else:
            self.send_error(502)


def position_of(anchor):
    for element in anchor.iterancestors():
        if position := ROLES.get(element.get("role")) or TAGS.get(element.tag):
            return position
    return "content"


def parsed(archive):
    """By warcio and lxml."""
    crawl = Crawl([])
    with archive.open("rb") as file:
        for record in ArchiveIterator(file):
            if record.rec_type != "response":
                continue
            url = record.rec_headers["WARC-Target-URI"].strip("<>")
            status = crawl.statuses[url] = int(record.http_headers.get_statuscode())
            if status == 301:
                crawl.redirects[url] = urljoin(url, record.http_headers["Location"])
            elif status == 200 and "html" in (record.http_headers["Content-Type"] or ""):
                add_page(crawl, url, lxml.html.fromstring(record.content_stream().read()), record.http_headers)
    return crawl


def add_page(crawl, url, page, headers):
    robots = [*page.xpath("//meta[@name='robots']/@content"), headers["X-Robots-Tag"]]
    crawl.titles[url] = " ".join(page.findtext(".//title").split())
    if "noindex" in robots:
        crawl.noindex.add(url)
    for canonical in page.xpath("//link[@rel='canonical']/@href"):
        crawl.canonicals[url] = urljoin(url, canonical)
    for anchor in page.xpath("//a[@href]"):
        target = urldefrag(urljoin(url, anchor.get("href").strip())).url
        target = quote(target, safe="%/:=&?~+!$,;'@()*[]|^")  # as a browser sends it
        if target.startswith("http"):
            target += "/" if target.count("/") == 2 else ""
            follow = "nofollow" not in robots and "nofollow" not in anchor.get("rel", "")
            crawl.links.append(Link(url, target, follow, position_of(anchor)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        proxy = f"http://127.0.0.1:{server.server_port}"
        flags = ["-q", "--mirror", "--tries=1", "--delete-after", "--warc-file=crawl", "-e", f"http_proxy={proxy}"]
        subprocess.run(["wget", *flags, f"{ROOT}/"], cwd=folder, env={"PATH": "/usr/bin:/bin"}, timeout=300)
        server.shutdown()
    return folder


@pytest.fixture(scope="module")
def crawl(folder):
    return parsed(folder / "crawl.warc.gz")


@pytest.fixture(scope="module")
def model(crawl):
    return Model(crawl)


@pytest.fixture(scope="module")
def run(folder):
    return crawlrank.run(folder / "crawl.warc.gz", folder / "out")


def test_scores_depths_and_leaks_are_those_of_an_independent_parse_and_a_dense_solve(run, model, crawl):
    assert len(crawl.titles) > 500 and len(crawl.links) > 150_000
    assert (
        sum(abs(score - model.scores[page]) for page, score in scores_of(run).items())
        <= run.summary["error_bound"] + 1e-13
    )
    assert sorted(run.ranks["node"]) == model.pages
    assert depths_of(run.ranks) == model.depths(f"{ROOT}/")
    assert leaks_of(run.audit(), model) == pytest.approx(model.leaks(), abs=1e-9)


def test_what_the_crawl_knows_of_each_page(run, crawl):
    pages = run.ranks.set_index("node")
    assert pages["status"].dropna().to_dict() == {
        url: crawl.statuses[url] for url in pages.index if url in crawl.statuses
    }
    assert pages["title"].dropna().to_dict() == {url: crawl.titles[url] for url in pages.index if url in crawl.titles}
    assert pages.loc[f"{ROOT}/about.html", "title"].startswith(HOSTILE_TITLE)
    barred = pages[(pages["status"] == 200) & ~pages["indexable"]].index
    assert set(barred) == {f"{ROOT}/{name}.html" for name in ("about", "copyright", "library/xdrlib")}


def test_positions_weigh(folder, crawl):
    weights = {"navigation": 0.2, "footer": 0.05, "sitewide": 0.5}
    weighed = crawlrank.run(folder / "crawl.warc.gz", folder / "weighed", position_weights=weights)
    assert scores_of(weighed) == pytest.approx(Model(crawl, position_weights=weights).scores, abs=1e-9)


def test_the_planted_faults_are_found(run, crawl):
    audit = run.audit()
    worst = audit.fixes.query("kind == 'broken'").iloc[0]
    pages = len(crawl.titles) - 2  # one follows no link, and one counts as another
    assert worst["fix"].startswith(f"This footer link is broken (404) on {pages} pages.")
    assert (worst["target"], worst["sitewide"]) == (f"{ROOT}/imprint.html", True)
    assert audit.fixes[audit.fixes["target"].isna()]["source"].tolist() == [f"{ROOT}/library/uu.html"]
    assert dict(zip(audit.redirects["url"], audit.redirects["problem"], strict=True)) == {
        f"{ROOT}/library/cgi.html": "loop",
        f"{ROOT}/library/csv.html": "chain",
    }
    assert audit.canonicals[["problem", "url"]].values.tolist() == [["outside", f"{ROOT}/library/xdrlib.html"]]
    assert "is nofollow, and broken (404)" in audit.problems.set_index("target").loc[f"{ROOT}/login", "fix"]
    assert run.depth().orphans.set_index("node")["reason"].to_dict() == {f"{ROOT}/login": "only nofollow links"}
    assert run.explain(f"{ROOT}/library/csv.html").summary["node"] == f"{ROOT}/library/csv-moved.html"


def test_an_export_of_the_same_site_gives_the_same_answers(folder, run, crawl):
    crawl.export().to_csv(folder / "all_inlinks.csv", index=False)
    crawl.internal_all().to_csv(folder / "internal_all.csv", index=False)
    exported = crawlrank.run(folder / "all_inlinks.csv", folder / "exported", join=folder / "internal_all.csv")
    pd.testing.assert_frame_equal(exported.ranks, run.ranks, check_exact=True)
    pd.testing.assert_frame_equal(exported.links(), run.links())
    pd.testing.assert_frame_equal(exported.sections().flows, run.sections().flows)
    theirs, ours = exported.audit(), run.audit()
    for table in "deep", "barely_linked", "orphans", "redirects", "canonicals":
        pd.testing.assert_frame_equal(theirs.frame(table), ours.frame(table))
    assert theirs.summary["pages"] == ours.summary["pages"]
    assert leaks_of(theirs, Model(crawl)) == pytest.approx(leaks_of(ours, Model(crawl)))


def test_worker_processes_give_the_same_bits(folder, run):
    done = command("run", folder / "crawl.warc.gz", "--workers", 2, "--out", folder / "workers")
    assert f"{ROOT}/imprint.html” (404), linked from the footer of" in done.stdout.split("\nGraph")[0]
    on_workers = crawlrank.open_run(folder / "workers")
    assert on_workers.ranks.equals(run.ranks)
    assert on_workers.summary["audit"] == run.summary["audit"]
