"""No user name, password or query of a location reaches a message or a file."""

import io
import logging
import threading
import traceback
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, quote_plus

import pytest

import crawlrank
from crawlrank import CrawlrankError, InputError
from crawlrank.graphs.locations import without_secrets
from crawlrank.pipeline.messages import redact
from crawlrank.pipeline.messages.redact import remember_secrets, without_known_secrets
from tests.oracles import command

LINKS = b"source,target\na,b\nb,c\n"


@pytest.fixture(autouse=True)
def nothing_remembered(monkeypatch):
    monkeypatch.setattr(redact, "_remembered", {})


@pytest.mark.parametrize("host", ["example.com", "127.0.0.1:8080", "[::1]:80", "files"])
@pytest.mark.parametrize("user", ["me", "me@corp.com", "first.last"])
@pytest.mark.parametrize(
    "password", ["pw", "p/w", "p#w", "p?w", "p w", "p@w", "p@/w", "12/w", "/w", "p::w", "p: w", "[w"]
)
@pytest.mark.parametrize("query", ["", "?key=a b'c\"d#e"])
def test_any_login_and_query_are_left_out(host, user, password, query):
    assert without_secrets(f"https://{user}:{password}@{host}/a.csv{query}") == f"https://{host}/a.csv"


@pytest.mark.parametrize(
    ("location", "public"),
    [
        ("zip://a.csv::https://me:pw@example.com/a.zip?key=1", "zip://a.csv::https://example.com/a.zip"),
        ("zip://a.csv::simplecache::ftp://me:p/w@files/a.zip", "zip://a.csv::simplecache::ftp://files/a.zip"),
        ("simplecache::https://token@example.com/a.csv", "simplecache::https://example.com/a.csv"),
        ("abfs://box/a.csv?sig=1", "abfs://box/a.csv"),
        ("s3://KEY:SEC/RET@bucket/a.csv", "s3://bucket/a.csv"),
        ("https://me:pw@example.com/a@2.csv?to=me@corp.com&key=1", "https://example.com/a@2.csv"),
        ("http://files:80/a.csv?to=me@corp&key=1", "http://..."),
        ("https://example.com/a?next=x::https://other/&key=1", "https://example.com/a"),
        ("https:/me:pw@example.com/a.csv", "https:/example.com/a.csv"),
    ],
)
def test_other_locations(location, public):
    assert without_secrets(location) == public


@pytest.mark.parametrize(
    "location",
    ["data/a?.csv", "me@2/a: b.csv", "s3://bucket/a@2#1.csv", "http://127.0.0.1:80/a@2.csv", "zip://a::b.zip"],
)
def test_a_location_with_no_secret_stays_whole(location):
    assert without_secrets(location) == location


@pytest.mark.parametrize("spell", [str, repr, ascii, quote, quote_plus, lambda text: quote(quote(text))])
def test_a_message_loses_the_secrets_however_they_are_spelled(spell):
    location = "https://me@corp:pa ss'é@example.com/a.csv?dl=1&key=one \"two"
    remember_secrets(location)
    message = without_known_secrets(f"line 1: {spell(location)} failed. Is it there?")
    assert message.replace("'", "") == f"line 1: {spell('https://example.com/a.csv')} failed. Is it there?".replace(
        "'", ""
    )


def test_a_secret_that_is_quoted_alone():
    remember_secrets("https://me:open/sesame@example.com/a.csv?key=abracadabra")
    assert without_known_secrets("bad port 'open' or key abracadabra; reopen") == "bad port '***' or key ***; reopen"


class Files(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.partition("?")[0]
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            archive.writestr(zipfile.ZipInfo("a.csv"), LINKS)
        bodies = {"/a.csv": LINKS, "/a.zip": packed.getvalue(), "/seeds.txt": b"a\n", "/bad.csv": LINKS + b"c,\n"}
        body = bodies.get(name, b"")
        if body and "Range" in self.headers:
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            body = body[first : last + 1]
            self.send_response(206)
        else:
            self.send_response(200 if body else {"/denied.csv": 403, "/broken.csv": 500}.get(name, 404))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def host():
    with ThreadingHTTPServer(("127.0.0.1", 0), Files) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def url(host, name, password="hush @hush"):
    """Each secret part holds the word `hush`."""
    return f"http://hush@corp.com:{password}@{host}/{name}?key=hush hush'hush\"hush&to=hush@corp.com"


def files_with_secrets():
    return [path for path in Path().rglob("*") if path.is_file() and b"hush" in path.read_bytes()]


@pytest.mark.parametrize("engine", [[], ["--workers", "1"]], ids=["threads", "workers"])
def test_a_run_shows_and_stores_no_secret(host, here, engine):
    done = command("run", url(host, "a.csv"), "--seeds", url(host, "seeds.txt"), "--out", "out", *engine)
    assert done.returncode == 0, done.stderr
    assert f"http://{host}/a.csv" in done.stderr
    assert "hush" not in done.stdout + done.stderr
    assert files_with_secrets() == []


@pytest.mark.parametrize(("wrapper", "name"), [("zip://a.csv::", "a.zip"), ("simplecache::", "a.csv")])
def test_a_chained_url(host, here, caplog, wrapper, name):
    caplog.set_level(logging.INFO, "crawlrank")
    assert crawlrank.run(wrapper + url(host, name), out="out").summary["links"] == 2
    assert "hush" not in caplog.text
    assert files_with_secrets() == []


def failure(call, *arguments, **options):
    with pytest.raises(CrawlrankError) as caught:
        call(*arguments, **options)
    assert "hush" not in "".join(traceback.format_exception(caught.value, limit=0))
    assert files_with_secrets() == []
    return str(caught.value)


@pytest.mark.parametrize("name", ["missing.csv", "denied.csv", "broken.csv", "bad.csv"])
@pytest.mark.parametrize("wrapper", ["", "zip://a.csv::", "simplecache::"])
def test_a_failed_run_names_the_file_but_no_secret(host, here, wrapper, name):
    assert f"http://{host}/{name}" in failure(crawlrank.run, wrapper + url(host, name), out="out")


@pytest.mark.parametrize("password", ["hush/hush", "hush?hush", "hush#hush", "12/hush"])
def test_a_password_that_would_be_taken_for_a_host_is_refused(host, here, password):
    assert "write / as %2F" in failure(crawlrank.run, url(host, "a.csv", password), out="out")


@pytest.mark.parametrize("setting", ["out", "nodes", "seeds", "warm_start", "baseline", "config", "damping", "site"])
def test_other_settings(host, here, setting):
    Path("a.csv").write_bytes(LINKS)
    failure(crawlrank.run, "a.csv", max_link_change=1, **{setting: url(host, "missing")})


def test_a_bad_value_is_echoed_without_its_secrets(host, here):
    with pytest.raises(InputError, match=rf"seeds cannot be \['http://{host}/a'\]"):
        crawlrank.run("a.csv", seeds=[url(host, "a")])


@pytest.mark.parametrize("before", [["top"], ["top", "out"], ["run", "--method"], ["chain", "describe"], []], ids=str)
def test_other_commands(host, here, before):
    done = command(*before, url(host, "missing"))
    assert done.returncode == 2
    assert "hush" not in done.stdout + done.stderr
