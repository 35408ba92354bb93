import gzip
import shutil
import subprocess
import threading
from collections import Counter
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urldefrag, urljoin

import lxml.html
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from warcio.archiveiterator import ArchiveIterator

import crawlrank
from crawlrank import InputError
from crawlrank.graphs.interpreters import captures
from crawlrank.graphs.web.crawl import NOWHERE, follow_chains
from crawlrank.pipeline.stages.ingest import chunks
from tests.oracles import links_of
from tests.pipeline.readers.archives import page, pages, record, redirect, response, short, wat
from tests.site_oracle import OLD_MODEL


@pytest.mark.skipif(not shutil.which("wget"), reason="needs wget")
def test_an_archive_that_wget_made(here):
    Path("site/docs").mkdir(parents=True)
    Path("site/index.html").write_text(
        '<a href="docs#top">1</a><a href="b.html" rel="nofollow">2</a><img src="i.png"><a href="gone">3</a>'
    )
    Path("site/docs/index.html").write_text('<base href="/"><a href="b.html">1</a><a href="mailto:a@b.example">2</a>')
    Path("site/b.html").write_text('<a href="./">1</a>')
    Path("site/i.png").write_bytes(b"\x89PNG")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory="site")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        root = f"http://127.0.0.1:{server.server_port}"
        subprocess.run(["wget", "-q", "-r", "--no-proxy", "-P", "copy", "--warc-file", "crawl", f"{root}/"], timeout=60)
        server.shutdown()
    run = crawlrank.run("crawl.warc.gz", out="out", **OLD_MODEL)
    assert short(run, root) == ["/ /docs/", "/ /gone", "/b.html /", "/docs/ /b.html"]
    assert run.summary["nodes"] == 4
    assert run.summary["rows"] == {"read": 7, "used": 4, "left_out": {"nofollow": 1, "not_http": 1, "redirect": 1}}
    by_default = crawlrank.run("crawl.warc.gz", out="out")
    assert by_default.summary["rows"] == {"read": 7, "used": 5, "left_out": {"not_http": 1, "redirect": 1}}


def test_links_are_resolved_as_a_browser_would(rank):
    html = (
        '<BASE HREF="/d/"><A HREF=" ../x y#f ">1</A><area href="//S:80/a/./b"><a href="http://[bad">3</a><a name=n>'
        '<a href="javascript:f()">4</a><a href="?q=1&amp;r">5</a><!-- <a href=c> --><script>"<a href=s>"</script>'
        '<a rel="noopener NoFollow" href=n>6</a><a href="http://bücher.example">7</a><link href=style.css>'
    )
    run = rank(response("<http://s/p>", html), **OLD_MODEL)
    assert short(run) == ["p a/b", "p d/?q=1&r", "p http://xn--bcher-kva.example/", "p x%20y"]
    assert run.summary["rows"]["left_out"] == {"unparsable_href": 1, "not_http": 1, "nofollow": 1}


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        ("<a href=é>".encode("latin-1"), ["Content-Type: text/html; charset=ISO-8859-1"]),
        ("<meta charset=windows-1252><a href=é>".encode("cp1252"), ["Content-Type: text/html"]),
        ("<a href=é>", []),
        ("<a href=é>".encode("cp1252"), ["Content-Type: text/html"]),
        (
            f"<title>{'x' * 3000}</title><meta charset=macintosh><a href=é>".encode("mac-roman"),
            ["Content-Type: text/html"],
        ),
        (gzip.compress("<a href=é>".encode()), ["content-type: text/html", "Content-Encoding: gzip"]),
        ("5\r\n<a hr\r\n6\r\nef=é>\r\n0\r\n\r\n", ["Content-Type: text/html", "Transfer-Encoding: chunked"]),
        ("<a href=é>", ["Content-Type: text/html", "Transfer-Encoding: chunked", "Content-Encoding: gzip"]),
    ],
)
def test_bodies_are_decoded(rank, body, headers):
    assert short(rank(response("http://s/p", body, headers=headers))) == ["p %C3%A9"]


@pytest.mark.parametrize(
    ("records", "links"),
    [
        ([page("p", "new", day=2), page("p", "old", day=1)], ["p new"]),
        ([page("p", "old"), page("p", "new")], ["p new"]),
        ([page("p", "same"), page("q", "p"), page("p", "same")], ["p same", "q p"]),
        ([page("p", "old"), page("p", "menu", status=404, day=2), page("q", "p")], ["q p"]),
        ([page("p", "old"), page("p", status=304, day=2)], ["p old"]),
        (
            [
                page("p", "a", digest="A"),
                page("p", "b", digest="B", day=2),
                page("p", kind="revisit", digest="A", day=3),
            ],
            ["p a"],
        ),
        ([redirect("p", "/r"), page("p", "q", day=2), page("q", "p")], ["p q", "q p"]),
    ],
)
@pytest.mark.parametrize("apart", [False, True])
def test_a_page_counts_by_its_latest_capture(rank, monkeypatch, records, links, apart):
    if apart:
        monkeypatch.setattr(captures, "BATCH_ROWS", 1)
        monkeypatch.setattr(chunks, "TASK_LINKS", 1)
    run = rank(b"".join(records))
    assert short(run) == links
    assert pages(run) == sorted({name for link in links for name in link.split()})


def test_redirects_are_folded_along_chains_and_loops_are_reported(rank):
    chain = [redirect("a", "b"), redirect("b", "/c#x"), redirect("image", "/other")]
    archive = b"".join([page("p", "a", "c", "w"), *chain, redirect("w", "x"), redirect("x", "y"), redirect("y", "x")])
    run = rank(archive, **OLD_MODEL)
    assert short(run) == ["p c", "p c", "p x"]
    assert pages(run) == ["c", "p", "x"]
    note = "2 URLs are on a loop of redirects or canonicals, and are not folded: 'http://s/x', 'http://s/y'"
    assert run.summary["notes"][-1] == note
    assert short(rank(archive, redirects="keep", **OLD_MODEL)) == [
        "a b",
        "b c",
        "image other",
        "p a",
        "p c",
        "p w",
        "w x",
        "x y",
        "y x",
    ]


@given(st.lists(st.none() | st.integers(0, 7), min_size=8, max_size=8))
def test_chains_end_where_a_walk_ends(onward):
    ends, looping = follow_chains(np.array([NOWHERE if step is None else step for step in onward], np.uint32))
    for start in range(8):
        walk = [start]
        while onward[walk[-1]] is not None and walk.count(walk[-1]) == 1:
            walk.append(onward[walk[-1]])
        assert (ends[start], looping[start]) == (walk[-1], len(walk) > 1 and walk[-1] == start)


def test_a_page_nested_a_million_deep(rank):
    html = "<div><span title='<a href=no>'>" * 500_000 + "<script><a href=no></script><!-- <a href=no> --><a href=q>"
    assert short(rank(response("http://s/p", html))) == ["p q"]


def test_links_meet_their_captures(rank):
    legacy = response(
        "http://s/p",
        "<a href=s?q=я><a href=f?x=a|b><a href=m>".encode("cp1251"),
        headers=["Content-Type: text/html; charset=windows-1251"],
    )
    moved = response("http://s/m", '<meta http-equiv="Refresh" content="0; URL=\'/p\'">')
    assert short(rank(legacy + page("f?x=a%7Cb") + moved, **OLD_MODEL)) == ["p f?x=a%7Cb", "p p", "p s?q=%FF"]


def test_canonicals_are_folded_unless_kept(rank):
    archive = page("p", "c?x", "c") + response("http://s/c?x", '<link rel=canonical href="/c"><a href=p>')
    assert short(rank(archive)) == ["c p", "p c"]
    assert short(rank(archive, canonicals="keep")) == ["c?x p", "p c", "p c?x"]
    assert short(rank(archive, repeats="count")) == ["c p", "p c", "p c"]


def test_a_page_can_say_nofollow_for_all_its_links(rank):
    archive = response("http://s/p", '<meta name=ROBOTS content="noindex,nofollow"><a href=q>')
    run = rank(archive)
    assert (pages(run), short(run)) == (["p", "q"], [])
    assert pages(rank(archive, **OLD_MODEL)) == ["p"]
    assert short(rank(archive, nofollow="keep")) == ["p q"]


@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.booleans()), max_size=10),
    st.sampled_from([None, "teleport", "uniform"]),
    st.sampled_from(["count", "collapse"]),
    st.sampled_from(["keep", "drop"]),
)
def test_evaporating_links_against_a_dense_solve(rank, links, dangling, repeats, self_links):
    Path("seeds").write_text("http://s/0")
    hrefs = [[f"{target}{' rel=nofollow' * lost}" for source, target, lost in links if source == at] for at in range(5)]
    seeding = {"seeds": "seeds", "dangling": dangling} if dangling else {}
    archive = b"".join(page(at, *own) for at, own in enumerate(hrefs))
    run = rank(archive, nofollow="evaporate", repeats=repeats, self_links=self_links, **seeding)

    if self_links == "drop":
        links = [link for link in links if link[0] != link[1]]
    teleport, chain = np.eye(5)[0] if dangling else np.full(5, 0.2), np.zeros((5, 5))
    for source, target, lost in (
        {link[:2]: link for link in sorted(links, reverse=True)}.values() if repeats == "collapse" else links
    ):
        chain[source] += teleport if lost else np.eye(5)[target]
    chain[chain.sum(axis=1) == 0] = 0.2 if dangling == "uniform" else teleport
    chain /= chain.sum(axis=1, keepdims=True)
    exact = np.linalg.solve(np.eye(5) - 0.85 * chain.T, 0.15 * teleport)
    assert np.abs(run.ranks.sort_values("node")["rank"] - exact).sum() <= run.summary["error_bound"]
    on_circle = [value for value in np.linalg.eigvals(chain) if abs(value) > 1 - 1e-9]
    verdict = run.summary["undamped"]
    assert (verdict["unique"], verdict["converges"]) == (
        np.isclose(on_circle, 1).sum() == 1,
        np.isclose(on_circle, 1).all(),
    )


def test_wat(rank):
    links = [
        {"path": "A@/href", "url": "a"},
        {"path": "IMG@/src", "url": "i"},
        {"path": "A@/href", "url": "n", "rel": "nofollow"},
    ]
    archive = wat("http://s/p", html={"Head": {"Base": "/d/"}, "Links": links}) + wat(
        "http://s/d/a", 301, {"location": "/b"}
    )
    assert short(rank(gzip.compress(archive))) == ["p b"]
    with pytest.raises(InputError, match="record 3: this is not WAT metadata"):
        rank(archive + record("metadata", "http://s/", b'{"HTTP-Response-Metadata": ', "application/json"))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("kept", [3, 40, -12])
def test_an_archive_that_is_cut_short(rank, pack, kept):
    archive = pack(page("p", "q")) + pack(page("q", "p", *(f"r{number}" for number in range(9))))[:kept]
    with pytest.raises(InputError, match=r"links\.txt, record 2: "):
        rank(archive)
    run = rank(archive, bad_rows="skip")
    assert short(run) == ["p q"]
    assert "nothing was read from record 2 on" in " ".join(run.summary["notes"])
    assert run.summary["rows"]["left_out"] == {"bad_row": 1}


def test_a_page_past_the_limit_is_a_bad_record(rank):
    bomb = response(
        "http://s/b", gzip.compress(b" " * (65 << 20), 1), headers=["Content-Type: text/html", "Content-Encoding: gzip"]
    )
    with pytest.raises(InputError, match=r"record 1: .*64 MiB"):
        rank(bomb)
    assert short(rank(bomb + page("p", "q"), bad_rows="skip")) == ["p q"]


@pytest.mark.parametrize("name", ["iana.warc.gz", "whirlwind.warc.gz"])
def test_real_archives_against_warcio_and_lxml(data, here, name):
    expected = Counter()
    with (data / "warc" / name).open("rb") as file:
        for found in ArchiveIterator(file):
            url, http = found.rec_headers["WARC-Target-URI"], found.http_headers
            if found.rec_type == "response" and http["Location"]:
                expected[url, urljoin(url, http["Location"])] += 1
            elif found.rec_type == "response" and "html" in http["Content-Type"]:
                hrefs = lxml.html.fromstring(found.content_stream().read()).xpath("//a/@href")
                targets = [urldefrag(urljoin(url, href.strip())).url for href in hrefs]
                expected.update((url, target) for target in targets if target.startswith("http"))
    every_link = OLD_MODEL | {"redirects": "keep", "nofollow": "keep"}
    found = links_of(crawlrank.run(data / "warc" / name, out="out", **every_link))
    assert Counter(source for source, _ in found.elements()) == Counter(source for source, _ in expected.elements())
    # urljoin does not add the slash after a bare host, nor escape what browsers escape.
    plain = {
        link: count
        for link, count in expected.items()
        if link[1].count("/") > 2 and link[1].isascii() and not set(" '") & set(link[1])
    }
    assert len(plain) > 0.9 * len(expected)
    assert all(found[link] >= count for link, count in plain.items())


def test_a_wat_with_only_a_request_holds_no_links(data, here):
    with pytest.raises(InputError, match="holds no links"):
        crawlrank.run(data / "warc/whirlwind.warc.wat.gz", out="out")
