"""Suggested links against brute force: a dense solve for every link that could be added."""

import doctest
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

import crawlrank
from crawlrank import InputError
from crawlrank.graphs.questions.suggest import search, suggestions, visits
from tests.graphs.site.test_crawl_model import MODELS, random_crawl
from tests.oracles import dense_pagerank, random_links
from tests.site_oracle import Link, Model

SMALL = {"source": ["a", "b", "c"], "target": ["b", "a", "a"]}


def check(answer, ranks_with, weights, pairs, count, per_source=1):
    """`ranks_with` gives the ranks by page after adding some links, and `pairs` are all that may be added."""

    def objective(ranks):
        logs = [weight * math.log(max(ranks[page], 1e-12)) for page, weight in weights.items()]
        return sum(logs) / sum(weights.values())

    def rises(added):
        used = Counter(source for source, _ in added)
        present = objective(ranks_with(added))
        free = [pair for pair in pairs if pair not in added and used[pair[0]] < per_source]
        return {pair: objective(ranks_with([*added, pair])) - present for pair in free}

    added = []
    for link in answer.links.itertuples():
        pair = link.source, link.target
        possible = rises(added)
        assert possible[pair] == pytest.approx(max(possible.values()), abs=1e-7)
        assert possible[pair] > 0
        assert link.rise == pytest.approx(possible[pair], abs=1e-4)
        before = ranks_with(added)
        added.append(pair)
        after = ranks_with(added)
        assert link.gain == pytest.approx(float(sum(after[page] - before[page] for page in weights)), abs=2e-9)
    if len(added) < count:
        assert max(rises(added).values(), default=0) < 1e-8
    final = ranks_with(added)
    for rows in answer.targets, answer.payers:
        assert rows["after"].tolist() == pytest.approx([float(final[page]) for page in rows["node"]], abs=1e-9)


@pytest.mark.parametrize("is_cramped", [False, True])
@settings(max_examples=60)
@given(seed=st.integers(0, 10**6))
def test_each_step_is_the_best_link(is_cramped, seed):
    random = np.random.default_rng(seed)
    pages = int(random.integers(3, 16))
    ends = random.integers(0, pages, (int(random.integers(2, 3 * pages)), 2)).tolist()
    spread = random.choice([0, 2])
    links = [(source, target, random.lognormal(0, spread)) for source, target in ends]
    model = {
        "damping": float(random.choice([0.3, 0.85, 0.97])),
        "dangling": str(random.choice(["teleport", "uniform"])),
    }
    if random.random() < 0.5:
        model["seeds"] = {int(page): random.random() + 0.1 for page in random.choice(pages, 2)}
    weights = {int(page): random.random() + 0.1 for page in random.choice(pages, random.integers(1, 5))}
    per_source = int(random.integers(1, 3))
    frame = pd.DataFrame(links, columns=["source", "target", "weight"])
    graph = crawlrank.Graph.from_edges(frame if spread else frame[["source", "target"]], nodes=range(pages))
    with pytest.MonkeyPatch.context() as patch:
        if is_cramped:  # one source at a time, and hardly any columns kept
            patch.setattr(search, "MOST_PAIRS", 1)
            patch.setattr(visits, "CACHE_BYTES", 0)
            patch.setattr(visits, "LEAST_CACHED", 2)
        answer = graph.pagerank(**model).suggest(weights, 4, per_source=per_source)

    def ranks_with(added):
        return dense_pagerank(pages, links + [(*pair, 1) for pair in added], **model)

    sources = {source for source, _ in ends}
    pairs = [(u, t) for u in sources for t in weights if u != t and [u, t] not in ends]
    check(answer, ranks_with, weights, pairs, 4, per_source)


@settings(max_examples=60)
@given(st.integers(0, 10**6), MODELS, st.sampled_from([1, 0.3, 4]), st.sampled_from([1, 64]))
@example(335, {"canonicals": "keep", "position_weights": {"footer": 0.1, "navigation": 3}}, 1, 1)
def test_a_crawl_with_evaporating_links(seed, options, content, batch):
    positions = options.get("position_weights", {})
    assume("sitewide" not in positions)
    options = options | {"position_weights": positions | {"content": content}}
    crawl = random_crawl(seed)
    model = Model(crawl, **options)
    ranking = crawlrank.pagerank(crawl.export(), **options)
    random = np.random.default_rng(seed)
    unbroken = [page for page in model.pages if crawl.statuses.get(page, 200) < 400]
    assume(unbroken)
    weights = {str(page): random.random() + 0.1 for page in random.choice(unbroken, 3)}
    barred = set(ranking.ranks.query("indexable == False")["node"])
    linking = {source for source, _ in model.pairs if not model.is_outside(source)}
    sources = sorted(page for page in linking - barred if crawl.statuses.get(page, 200) == 200)
    holders = {link.source for link in crawl.links}
    sources = [page for page in sources if page in holders]
    assume(sources)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "FIRST_BATCH", batch)
        answer = ranking.suggest(weights, 3, sources=sources, per_source=2)

    def ranks_with(added):
        links = crawl.links + [Link(source, target, True, "content") for source, target in added]
        return Model(replace(crawl, links=links), **options).scores

    pairs = [(u, t) for u in sources for t in weights if u != t and not model.followed.get((u, t))]
    check(answer, ranks_with, weights, pairs, 3, per_source=2)
    if len(answer.links):
        tried = ranking.what_if(add_links=answer).ranking.scores
        assert (tried - ranking.scores)[list(weights)].sum() == pytest.approx(answer.links["gain"].sum(), abs=2e-9)


def test_gains_add_up_over_several_blocks():
    links = random_links(70_000, 300_000, weighted=True)
    ranking = crawlrank.pagerank(links)
    targets = ranking.scores.index[[5000, 30_000, 60_000]].tolist()
    answer = ranking.suggest(targets, 4)
    fresh = crawlrank.pagerank(pd.concat([links, answer.links[["source", "target"]].assign(weight=1.0)])).scores
    change = fresh - ranking.scores
    assert len(answer.links) == 4
    assert answer.links["gain"].sum() == pytest.approx(change[targets].sum(), abs=2e-9)
    assert answer.payers["node"][:3].tolist() == change.nsmallest(3).index.tolist()


def test_threads_do_not_affect_the_bits():
    links = random_links(40_000, 150_000)
    answers = [crawlrank.pagerank(links, threads=threads).suggest([7, 20_001, 39_000], 3) for threads in (1, 3)]
    assert answers[0].links.equals(answers[1].links)


@pytest.mark.parametrize("weight", [1e-300, 1e300])
def test_extreme_weights(weight):
    links = [(0, 1, weight), (1, 0, 1.0), (2, 0, 1.0)]
    answer = crawlrank.pagerank(pd.DataFrame(links, columns=["source", "target", "weight"])).suggest([2], 2)

    def ranks_with(added):
        return dense_pagerank(3, links + [(*pair, 1) for pair in added])

    check(answer, ranks_with, {2: 1}, [(0, 2), (1, 2)], 2)


def test_ties_go_by_name_and_the_search_says_why_it_stopped():
    spokes = list("dcba")
    graph = crawlrank.Graph.from_edges({"source": ["hub"] * 4 + spokes + ["t"], "target": spokes + ["hub"] * 5})
    answer = graph.suggest("t", exclude="hub")
    assert answer.links["source"].tolist() == list("abcd")
    assert "fewer than the 10 asked for, since no further link helps" in answer.sentences()[1]
    assert "no source may take another link" in graph.suggest("t", sources="re:^[ab]$").sentences()[1]
    nothing = graph.suggest("hub")
    assert nothing.sentences() == ["No new link from 6 allowed sources would help the target."]
    assert nothing.links.empty and nothing.payers.empty and nothing.targets["change"].tolist() == [0]


def test_a_target_that_the_seeds_do_not_reach_comes_first():
    ranking = crawlrank.pagerank({"source": [*"abcz"], "target": [*"bcaa"]}, seeds=["a"])
    answer = ranking.suggest(["c", "z"], 1)
    assert answer.links["target"].tolist() == ["z"]
    assert "The seeds gave no rank to 1 target" in answer.sentences()[1]


def test_a_loose_ranking_is_solved_again():
    answer = crawlrank.pagerank(SMALL, tol=0.1).suggest("c", 1)
    assert answer.summary["after"] == pytest.approx(19 / 74, abs=1e-9)


def test_hosts_get_what_a_fresh_run_gives():
    links = pd.DataFrame(SMALL).map("https://{}.example/page".format)
    answer = crawlrank.pagerank(links, level="host").suggest("c.example", 1)
    assert answer.links["source"].tolist() == ["a.example"]
    assert answer.summary["after"] == pytest.approx(19 / 74, abs=1e-9)


def test_only_sound_pages_are_sources():
    pages = {"url": ["a", "b"], "status code": [200, 404]}
    assert crawlrank.pagerank(SMALL).suggest("c").links["source"].tolist() == ["a", "b"]
    assert crawlrank.pagerank(SMALL).join(pages).suggest("c").links["source"].tolist() == ["a"]


@pytest.mark.parametrize(
    ("model", "request_", "message"),
    [
        ({"undirected": True}, {}, "without undirected"),
        ({"reverse": True}, {}, "without reverse"),
        ({"iterations": 3}, {}, "without iterations"),
        ({}, {"n": 0}, "n cannot be 0"),
        ({}, {"per_source": 1.5}, "per_source cannot be 1.5"),
        ({}, {"targets": []}, "there are no targets"),
        ({}, {"targets": ["seed"]}, "'seed' is not a page"),
        ({}, {"targets": {"seed": 1}}, "the target 'seed' is not a page"),
        ({}, {"targets": {"c": 0}}, "every target weighs 0"),
        ({}, {"sources": []}, "sources is an empty list"),
        ({}, {"sources": "x*"}, "no page matches"),
        ({}, {"exclude": "*"}, "no page is left"),
    ],
)
def test_refusals(model, request_, message):
    with pytest.raises(InputError, match=message):
        crawlrank.pagerank(SMALL, **model).suggest(**{"targets": ["c"]} | request_)


@pytest.mark.parametrize(("weights", "message"), [({"sitewide": 0.5}, "sitewide"), ({"content": 0}, "the weight 0")])
def test_position_weights_that_are_refused(weights, message):
    ranking = crawlrank.pagerank(random_crawl(1).export(), position_weights=weights)
    with pytest.raises(InputError, match=message):
        ranking.suggest("https://s.example/")


def test_the_example_runs():
    result = doctest.testmod(suggestions, extraglobs={"crawlrank": crawlrank})
    assert result.attempted and not result.failed
