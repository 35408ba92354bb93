"""Archived responses, as a browser and a search engine read them."""

import gzip
import zlib

import brotli
import pytest

from crawlrank.graphs.web.robots import robots_directives
from crawlrank.pipeline.readers.archives import pairing, warc
from crawlrank.pipeline.readers.archives.headers import Headers, canonical_link
from crawlrank.pipeline.readers.archives.refresh import refresh_target
from crawlrank.pipeline.readers.sources.streams import zstd
from tests.pipeline.readers.archives import page, pages, redirect, request, response, short, wat, wat_request
from tests.site_oracle import OLD_MODEL

P = "http://s/p"
HTML = "Content-Type: text/html"


def wat_page(name, *hrefs, head=None, headers=None, **options):
    html = {"Head": head or {}, "Links": [{"path": "A@/href", "url": href} for href in hrefs]}
    return wat(f"http://s/{name}", headers={"Content-Type": "text/html"} | (headers or {}), html=html, **options)


def exchanges(page, request):
    """Ways to store a GET of p, which links to `get`, and a later POST."""
    get = page("p", "get")
    post = page("p", "post", day=2)
    asks_get = request(P, "GET")
    asks_post = request(P, "POST", day=2)
    named_post = page("p", "post", day=2, id="a")
    naming_post = page("p", "post", day=2, concurrent_to="r")
    named_request = request(P, "POST", day=2, id="r")
    naming_request = request(P, "POST", day=2, concurrent_to="a")
    return {
        "requests first": [asks_get, get, asks_post, post],
        "responses first": [get, asks_get, post, asks_post],
        "at one time": [get, asks_get, page("p", "post"), request(P, "POST")],
        "get without request": [get, asks_post, post],
        "get without request, response first": [get, post, asks_post],
        "names an earlier request": [named_request, get, naming_post],
        "names a later request": [naming_post, get, named_request],
        "names an earlier response": [named_post, get, naming_request],
        "names a later response": [get, naming_request, request("http://s/other", "GET"), named_post],
    }


@pytest.mark.parametrize("layout", exchanges(page, request))
@pytest.mark.parametrize("makers", [(page, request), (wat_page, wat_request)], ids=["warc", "wat"])
def test_a_post_does_not_replace_a_get(rank, monkeypatch, layout, makers):
    monkeypatch.setattr(warc, "BATCH_RECORDS", 1)
    run = rank(b"".join(exchanges(*makers)[layout]))
    assert short(run) == ["p get"]
    assert run.summary["rows"]["left_out"] == {"not_get": 1}


@pytest.mark.parametrize("limit", [("WINDOW_MESSAGES", 2), ("WINDOW_BYTES", 1)])
def test_neighbours_pair_while_the_window_moves(rank, monkeypatch, limit):
    monkeypatch.setattr(pairing, *limit)
    layouts = exchanges(page, request)
    assert short(rank(b"".join(layouts["requests first"] + layouts["responses first"]))) == ["p get"]


@pytest.mark.parametrize(
    "later",
    [
        request(P, "HEAD", day=2) + page("p", day=2),
        request(P, "OPTIONS", day=2) + page("p", status=204, day=2),
        request(P, "POST", day=2) + redirect("p", "/thanks", day=2),
        response(P, headers=[HTML, "Content-Length: 120"], day=2),
        page("p?__wb_method=POST&q=1", "post", day=2),
    ],
)
def test_other_methods_change_nothing(rank, later):
    run = rank(page("p", "get") + later)
    assert short(run) == ["p get"]
    assert pages(run) == ["get", "p"]


def test_a_post_to_another_url_is_not_the_neighbours(rank):
    assert short(rank(request("http://s/form", "POST") + page("p", "q"))) == ["p q"]


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        (["nofollow", "noarchive"], {"nofollow"}),
        (["NoIndex NOFOLLOW"], {"noindex", "nofollow"}),
        (["noarchive, none"], {"noindex", "nofollow"}),
        (["googlebot: nofollow"], set()),
        (["other-bot : noindex, nofollow"], set()),
        (["noindex, otherbot: nofollow"], {"noindex"}),
        (["otherbot: noindex", "nofollow"], {"nofollow"}),
        (["max-snippet: 20, nofollow"], {"nofollow"}),
        (["max-video-preview:-1,nofollow"], {"nofollow"}),
        (["max-image-preview: none"], set()),
        (["unavailable_after: Friday, 25-Jun-27 15:00:00 GMT-05:00, nofollow"], {"nofollow"}),
        (["unavailable_after: 2027-06-25T15:00:00Z, noindex"], {"noindex"}),
        (["*: nofollow"], {"nofollow"}),
        (["nofollowing"], set()),
    ],
)
def test_robots_rules(rules, expected):
    assert robots_directives(rules) & {"noindex", "nofollow"} == expected


def test_robots_rules_combine_in_warc_and_wat(rank):
    metas = [{"name": "robots", "content": "none, noarchive"}, {"name": "robots", "content": "index"}]
    in_warc = [
        response("http://s/a", "<a href=c>", headers=[HTML, "X-Robots-Tag: nofollow", "x-robots-tag: noarchive"]),
        response(
            "http://s/b", "<meta name=robots content='none, noarchive'><meta name=robots content=index><a href=c>"
        ),
        response("http://s/c", "<meta name=bingbot content=nofollow><a href=a>"),
    ]
    in_wat = [
        wat_page("a", "c", headers={"X-Robots-Tag": ["nofollow", "noarchive"]}),
        wat_page("b", "c", head={"Metas": metas}),
        wat_page("c", "a", head={"Metas": [{"name": "bingbot", "content": "nofollow"}]}),
    ]
    assert short(rank(b"".join(in_warc))) == short(rank(b"".join(in_wat))) == ["c a"]


@pytest.mark.parametrize(
    ("refreshes", "expected"),
    [
        (["0;q"], "q"),
        (["0 q"], "q"),
        ([" 00.9 , URL = 'q'rest"], "q"),
        ([".5;url=q"], "q"),
        (['0; "q'], "q"),
        (["0; url=it's"], "it's"),
        (["0; urls"], "urls"),
        (["soon; q", "0; http://[", "0; r"], "r"),
        (["30", "0; q"], None),
        (["5; url=q"], None),
        (["0"], None),
        (["0; url="], None),
        (["0; url=p#top"], None),
        (["0q"], None),
        (["-0; q"], None),
        (["0; url=app://open"], None),
    ],
)
def test_refreshes_by_the_html_standard(refreshes, expected):
    assert refresh_target(P, [(refresh, P) for refresh in refreshes]) == (expected and f"http://s/{expected}")


def test_refreshes_in_warc_and_wat(rank):
    def refresh(content):
        return {"Metas": [{"http-equiv": "Refresh", "content": content}]}

    in_warc = [
        page("p", "meta", "header", "self"),
        response("http://s/meta", "<base href=/d/><p><meta http-equiv=refresh content='0;x?a&amp;b&copy=1&#38;c'>"),
        response("http://s/header", "<base href=/d/>", headers=[HTML, "Refresh: 0; url=é"]),
        response("http://s/self", "<meta http-equiv=refresh content='0;self'><a href=p>"),
    ]
    in_wat = [
        wat_page("p", "meta", "header", "self"),
        wat_page("meta", head={"Base": "/d/"} | refresh("0;x?a&amp;b&copy=1&#38;c")),
        wat_page("header", head={"Base": "/d/"}, headers={"Refresh": "0; url=é"}),
        wat_page("self", "p", head=refresh("0;self")),
    ]
    expected = ["p %C3%A9", "p d/x?a&b&copy=1&c", "p self", "self p"]
    assert short(rank(b"".join(in_warc))) == short(rank(b"".join(in_wat))) == expected


def test_a_refresh_for_browsers_without_scripts_is_ignored(rank):
    html = "<noscript><meta http-equiv=refresh content='0;plain'></noscript><a href=q>"
    assert short(rank(response(P, html))) == ["p q"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["<a>; rel=preload, <b,c>; REL=Canonical"], "b,c"),
        (["<a>; rel=next", '<b>;title="x, <y>; z";rel="alternate canonical"'], "b"),
        (['<a>; title="; rel=canonical"'], None),
        (['<a>; rel=canonical; anchor="/other"'], None),
        (["<a>; rel=next; rel=canonical"], None),
    ],
)
def test_link_headers(values, expected):
    assert canonical_link(Headers(("Link", value) for value in values)) == expected


def test_canonical_headers_in_warc_and_wat(rank):
    link = "<c>; rel=canonical"
    in_warc = [
        page("p", "c.pdf", "copy"),
        response("http://s/c.pdf", "%PDF", headers=["Content-Type: application/pdf", f"Link: {link}", "Link: <n>"]),
        response("http://s/copy", "<base href=/d/><a href=e>", headers=[HTML, f"Link: {link}"]),
    ]
    in_wat = [
        wat_page("p", "c.pdf", "copy"),
        wat("http://s/c.pdf", headers={"Content-Type": "application/pdf", "Link": [link, "<n>"]}),
        wat_page("copy", "e", head={"Base": "/d/"}, headers={"Link": link}),
    ]
    for records in in_warc, in_wat:
        assert short(rank(b"".join(records), **OLD_MODEL | {"canonicals": "fold"})) == ["c d/e", "p c", "p c"]


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [("gb2312", "gbk", "镕"), ("Shift_JIS", "cp932", "①"), ("euc-kr", "cp949", "똠"), ("latin1", "cp1252", "€")],
)
def test_charset_labels_are_the_browsers(rank, label, codec, text):
    body = f"<a href={text}>".encode(codec)
    by_header = response(P, body, headers=[f"{HTML}; charset={label}"])
    by_meta = response("http://s/q", f"<meta charset={label}>".encode() + body)
    escaped = "".join(f"%{byte:02X}" for byte in text.encode())
    assert short(rank(by_header + by_meta)) == [f"p {escaped}", f"q {escaped}"]


@pytest.mark.parametrize("url", ["http://[bad", "", "http://é.example:x/"])
def test_a_charset_is_guessed_whatever_the_url(rank, url):
    assert short(rank(response(url, b"<a href=\xe9>") + page("p", "q"))) == ["p q"]


BODY = b"<a href=q>" + b" ".join(b"%d" % number for number in range(60_000))
BODIES = {
    "raw deflate": ("deflate", zlib.compress(BODY, wbits=-15)),
    "zlib": ("deflate", zlib.compress(BODY)),
    "two gzip members": ("gzip", gzip.compress(BODY[:5]) + gzip.compress(BODY[5:])),
    "bytes after gzip": ("gzip", gzip.compress(BODY[:20]) + b"\r\n<!-- cached -->"),
    "cut gzip": ("gzip", gzip.compress(BODY)[:500]),
    "brotli": ("br", brotli.compress(BODY, quality=4)),
    "cut brotli": ("br", brotli.compress(BODY, quality=4)[:-500]),
    "zstd": ("zstd", zstd.compress(BODY)),
    "cut zstd": ("zstd", zstd.compress(BODY)[:-500]),
    "two codings": ("gzip, br", brotli.compress(gzip.compress(BODY))),
    **{f"stored decoded, {coding}": (coding, b"\nHello " + BODY) for coding in ("gzip", "deflate", "br", "zstd", "x")},
}


@pytest.mark.parametrize("case", BODIES)
def test_content_codings(rank, case):
    coding, body = BODIES[case]
    chunked = b"3;x=y\r\n%s\r\n%x\r\n%s\r\n0\r\n\r\n" % (body[:3], len(body) - 3, body[3:])
    headers = [HTML, f"Content-Encoding: {coding}"]
    in_chunks = response("http://s/r", chunked, headers=[*headers, "Transfer-Encoding: chunked"])
    run = rank(response(P, body, headers=headers) + in_chunks)
    assert short(run) == ["p q", "r q"]
    assert run.summary["rows"]["left_out"] == {}


UNDECODABLE = {
    "damaged gzip": ("gzip", gzip.compress(BODY)[:100] + bytes(50) + gzip.compress(BODY)[150:]),
    "only a gzip header": ("gzip", gzip.compress(BODY)[:10]),
    "words": ("deflate", b"b this is not deflate"),
    "undeclared gzip": ("identity", gzip.compress(BODY)),
    **{coding: (coding, bytes(range(255, 0, -1))) for coding in ("gzip", "deflate", "br", "zstd", "compress")},
}


@pytest.mark.parametrize("case", UNDECODABLE)
def test_a_body_that_does_not_decode_is_counted_and_replaces_nothing(rank, case):
    coding, body = UNDECODABLE[case]
    run = rank(page("p", "old") + response(P, body, headers=[HTML, f"Content-Encoding: {coding}"], day=2))
    assert short(run) == ["p old"]
    assert run.summary["rows"]["left_out"] == {"undecodable_body": 1}
