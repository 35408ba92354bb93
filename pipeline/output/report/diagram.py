"""Circles and arrows. The circles stand in a ring, round a hub if there is one, so that no arrow runs through any."""

import cmath
import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple

GAP = 52
MARGIN = 100 + 66j


class Node(NamedTuple):
    label: str
    note: str
    radius: float
    look: str  # classes of the style sheet


def diagram(nodes: Sequence[Node], arrows: Sequence[tuple[int, int, str]]) -> dict[str, Any]:
    """What the `diagram` macro draws. Each arrow is (from, to, label). Places are complex numbers, round 0."""
    pairs = {(source, target) for source, target, _ in arrows}
    places = _places(
        len(nodes), 2 * fmean(node.radius for node in nodes) + GAP, [pair for pair in pairs if pair[0] != pair[1]]
    )
    corner, far = (complex(end(at.real for at in places), end(at.imag for at in places)) for end in (min, max))
    corner = corner - MARGIN
    far = far + MARGIN
    return {
        "box": [round(side) for side in (corner.real, corner.imag, (far - corner).real, (far - corner).imag)],
        "nodes": [_node(node, place) for node, place in zip(nodes, places, strict=True)],
        "arrows": [_arrow(nodes, places, *arrow, (arrow[1], arrow[0]) in pairs) for arrow in arrows],
    }


def _places(count: int, spacing: float, pairs: list[tuple[int, int]]) -> list[complex]:
    degrees = Counter(end for pair in sorted(pairs) for end in pair)
    hubs = [node for node, degree in degrees.most_common(1) if count > 5 and 2 * degree > len(pairs) > 2]
    beside = {max(pair): min(pair) for pair in sorted(pairs) if not set(pair) & set(hubs)}

    def lineage(node: int) -> list[int]:
        return [*(lineage(beside[node]) if node in beside else []), node]

    ring = sorted(set(range(count)) - set(hubs), key=lineage)
    places = [0j] * count
    radius = spacing * max(len(ring) / math.tau, 1.4 if hubs else 0.95)
    for step, node in enumerate(ring):
        places[node] = cmath.rect(radius, math.tau * step / len(ring) - (math.pi if count == 2 else math.pi / 2))
    return places


def _node(node: Node, place: complex) -> dict[str, Any]:
    """Its note goes outside the ring."""
    above = place.imag < -1
    return node._asdict() | {
        "x": round(place.real),
        "y": round(place.imag),
        "note_y": -node.radius - 6 if above else node.radius + 14,
    }


def _arrow(
    nodes: Sequence[Node], places: list[complex], source: int, target: int, label: str, mutual: bool
) -> dict[str, Any]:
    start = places[source]
    end = places[target]
    radius = nodes[source].radius
    if source == target:
        side = -1 if start.real < -1 else 1
        reach = [radius * (0.87 + 0.5j), radius + 34 + 26j, radius + 34 - 26j, (radius + 2) * (0.87 - 0.5j)]
        points = [start + side * point for point in reach]
        middle = start + side * (radius + 44)
    else:
        along = end - start
        halfway = (start + end) / 2
        control = halfway - along * 0.13j * mutual
        if start and end and 0 in places and abs(halfway) < 60:  # go round the hub
            control = (halfway / abs(halfway) if abs(halfway) > 1 and not mutual else -1j * along / abs(along)) * 130
        start += (control - start) / abs(control - start) * radius
        end += (control - end) / abs(control - end) * (nodes[target].radius + 2)
        points = [start, start + (control - start) * 2 / 3, end + (control - end) * 2 / 3, end]
        middle = 0.16 * start + 0.48 * control + 0.36 * end
    path = "M{} C{} {} {}".format(*(f"{point.real:.1f},{point.imag:.1f}" for point in points))
    return {"path": path, "label": label, "x": round(middle.real), "y": round(middle.imag)}
