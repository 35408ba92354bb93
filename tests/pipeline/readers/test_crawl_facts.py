"""Statuses, robots rules, titles and link positions, as the readers of crawls put them in their batches."""

import csv
import json
from collections import Counter

import pandas as pd
import pytest

from crawlrank.graphs.interpreters.frames import frame_rows
from crawlrank.graphs.tables.settings import FrameSettings
from crawlrank.graphs.web import crawl
from crawlrank.graphs.web.crawl import INDEX, NOINDEX, ROBOTS_UNKNOWN
from crawlrank.graphs.web.positions import POSITIONS
from crawlrank.pipeline.readers.archives.marked_tree import MANY_TAGS, marked_tree
from crawlrank.pipeline.readers.planning import plan_input
from crawlrank.pipeline.readers.sources.files import find_files
from crawlrank.pipeline.readers.text import records
from crawlrank.pipeline.settings.run_settings import InputSettings
from crawlrank.pipeline.storage.store import DiskStore
from tests.pipeline.readers.archives import arc_header, arc_record, page, redirect, response, short, wat

S = "http://s/"
HTML = "Content-Type: text/html"
PADDING = "<i>.</i>" * MANY_TAGS  # makes a page large enough to be flattened


def batches_of(path):
    plans = plan_input(InputSettings(), DiskStore(str(path.parent)), False, *find_files([str(path)]))
    return [batch for plan in plans for piece in plan.pieces for batch in piece.batches()]


def rows_of(batches):
    """Each row's source, target, kind, status and position."""
    found = []
    for batch in batches:
        assert (batch.facts.statuses.dtype, batch.facts.positions.dtype) == ("uint16", "uint8")
        ends = [[name.removeprefix(S) for name in names.to_pylist()] for names in batch.rows[:2]]
        positions = [POSITIONS[code] for code in batch.facts.positions]
        found += zip(*ends, batch.kinds.tolist(), batch.facts.statuses.tolist(), positions, strict=True)
    return found


def captures_of(batches):
    """Each capture's page, status, robots code and title."""
    found = []
    for batch in batches:
        captures = [row for row in rows_of([batch]) if row[2] >= crawl.PAGE_CAPTURE]
        facts = zip(captures, batch.facts.robots.tolist(), batch.facts.titles.to_pylist(), strict=True)
        found += [(row[0], row[3], robots, title) for row, robots, title in facts if not row[0].startswith("urn:")]
    return found


def positions_of(batches):
    return [(row[1], row[4]) for row in rows_of(batches) if row[2] in (crawl.LINK, crawl.NOFOLLOW)]


@pytest.fixture
def read(tmp_path):
    def batches(content, name="input"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return batches_of(tmp_path / name)

    return batches


@pytest.fixture(params=["csv", "xlsx", "parquet", "jsonl", "json", "frame"])
def read_table(request, tmp_path):
    def batches(rows):
        frame = pd.DataFrame(rows)
        path = tmp_path / f"table.{request.param}"
        match request.param:
            case "frame":
                return [frame_rows(frame, None, None, None, FrameSettings()).batch(slice(0, None))]
            case "csv":
                frame.to_csv(path, index=False)
            case "xlsx":
                frame.to_excel(path, index=False)
            case "parquet":
                frame.to_parquet(path)
            case "jsonl":
                path.write_text(json_lines(rows))
            case "json":
                path.write_text(json.dumps(rows))
        found = batches_of(path)
        assert not [bad for batch in found for bad in batch.bad]
        return found

    return batches


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def test_each_capture_has_its_status_robots_rule_and_title(read):
    pdf = "Content-Type: application/pdf"
    batches = read(
        response(S + "p", "<title>Home</title><a href=mailto:x></a><a href=gone>")
        + response(S + "meta", "<meta name=Robots content=none>")
        + response(S + "other", "<title>B</title>", headers=[HTML, "X-Robots-Tag: otherbot: noindex"])
        + response(S + "hidden.pdf", "%PDF", headers=[pdf, "X-Robots-Tag: noindex"])
        + response(S + "shown.pdf", "%PDF", headers=[pdf])
        + response(S + "gone", "<title>Sorry</title>", 404, [HTML, "X-Robots-Tag: noindex"])
        + redirect("old", "/p")
        + response(S + "refresh", "<title>Moved</title><meta http-equiv=refresh content='0;url=/p'>")
        + response(S + "p", kind="revisit", day=2)
        + page("a%7Cb")
        + wat(S + "odd", status=70_000)
    )
    assert captures_of(batches) == [
        ("p", 200, INDEX, "Home"),
        ("meta", 200, NOINDEX, ""),
        ("other", 200, INDEX, "B"),
        ("hidden.pdf", 200, NOINDEX, ""),
        ("shown.pdf", 200, INDEX, ""),
        ("gone", 404, ROBOTS_UNKNOWN, ""),
        ("old", 301, ROBOTS_UNKNOWN, ""),
        ("refresh", 200, INDEX, "Moved"),
        ("p", 200, ROBOTS_UNKNOWN, ""),
        ("a|b", 0, ROBOTS_UNKNOWN, ""),
        ("a%7Cb", 200, INDEX, ""),
        ("odd", 0, ROBOTS_UNKNOWN, ""),
    ]
    assert {row[3] for row in rows_of(batches) if row[2] < crawl.PAGE_CAPTURE} == {0}


def test_arc_and_wat_records_have_facts_too(read):
    content = b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<title>Old</title><nav><a href=q>"
    arc = read(arc_header() + arc_record(S + "p", content))
    assert (captures_of(arc), positions_of(arc)) == ([("p", 200, INDEX, "Old")], [("q", "navigation")])
    head = {"Title": " A &amp;\n B", "Metas": [{"name": "robots", "content": "noindex"}]}
    described = read(wat(S + "p", html={"Head": head, "Links": [{"path": "A@/href", "url": "q"}]}))
    assert (captures_of(described), positions_of(described)) == ([("p", 200, NOINDEX, "A & B")], [("q", "unknown")])


@pytest.mark.parametrize("padding", ["", PADDING], ids=["small", "large"])
@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<title>\n A\t&amp;  B\xa0 </title><title>Second</title>", "A & B\xa0"),
        ("<title>The <div> and <b> tags</title>", "The <div> and <b> tags"),
        ("<body><svg><g><title>Icon</title></g></svg>", ""),
        ("<body><svg><title>Icon</title></svg><title>Late</title>", "Late"),
        ("<title></title><title>Second</title>", ""),
        (f"<title>{'é' * 2 * crawl.MAX_TITLE}</title>", "é" * crawl.MAX_TITLE),
    ],
    ids=range(6),
)
def test_a_title_is_the_one_that_a_browser_shows(read, html, title, padding):
    archive = response(S + "p", html + padding, headers=[f"{HTML}; charset=utf-8"])
    assert captures_of(read(archive)) == [("p", 200, INDEX, title)]


@pytest.mark.parametrize("padding", ["", PADDING], ids=["small", "large"])
@pytest.mark.parametrize(
    "html",
    [
        "[content]<header>[header]<nav>[navigation]</nav>[header]</header>[content]<footer>[footer]</footer>",
        "<aside>[aside]</aside><nav></nav><NAV>[navigation]</NAV><main>[content]</main>",
        "<div role=banner><div>[header]</div>[header]</div>[content]<p role=contentinfo>[footer]</p>[content]",
        "<ul ROLE='menu Navigation'><li><ul><li>[navigation]</ul>[navigation]</ul>[content]",
        "<main><header>[content]</header><aside>[aside]</aside><footer role=contentinfo>[footer]</footer></main>",
        "<aside><article><div><footer>[aside]</footer></div></article></aside><footer>[footer]</footer>",
        "<div role=main><header>[content]</header></div><section><header>[header]</header></section>",
        "<nav role=complementary>[aside]</nav><aside role=note>[aside]</aside><nav><main>[content]</main></nav>",
        "<nav role=navigation>[navigation]</nav>[content]<footer href=x role=contentinfo>[footer]</footer>[content]",
        "<div class=nav id=footer>[content]</div><img role=banner>[content]",
        "<div><nav>[navigation]</div>[content]</nav></footer>[content]<footer>[footer]",
        "<ul><li role=navigation>[navigation]<li>[content]<li role=navigation>[navigation]</ul>[content]",
        "<!-- <nav> --><script>'<nav>'</script><p title='<nav>'>[content]<nav><!-- </nav> -->[navigation]</nav>",
        "<nav><a href=mailto:x></a><a href=//[></a>[navigation]</nav><a href=tel:1></a><a name=x></a>[content]",
    ],
)
def test_a_link_has_the_position_of_its_innermost_landmark(read, html, padding):
    """A word in brackets stands for a link to a page of that name, which is its expected position."""
    count = 0
    for position in POSITIONS:
        count += html.count(f"[{position}]")
        html = html.replace(f"[{position}]", f"<a href={position}>.</a>")
    found = positions_of(read(response(S + "p", padding + html)))
    assert len(found) == count
    assert [position for _, position in found] == [target for target, _ in found]


@pytest.mark.parametrize("opening", ["<nav>", "<div role=navigation>", "<nav><a href=q></a></aside>"])
def test_deep_landmarks_are_parsed_into_a_flat_tree(read, opening):
    """The parser takes time by the square of a tree's depth."""
    html = opening * 120_000 + "<a href=q>"
    assert positions_of(read(response(S + "p", html)))[-1] == ("q", "navigation")
    assert marked_tree(html.encode()).css_first("body > * > * > *") is None


def test_hrefs_that_differ_only_in_their_fragments_lead_to_one_page(read):
    html = "<a href='a#x'><a href='a #x'><a href='a '><a href='a#y:z'><a href='#x'><a href='/a#x'>"
    batches = read(response(S + "d/p", html) + response(S + "e/p", html))
    targets = ["{}/a", "{}/a%20", "{}/a", "{}/a", "{}/p", "a"]
    assert [target for target, _ in positions_of(batches)] == [each.format(name) for name in "de" for each in targets]


def frog(kind, target, status, position, follow="true"):
    ends = {"Type": kind, "Source": S + "p", "Destination": S + target}
    return ends | {"Status Code": status, "Follow": follow, "Link Position": position}


def test_an_export_gives_statuses_and_positions(read_table):
    rows = [
        frog("Hyperlink", "a", 200, "Navigation"),
        frog("Image", "i.png", 404, "Header"),
        frog("Hyperlink", "b", None, "Sidebar", "false"),
        frog("Hyperlink", "c", 0, "Aside"),
        frog("Hyperlink", "d", 999, "Footer"),
        frog("Hyperlink", "e", 70_000, "Breadcrumbs"),
        frog("Hyperlink", "f", 404, None),
        frog("HTML Canonical", "g", 301, "Head"),
        frog("Hyperlink", "h", 200, "Header"),
        frog("Hyperlink", "i", 200, "Content"),
    ]
    assert [(target, status, position) for _, target, _, status, position in rows_of(read_table(rows))] == [
        ("a", 200, "navigation"),
        ("b", 0, "aside"),
        ("c", 0, "aside"),
        ("d", 999, "footer"),
        ("e", 0, "unknown"),
        ("f", 404, "unknown"),
        ("g", 301, "unknown"),
        ("h", 200, "header"),
        ("i", 200, "content"),
    ]


def test_an_exports_facts_stay_with_their_rows_around_bad_ones(read):
    text = (
        "Typ,Quelle,Ziel,Statuscode,Folgen,Linkposition\n"
        f"Hyperlink,{S}p,{S}a,keiner,WAHR,Fußzeile\n"
        f"Hyperlink,{S}p,,500,WAHR,Navigation\n"
        f"Hyperlink,{S}p,{S}b,404,WAHR,Inhalt\n"
    )
    (batch,) = read(text.encode() + f"Hyperlink,{S}p,{S}c,301,WAHR,".encode() + b"\xff\n")
    assert [bad.place for bad in batch.bad] == [2]
    assert [row[3:] for row in rows_of([batch])] == [(0, "footer"), (404, "content"), (301, "unknown")]


def test_a_shifted_cell_is_no_status(read):
    text = (
        "Type,Source,Destination,Size,Status Code,Status,Follow\n"
        f"HREF,{S}p,{S}a,10,301,Moved,true\n"
        f"HTTP Redirect,{S}a,{S}b,10,404,Not Found,true\n"
        f"HTTP Redirect,{S}c,{S}d,,512,200,OK\n"
    )
    assert [row[3:] for row in rows_of(read(text))] == [(301, "unknown"), (404, "unknown"), (0, "unknown")]


def test_blank_facts_do_not_send_an_export_the_slow_way(read, monkeypatch, tmp_path):
    path = tmp_path / "export.csv"
    pd.DataFrame([frog("Hyperlink", "a", None, None)] * 3).to_csv(path, index=False)
    (plan,) = plan_input(InputSettings(), DiskStore(str(tmp_path)), False, *find_files([str(path)]))
    monkeypatch.setattr(records, "tidy", None)
    assert len(rows_of(plan.pieces[0].batches())) == 3


@pytest.mark.parametrize(("name", "skipped"), [("2019-all_outlinks.csv", 1), ("2025-all_inlinks.csv", 0)])
def test_real_exports(data, name, skipped):
    path = data / "screaming-frog" / name
    expected = Counter(
        (row["Destination"], int(row["Status Code"] or 0), row.get("Link Position", "unknown").lower())
        for row in csv.DictReader(path.read_text("utf-8-sig").splitlines()[skipped:])
        if row["Type"] in ("AHREF", "Hyperlink")
    )
    links = [row for row in rows_of(batches_of(path)) if row[2] in (crawl.LINK, crawl.NOFOLLOW)]
    assert Counter((row[1], *row[3:]) for row in links) == expected


def joined(names):
    return "@@".join(S + name for name in names.split())


def crawled(name, links="a b", status=200, **more):
    return {"url": S + name, "links_url": joined(links), "status": status, **more}


def test_advertools_gives_statuses_titles_and_robots_rules(read_table):
    rows = [
        crawled("p", title=" Home\n page@@Icon"),
        crawled("q", **{"resp_headers_X-Robots-Tag": "noindex"}),
        crawled("r", **{"resp_headers_x-robots-tag": "NONE"}),
        crawled("gone", "", 404, title="Sorry"),
        {"url": S + "p", "errors": "TimeoutError()"},
    ]
    assert captures_of(read_table(rows)) == [
        ("p", 200, ROBOTS_UNKNOWN, "Home page"),
        ("q", 200, NOINDEX, ""),
        ("r", 200, NOINDEX, ""),
        ("gone", 404, ROBOTS_UNKNOWN, "Sorry"),
    ]
    assert {position for _, position in positions_of(read_table(rows))} == {"unknown"}
    rows = [crawled("p"), crawled("q", meta_robots="follow@@noindex"), crawled("r", meta_robots="index")]
    assert [capture[2] for capture in captures_of(read_table(rows))] == [INDEX, NOINDEX, INDEX]


@pytest.mark.parametrize(
    ("links", "nav", "header", "footer", "expected"),
    [
        ("a b c d", "b", "a", "d", "hncf"),
        ("a a a a", "a", "a", "a", "nhcf"),
        ("home a home a", "a home", "home a home", "", "hnnc"),  # a nav in the header
        ("home home a b a", "home a", "home", "a", "hnncf"),  # a nav after the header
        ("a b c a d e", "a b e", "", "d e", "nnccfn"),  # a second nav, in the footer
        ("a b", "x b", "", "", "cn"),
    ],
)
def test_advertools_positions_go_by_occurrence(read_table, links, nav, header, footer, expected):
    lists = {"nav_links_url": joined(nav), "header_links_url": joined(header), "footer_links_url": joined(footer)}
    found = positions_of(read_table([crawled("p", links, **lists), crawled("plain")]))
    assert "".join(position[0] for _, position in found) == expected + "cc"


def test_advertools_redirects_go_hop_by_hop(read_table):
    rows = [crawled("end", redirect_urls=joined("x y z"), redirect_reasons="301@@meta refresh@@307")]
    batches = read_table(rows)
    assert [row[:2] for row in rows_of(batches) if row[2] == crawl.REDIRECT] == [("x", "y"), ("y", "z"), ("z", "end")]
    assert [capture[:2] for capture in captures_of(batches)] == [("end", 200), ("x", 301), ("y", 200), ("z", 307)]


@pytest.mark.parametrize("chain", ["end gate", "x gate x", "x end gate", "x gate x gate"])
def test_a_chain_that_passes_a_url_twice_folds_to_its_end(rank, chain):
    rows = [crawled("p", "gate end"), crawled("end", "p p", redirect_urls=joined(chain))]
    assert set(short(rank(json_lines(rows).encode()))) == {"end p", "p end"}


def test_keys_that_the_first_rows_lack_are_read(read):
    late = crawled("q", title="Late", nav_links_url=S + "a", redirect_urls=S + "x", redirect_reasons="302")
    rows = [*[crawled("p")] * 30_000, late | {"resp_headers_X-Robots-Tag": "noindex"}, {"url": S, "errors": "DNS"}]
    batches = read(json_lines(rows))
    assert captures_of(batches)[-2:] == [("q", 200, NOINDEX, "Late"), ("x", 302, ROBOTS_UNKNOWN, "")]
    assert positions_of(batches)[-2:] == [("a", "navigation"), ("b", "content")]


def test_an_odd_title_makes_no_bad_row(read):
    text = json_lines([crawled("p", title="a\ud83d"), crawled("q", title=["b", "c"])])
    assert [capture[3] for capture in captures_of(read(text))] == ["a?", "b"]
    text = "url,links_url,title\n" + f"{S}p,{joined('a b')},é\n" * 30_000 + f"{S}q,{joined('a b')},caf"
    assert captures_of(read(text.encode() + b"\xe9\n"))[-1][3] == "caf\ufffd"


def test_an_exploded_table_keeps_status_and_title(read_table):
    rows = [crawled("p", link, title="Home", nav_links_url=S + "a") for link in "aba"] + [crawled("q", "a", 404)]
    batches = read_table(rows)
    assert captures_of(batches) == [("p", 200, ROBOTS_UNKNOWN, "Home"), ("q", 404, ROBOTS_UNKNOWN, "")]
    assert positions_of(batches) == [(target, "unknown") for target in "abaa"]


def test_a_real_advertools_crawl(data):
    path = data / "edge-lists/advertools.jl"
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    found = rows_of(batches_of(path))
    assert [row[3] for row in found if row[2] == crawl.PAGE_CAPTURE] == [row["status"] for row in rows]
    in_nav = sum(href.startswith("http") for row in rows for href in (row["nav_links_url"] or "").split("@@"))
    assert sum(row[4] == "navigation" for row in found) == in_nav
