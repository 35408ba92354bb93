import re
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

import crawlrank
from tests.browser import downloaded, opened
from tests.oracles import ROOT, command
from tests.pipeline.readers.test_formats import FROG_2019, frog_crawl
from tests.site_oracle import Model

HOSTILE = [
    "</script><script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    "javascript:alert(1)",
    "{{7*7}}",
    "http://a/'\"><b>",
]


def column(page, table, number):
    return page.locator(f"#{table} tbody tr:visible td:nth-child({number})").all_inner_texts()


def findings(path="out/report.html"):
    return re.sub("<[^>]*>", "", re.search('id="findings">(.*?)</ul>', Path(path).read_text(), re.DOTALL)[1])


@pytest.fixture
def example(rank):
    return rank((ROOT / "examples/crawl.csv").read_text())


def test_tables_sort_search_and_unfold(example):
    ranks = example.ranks
    with opened("out/report.html") as page:
        assert column(page, "pages", 2) == list(ranks["node"][:10])
        page.get_by_text("Show all 23").click()
        page.locator("#pages").get_by_text("Out-links").click()
        assert column(page, "pages", 2) == list(ranks.sort_values("out_degree", ascending=False, kind="stable")["node"])
        for _ in range(2):
            page.locator("#pages").get_by_text("Rank").click()
        assert column(page, "pages", 2) == list(ranks.sort_values("rank", kind="stable")["node"])
        page.get_by_placeholder("Filter these 23 rows").fill("GALLERY")
        assert sorted(column(page, "pages", 2)) == [f"https://gallery.example/{number}" for number in (1, 2, 3)]
        assert column(page, "dangling", 2) == list(ranks["node"][ranks["dangling"]])
        assert column(page, "hosts", 1)[0] == "shop.example"
        assert column(page, "traps", 6) == ["1", "3"]
        assert page.locator("svg.pygal-chart").count() == 6 and page.locator(".diagram circle.closed").count() == 2


def test_it_reads_on_a_phone_in_print_and_without_scripts(example):
    with opened("out/report.html", 360) as page:
        assert page.locator("th:visible").count() == page.locator("th").count()
        hint = page.locator(".hint:has(+ .scroll > #pages)")
        expect(hint).to_be_visible()
        last = page.locator("#pages th").last
        last.scroll_into_view_if_needed()
        expect(last).to_be_in_viewport(ratio=0.9)
        page.set_viewport_size({"width": 1100, "height": 900})
        expect(hint).to_be_hidden()
        page.set_viewport_size({"width": 360, "height": 900})
    with opened("out/report.html", 700) as page:
        page.emulate_media(media="print")
        assert page.locator("input:visible").count() == 0
        assert page.evaluate("[...document.querySelectorAll('table')].every(table => table.offsetWidth <= 700)")
    with opened("out/report.html", java_script_enabled=False) as page:
        assert len(column(page, "pages", 2)) == 23


def test_hostile_names_stay_text_in_both_pages(here):
    links = pd.DataFrame({"source": HOSTILE, "target": HOSTILE[1:] + HOSTILE[:1]})
    crawlrank.report(crawlrank.pagerank(links), "memory.html")
    links.to_parquet("<b>.parquet"), links[:2].to_parquet("old.parquet")
    crawlrank.run("<b>.parquet", out="new")
    crawlrank.run("old.parquet", out="old")
    assert command("compare", "old", "new", "--html", "changes.html").returncode == 0
    for path in "memory.html", "new/report.html", "changes.html":
        with opened(path, 360) as page:
            assert set(page.locator("td.name").all_text_contents()) >= set(HOSTILE)
            assert page.locator("a, img").count() == 0 and page.locator("script").count() == 1


@pytest.mark.parametrize(
    ("links", "expected"),
    [
        ("1 2\n2 3\n3 1\n", ["Every page can reach every other", "one answer, though iteration need not converge"]),
        (
            "1 1\n2 2\n",
            ["2 traps hold 100.0%", "no single answer, though iteration would converge", "There are 2 groups"],
        ),
        ("1 2\n", ["Dead ends hold 64.9%", "There are no traps", "one answer, and iteration would converge"]),
        ("1 2\n2 2\n", ["1 trap holds 92.5%", "around page 2 (1 page, 92.5%)", "would take all the rank"]),
        ("1 1\n", ["The top page is page 1, with 100.0%"]),
    ],
)
def test_findings_follow_from_the_graph(rank, links, expected):
    rank(links)
    assert [sentence for sentence in expected if sentence not in findings()] == []


def test_the_report_is_made_again_as_the_run_made_it(example):
    made = Path("out/report.html").read_text()
    Path("out/report.html").unlink(), Path("links.txt").unlink()
    assert command("report", "out").returncode == 0
    assert Path("out/report.html").read_text() == made


def test_it_stays_under_5_mb_whatever_the_names_and_iterations(here):
    def name(kind, number):
        return (
            f"http://{'h' * 300}{kind}{number}.example/" + "'" * 3000
            if number % 2
            else "'" * 3000 + f"{kind}{number}" + "&" * 3000
        )

    rings = [(name(kind, ring), name((kind + 1) % 3, ring)) for ring in range(400) for kind in range(3)]
    pd.DataFrame(
        rings + [(name(4, page), name(5, page)) for page in range(300)], columns=["source", "target"]
    ).to_parquet("links.parquet")
    crawlrank.run("links.parquet", out="out", iterations=3000)
    assert Path("out/report.html").stat().st_size < 5_000_000
    with opened("out/report.html") as page:
        expect(page.get_by_text("They are shortened in the downloads too")).to_be_visible()


def test_the_report_of_a_real_crawl(data, here):
    crawlrank.run(data / FROG_2019, out="out")
    model = Model(frog_crawl(data / FROG_2019))
    leaks = model.leaks()
    for kind, way in ("broken", "into"), ("unfetched", "into"), ("outside", "out to"):
        flow = sum(flow for (its_kind, _, _), flow in leaks.items() if its_kind == kind)
        targets = [target for its_kind, _, target in leaks if its_kind == kind]
        urls = len(set(map(model.end, targets)))
        assert f"{flow:.1%} of the rank flows {way} {urls} {kind} URLs, by {len(targets):,} links" in findings()
    assert "Dead ends hold" not in findings()
    with opened("out/report.html", 360) as page:
        assert page.inner_text("h1") == "www.catalystdigital.com"
        assert "Without damping" in page.inner_text("#theory")
        marks = page.locator("#findings .mark").all_inner_texts()
        assert marks == sorted(marks, reverse=True) and set(marks) == {"Problem", "Fact"}
        for kind in "broken", "redirect":
            fixes = downloaded(page, f"{kind}_links")
            expected = {target for its_kind, _, target in leaks if its_kind == kind}
            assert set(fixes["Link to"]) == expected
            total = sum(flow for (its_kind, _, _), flow in leaks.items() if its_kind == kind)
            assert fixes["Flow"].sum() == pytest.approx(total, abs=1e-9)
        page.locator("#findings li", has_text="broken URLs").get_by_text("See the table").click()
        expect(page.get_by_role("heading", name="Links to broken URLs")).to_be_in_viewport()
    assert "Without damping" not in findings()


def test_a_table_downloads_whole_and_exact(here):
    formulas = ["=1+1", " @sum", "-2", "\uff0bx", "\tx", "\rx"]
    names = [*formulas, 'a,"b"', "line\nbreak\n", "é" * 500, "007", "1e5", *(f"page {each}" for each in range(20))]
    links = pd.DataFrame({"source": names + names[:9], "target": names[1:] + names[:1] + names[11:20]})
    ranking = crawlrank.pagerank(links)
    crawlrank.report(ranking, "report.html")
    expected = {f"'{name}" if name in formulas else name: rank for name, rank in ranking.scores.items()}
    with opened("report.html") as page:
        page.get_by_placeholder("Filter these 31 rows").fill("page 1")
        for table in downloaded(page, "pages"), downloaded(page, button="Download all 31"):
            assert dict(zip(table["Page"], table["Rank"], strict=True)) == expected
            assert table["Position"].tolist() == list(range(1, 32))
            assert table["× average"].tolist() == (table["Rank"] * 31).tolist()  # noqa: RUF001


def test_a_title_is_a_column_of_its_own_and_sections_add_up(here):
    site = ROOT / "examples/site"
    ranks = crawlrank.run(site / "all_inlinks.csv", join=[site / "internal_all.csv"], out="out").ranks
    with opened("out/report.html") as page:
        table = downloaded(page, "pages")
        assert table["Page"].tolist() == ranks["node"].tolist()
        assert table["Title"].fillna("").tolist() == ranks["title"].fillna("").tolist()
        assert table["Depth"].fillna(-1).tolist() == ranks["depth"].fillna(-1).tolist()
        held = downloaded(page, "sections").set_index("Section")["Rank held"]
        assert held["/guides/"] == pytest.approx(ranks["rank"][ranks["node"].str.contains("/guides/")].sum())
        flows = downloaded(page, "section_flows")
        assert len(flows) and (flows["From"] != flows["To"]).all()


def test_a_filter_shows_in_print_and_after_a_return(example):
    Path("other.html").write_text("<p>Elsewhere")
    with opened("out/report.html", visits=["other.html"]) as page:
        notice = page.get_by_text("Filtered by “gallery”: 3 of 23 rows.")
        field = page.get_by_placeholder("Filter these 23 rows")
        field.fill("gallery")
        page.emulate_media(media="print")
        expect(notice).to_be_visible()
        page.emulate_media(media="screen")
        page.goto(Path("other.html").resolve().as_uri())
        page.go_back()
        is_filtered = field.input_value() == "gallery"
        expect(notice).to_be_visible(visible=is_filtered)
        assert len(column(page, "pages", 2)) == (3 if is_filtered else 10)


def test_rank_stays_in_percent_however_small(here):
    chain = pd.DataFrame({"source": range(200), "target": range(1, 201)})
    crawlrank.report(crawlrank.pagerank(chain, seeds=[0], tol=1e-13), "report.html")
    with opened("report.html", java_script_enabled=False) as page:
        shown = column(page, "pages", 3)
    assert all(text.endswith("%") and "e" not in text for text in shown)
    assert (shown[0], shown[80], shown[-1]) == ("15.0%", "0.0000339%", "<0.0000001%")


def test_the_page_of_changes_lists_moves_and_missing_redirects(here):
    def ring(*paths):
        urls = [f"https://a.example/{path}" for path in paths]
        return crawlrank.pagerank({"source": urls, "target": urls[1:] + urls[:1]})

    url_map = {"https://a.example/old": "https://a.example/new"}
    crawlrank.report(crawlrank.compare(ring("", "old", "gone", "x"), ring("", "new", "x"), url_map=url_map), "c.html")
    with opened("c.html", 360) as page:
        (moved,) = downloaded(page, "moved").to_dict("records")
        assert {moved["Old page"]: moved["New page"]} == url_map
        assert (moved["Rank before"], moved["Rank after"]) == pytest.approx((1 / 4, 1 / 3))
        (lost,) = downloaded(page, "unredirected").to_dict("records")
        assert (lost["Old page"], lost["Rank it held"]) == ("https://a.example/gone", pytest.approx(1 / 4))
