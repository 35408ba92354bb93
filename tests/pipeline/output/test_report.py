import re
from pathlib import Path

import pandas as pd
import pytest

import crawlrank
from tests.browser import opened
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
        assert column(page, "pages", 2) == list(ranks["node"][:15])
        page.get_by_text("Show all 23").click()
        page.locator("#pages").get_by_text("Out-links").click()
        assert column(page, "pages", 2) == list(ranks.sort_values("out_degree", ascending=False, kind="stable")["node"])
        for _ in range(2):
            page.locator("#pages").get_by_text("Rank").click()
        assert column(page, "pages", 2) == list(ranks.sort_values("rank", kind="stable")["node"])
        page.get_by_placeholder("Search these 23 rows").fill("GALLERY")
        assert sorted(column(page, "pages", 2)) == [f"https://gallery.example/{number}" for number in (1, 2, 3)]
        assert column(page, "dangling", 2) == list(ranks["node"][ranks["dangling"]])
        assert column(page, "hosts", 1)[0] == "shop.example"
        assert column(page, "traps", 6) == ["1", "3"]
        assert page.locator("svg.pygal-chart").count() == 6 and page.locator(".diagram circle.closed").count() == 2


def test_it_reads_on_a_phone_in_print_and_without_scripts(example):
    with opened("out/report.html", 360) as page:
        assert page.evaluate(
            "[...document.querySelectorAll('.scroll')].every(box => box.scrollWidth <= box.clientWidth)"
        )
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


def test_it_stays_under_2_mb_whatever_the_names_and_iterations(here):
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
    assert Path("out/report.html").stat().st_size < 2_000_000


def test_the_report_of_a_real_crawl(data, here):
    crawlrank.run(data / FROG_2019, out="out")
    leaks = Model(frog_crawl(data / FROG_2019)).leaks()
    for kind, way in ("broken", "into"), ("unfetched", "into"), ("outside", "out to"):
        flow = sum(flow for (its_kind, _, _), flow in leaks.items() if its_kind == kind)
        targets = {target for its_kind, _, target in leaks if its_kind == kind}
        assert f"{flow:.1%} of the rank flows {way} {len(targets)} {kind} URLs" in findings()
    assert "Dead ends hold" not in findings()
    with opened("out/report.html", 360) as page:
        assert column(page, "hosts", 1)[0] == "www.catalystdigital.com"
