import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import spearmanr

import crawlrank
from crawlrank import Graph, InputError
from crawlrank.graphs.questions import survey
from tests.graphs.rank.test_pagerank import graph_of, problems
from tests.oracles import dense_pagerank, random_links, transitions


def followed(pages, links):
    """The link probabilities alone: a dangling page's row is 0."""
    matrix = transitions(pages, links, np.ones(pages)).astype(float)
    matrix[[page for page in range(pages) if not any(s == page and w for s, _, w in links)]] = 0
    return matrix


def by_node(frame, column):
    return frame.dropna(subset="node").set_index("node")[column].to_dict()


def graph_from(text, **settings):
    return Graph.from_edges(
        pd.DataFrame([link.split(">") for link in text.split()], columns=["source", "target"]), **settings
    )


@given(problems(), st.sampled_from(["teleport", "uniform"]), st.data())
def test_an_explanation_is_the_pages_line_of_the_equation(problem, dangling, data):
    pages, links, weighted, seeds = problem
    ranking = graph_of(pages, links, weighted).pagerank(tol=1e-12, seeds=seeds, dangling=dangling)
    page, exact = (
        data.draw(st.integers(0, pages - 1)),
        dense_pagerank(pages, links, 0.85, seeds, dangling).astype(float),
    )
    flows, found = 0.85 * exact[:, None] * followed(pages, links), ranking.explain(page)
    arriving, leaving = (
        {s: flows[s, t] for s, t, w in links if w and t == page},
        {t: flows[s, t] for s, t, w in links if w and s == page},
    )
    assert by_node(found.sources, "rank") == pytest.approx(arriving, abs=1e-11)
    assert by_node(found.destinations, "rank") == pytest.approx(leaving, abs=1e-11)
    assert found.summary["teleport"] == pytest.approx(exact[page] - flows[:, page].sum(), abs=1e-11)
    assert found.summary["position"] == list(ranking.scores.index).index(page) + 1
    for table in found.sources, found.destinations, found.frame("sources", 1):
        assert table["rank"].sum() == pytest.approx(ranking.scores[page], rel=1e-14, abs=0)


def test_after_fixed_steps_the_gap_is_named():
    found = graph_from("a>b b>c c>a a>c").pagerank(iterations=1).explain("c")
    assert list(found.sources["by"]) == ["link", "link", "teleport", "iteration error"]
    assert found.summary["teleport"] == pytest.approx(0.05)


@pytest.mark.parametrize("pages", [50, 30_000])
@pytest.mark.parametrize(
    "typed",
    [
        "https://shop.example/baskte",
        "htps://shop.example/basket",
        "shop.example/basket",
        "https://SHOP.example/Basket/",
    ],
)
def test_an_unknown_name_suggests_the_near_one(pages, typed):
    sources = [f"https://{'asz'[page % 3]}{page}.example/page" for page in range(pages)]
    graph = Graph.from_edges({"source": sources, "target": ["https://shop.example/basket"] * pages})
    with pytest.raises(InputError, match=r"Did you mean 'https://shop\.example/basket'"):
        graph.explain(typed)


@given(
    problems(),
    st.data(),
    st.sampled_from([{}, {"undirected": True}, {"reverse": True}, {"repeats": "collapse"}, {"self_links": "drop"}]),
)
def test_what_if_equals_a_fresh_ranking_of_the_edited_rows(problem, data, options):
    pages, links, weighted, seeds = problem
    name = st.integers(-2, pages + 2) | st.sampled_from(["new", "007"])
    present = [link[:2] for link in links if link[2] and (link[0] != link[1] or "self_links" not in options)]
    cut = data.draw(st.lists(st.sampled_from(present), max_size=3)) if present else []
    gone = data.draw(st.lists(st.integers(0, pages - 1), max_size=2))
    added = data.draw(st.lists(st.tuples(name, name, st.sampled_from([1.0, 1.0, 0.0, 2.5])), max_size=3))
    lone = data.draw(st.lists(name, min_size=1, max_size=2))
    kept_seeds = seeds and {page: weight for page, weight in seeds.items() if page not in gone}
    assume(kept_seeds != {})
    found = (
        graph_of(pages, links, weighted, **options)
        .pagerank(seeds=seeds)
        .what_if(add_links=added, remove_links=cut, add_pages=lone, remove_pages=gone)
    )

    both_ways = cut + [pair[::-1] for pair in cut if "undirected" in options]
    rows = [link for link in links if link[:2] not in both_ways and not set(link[:2]) & set(gone)] + added
    frame = pd.DataFrame([(str(s), str(t), w) for s, t, w in rows], columns=["source", "target", "weight"])
    nodes = [str(page) for page in [*lone, *set(range(pages)) - set(gone)]]
    fresh = Graph.from_edges(frame.astype({"weight": float}), names="text", nodes=nodes, **options).pagerank(
        seeds=kept_seeds
    )
    difference = found.ranking.scores.rename(str).sub(fresh.scores).abs()
    assert difference.sum(skipna=False) <= found.ranking.error_bound + fresh.error_bound


@pytest.mark.parametrize("new", [5, -1, "text"], ids=["same pages", "all numbers move", "the order changes"])
def test_what_if_across_blocks_starts_warm(new):
    links = random_links(100_000, 400_000)
    ranking, cut = crawlrank.pagerank(links), tuple(links.iloc[0].tolist())
    found = ranking.what_if(add_links=[(new, 99_000)], remove_links=[cut]).ranking
    rows = [*(row for row in links.itertuples(index=False) if row != cut), (new, 99_000)]
    fresh = crawlrank.pagerank(pd.DataFrame(rows, columns=links.columns), nodes=ranking.scores.index)
    assert found.scores.sub(fresh.scores).abs().sum(skipna=False) <= found.error_bound + fresh.error_bound
    assert found.iterations < fresh.iterations


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({}, "nothing to change"),
        ({"remove_links": [("b", "a")]}, "no link from 'b' to 'a'"),
        ({"remove_pages": "c"}, "'c' is not a page"),
        ({"remove_pages": ["a", "b"]}, "every page"),
        ({"add_links": ("a", "b")}, "list of .source, target. pairs"),
        ({"add_links": [("a", "b", -1)]}, "negative"),
        ({"add_links": [("a", None)]}, "has no name"),
    ],
)
def test_bad_edits_are_named(edits, message):
    with pytest.raises(InputError, match=message):
        graph_from("a>b").what_if(**edits)


def test_questions_keep_the_users_own_labels():
    grid = nx.grid_2d_graph(3, 3)
    ranking = pickle.loads(pickle.dumps(Graph.from_networkx(grid).pagerank()))
    assert set(ranking.explain((0, 0)).sources["node"].dropna()) == {(0, 1), (1, 0)}
    assert by_node(ranking.depth([(0, 0)]).pages, "depth") == {node: sum(node) for node in grid}
    found = ranking.what_if(add_links=[((0, 0), ("far", 1))], remove_pages=[(2, 2)])
    grid.add_edge((0, 0), ("far", 1)), grid.remove_node((2, 2))
    assert found.ranking.scores.to_dict() == pytest.approx(nx.pagerank(grid, tol=1e-13, max_iter=999), abs=1e-9)
    assert (list(found.new_pages["node"]), list(found.lost_pages["node"])) == ([("far", 1)], [(2, 2)])


def test_a_comparison_agrees_with_a_join_in_pandas():
    graphs = [Graph.from_edges(random_links(pages, 4000, seed) + seed * 50) for seed, pages in enumerate((1500, 1700))]
    old, new = (graph.structure(graph.pagerank()).nodes.set_index("node") for graph in graphs)
    found, both = crawlrank.compare(*graphs), old.add_suffix("_old").join(new, how="inner")
    change = (both["rank"] / both["rank"].mean() - both["rank_old"] / both["rank_old"].mean()).sort_values()
    assert by_node(found.risers, "change") == pytest.approx(change[change > 0].to_dict())
    assert list(found.fallers["node"][:20]) == list(change.index[:20])
    assert list(found.new_pages["node"]) == [page for page in new.index if page not in old.index]
    assert list(found.lost_pages["node"]) == [page for page in old.index if page not in new.index]
    assert by_node(found.pages, "old_position") == both["position_old"].rank().to_dict()
    assert found.summary["spearman"] == pytest.approx(spearmanr(both["rank"], both["rank_old"]).statistic)
    assert found.summary["top_overlap"] == {
        k: len(set(old.index[:k]) & set(new.index[:k])) / k for k in (10, 100, 1000)
    }
    moved = both[both["region"] != both["region_old"]].groupby(["region_old", "region"]).size()
    assert found.region_moves.set_index(["old_region", "new_region"])["pages"].to_dict() == moved.to_dict()
    assert (
        found.structure.set_index("measure")["change"]["dangling pages"]
        == new["dangling"].sum() - old["dangling"].sum()
    )


@pytest.mark.parametrize("seeds", [None, [3]])
def test_nothing_moves_when_a_copy_of_the_graph_is_added(seeds):
    links = random_links(300, 900)
    found = crawlrank.compare(
        *(crawlrank.pagerank(each, seeds=seeds) for each in (links, pd.concat([links, links + 1000])))
    )
    assert (found.summary["risers"], found.summary["fallers"]) == (0, 0)
    assert found.summary["new_pages"] == found.summary["shared_pages"]


def test_names_join_between_integers_and_text_and_other_settings_are_told():
    found = crawlrank.compare(
        Graph.from_edges({"source": [7, 8], "target": [8, 9]}), graph_from("007>8 8>9").pagerank(0.5)
    )
    assert (list(found.lost_pages["node"]), list(found.new_pages["node"])) == ([7], ["007"])
    assert "damping was 0.85 and is 0.5" in found.sentences()[-1]
    assert crawlrank.compare(graph_from("a>b"), graph_from("c>d")).summary["spearman"] is None


def test_rerank_gives_a_column_for_each_combination():
    links = [(*pair, 1.0) for pair in random_links(30, 90).values.tolist()]
    sets = {"all": None, "two": {1: 3, 2: 1}}
    found = graph_of(30, links).rerank(seeds=sets, damping=[0.5, 0.99]).sort_values("node")
    assert len(found.columns) == 6
    for name, damping in ((name, damping) for name in sets for damping in (0.5, 0.99)):
        assert (
            np.abs(found[f"{name}, damping {damping}"] - dense_pagerank(30, links, damping, sets[name])).sum() <= 1e-9
        )


@given(problems(), st.sampled_from([None, 0.85]))
def test_spam_mass_splits_the_linear_scores(problem, good_share):
    pages, links, weighted, seeds = problem
    seeds, system = seeds or {0: 1}, np.eye(pages) - 0.85 * followed(pages, links).T
    core = np.isin(np.arange(pages), list(seeds)) * (good_share / len(seeds) if good_share else 1 / pages)
    expected = 1 - np.linalg.solve(system, core) / np.linalg.solve(system, np.full(pages, 1 / pages))
    found = graph_of(pages, links, weighted).pagerank(tol=1e-12).trust(seeds, good_share=good_share).sort_values("node")
    assert found["spam_mass"].to_numpy() == pytest.approx(expected, abs=1e-8)
    assert np.abs(found["trust"] - dense_pagerank(pages, links, seeds=seeds)).sum() <= 1e-12


@given(problems())
def test_depths_and_orphans_agree_with_networkx(problem):
    pages, links, weighted, seeds = problem
    starts, graph = list(seeds or [0]), nx.DiGraph(link[:2] for link in links if link[2])
    graph.add_nodes_from(range(pages))
    found, depths = graph_of(pages, links, weighted).depth(starts), nx.multi_source_dijkstra_path_length(graph, starts)
    assert by_node(found.pages.dropna(subset="depth"), "depth") == depths
    assert all(
        graph.has_edge(row.via, row.node) and depths[row.via] == row.depth - 1
        for row in found.pages.dropna().itertuples()
    )
    assert set(found.orphans["node"]) == {page for page in graph if set(graph.pred[page]) <= {page}} - set(starts)
    assert found.levels["pages"].sum() == len(depths)


def test_hosts_gather_every_spelling():
    names = [
        "http://a.example",
        "http://a.example.org/",
        "http://a.example/x",
        "https://A.example:8/",
        "https://b.example?q",
        "plain",
    ]
    ring = Graph.from_edges({"source": names, "target": names[1:] + names[:1]})
    found = ring.hosts().set_index("host")
    assert found["pages"].to_dict() == {"a.example": 3, "a.example.org": 1, "b.example": 1}
    assert found["rank"].to_numpy() == pytest.approx(found["pages"] / 6)
    assert graph_of(2, [(0, 1, 1)]).hosts().empty


@given(problems(), st.sampled_from([1e-1, 1e-3, 1e-9]))
def test_certain_positions_are_the_true_ones(problem, tol):
    pages, links, weighted, seeds = problem
    ranking, exact = (
        graph_of(pages, links, weighted).pagerank(tol=tol, seeds=seeds),
        dense_pagerank(pages, links, seeds=seeds),
    )
    (strictly, but_for_ties), order, scores = (
        survey.certain_positions(ranking._solution),
        ranking.scores.index,
        ranking.scores.values,
    )
    assert all((exact[order[place]] > exact[order[place + 1 :]]).all() for place in range(strictly))
    assert all((exact[order[place]] > exact[order[scores < scores[place]]]).all() for place in range(but_for_ties))
    assert strictly == pages or scores[strictly] - scores[strictly + 1] <= ranking.error_bound


def test_the_reports_counts_agree_with_the_tables():
    links = random_links(70_000, 130_000)
    graph = Graph.from_edges(links)
    solution, nodes = graph._solution, graph.structure(graph.pagerank()).nodes
    rows = survey.leading_components(solution, 12, 5).by_size
    assert [row["examples"] for row in rows] == [
        list(nodes["node"][nodes["component"] == number][:3]) for number in range(12)
    ]
    ends = links.map(nodes.set_index("node")["component"].to_dict().get).query(
        "source != target and source < 12 and target < 12"
    )
    counts = survey.links_among(solution, list(range(12)))
    assert (
        counts.any()
        and {pair: counts[pair] for pair in zip(*counts.nonzero(), strict=True)} == ends.value_counts().to_dict()
    )
    assert (
        survey.doubling_counts(nodes["in_degree"].to_numpy())
        == np.bincount(nodes["in_degree"].map(int.bit_length)).tolist()
    )
    bins = np.floor(np.log2(nodes["rank"] * len(nodes))).astype(int).value_counts().to_dict()
    assert {k: count for k, count in survey.rank_counts(solution).items() if count} == bins
    assert [row["node"] for row in survey.best_pages(solution, 99, True)] == list(nodes["node"][nodes["dangling"]][:99])


def test_ids_that_pandas_made_floats_are_the_same_pages():
    ring = Graph.from_edges({"source": [1, 2, 3], "target": [2, 3, 1]})
    assert ring.depth(1, nodes=pd.Series([1, 2, None])).orphans.empty
    assert ring.what_if(add_links=[(1.0, 3.0)]).summary["new_pages"] == 0
    with pytest.raises(InputError, match="a list or a column"):
        ring.depth(1, nodes="sitemap.txt")


def test_a_comparison_says_what_would_mislead():
    graph = graph_from("home/>about about>home/ about>shop shop>shop")
    assert "'home' is a new page. Did you mean 'home/'?" in graph.what_if(add_links=[("shop", "home")]).sentences()
    assert "bounds are loose" in repr(graph.pagerank(iterations=2).what_if(add_links=[("shop", "about")]))
    near_shop, near_home = graph.pagerank(seeds="shop"), graph.pagerank(seeds="home/")
    assert "seeds are not the same" in repr(crawlrank.compare(near_shop, near_home))
    assert "settings differ" not in repr(near_shop.what_if(add_pages="a"))
