"""The audit's tables, and questions that name a page by another URL. Flows are tested with the crawl model."""

import csv
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import crawlrank
from crawlrank import InputError
from tests.oracles import ROOT, command, scores_of
from tests.pipeline.engines.test_cluster import s3  # noqa: F401 - a fixture
from tests.pipeline.readers.archives import page, redirect, response
from tests.site_oracle import Crawl, Link

S = "http://s/"
SITE = ROOT / "examples/site"


def ranked(links, redirects=(), canonicals=(), statuses=None, **settings):
    """Names are paths under `S`, or whole URLs. A link is "from to", with "!" for nofollow and a position after it."""

    def url(name):
        return name if "://" in name else S + name.strip("/")

    def pairs(texts):
        return dict(map(url, text.split()) for text in texts)

    rows = [text.split() for text in links]
    crawl = Crawl(
        [
            Link(url(a), url(b), "!" not in more, next((word for word in more if word != "!"), "content"))
            for a, b, *more in rows
        ],
        pairs(redirects),
        pairs(canonicals),
    )
    named = {link.target for link in crawl.links} | {*crawl.redirects.values(), *crawl.canonicals.values()}
    crawl.statuses = {name: 301 if name in crawl.redirects else 200 for name in named}
    crawl.statuses |= {url(name): status for name, status in (statuses or {}).items()}
    return crawlrank.pagerank(crawl.export(), **settings)


def rows(frame, *columns):
    values = frame[list(columns)].astype(object).where(frame[list(columns)].notna(), None).values.tolist()
    return sorted(
        (tuple(cell.replace(S, "/") if isinstance(cell, str) else cell for cell in row) for row in values), key=str
    )


def test_redirect_loops_chains_and_missing_targets():
    links = ["/ one", "/ two", "/ into", "/ lost", "/ http://x/moved"]
    redirects = ["one a", "two hop", "hop on", "on a", "into l1", "l1 l2", "l2 l1", "m1 m2", "m2 m1"]
    audit = ranked(links, redirects, statuses={"lost": 301, "http://x/moved": 302}).audit()
    assert rows(audit.redirects, "problem", "url", "hops", "route", "outside") == [
        ("chain", "/two", 3, "/hop → /on → /a", False),
        ("loop", "/into", None, "/l1 → /l2 → /l1", False),
        ("loop", "/m1", None, "/m2 → /m1", False),
        ("loop", "/m2", None, "/m1 → /m2", False),
        ("no target", "/lost", None, "", False),
        ("no target", "http://x/moved", None, "", True),
    ]
    assert rows(audit.leaks, "kind", "target") == [
        ("outside", "http://x/moved"),
        *(("redirect", name) for name in ("/into", "/lost", "/one", "/two")),
    ]
    advice = audit.fixes.set_index("target")["fix"]
    assert "loop" in advice[f"{S}into"] and "not in the crawl" in advice[f"{S}lost"]


def test_a_very_long_chain_is_counted_and_its_route_is_cut():
    audit = ranked(["/ 0"], [f"{hop} {hop + 1}" for hop in range(5000)]).audit()
    assert audit.redirects["hops"].tolist() == [5000]
    assert audit.redirects["route"][0].endswith("/10 → …")


def test_canonicals_that_name_no_sound_page():
    canonicals = ["a http://x/", "b gone", "c old", "d e", "e d", "f never", "g /", "?x /", "index.html /"]
    links = [f"{name} /" for name in "abcdefg"] + [f"/ {name}" for name in "abcdefg"]
    ranking = ranked(links, ["old a"], canonicals, {"gone": 404, "never": 0})
    assert rows(ranking.audit().canonicals, "url", "problem") == [
        ("/a", "outside"),
        ("/b", "broken"),
        ("/c", "redirect"),
        ("/d", "loop"),
        ("/e", "loop"),
        ("/f", "unfetched"),
        ("/g", "home page"),
    ]
    fixes = ranking.audit().fixes
    assert rows(fixes, "target", "leads_to") == [("/b", "/gone")]
    assert "whose canonical is a broken URL (404). Correct that canonical" in fixes["fix"][0]
    assert not ranking.ranks.set_index("node").loc[f"{S}a", "indexable"]


def test_a_link_in_two_places_needs_two_edits():
    ranking = ranked(["/ a", "a /", "/ gone footer", "/ gone", "a gone footer"], statuses={"gone": 404})
    audit = ranking.audit()
    assert rows(audit.leaks, "source", "position") == [("/", "footer, content"), ("/a", "footer")]
    flow = 0.85 * ranking.scores[S] / 2
    assert rows(audit.fixes, "position", "pages", "flow") == [
        ("content", 1, pytest.approx(flow / 2)),
        ("footer", 2, pytest.approx(flow * 1.5)),
    ]


def test_the_page_to_edit_is_a_duplicate_only_if_the_page_itself_lacks_the_link():
    links = ["/ a", "/ a?x", "a both", "a?x both", "a?x only"]
    audit = ranked(links, canonicals=["a?x a"], statuses={"both": 404, "only": 404}).audit()
    assert rows(audit.leaks, "source", "target") == [("/a", "/both"), ("/a?x", "/only")]


def test_canonicals_do_not_shorten_depth():
    ranking = ranked(["/ list", "list p2", "p2 p3", "p3 item", "/ twin"], canonicals=["p2 list", "p3 list", "twin b"])
    assert rows(ranking.ranks, "node", "depth") == [("/", 0), ("/b", 1), ("/item", 4), ("/list", 1)]
    assert rows(ranking.depth().pages.tail(1), "node", "via") == [("/item", "/p3")]
    assert rows(ranking.depth(f"{S}p2").pages.dropna(subset="depth"), "node", "depth") == [("/item", 2), ("/list", 0)]
    assert rows(ranking.audit().deep, "node") == [("/item",)]
    assert ranking.audit(max_depth=4).deep.empty


@pytest.mark.parametrize(
    ("links", "redirects", "start"),
    [
        (["a /", "/ a", "http://t/ a"], [], "/"),
        (["en/x en", "en en/x", "en/x /"], ["/ en"], "/"),
        (["d/a.html d/index.html", "d/index.html d/a.html", "d/a.html /"], [], "/d/index.html"),
    ],
)
def test_the_default_start(links, redirects, start):
    assert ranked(links, redirects).audit().summary["start"].replace(S, "/") == start


def test_deep_and_barely_linked_pages_are_indexable_ones():
    ranking = ranked(["/ a", "a b", "b c", "b gone", "/ c", "a c", "x y", "y x"], statuses={"gone": 404}, start=f"{S}a")
    audit = ranking.audit(max_depth=0, min_links=3)
    assert rows(audit.deep, "node", "depth") == [("/b", 1), ("/c", 1), ("/x", None), ("/y", None)]
    assert rows(audit.barely_linked, "node", "linking_pages") == [("/b", 1), ("/x", 1), ("/y", 1)]


def test_orphans_have_a_reason_and_a_folded_url_is_none():
    links = ["/ a", "/ hidden !", "/ light footer", "alone /", "own own", "own /", "/ http://x/"]
    ranking = ranked(links, ["old a"], ["a?x a"], position_weights={"footer": 0})
    listed = [f"{S}old", f"{S}a?x", f"{S}never", "http://x/"]
    depths = ranking.depth(nodes=listed)
    assert rows(depths.orphans, "node", "reason", "in_graph") == [
        ("/alone", "no links", True),
        ("/hidden", "only nofollow links", True),
        ("/light", "only links that weigh 0", True),
        ("/never", "not in the crawl", False),
        ("/own", "only links from itself or its duplicates", True),
        ("http://x/", "outside the site", False),
    ]
    assert f"{S}old counts as {S}a, to which it redirects." in depths.sentences()
    dropped = ranked(links, nofollow="drop").depth(nodes=[f"{S}hidden"]).orphans
    assert ("/hidden", "only nofollow links", False) in rows(dropped, "node", "reason", "in_graph")


@pytest.mark.parametrize(
    ("name", "why"),
    [
        (f"{S}old", "to which it redirects"),
        (f"{S}a?x", "its canonical URL"),
        (f"{S}older", "the canonical URL of where it redirects"),
        ("HTTP://S/a#top", "which is how the crawl spells it"),
    ],
)
def test_questions_take_any_url_that_counts_as_a_page(rank, name, why):
    archive = (
        page("", "a", "b", "http://x/")
        + page("a", "b")
        + page("b", "/")
        + redirect("old", "/a")
        + redirect("older", "/a?x")
    )
    archive += response(f"{S}a?x", "<link rel=canonical href=/a>")
    said = f"{name} counts as {S}a, {why}."
    Path("seeds.txt").write_text(name + "\n")
    seeded = rank(archive, seeds="seeds.txt")
    assert said in seeded.summary["notes"]
    run = crawlrank.run("links.txt", "plain")
    assert scores_of(seeded) == pytest.approx(run.rerank(seeds={"s": [f"{S}a"]}).set_index("node")["s"].to_dict())
    assert run.explain(name).sentences()[0] == said
    assert run.explain(name).summary == run.explain(f"{S}a").summary
    assert run.depth(name).pages["node"][0] == f"{S}a"
    changed = run.what_if(add_links=[(f"{S}b", name)])
    assert said in changed.sentences() and changed.new_pages.empty
    assert run.what_if(remove_pages=[name]).lost_pages["node"].tolist() == [f"{S}a"]


def test_listed_pages_that_are_outside_are_noted(rank):
    Path("sitemap.txt").write_text(f"{S}lone\nhttp://www.s/a\n")
    run = rank(page("", "a"), nodes="sitemap.txt")
    assert sorted(run.ranks["node"]) == [S, f"{S}a", f"{S}lone"]
    assert "listed pages that are outside the site are left out: 1, such as 'http://www.s/a'" in run.summary["notes"]


def test_an_outside_url_is_no_page_and_a_link_to_one_dilutes():
    ranking = ranked(["/ a", "a /", "a go"], ["go http://x/"])
    with pytest.raises(InputError, match="It redirects to a URL outside the site"):
        ranking.explain(f"{S}go")
    with pytest.raises(InputError, match="lies outside"):
        ranking.what_if(add_pages=["http://y/"])
    changed = ranking.what_if(add_links=[(S, "http://y/")])
    assert changed.ranking.scores.tolist() == pytest.approx([0.5, 0.5])
    assert "is outside the site" in changed.sentences()[1]
    assert ranking.what_if(remove_links=[(f"{S}a", "http://x/")]).ranking.scores.tolist() == pytest.approx([0.5, 0.5])


def test_joined_tables_give_facts_and_traffic_and_are_kept(here):
    tables = [SITE / "internal_all.csv", SITE / "Pages.csv"]
    run = crawlrank.run(SITE / "all_inlinks.csv", "out", join=tables)
    pages = run.ranks.set_index("node")
    assert pages.loc["https://orchard.example/guides/planting", ["Clicks", "title"]].tolist() == [
        420 + 150,
        "How to plant a fruit tree",
    ]
    in_memory = crawlrank.pagerank(pd.read_csv(SITE / "all_inlinks.csv")).join(*map(pd.read_csv, tables))
    assert in_memory.ranks.equals(run.ranks)
    audit = crawlrank.open_run("out").audit()
    clicks = pages["Clicks"].fillna(0)
    shares = clicks / pd.read_csv(tables[1])["Clicks"].sum()
    is_underranked = (shares > 1 / len(pages)) & (shares >= 2 * pages["rank"]) & (pages["depth"] != 0)
    assert set(audit.underranked["node"]) == set(pages.index[is_underranked.fillna(False)]) != set()
    assert set(audit.leaks.query("kind == 'noindex'")["target"]) == {"https://orchard.example/basket"}
    again = crawlrank.run(SITE / "all_inlinks.csv", "out")
    assert "rank" in again.summary["reused"] and "Clicks" not in again.ranks and not Path("out/joined.arrow").exists()


def test_a_site_on_s3_with_worker_processes(here, s3):  # noqa: F811
    options = {"join": SITE / "Pages.csv", "max_unredirected_rank": 0}
    expected = crawlrank.run(SITE / "all_inlinks.csv", "out", **options)
    crawlrank.run(SITE / "all_inlinks.csv", "s3://crawls/site/2026-01", baseline="out", workers=2, **options)
    run = crawlrank.open_run("s3://crawls/site/2026-01")
    assert run.ranks.equals(expected.ranks) and run.audit().leaks.equals(expected.audit().leaks)
    assert crawlrank.history("s3://crawls/site").figures["pages"].tolist() == [len(expected.ranks)]


def test_traffic_counts_what_did_not_join_and_what_is_broken():
    ranking = ranked(["/ a", "a /", "/ gone", "lone /", "/ photo.png"], statuses={"gone": 404})
    clicks = {"page": [f"{S}a", f"{S}gone", "http://www.s/b"], "clicks": [5, 300, 695], "CTR": ["1.5%", "2%", "3%"]}
    joined = ranking.join(clicks)
    audit = joined.audit()
    assert audit.underranked.empty and rows(audit.lost_traffic, "node", "traffic_share") == [("/gone", 0.3)]
    assert audit.orphans[["node", "traffic"]].values.tolist() == [["http://www.s/b", 695], [f"{S}lone", 0]]
    assert audit.sentences()[1].startswith("Only 30.5% of the clicks")
    assert rows(audit.barely_linked, "node") == [("/a",)]
    assert joined.ranks["CTR"].min() == pytest.approx(0.015)


def test_problems_are_the_faulty_links_even_where_they_take_no_rank():
    links = ["/ http://x/", "/ http://x/dead", "/ http://x/shy", "/ never", "/ gone footer", "/ go"]
    statuses = {"http://x/dead": 404, "http://x/shy": 999, "never": 0, "gone": 404}
    audit = ranked(links, ["go http://x/dead"], statuses=statuses, position_weights={"footer": 0}).audit()
    assert rows(audit.problems, "kind", "target") == [
        ("broken", "/gone"),
        ("outside", "/go"),
        ("outside", "http://x/dead"),
    ]
    assert audit.problems["flow"].iloc[-1] == 0 and len(audit.fixes) == 6
    assert "redirects to a dead URL (404) outside the site" in audit.fixes.set_index("target").loc[f"{S}go", "fix"]
    assert "1 linked outside URL is dead" in " ".join(audit.sentences())


def test_a_path_names_a_url_of_the_main_host():
    ranking = ranked(["/ a", "a b", "b /"], ["old b"], start="/a")
    assert ranking.explain("/old").summary["depth"] == 1
    assert ranking.what_if(add_links=[("/", "/new")]).new_pages["node"].tolist() == [f"{S}new"]


def test_a_table_that_joins_nothing_stops_the_run_and_shows_both_sides(here):
    Path("clicks.csv").write_text("page,clicks\nhttp://www.orchard.example/basket,3\n")
    done = command("run", SITE / "all_inlinks.csv", "--join", "clicks.csv", "--out", "out")
    assert done.returncode == 2 and not Path("out/ranks.parquet").exists()
    assert "'http://www.orchard.example/basket'" in done.stderr and "'https://orchard.example/basket'" in done.stderr


def test_an_edge_table_is_audited_with_what_is_joined():
    ranking = crawlrank.pagerank({"source": [S, S, S], "target": [f"{S}a", f"{S}gone", f"{S}gone"]})
    assert ranking.audit().leaks.empty and "no statuses" in " ".join(ranking.audit().sentences())
    leaks = ranking.join({"url": [f"{S}gone"], "status": [410]}).audit().leaks
    assert rows(leaks, "kind", "status", "flow") == [("broken", 410, pytest.approx(0.85 * ranking.scores[S] * 2 / 3))]


@pytest.mark.parametrize(("settings", "message"), [({"level": "host"}, "of hosts"), ({"reverse": True}, "reversed")])
def test_what_cannot_be_audited(settings, message):
    with pytest.raises(InputError, match=message):
        ranked(["/ a", "a http://x/"], **settings).audit()


def test_titles_and_anchors_stay_text(here):
    title = "=1+1 \x1b[31m<b>[red]"
    Path("crawl.warc").write_bytes(page("", "a") + response(f"{S}a", f"<title>{title}</title><a href=/>=2+2</a>"))
    assert crawlrank.run("crawl.warc", "out").ranks["title"].dropna().tolist() == [title]
    assert "\x1b" not in command("audit", "out").stdout + command("explain", "out", f"{S}a").stdout
    assert "<b>[red]" not in Path("out/report.html").read_text()
    for name in "audit.csv", "audit.xlsx":
        command("audit", "out", "--table", "barely_linked", "--out", name)
    assert next(csv.DictReader(Path("audit.csv").read_text().splitlines()))["title"] == f"'{title}"
    assert openpyxl.load_workbook("audit.xlsx").active["E2"].data_type == "s"
