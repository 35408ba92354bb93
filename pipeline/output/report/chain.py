"""A Markov chain's page: its transition diagram, its classes, and how it converges."""

from itertools import islice
from typing import Any

import numpy as np
from markupsafe import Markup

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.charts.drawing import curves
from crawlrank.graphs.markov.analysis.mixing import distances, unabsorbed
from crawlrank.graphs.markov.description import Description, probability_text, spelled
from crawlrank.graphs.markov.transitions import Transitions
from crawlrank.graphs.questions.answer import largest, percent
from crawlrank.pipeline.output.report.diagram import MOST_ARROWS, Arrow, Node, diagram, text_radius
from crawlrank.pipeline.output.report.labels import fitted_names
from crawlrank.pipeline.output.report.rendering import page

ROWS = 200
TRANSITIONS = 400  # all those of 20 states
DRAWN = 12
STEPS = 20_000
WORK = 1e9


def chain_page(description: Description, name: str) -> str:
    tables = {each: description.arrow(each, ROWS).to_pylist() for each in description.TABLES}
    transitions = Transitions(description.chain).arrow("transitions", TRANSITIONS + 1).to_pylist()
    has_all_transitions = len(transitions) <= TRANSITIONS
    if has_all_transitions:
        places = {state: place for place, state in enumerate(spelled(description.chain.states))}
        transitions.sort(key=lambda row: places[row["from"]])
    return page(
        "chain.html",
        name=name,
        sentences=description.sentences(),
        summary=description.summary,
        is_unique=description.is_unique,
        curve=_curve(description),
        transitions=transitions[:TRANSITIONS],
        has_all_transitions=has_all_transitions,
        probability_text=probability_text,
        **_pictures(description),
        **tables,
    )


def _pictures(description: Description) -> dict[str, Any]:
    """The diagram of the likeliest states, the matrix among them, and the key to names that were cut."""
    chain = description.chain
    shares = np.zeros(len(chain)) if description.shares is None else description.shares
    states = np.sort(largest(shares, DRAWN))
    names = spelled(chain.states[states])
    labels, key = fitted_names(names)
    closed = chain._classes.closed[chain._classes.labels[states]]
    nodes = [
        Node(
            label,
            [_share_text(share)] if description.is_unique else [],
            name,
            "recurrent" if is_closed else "transient",
        )
        for label, name, share, is_closed in zip(labels, names, shares[states], closed, strict=True)
    ]
    radius = max(map(text_radius, nodes))
    pairs = np.indices((len(states), len(states))).reshape(2, -1)
    matrix = chain._transition_matrix.probabilities(*states[pairs]).reshape(len(states), -1)
    arrows = _arrows(matrix)
    # If some must be left out, the matrix shows them all, and fewer arrows are easier to read.
    wanted = arrows if len(arrows) <= MOST_ARROWS else arrows[: 3 * len(states)]
    return {
        "drawing": diagram([node._replace(radius=radius) for node in nodes], wanted),
        "arrow_count": len(arrows),
        "matrix": matrix.tolist(),
        "key": key,
    }


def _share_text(share: float) -> str:
    if probability_text(share) in ("0", "1"):
        return f"{share:.0%}"
    return percent(min(max(share, 1e-6), 1 - 1e-6))


def _arrows(matrix: Array) -> list[Arrow]:
    """Likeliest first. But those without which states would look cut off come before all others, however unlikely."""
    moves = [
        Arrow(source, target, probability_text(matrix[source, target], 2), float(matrix[source, target]))
        for source, target in np.argwhere(matrix).tolist()
    ]
    moves.sort(key=lambda move: -move.strength)
    needed = [set(np.flatnonzero(row).tolist()) for row in matrix]  # by source, the targets
    for move in reversed(moves):
        needed[move.source].remove(move.target)
        if not _reaches(needed, move.source, move.target):
            needed[move.source].add(move.target)
    return sorted(moves, key=lambda move: move.target not in needed[move.source])


def _reaches(targets: list[set[int]], start: int, goal: int) -> bool:
    seen = {start}
    waiting = [start]
    while waiting and goal not in seen:
        new = targets[waiting.pop()] - seen
        seen |= new
        waiting += new
    return goal in seen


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
