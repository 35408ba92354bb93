"""Finding a page in the report, and its panel."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import crawlrank
from tests.browser import downloaded, opened
from tests.oracles import ROOT

DAMPING = 0.85
TELEPORTS = "Teleports: jumps that follow no link"


def choose(page, text):
    page.fill("#search input", text)
    page.locator("#found .choose").first.click()
    page.wait_for_selector("#panel[open]")


def random_words(rng, count, length):
    letters = rng.integers(ord("a"), ord("z") + 1, (count, length), np.uint8)
    return letters.view(f"S{length}").ravel().astype(str).tolist()


def check_side(table, flows, teleport):
    """`flows` has all of the page's neighbours on that side."""
    listed = table.dropna(subset="Page")
    leading = flows.nlargest(5)
    assert listed["Flow"].tolist() == pytest.approx(leading.tolist(), abs=1e-10)
    assert listed["Flow"].tolist() == pytest.approx(flows[listed["Page"]].tolist(), abs=1e-10)
    expected = {TELEPORTS: teleport}
    if rest := len(flows) - len(leading):
        expected[f"{rest} other page{'s' if rest > 1 else ''}"] = flows.sum() - leading.sum()
    others = table.dropna(subset="Other")
    assert dict(zip(others["Other"], others["Flow"], strict=True)) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("is_weighted", [False, True])
def test_a_panel_agrees_with_a_dense_solve(here, is_weighted):
    """Links repeat, the last pages are dangling, and only two pages are teleported to."""
    rng = np.random.default_rng(1)
    names = np.array([f"p{number:02}" for number in range(30)])
    sources = rng.integers(0, 27, 300)
    targets = rng.integers(0, 30, 300)
    weights = rng.uniform(0.1, 9, 300) if is_weighted else np.ones(300)
    matrix = np.zeros((30, 30))
    np.add.at(matrix, (sources, targets), weights)
    totals = matrix.sum(axis=1, keepdims=True)
    shares = matrix / np.where(totals > 0, totals, 1)
    ranks = np.linalg.solve(np.eye(30) - DAMPING * shares.T, np.arange(30) < 2)
    ranks /= ranks.sum()
    flows = pd.DataFrame(DAMPING * ranks[:, None] * shares, names, names)

    links = pd.DataFrame({"source": names[sources], "target": names[targets]})
    options = {"weight": "weight"} if is_weighted else {}
    if is_weighted:
        links["weight"] = weights
    crawlrank.report(crawlrank.pagerank(links, seeds=["p00", "p01"], tol=1e-12, **options), "report.html")
    with opened("report.html") as page:
        for number in 0, 13, 29:
            name = names[number]
            choose(page, name)
            for table, side in ("sources", flows[name]), ("destinations", flows.loc[name]):
                check_side(downloaded(page, table), side[side > 0], ranks[number] - side.sum())
            page.keyboard.press("Escape")


def test_a_page_is_chosen_by_title_table_or_neighbour_and_back_returns(here):
    site = ROOT / "examples/site"
    run = crawlrank.run(site / "all_inlinks.csv", join=[site / "internal_all.csv"], out="out")
    home = "https://orchard.example/"
    row = run.ranks.set_index("node").loc[f"{home}guides/grafting"]
    with opened("out/report.html", 360) as page:
        heading = page.locator("#panel h2")
        choose(page, row["title"].upper())
        expect(heading).to_have_text(row.name)
        facts = dict(zip(*(page.locator(f"#panel {tag}").all_inner_texts() for tag in ("dt", "dd")), strict=True))
        assert (facts["Position"], facts["Depth"], facts["Status"]) == (str(row["position"]), "4", "200")
        neighbour = page.locator("#sources .choose").first
        name = neighbour.inner_text()
        neighbour.click()
        expect(heading).to_have_text(name)
        page.go_back()
        expect(heading).to_have_text(row.name)
        page.go_back()
        expect(heading).to_be_hidden()

        page.locator("#pages").get_by_text(home, exact=True).click()
        expect(heading).to_have_text(home)
        goes = downloaded(page, "destinations").set_index("Other")
        expected = run.explain(home).destinations.set_index("by")["rank"]
        evaporated = goes["Flow"]["Evaporates: nofollow and outside links"]
        assert evaporated == pytest.approx(expected["nofollow and outside links"])
        assert goes["Share of its rank"].sum() == pytest.approx(1)


def test_a_redirecting_url_finds_its_page_and_enter_chooses_it(here):
    crawlrank.run(ROOT / "examples/site/all_inlinks.csv", "out")
    with opened("out/report.html") as page:
        page.locator("#search input").fill("old-planting")
        page.locator("#search input").press("Enter")
        assert page.inner_text("#panel h2") == "https://orchard.example/guides/planting"
        assert "Also counts for: https://orchard.example/guides/old-planting" in page.inner_text("#panel")


def test_markup_in_names_stays_text_in_the_search_and_the_panel(here):
    names = ["<img src=x onerror=alert(1)>", "</template><!-- search -->", "\ufeffx\u202e"]
    crawlrank.report(crawlrank.pagerank({"source": names, "target": names[1:] + names[:1]}), "report.html")
    with opened("report.html") as page:
        choose(page, "<img")
        assert page.inner_text("#panel h2") == names[0]
        assert downloaded(page, "sources")["Page"][0] == names[2]
        assert page.inner_text("#destinations .choose") == names[1]
        assert page.locator("a, img").count() == 0


def test_of_a_large_graph_the_best_are_found_with_all_their_neighbours_named(here):
    rng = np.random.default_rng(2)
    links = pd.DataFrame({"source": np.arange(50_001), "target": rng.integers(0, 50_001, 50_001)})
    ranking = crawlrank.pagerank(links)
    crawlrank.report(ranking, "report.html")
    with opened("report.html") as page:
        assert "only the best 10,000 of 50,001 pages" in page.inner_text("#coverage")
        found = downloaded(page, button="Download all")
        assert found["Rank"].tolist() == ranking.scores.nlargest(10_000).tolist()
        links = links.astype(str)
        from_beyond = links[links["target"].isin(found["Page"]) & ~links["source"].isin(found["Page"])]
        target = from_beyond["target"][from_beyond["target"].map(links["target"].value_counts()) <= 5].iloc[0]
        choose(page, target)
        sources = set(downloaded(page, "sources")["Page"].dropna())
        assert sources == set(links["source"][links["target"] == target])


@pytest.mark.parametrize(
    ("name_length", "title_length", "said"),
    [
        (12, 20, "covers every page"),
        (12, 300, "titles of over"),
        (400, 20, "pages of least rank are left out"),
    ],
)
def test_a_site_of_50_000_pages_fits_in_5_mb(here, name_length, title_length, said):
    """Random letters hardly compress."""
    rng = np.random.default_rng(3)
    urls = np.array([f"https://a.example/{word}" for word in random_words(rng, 50_000, name_length)], object)
    titles = pd.DataFrame({"url": urls, "title": random_words(rng, 50_000, title_length)})
    links = pd.DataFrame({"source": urls.repeat(4), "target": urls[rng.integers(0, 50_000, 200_000)]})
    ranking = crawlrank.pagerank(links).join(titles)
    crawlrank.report(ranking, "report.html")
    assert Path("report.html").stat().st_size <= 5_000_000
    with opened("report.html") as page:
        coverage = page.inner_text("#coverage")
        assert said in coverage
        is_whole = name_length == 12
        assert ("covers every page" in coverage) == is_whole
        url = ranking.scores.idxmin() if is_whole else ranking.scores.idxmax()
        choose(page, titles.set_index("url")["title"][url][:12])
        assert page.inner_text("#panel h2")[:100] == url[:100]


def test_labels_of_any_type_can_be_found(here):
    crawlrank.report(
        crawlrank.Graph.from_networkx(nx.DiGraph([((0, 1), "a"), ("a", 2.5), (2.5, (0, 1))])), "report.html"
    )
    with opened("report.html") as page:
        choose(page, "(0, 1)")
        assert (page.inner_text("#sources .choose"), page.inner_text("#destinations .choose")) == ("2.5", "a")
