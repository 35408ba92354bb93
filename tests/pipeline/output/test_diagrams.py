"""The drawings of chains and of components, as Chromium lays them out, and the tables beside them."""

import io
from itertools import combinations
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import crawlrank
from crawlrank.graphs.markov.description import probability_text
from crawlrank.graphs.markov.transitions import Transitions
from crawlrank.pipeline.output.report.labels import fitted_names
from tests.browser import opened
from tests.oracles import ROOT, command

# Everything in the drawing's own units.
MEASURE = """() => [...document.querySelectorAll('svg.network')].map(svg => {
    const centre = group => (({e, f}) => [e, f])(group.transform.baseVal[0].matrix);
    const box = text => {
        const [x, y] = centre(text.parentNode), own = text.getBBox();
        return [x + own.x, y + own.y + 1, x + own.x + own.width, y + own.y + own.height - 1];
    };
    const along = path => Array.from({length: 101}, (_, step) =>
        (({x, y}) => [x, y])(path.getPointAtLength(path.getTotalLength() * step / 100)));
    const view = svg.viewBox.baseVal, all = selector => [...svg.querySelectorAll(selector)];
    return {
        view: [view.x, view.y, view.x + view.width, view.y + view.height],
        caption: svg.closest('figure').querySelector('figcaption').textContent,
        nodes: all('.node').map(node => ({
            centre: centre(node), radius: node.querySelector('circle').r.baseVal.value,
            title: node.querySelector('title').textContent, look: node.querySelector('circle').classList.value,
            lines: [...node.querySelectorAll('text')].map(text => text.textContent),
            boxes: [...node.querySelectorAll('text')].map(box),
        })),
        arrows: all('.arrow').map(along),
        labels: all('.label text').map(text => ({text: text.textContent, box: box(text)})),
    };
})"""
NAMES = [
    lambda number: number,
    lambda number: f"https://shop.example/checkout/step-{number}/index.html",
    lambda number: "晴れのち曇り時々雨"[: 1 + number % 9] + str(number),
    lambda number: ["WWWWW", "Added to basket", "Щёлково", "illicit"][number % 4] + " " * (number // 4),
    lambda number: f"State {number}",
]


def distances(box, points):
    points = np.reshape(points, (-1, 2))
    return np.hypot(*np.maximum(np.maximum(box[:2] - points, points - box[2:]), 0).T)


def checked_arrows(drawing):
    """Insist that nothing collides. Returns the labels by the circles that their arrows are seen to join."""
    view = np.array(drawing["view"])
    centres = np.array([node["centre"] for node in drawing["nodes"]])
    radii = np.array([node["radius"] for node in drawing["nodes"]])
    arrows = np.array(drawing["arrows"])
    boxes = [np.array(label["box"]) for label in drawing["labels"]]
    for node, centre, radius in zip(drawing["nodes"], centres, radii, strict=True):
        assert not distances(view, [centre - radius, centre + radius]).any()
        assert np.count_nonzero(np.hypot(*(centres - centre).T) < radii + radius) == 1
        for left, top, right, bottom in node["boxes"]:
            assert max(np.hypot(x - centre[0], y - centre[1]) for x in (left, right) for y in (top, bottom)) < radius
    for first, second in combinations(boxes, 2):
        assert (first[2:] < second[:2]).any() or (second[2:] < first[:2]).any()
    found = {}
    for index, (points, box) in enumerate(zip(arrows, boxes, strict=True)):
        assert not distances(view, box).any() and not distances(view, points).any()
        assert (distances(box, centres) > radii).all()
        from_edges = np.linalg.norm(points[:, None] - centres, axis=2) - radii
        ends = int(from_edges[0].argmin()), int(from_edges[-1].argmin())
        assert abs(from_edges[0, ends[0]]) < 1 and abs(from_edges[-1, ends[1]]) < 3
        assert (np.delete(from_edges, ends, axis=1) > 3).all()
        from_arrows = np.array([distances(box, other).min() for other in arrows])
        assert from_arrows[index] < (12 if ends[0] == ends[1] else 1)
        assert (np.delete(from_arrows, index) > 1).all()
        found[ends] = drawing["labels"][index]["text"]
    assert len(found) == len(arrows)
    return found


def values(page, table):
    return page.eval_on_selector_all(
        f"#{table} tbody tr", "rows => rows.map(row => [...row.cells].map(cell => cell.dataset.value))"
    )


def random_matrix(rng, count):
    weights = rng.random((count, count)) ** rng.choice([1, 4, 12])
    weights *= rng.random((count, count)) < rng.choice([0.1, 0.25, 1])
    weights[np.arange(count), rng.integers(count, size=count)] += 0.3
    return weights / weights.sum(axis=1, keepdims=True)


def test_nothing_collides_in_random_chains_and_each_label_is_its_arrows(here):
    rng = np.random.default_rng(0)
    with opened(crawlrank.report(crawlrank.MarkovChain([[1]]), "first.html"), 360) as page:
        for trial in range(60):
            count = 1 + trial % 12
            matrix = random_matrix(rng, count)
            chain = crawlrank.MarkovChain(matrix, states=list(map(NAMES[trial % 5], range(count))))
            crawlrank.report(chain, "first.html")
            page.reload()
            (drawing,) = page.evaluate(MEASURE)
            arrows = checked_arrows(drawing)
            for pair, label in arrows.items():
                assert float(label.lstrip(">")) == pytest.approx(matrix[pair], rel=0.05, abs=0)
            total = np.count_nonzero(matrix)
            assert len(arrows) >= min(total, count)
            is_cut = len(arrows) < total
            assert (f"Only {len(arrows)} of {total} " in drawing["caption"]) == is_cut
            assert page.locator(".matrix [role=cell]:not(:empty)").count() == (total if is_cut else 0)
            assert len({" ".join(node["lines"][:2]) for node in drawing["nodes"]}) == count
            assert sorted(float(row[2]) for row in values(page, "transitions")) == pytest.approx(
                sorted(matrix[matrix > 0]), rel=1e-14, abs=0
            )
            assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_weakly_joined_parts_are_drawn_joined(data, here):
    matrix = np.loadtxt(data / "markov/courtois.csv", delimiter=",")
    with opened(crawlrank.report(crawlrank.MarkovChain(matrix), "page.html")) as page:
        drawn = nx.DiGraph(list(checked_arrows(page.evaluate(MEASURE)[0])))
    assert len(drawn) == 8 and nx.is_strongly_connected(drawn)


@pytest.mark.parametrize(
    ("probability", "expected"),
    [
        (1, "1"),
        (0, "0"),
        (0.996, "0.996"),
        (0.99996, "0.99996"),
        (1 - 1e-12, ">0.999999"),
        (0.25, "0.25"),
        (1 / 3, "0.33"),
        (0.00005, "0.00005"),
        (3e-200, "3e-200"),
    ],
)
def test_only_certainty_reads_1_or_0(probability, expected):
    assert probability_text(probability, 2) == expected


def test_names_stay_whole_if_they_fit_and_never_read_alike():
    assert fitted_names(["sunny", "Added to basket"]) == ([["sunny"], ["Added", "to basket"]], [])
    for names in ["a b", "a  b"], ["1", "1"], ["a", "a\u200b"], ["x" * 50 + middle + "x" * 50 for middle in "ab"]:
        labels, key = fitted_names(names)
        assert [lines[0] for lines in labels] == ["(1)", "(2)"] and [name for _, name in key] == names


@pytest.mark.parametrize("limit", [1, 7, 39, 300, None])
def test_the_likeliest_transitions_are_those_of_the_whole_matrix(limit):
    rng = np.random.default_rng(1)
    graph = crawlrank.Graph.from_edges(
        {"source": rng.integers(5, size=6), "target": rng.integers(40, size=6)}, nodes=range(40)
    )
    for chain in (
        crawlrank.MarkovChain(random_matrix(rng, 40)),
        crawlrank.MarkovChain.fit(rng.integers(40, size=60).tolist(), smoothing=5),
        crawlrank.MarkovChain(graph, damping=0.6, seeds={1: 1, 2: 5, 30: 2}, dangling="uniform"),
    ):
        matrix = chain.matrix.rename(index=str, columns=str)
        table = Transitions(chain).frame("transitions", limit)
        assert list(table["probability"]) == pytest.approx(sorted(matrix.values[matrix.values > 0])[::-1][:limit])
        assert [matrix.loc[row] for row in zip(table["from"], table["to"], strict=True)] == pytest.approx(
            list(table["probability"])
        )


def test_the_command_writes_transitions_that_read_back(here):
    weather = ROOT / "examples/chains/weather.csv"
    assert command("chain", "describe", weather, "--table", "transitions", "--out", "moves.csv").returncode == 0
    again = pd.read_csv(io.StringIO(command("chain", "step", "moves.csv").stdout), sep="\t", index_col=0)
    assert (again - pd.read_csv(weather, index_col=0)).abs().to_numpy().max() < 1e-12


def test_a_large_chains_page_says_what_it_leaves_out(here):
    matrix = np.random.default_rng(2).dirichlet(np.ones(30), 30)
    with opened(crawlrank.report(crawlrank.MarkovChain(matrix), "page.html")) as page:
        assert "The 12 likeliest of 30 states" in page.evaluate(MEASURE)[0]["caption"]
        assert page.get_by_text("The 400 likeliest transitions").count() == 1
        listed = [float(row[2]) for row in values(page, "transitions")]
    assert listed == pytest.approx(np.sort(matrix, axis=None)[::-1][:400])


def linked_rings(rng, count):
    """Rings of pages, some with a chord that makes them aperiodic, and links from earlier rings to later ones."""
    graph = nx.DiGraph()
    for ring in range(count):
        pages = [f"{ring}/{page}" for page in range(rng.integers(1, 9))]
        nx.add_cycle(graph, pages)
        if rng.random() < 0.6:
            graph.add_edge(pages[0], pages[0])
    has_hub = rng.random() < 0.5
    for _ in range(rng.integers(1, 4 * count)):
        source, target = sorted(rng.choice(count, 2, replace=False))
        graph.add_edge(f"{0 if has_hub and rng.random() < 0.8 else source}/0", f"{target}/0")
    graph.add_edge("lone", "0/0")
    return graph


def test_components_are_drawn_and_listed_as_networkx_finds_them(here):
    rng = np.random.default_rng(3)
    Path("page.html").write_text("")
    with opened("page.html") as page:
        for count in 2, 3, 4, 5, 6, 7, 8, 10, 12, 12, 12, 20, 40, 70, 300, 300:
            graph = linked_rings(rng, count)
            crawlrank.report(crawlrank.pagerank(nx.to_pandas_edgelist(graph)), "page.html")
            page.reload()
            scores = nx.pagerank(graph, tol=1e-13, max_iter=1000)
            rings = {str(ring): [name for name in graph if name.startswith(f"{ring}/")] for ring in range(count)}
            held = {ring: sum(map(scores.get, pages)) for ring, pages in rings.items()}
            traps = [ring for ring, pages in rings.items() if not nx.node_boundary(graph, pages)]
            periodic = [ring for ring in traps if not nx.is_aperiodic(graph.subgraph(rings[ring]))]

            def worst(among, most, held=held):
                return pytest.approx(sorted(map(held.get, among), reverse=True)[:most], abs=1e-6)

            def listed(table):
                return [float(row[3]) for row in values(page, table)]

            assert listed("components") == worst(rings, 30 if count > 60 else 60)
            assert listed("traps") == worst(traps, 20)
            assert len(listed("largest-components")) == (30 if count > 60 else 0)
            if count == 300:
                assert listed("periodic-traps") == worst(periodic, 20)
            elif len(traps) <= 20:
                assert listed("periodic-traps") == []

            (drawing,) = page.evaluate(MEASURE)
            drawn = [node["title"].split()[-1].split("/")[0] for node in drawing["nodes"]]
            assert len(drawn) == min(count, 12)
            assert [held[ring] for ring in drawn][:7] == worst(rings, 7)
            assert [held[ring] for ring in drawn if ring in traps][:4] == worst(traps, 4)
            assert [held[ring] for ring in drawn if ring in periodic][:1] == worst(periodic, 1)
            assert ["closed" in node["look"] for node in drawing["nodes"]] == [ring in traps for ring in drawn]
            assert f"hold {sum(map(held.get, drawn)):.1%} of the rank" in drawing["caption"]
            links = {
                (source, target): "1"
                for source, target in np.ndindex(len(drawn), len(drawn))
                if source != target and graph.has_edge(f"{drawn[source]}/0", f"{drawn[target]}/0")
            }
            arrows = checked_arrows(drawing)
            assert arrows.items() <= links.items() and len(arrows) >= min(len(links), 8)
            assert ("arrows are drawn" in drawing["caption"]) == (len(arrows) < len(links))
