"""A Markov chain's page: its transition diagram, its classes, and how it converges."""

from itertools import islice
from typing import Any

import numpy as np
from markupsafe import Markup

from crawlrank.graphs.charts.drawing import curves
from crawlrank.graphs.markov.analysis.mixing import distances, unabsorbed
from crawlrank.graphs.markov.description import Description, spelled
from crawlrank.graphs.questions.answer import largest, percent
from crawlrank.pipeline.output.report.diagram import Node, diagram
from crawlrank.pipeline.output.report.rendering import page, shortened

ROWS = 200
DRAWN = 12
ARROWS = 24
STEPS = 20_000
WORK = 1e9


def chain_page(description: Description, name: str) -> str:
    tables = {each: description.arrow(each, ROWS).to_pylist() for each in description.TABLES}
    drawing, is_whole = _drawing(description)
    return page(
        "chain.html",
        name=name,
        sentences=description.sentences(),
        summary=description.summary,
        drawing=drawing,
        is_whole=is_whole,
        is_unique=description.is_unique,
        curve=_curve(description),
        **tables,
    )


def _drawing(description: Description) -> tuple[dict[str, Any], bool]:
    """The diagram of the likeliest states, and whether it shows every state and every transition."""
    chain = description.chain
    shares = np.zeros(len(chain)) if description.shares is None else description.shares
    states = np.sort(largest(shares, DRAWN))
    closed = chain._classes.closed[chain._classes.labels[states]]
    pairs = np.indices((len(states), len(states))).reshape(2, -1)
    nodes = [
        Node(
            shortened(name, 8),
            percent(share) if description.is_unique else "",
            32,
            "recurrent" if is_closed else "transient",
        )
        for name, share, is_closed in zip(spelled(chain.states[states]), shares[states], closed, strict=True)
    ]
    probabilities = chain._transition_matrix.probabilities(*states[pairs])
    arrows = [
        (int(pairs[0, at]), int(pairs[1, at]), f"{probabilities[at]:.2g}")
        for at in largest(probabilities, ARROWS)
        if probabilities[at]
    ]
    return diagram(nodes, arrows), len(states) == len(chain) and len(arrows) == np.count_nonzero(probabilities)


def _curve(description: Description) -> Markup | None:
    """A chart of convergence: to the stationary distribution if it is unique, or else into the closed classes."""
    chain = description.chain
    found = []
    if description.is_unique and len(chain) > 1:
        course = distances(chain._transition_matrix, chain.stationary().to_numpy())
        measure = "Distance from stationary"
    elif (is_transient := chain.classes["kind"].to_numpy() == "transient").any():
        course = unabsorbed(chain._transition_matrix, is_transient)
        measure = "Chance of being transient"
    else:
        return None
    most = (
        40
        if chain.period > 1 and description.is_unique
        else min(STEPS, int(WORK / 10 / (chain._transition_matrix.csr.nnz + 10 * len(chain))) + 2)
    )
    for step, distance in enumerate(islice(course, most)):
        found.append((step, distance))
        if distance < 1e-6 and step:
            break
    series = {"The worst start": found}
    if description.summary["second_eigenvalue"] is not None and 0 < (gap := chain.spectral_gap()) < 1:
        series["Second eigenvalue's rate"] = [(step, found[0][1] * (1 - gap) ** step) for step, _ in found]
    return curves(series, "Steps", measure)
