"""Moved pages, the further edits of a what-if, a history, and plots."""

from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import crawlrank
from crawlrank import CheckError, InputError
from tests.graphs.site.test_crawl_model import HOME, MODELS, random_crawl
from tests.oracles import ROOT, command, random_links, scores_of
from tests.site_oracle import Crawl, Link, Model

S = "http://s/"
EXPORT = ROOT / "examples/site/all_inlinks.csv"


def site(folder="blog", redirects=(), broken=(), posts=4):
    """A home page, a shop, and posts that link to the next one."""
    names = [f"{S}{folder}/{post}" for post in range(posts)]
    links = [Link(S, f"{S}shop"), Link(f"{S}shop", S), *(Link(S, name) for name in [*names, *broken])]
    links += [Link(name, S, position="footer") for name in names] + list(map(Link, names, names[1:]))
    statuses = {link.target: 404 if link.target in broken else 200 for link in links}
    return Crawl(links, dict(redirects), statuses=statuses)


def moves(old, new, posts):
    return {f"{S}{old}/{post}": f"{S}{new}/{post}" for post in posts}


def ranked(crawl, **options):
    return crawlrank.pagerank(crawl.export(), **options)


def test_pages_behind_redirects_have_moved_and_nothing_else_has_changed():
    found = crawlrank.compare(ranked(site()), ranked(site("news", moves("blog", "news", range(4)))))
    assert dict(zip(found.moved["old_node"], found.moved["new_node"], strict=True)) == moves("blog", "news", range(4))
    counts = [found.summary[key] for key in ("new_pages", "lost_pages", "risers", "fallers", "unredirected_rank")]
    assert counts == [0] * 5 and found.summary["top_overlap"] == {6: 1}


def test_rank_that_is_lost_for_want_of_a_redirect():
    redirects = moves("blog", "news", [0]) | {f"{S}blog/1": f"{S}gone", f"{S}blog/4": "http://x/", f"{S}blog/5": S}
    old = site(posts=6, broken=[f"{S}never"])
    new = ranked(site("news", redirects, broken=[f"{S}gone", f"{S}blog/2"]))
    found = crawlrank.compare(ranked(old), new)
    reasons = {f"{S}blog/1": "redirects to a broken URL", f"{S}blog/2": "broken", f"{S}blog/3": "not in the new graph"}
    assert found.unredirected.set_index("node")["reason"].to_dict() == reasons
    assert found.summary["unredirected_rank"] == pytest.approx(sum(Model(old).scores[url] for url in reasons))
    assert found.moved.set_index("old_node")["merged"].to_dict() == {f"{S}blog/{post}": post == 5 for post in (0, 1, 5)}
    assert "For want of a redirect, 3 old URLs lose" in " ".join(found.sentences())
    mapped = crawlrank.compare(ranked(old), new, url_map=moves("blog", "news", [2, 3]))
    assert set(mapped.unredirected["node"]) == {f"{S}blog/1", f"{S}blog/2"}  # the crawl shows that these lead nowhere
    assert mapped.moved.set_index("old_node").loc[f"{S}blog/2", ["new_node", "by"]].tolist() == [f"{S}news/2", "map"]


@pytest.mark.parametrize(
    "content",
    [
        "{old},{new}\n",
        "Old URL,New URL\n{old},{new}\n",
        "new;old;status\n{new};{old};301\n",
        "from,to\n/blog/0,/news/0\n",
    ],
)
def test_a_url_map_in_a_file(here, content):
    for folder in "blog", "news":
        site(folder, posts=1).export()[["Source", "Destination"]].to_csv(f"{folder}.csv", index=False)
        crawlrank.run(f"{folder}.csv", folder)
    Path("map.csv").write_text(content.format(old=f"{S}blog/0", new=f"{S}news/0"))
    done = command("compare", "blog", "news", "--url-map", "map.csv", "--table", "moved")
    assert done.stdout.splitlines()[1].startswith(f"{S}blog/0\t{S}news/0\tmap"), done.stderr


@pytest.mark.parametrize(
    ("url_map", "message"),
    [(moves("news", "blog", [0]), "Its old URLs come first"), ([(S, f"{S}shop"), (S, f"{S}news/0")], "two different")],
)
def test_a_wrong_url_map_is_refused(url_map, message):
    with pytest.raises(InputError, match=message):
        crawlrank.compare(ranked(site()), ranked(site("news")), url_map=url_map)


def test_a_gate_fails_a_release_without_its_redirects(here):
    gates = {"max_unredirected_rank": 0.01, "max_top_turnover": 0}
    site().export().to_csv("links.csv", index=False)
    before = crawlrank.run("links.csv", "out", **gates)
    site("news", moves("blog", "news", range(3))).export().to_csv("links.csv", index=False)
    with pytest.raises(
        CheckError, match=rf"{S}blog/3.*{scores_of(before)[f'{S}blog/3']:.3g} is above max_unredirected_rank"
    ):
        crawlrank.run("links.csv", "out", **gates)
    Path("map.csv").write_text(f"old,new\n{S}blog/3,{S}news/3\n")
    passed = crawlrank.run("links.csv", "out", url_map="map.csv", **gates)
    assert passed.summary["gates"]["max_unredirected_rank"]["found"] == 0


def test_after_a_removal_both_sides_are_measured_on_the_shared_pages():
    links = random_links(300, 2000)
    removed = list(range(100, 200))
    found = crawlrank.pagerank(links).what_if(remove_pages=sorted(set(removed) & set(links.values.ravel())))
    graph = nx.from_pandas_edgelist(links, create_using=nx.MultiDiGraph)
    old = pd.Series(nx.pagerank(graph, tol=1e-14, max_iter=500))
    graph.remove_nodes_from(removed)
    new = pd.Series(nx.pagerank(graph, tol=1e-14, max_iter=500))
    old = old[new.index] / old[new.index].mean()
    change = new / new.mean() - old
    assert found.fallers.set_index("node")["change"].to_dict() == pytest.approx(change[change < 0].to_dict(), abs=1e-6)
    pages = found.pages.set_index("node")
    assert sorted(pages["old_position"]) == sorted(pages["new_position"]) == list(range(1, len(new) + 1))
    assert pages.loc[old.idxmax(), "old_position"] == 1


def edge_table(crawl):
    return pd.DataFrame([link[:2] for link in crawl.links], columns=["source", "target"])


EDITS = [
    ({"remove_pages": "/blog/*"}, lambda links: [link for link in links if "blog" not in link.source + link.target]),
    ({"remove_links": [("/blog/*", "/")]}, lambda links: [link for link in links if link.position != "footer"]),
    (
        {"add_links": [("/blog/*", "/shop")]},
        lambda links: links + [Link(f"{S}blog/{post}", f"{S}shop") for post in range(4)],
    ),
    (
        {"redirects": {f"{S}blog/1": f"{S}moved"}},
        lambda links: [Link(*(url.replace("blog/1", "moved") for url in link[:2])) for link in links],
    ),
    (
        {"redirects": [("re:blog/[12]", "/shop")]},
        lambda links: [
            Link(link.source, f"{S}shop" if link.target[-1] in "12" else link.target)
            for link in links
            if link.source[-1] not in "12"
        ],
    ),
]


@pytest.mark.parametrize(("edits", "edit"), EDITS)
@pytest.mark.parametrize("as_table", [Crawl.export, edge_table])
@pytest.mark.parametrize("options", [{}, {"repeats": "collapse", "self_links": "drop"}])
def test_patterns_and_redirects_give_what_a_fresh_ranking_does(edits, edit, as_table, options):
    found = crawlrank.pagerank(as_table(site()), **options).what_if(**edits)
    literal = {"repeats": "count", "self_links": "keep"} if as_table is edge_table else {}
    assert scores_of(found.ranking) == pytest.approx(Model(Crawl(edit(site().links)), **literal | options).scores)
    if "redirects" in edits:
        assert found.lost_pages.empty and found.new_pages.empty and len(found.moved)


def test_a_redirect_can_be_reversed_and_takes_its_seed_along():
    crawl = site(redirects={f"{S}old": f"{S}blog/1"})
    ranking = ranked(crawl, seeds=[f"{S}blog/1"])
    found = ranking.what_if(redirects={"/blog/1": "/old"})
    assert found.ranking.scores[f"{S}old"] == pytest.approx(ranking.scores[f"{S}blog/1"])


@settings(max_examples=60)
@given(st.integers(0, 10**6), MODELS, st.sampled_from(["footer", "navigation", "sitewide"]))
def test_removal_by_position(seed, options, position):
    crawl = random_crawl(seed)
    before = Model(crawl, **options)
    goes = before.is_sitewide if position == "sitewide" else lambda link: link.position == position
    assume(any(goes(link) and not before.is_outside(link.source) for link in crawl.links))
    assume(options.get("outside") != "keep" or "site" not in options)
    edited = Crawl([link for link in crawl.links if not goes(link)], crawl.redirects, crawl.canonicals, crawl.statuses)
    after = Model(edited, pages=before.pages, **options)
    assume(after._hosts == before._hosts)
    assert scores_of(ranked(crawl, **options).what_if(position=position).ranking) == pytest.approx(
        after.scores, abs=1e-9
    )


@settings(max_examples=80)
@given(st.integers(0, 10**6), st.sampled_from(["broken", "nofollow", "outside", "unfetched", "redirect", "all"]))
def test_fixes_leave_no_leak_of_their_kind(seed, kind):
    ranking = ranked(random_crawl(seed))
    assume(ranking.explain(HOME).summary["status"] in (200, None))
    kinds = ["broken", "redirect", "noindex", "nofollow"] if kind == "all" else [kind]
    assume(ranking.audit().leaks["kind"].isin(kinds).any())
    assert not ranking.what_if(fixes=kind).ranking.audit().leaks["kind"].isin(kinds).any()


def test_fixes_give_the_ranking_of_the_mended_site(here):
    export = pd.read_csv(EXPORT)
    run = crawlrank.run(EXPORT, "out")
    mended = export[export["Status Code"] != 404].assign(Follow=True)
    assert scores_of(run.what_if(fixes=["broken", "nofollow", "redirect"]).ranking) == pytest.approx(
        scores_of(crawlrank.pagerank(mended))
    )
    one_fix = crawlrank.pagerank(export[~export["Destination"].str.endswith("/delivery")]).scores.to_dict()
    for rows in run.audit().problems.head(1), run.audit().problems.iloc[0]:
        assert scores_of(run.what_if(fixes=rows).ranking) == pytest.approx(one_fix)
    command("audit", "out", "--table", "problems", "-n", 1, "--out", "fix.csv")
    done = command("what-if", "out", "--fixes", "fix.csv", "--out", "pages.csv")
    assert pd.read_csv("pages.csv").set_index("node")["new_rank"].to_dict() == pytest.approx(one_fix), done.stderr


@pytest.mark.parametrize("kind", ["nofollow", "all"])
def test_a_nofollow_link_to_a_broken_url_is_removed_and_not_followed(kind):
    crawl = site()
    crawl.links.append(Link(S, f"{S}gone", follow=False))
    crawl.statuses[f"{S}gone"] = 404
    assert scores_of(ranked(crawl).what_if(fixes=kind).ranking) == pytest.approx(Model(site()).scores)


def with_broken_canonical():
    crawl = site()
    crawl.canonicals[f"{S}blog/1"] = f"{S}gone"
    crawl.statuses[f"{S}gone"] = 404
    return ranked(crawl)


def test_mending_a_broken_canonical_keeps_its_page_and_the_links_to_it():
    ranking = with_broken_canonical()
    for fixes in "broken", ranking.audit().problems:
        assert scores_of(ranking.what_if(fixes=fixes).ranking) == pytest.approx(Model(site()).scores)


def test_no_link_is_suggested_to_a_broken_url():
    for target in "/blog/1", "/gone":
        with pytest.raises(InputError, match=r"'http://s/gone', which is broken \(404\)"):
            with_broken_canonical().suggest(target)
    found = with_broken_canonical().suggest(["/blog/1", "/blog/2"])
    assert set(found.links["target"]) == {f"{S}blog/2"}
    assert "Broken targets are left out: 1" in found.sentences()[0]


def test_pages_that_name_the_home_page_as_their_canonical_are_lost_and_lead_the_findings():
    posts = [f"{S}blog/{post}" for post in range(4)]
    crawl = site(broken=[f"{S}gone"])
    crawl.canonicals = dict.fromkeys(posts, S)
    new = ranked(crawl)
    assert new.audit().sentences()[0].startswith("4 canonicals are at fault")
    assert "They hide 4 pages" in new.audit().sentences()[0]
    lost = crawlrank.compare(ranked(site()), new).unredirected.set_index("node")["reason"].to_dict()
    assert lost == dict.fromkeys(posts, "its canonical is the home page")
    lost = crawlrank.compare(ranked(site()), with_broken_canonical()).unredirected
    assert lost[["node", "reason"]].to_numpy().tolist() == [[f"{S}blog/1", "its canonical is broken"]]


def test_only_changes_of_over_a_percent_are_marked():
    links = random_links(300, 3000, seed=1)
    found = crawlrank.pagerank(links).what_if(add_links=[(1, 2)])
    shares = found.pages["new_rank"] / found.pages["old_rank"] - 1
    assert found.summary["marked_risers"] == (shares > 0.01).sum() > 0
    assert found.summary["marked_fallers"] == (shares < -0.01).sum() < found.summary["fallers"] / 2


def test_a_site_without_dead_ends_is_not_said_to_be_trapped():
    found = ranked(site(broken=[f"{S}gone"])).what_if(fixes="all")
    assert "in traps outside the core from 0.0% to 0.0%" in " ".join(found.sentences())


def test_fixes_of_an_edge_table_come_from_what_is_joined():
    crawl = site(broken=[f"{S}gone"])
    ranking = crawlrank.pagerank(edge_table(crawl)).join(crawl.internal_all())
    assert scores_of(ranking.what_if(fixes="all").ranking) == pytest.approx(Model(site()).scores)


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"remove_pages": "/blg/*"}, "no page matches"),
        ({"remove_links": [("/shop", "/blog/*")]}, "there is no link from"),
        ({"position": "aside"}, "there is no aside link"),
        ({"position": "foter"}, "Did you mean 'footer'"),
        ({"fixes": "brokn"}, "Did you mean 'broken'"),
        ({"redirects": {"/shop": "/blog/*"}}, "matches several pages"),
        ({"redirects": {"/shop": "/blog/0", "/blog/0": "/shop"}}, "makes a loop"),
        ({"redirects": [("/shop", "/blog/0"), ("/shop", "/")]}, "two redirects"),
        ({"redirects": {"/shp": "/"}}, "is not a page"),
    ],
)
def test_bad_edits_are_refused(edits, message):
    with pytest.raises(InputError, match=message):
        ranked(site()).what_if(**edits)


@pytest.fixture(scope="module")
def months(tmp_path_factory):
    """The posts move twice. Each crawl has only the latest redirects, and February's run failed."""
    folder = tmp_path_factory.mktemp("monthly")
    crawls = {
        "2026-01": site("blog", posts=3),
        "2026-03": site("news", moves("blog", "news", range(3)), broken=[f"{S}gone"]),
        "2026-04": site("stories", moves("news", "stories", range(4)), posts=5),
    }
    for month, crawl in reversed(crawls.items()):
        crawl.export().to_csv(folder / "links.csv", index=False)
        crawlrank.run(folder / "links.csv", folder / month)
    (folder / "2026-02").mkdir()
    (folder / "latest").symlink_to("2026-04")
    return folder, {month: Model(crawl) for month, crawl in crawls.items()}


@pytest.mark.parametrize("name", ["blog", "news", "stories"])
def test_a_history_follows_a_page_under_any_of_its_names(months, name):
    folder, models = months
    pages = crawlrank.history(folder, [f"{S}{name}/1", f"{S}stories/4"]).pages
    names = [f"{S}{each}/1" for each in ("blog", "news", "stories")]
    assert pages["period"].tolist() == list(models) * 2 and pages["name"][:3].tolist() == names
    assert pages["rank"][:3].tolist() == pytest.approx(
        [model.scores[url] for model, url in zip(models.values(), names, strict=True)]
    )
    assert pages["position"][3:].isna().tolist() == [True, True, False]


def test_a_history_has_sections_and_figures(months):
    folder, models = months
    history = crawlrank.history(folder, patterns={"Posts": ["/blog/*", "/news/*", "/stories/*"]})
    posts = [sum(score for url, score in model.scores.items() if url[-1].isdigit()) for model in models.values()]
    assert history.sections.query("section == 'Posts'")["rank"].tolist() == pytest.approx(posts)
    assert history.figures["pages"].tolist() == [len(model.pages) for model in models.values()]
    broken = [sum(flow for key, flow in model.leaks().items() if key[0] == "broken") for model in models.values()]
    assert history.figures["broken_flow"].tolist() == pytest.approx(broken)
    assert history.pages["node"][0] == S


def test_the_history_command_writes_a_page(months, here):
    done = command("history", months[0], "/blog/1", "--html", "history.html")
    assert f"It is now {S}stories/1." in done.stdout, done.stderr
    assert Path("history.html").read_text().count('class="pygal-chart"') == 5
    assert "is a page in no period" in command("history", months[0], "/blog/9").stderr
    assert "is one run" in command("history", months[0] / "2026-01").stderr


def test_any_folder_of_runs_has_a_history(here):
    for name, links in ("b", "1,2\n2,1\n"), ("c", "1,2\n2,1\n3,1\n"):
        Path("links.csv").write_text(links)
        crawlrank.run("links.csv", f"runs/{name}")
    history = crawlrank.history("runs", 3)
    assert history.pages["rank"].fillna(-1).tolist() == pytest.approx([-1, 0.05])
    assert history.sections.empty and "sections" not in history.plot().names


def test_plots_are_pictures_in_which_names_stay_text(months):
    name = "<script>\x1b&"
    graph = crawlrank.Graph.from_edges({"source": ["a", "b"], "target": ["b", name]})
    plots = [
        graph.plot(),
        graph.structure().plot(),
        graph.structure(graph.pagerank()).plot(),
        crawlrank.compare(graph, graph).plot(),
    ]
    plots += [crawlrank.history(months[0]).plot(), graph.what_if(add_links=[(name, "a")]).plot()]
    for plot in plots:
        picture = ElementTree.fromstring(plot._repr_svg_())
        assert len(picture.findall("{*}svg")) == len(plot.names) and not picture.findall(".//{*}script")
    assert "<script>\ufffd&" in picture.itertext()
