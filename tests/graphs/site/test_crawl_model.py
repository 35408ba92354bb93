"""Random crawls, with every kind of fault, against the model in plain Python."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

import crawlrank
from crawlrank import InputError
from tests.oracles import scores_of
from tests.site_oracle import OLD_MODEL, Crawl, Link, Model, depths_of, leaks_of

HOME = "https://s.example/"
URLS = [
    HOME,
    *(f"{HOME}{name}" for name in "abcdefghij"),
    "https://blog.s.example/",
    "https://x.example/",
    "https://y.example/1",
]
POSITIONS = "content", "content", "navigation", "footer"

MODELS = st.fixed_dictionaries(
    {},
    optional={
        "self_links": st.just("keep"),
        "repeats": st.just("count"),
        "canonicals": st.just("keep"),
        "nofollow": st.sampled_from(["drop", "keep"]),
        "outside": st.sampled_from(["drop", "keep"]),
        "site": st.just("s.example"),
        "position_weights": st.sampled_from([{"footer": 0.1, "navigation": 3}, {"footer": 0}, {"sitewide": 0.25}]),
    },
)


def random_crawl(seed):
    random = np.random.default_rng(seed)

    def some(urls, most):
        return [str(url) for url in random.choice(urls, random.integers(most + 1))]

    redirects = {url: str(random.choice(URLS)) for url in some(URLS[1:], 4)}
    sources = [HOME, *some([url for url in URLS[:-1] if url not in redirects], 14)]
    links = [Link(HOME, URLS[1])]
    for source in sources:
        links += [
            Link(source, target, random.random() > 0.2, str(random.choice(POSITIONS))) for target in some(URLS, 6)
        ]
        links += [Link(source, target, True, "footer") for target in URLS[2:4] if random.random() > 0.2]
    canonicals = {url: str(random.choice(URLS)) for url in some(sources, 3)}
    named = {link.target for link in links} | set(redirects.values()) | set(canonicals.values())
    statuses = {url: 200 if url in sources else int(random.choice([0, 200, 301, 404, 503])) for url in sorted(named)}
    statuses |= {url: 301 for url in redirects if url in named}
    return Crawl(links, redirects, canonicals, statuses)


def check(ranking, model):
    ranks = ranking.ranks
    assert scores_of(ranking) == pytest.approx(model.scores, abs=1e-9)
    audit = ranking.audit()
    assert leaks_of(audit, model) == pytest.approx(model.leaks(), abs=1e-9)
    assert audit.fixes["flow"].sum() == pytest.approx(audit.leaks["flow"].sum())
    assert audit.fixes["flow"].is_monotonic_decreasing and audit.leaks["flow"].is_monotonic_decreasing
    assert depths_of(ranks) == model.depths(audit.summary["start"])
    flows = ranking.links().groupby(["source", "target"])["flow"].sum().to_dict()
    assert flows == pytest.approx(
        {pair: model.flow(pair[0], weight) for pair, weight in model.followed.items()}, abs=1e-9
    )


@settings(max_examples=150)
@given(st.integers(0, 10**6), MODELS)
def test_in_memory(seed, options):
    crawl = random_crawl(seed)
    check(crawlrank.pagerank(crawl.export(), **options), Model(crawl, **options))


@settings(max_examples=25)
@given(seed=st.integers(0, 10**6), options=MODELS)
def test_a_run_has_the_same_bits_and_accounts_for_every_row(tmp_path_factory, seed, options):
    folder = tmp_path_factory.mktemp("crawl")
    crawl = random_crawl(seed)
    export = crawl.export()
    shuffled = export.sample(frac=1, random_state=seed)
    shuffled[: len(export) // 2].to_csv(folder / "a.csv", index=False)
    shuffled[len(export) // 2 :].to_csv(folder / "b.csv", index=False)
    run = crawlrank.run(folder / "*.csv", folder / "out", format="screaming-frog", **options)
    model = Model(crawl, **options)
    check(run, model)
    assert run.ranks.equals(crawlrank.pagerank(export, **options).ranks)
    rows = run.summary["rows"]
    counted = sum(map(len, model.pairs.values())) if model.settings["repeats"] == "count" else len(model.pairs)
    assert (rows["read"], rows["used"]) == (len(export), counted)
    assert rows["used"] + sum(rows["left_out"].values()) == len(export)


@settings(max_examples=60)
@given(st.integers(0, 10**6), MODELS)
@example(11198, {"position_weights": {"footer": 0.1, "navigation": 3}})  # a light followed link beside a heavy nofollow
def test_evaporating_is_keeping_rescaled(seed, options):
    export = random_crawl(seed).export()
    inside = crawlrank.pagerank(export, **options | {"outside": "evaporate"}).scores
    kept = crawlrank.pagerank(export, **options | {"outside": "keep"}).scores[inside.index]
    assert inside.to_dict() == pytest.approx((kept / kept.sum()).to_dict(), abs=1e-8)


@settings(max_examples=120)
@given(st.integers(0, 10**6), MODELS, st.data())
def test_what_if_is_a_fresh_ranking_of_the_edited_crawl(seed, options, data):
    crawl = random_crawl(seed)
    before = Model(crawl, **options)
    inside = [page for page in before.pages if not before.is_outside(page) and page not in crawl.redirects]
    known = [link for link in crawl.links if not before.is_outside(link.source)]
    assume(len(inside) > 2)
    gone = data.draw(st.sampled_from([page for page in inside if page != before.end(HOME)]))
    cut = data.draw(st.sampled_from(known))
    source = data.draw(st.sampled_from([page for page in inside if page != gone]))
    target = data.draw(st.sampled_from([url for url in URLS if not before.is_outside(url)] + [f"{HOME}new"]))
    assume(before.end(target) != gone)

    def stays(link):
        ends = before.end(link.source), before.end(link.target)
        return gone not in ends and ends != (before.end(cut.source), before.end(cut.target))

    links = [*filter(stays, crawl.links), Link(source, target)]
    edited = Crawl(links, crawl.redirects, crawl.canonicals, crawl.statuses)
    assume("sitewide" not in options.get("position_weights", {}))
    after = Model(edited, pages=[page for page in before.pages if page != gone], **options)
    assume(after._hosts == before._hosts)
    ranking = crawlrank.pagerank(crawl.export(), **options)
    changed = ranking.what_if(add_links=[(source, target)], remove_links=[cut[:2]], remove_pages=[gone])
    assert scores_of(changed.ranking) == pytest.approx(after.scores, abs=1e-9)


def test_links_say_where_they_stand_and_whether_they_are_sitewide():
    crawl = random_crawl(11198)
    pages = {link.source for link in crawl.links}
    crawl.links += [Link(page, HOME, True, "navigation") for page in sorted(pages)]
    model = Model(crawl)
    links = crawlrank.pagerank(crawl.export()).links()
    assert links["sitewide"].any() and not links["sitewide"].all()
    for row in links.itertuples():
        found = [link for link, _ in model.pairs[row.source, row.target] if link.follow]
        assert set(row.position.split(", ")) == {link.position for link in found}
        assert row.sitewide == any(map(model.is_sitewide, found))


def test_a_site_of_several_blocks(here, monkeypatch):
    """Each page links to the next, to a broken URL, to an old URL of the home page and to a URL of its own outside."""
    monkeypatch.setattr("crawlrank.graphs.site.site.SLICE_ROWS", 50_000)
    count = 70_000
    pages = [HOME, *(f"{HOME}{page}" for page in range(1, count))]
    columns = [
        pages[1:] + pages[:1],
        [f"{HOME}gone"] * count,
        [f"{HOME}old"] * count,
        [f"https://x.example/{page}" for page in range(count)],
    ]
    parts = [
        pd.DataFrame(
            {"Type": "Hyperlink", "Source": pages, "Destination": targets, "Status Code": status, "Follow": True}
        )
        for targets, status in zip(columns, [200, 404, 301, 200], strict=True)
    ]
    export = pd.concat([*parts, Crawl([], {f"{HOME}old": HOME}, statuses={HOME: 200}).export()])
    export.to_csv("links.csv", index=False)
    run = crawlrank.run("links.csv", "out")
    assert run.ranks.equals(crawlrank.pagerank(export).ranks)
    assert depths_of(run.ranks) == {page: depth for depth, page in enumerate(pages)} | {f"{HOME}gone": 1}
    audit = run.audit()
    assert audit.leaks["kind"].value_counts().to_dict() == {"broken": count, "outside": count, "redirect": count - 1}
    scores = pd.Series(scores_of(run))[pages]
    out_links = np.r_[
        3, np.full(count - 2, 4), 3
    ]  # the home page's old URL is a self-link, and the last page's a repeat
    worst = audit.fixes.set_index("kind").loc["broken"]
    assert (worst["pages"], worst["sitewide"]) == (count, True)
    assert worst["flow"] == pytest.approx((0.85 * scores / out_links).sum())


@pytest.mark.parametrize("options", [{}, {"undirected": True}, {"reverse": True}, {"repeats": "collapse"}])
def test_links_that_leave_the_site_of_an_edge_table_dilute_by_their_weight(rank, options):
    rows = [("s/a", "s/b", 1), ("s/b", "s/a", 2), ("s/a", "x/", 3), ("s/a", "x/", 5), ("y/", "s/b", 7), ("x/", "y/", 9)]
    links = pd.DataFrame(
        [(f"http://{a}", f"http://{b}", weight) for a, b, weight in rows], columns=["source", "target", "weight"]
    )
    # The share of each page's out-weight that goes to the other one.
    to_b, to_a = {"undirected": (3 / 11, 3 / 10), "reverse": (1, 1 / 8), "repeats": (1 / 6, 1)}.get(
        next(iter(options), ""), (1 / 9, 1)
    )
    a, b = 1 + 0.85 * to_a, 1 + 0.85 * to_b
    run = rank(links.to_csv(index=False), site="s", **options)
    assert scores_of(run) == pytest.approx({"http://s/a": a / (a + b), "http://s/b": b / (a + b)})
    assert scores_of(run) == scores_of(crawlrank.pagerank(links, site="s", **options))
    assert "score" not in run.ranks and run.summary["rows"]["read"] == len(rows)


def test_at_host_level_an_outside_host_takes_one_share():
    targets = ["https://b.s.example/", "https://x.example/1", "https://x.example/2"]
    links = {"source": ["https://a.s.example/"] * 3, "target": targets}
    scores = crawlrank.pagerank(links, level="host", site="s.example").scores
    assert scores["b.s.example"] / scores["a.s.example"] == pytest.approx(1 + 0.85 / 2)


def test_with_a_level_a_crawl_keeps_its_outside_hosts():
    ranks = crawlrank.pagerank(Crawl([Link(HOME, "https://x.example/")]).export(), level="host").ranks
    assert ranks["node"].tolist() == ["x.example", "s.example"]
    assert ranks["score"].tolist() == [100, 0] and ranks["depth"].isna().all()


def test_an_edge_table_stays_literal(rank):
    links = [Link(HOME, HOME), Link(HOME, "https://x.example/"), Link(HOME, "https://x.example/")]
    run = rank("\n".join(",".join(link[:2]) for link in links), outside="evaporate")
    assert scores_of(run) == pytest.approx(Model(Crawl(links), **OLD_MODEL).scores)
    assert run.summary["model"] is None and run.summary["audit"] is None
    assert any("outside has no effect" in note for note in run.summary["notes"])


@pytest.mark.parametrize(
    "given", ["footer=0.5, nav=2", {"Footer": "0.5", "navigation": 2}, ["footer=.5", "navigation:2"]]
)
def test_position_weights_are_given_in_any_usual_way(given):
    crawl = random_crawl(3)
    expected = Model(crawl, position_weights={"footer": 0.5, "navigation": 2}).scores
    assert scores_of(crawlrank.pagerank(crawl.export(), position_weights=given)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"position_weights": "foter=1"}, "Did you mean 'footer'"),
        ({"position_weights": "footer=0,5"}, "like footer=0.1"),
        ({"position_weights": {"footer": -1}}, "the weight of footer"),
        ({"position_weights": "footer=1,footer=2"}, "two weights"),
        ({"position_weights": "footer=1", "format": "csv"}, "the input has none"),
        ({"position_weights": "sitewide=1", "level": "host"}, "not with a level"),
        ({"start": f"{HOME}zz"}, "the start .* is not a page"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        crawlrank.pagerank(random_crawl(3).export(), **options)
