"""Circles with text inside, and labelled arrows between them. Points are complex numbers, in pixels, with y down.

The circles stand in a ring, round a hub if there is one. Each arrow bends as little as takes it past the other
circles, and its label sits where no other arrow, label or circle is. Arrows come most important first, and the
drawing has as many of the first ones as can be drawn in that way.
"""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.pipeline.output.report.labels import NAME_SIZE, NOTE_SIZE, text_width

MOST_ARROWS = 24
ROUTES = 8  # curves that are tried for an arrow

# In pixels.
LINE = 15  # the height of a line of text
GAP = 18  # between neighbouring circles with no arrow between them
CLEARANCE = 7  # between an arrow and a circle that it passes
HEAD = 9  # an arrowhead's length
LOOP = 27  # how far a loop reaches from its circle
PAIR_BEND = 30  # of each arrow in a two-way pair
MARGIN = 6

_BENDS = np.array([0, 15, -15, 30, -30, 50, -50, 75, -75, 100, -100, 135, -135, 180, -180, 240, -240, 320, -320])
_STEPS = np.linspace(0, 1, 65)[:, None]
_BEZIER = np.array([1, 3, 3, 1]) * _STEPS ** np.arange(4) * (1 - _STEPS) ** np.arange(3, -1, -1)
_LABEL_STEPS = sorted(range(8, 54, 3), key=lambda step: abs(step - 29))  # the middle is tried first


class Node(NamedTuple):
    name: Sequence[str]  # lines of text
    notes: Sequence[str]  # smaller lines, under the name
    title: str  # shown under the pointer
    look: str  # classes of the style sheet
    radius: float = 0  # the least; the circle grows to hold its text


class Arrow(NamedTuple):
    source: int
    target: int
    label: str
    strength: float  # from 0 to 1, shown as thickness


class _Circles(NamedTuple):
    centres: Array
    radii: Array


class _Layout(NamedTuple):
    circles: _Circles
    curves: Array  # by arrow that is drawn, the four control points of a Bezier curve
    labels: list[complex]  # their centres


def diagram(nodes: Sequence[Node], arrows: Sequence[Arrow]) -> dict[str, Any]:
    """What the `diagram` macro draws."""
    arrows = arrows[:MOST_ARROWS]
    radii = np.array([max(node.radius, text_radius(node)) for node in nodes])
    hub = _hub(len(nodes), arrows)
    # Each attempt is a hub or none, and how much wider than the least the ring is. A small ring has room to grow.
    attempts: list[tuple[int | None, float]] = [] if hub is None else [(hub, 1.0), (hub, 1.2)]
    attempts += [(None, spread) for spread in ((1.15, 1.45) if len(nodes) < 8 else (1.0, 1.15))]
    layouts = []
    for centre, spread in attempts:
        layouts.append(_layout(_Circles(spread * _centres(radii, arrows, centre), radii), arrows))
        if len(layouts[-1].labels) == len(arrows):
            break
    return _drawing(nodes, arrows, max(layouts, key=lambda layout: len(layout.labels)))


def text_radius(node: Node) -> float:
    """The radius of the least circle that holds the node's text."""
    widths = [text_width(line, NAME_SIZE) for line in node.name] + [text_width(line, NOTE_SIZE) for line in node.notes]
    corners = [
        math.hypot(width / 2, abs(height) + LINE / 2) for width, height in zip(widths, _line_heights(node), strict=True)
    ]
    return max(19, *corners) + 3


def _line_heights(node: Node) -> list[float]:
    count = len(node.name) + len(node.notes)
    return [LINE * (line - (count - 1) / 2) for line in range(count)]


def _half_size(arrow: Arrow) -> complex:
    """From the centre of the arrow's label to its corner."""
    return complex(text_width(arrow.label, NOTE_SIZE) / 2 + 2, LINE / 2)


def _hub(count: int, arrows: Sequence[Arrow]) -> int | None:
    """The node that most arrows touch, if one does. A loop would have no room in the middle."""
    degrees = Counter(end for arrow in arrows for end in arrow[:2])
    if count < 6 or len(arrows) < 4:
        return None
    node, degree = degrees.most_common(1)[0]
    has_loop = any(arrow.source == arrow.target == node for arrow in arrows)
    return node if 2 * degree > len(arrows) and not has_loop else None


def _ring_order(ring: list[int], pairs: list[tuple[int, int]]) -> list[int]:
    """Swap nodes for as long as that brings linked ones closer, which also undoes most crossings."""
    count = len(ring)
    if count < 4 or not pairs:
        return ring
    sources, targets = np.searchsorted(ring, pairs).T
    swaps = np.tile(np.arange(count), (math.comb(count, 2) + 1, 1))  # the first row changes nothing
    for swap, (first, second) in zip(swaps[1:], combinations(range(count), 2), strict=True):
        swap[[first, second]] = second, first
    seats = np.arange(count)
    while True:
        trials = seats[swaps]
        apart = abs(trials[:, sources] - trials[:, targets])
        best = np.minimum(apart, count - apart).sum(axis=1).argmin()
        if best == 0:
            return [ring[node] for node in seats.argsort()]
        seats = trials[best]


def _centres(radii: Array, arrows: Sequence[Arrow], hub: int | None) -> Array:
    """The least ring that leaves room for a label between linked neighbours."""
    centres = np.zeros(len(radii), complex)
    if len(radii) == 1:
        return centres
    gaps = np.full((len(radii), len(radii)), float(GAP))
    for arrow in arrows:
        ends = [arrow.source, arrow.target]
        gaps[ends, ends[::-1]] = max(gaps[arrow.source, arrow.target], 2 * _half_size(arrow).real + 2 * HEAD + 12)
    needed = gaps + radii + radii[:, None]  # between each two centres
    pairs = [(arrow.source, arrow.target) for arrow in arrows if arrow.source != arrow.target and hub not in arrow[:2]]
    ring = _ring_order([node for node in range(len(radii)) if node != hub], pairs)
    arcs = needed[ring, np.roll(ring, -1)]
    first_angle = math.pi if len(ring) == 2 else -math.pi / 2
    centres[ring] = np.exp(1j * (first_angle + math.tau * (arcs.cumsum() - arcs) / arcs.sum()))
    if len(ring) > 7:
        centres = centres.real * 0.85 + centres.imag * 1j  # narrower, for phones
    each_two = np.triu_indices(len(radii), 1)
    return centres * (needed[each_two] / abs(centres - centres[:, None])[each_two]).max()


def _layout(circles: _Circles, arrows: Sequence[Arrow]) -> _Layout:
    """Add arrows until one has no curve that leaves every label a place. Earlier labels may move to make room."""
    halves = [_half_size(arrow) for arrow in arrows]
    pairs = {arrow[:2] for arrow in arrows}
    layout = _Layout(circles, np.empty((0, 4), complex), [])
    # Every place where a label may still be, and whose it is.
    places = np.empty(0, complex)
    owners = np.empty(0, int)
    for index, arrow in enumerate(arrows):
        earlier_points = (layout.curves @ _BEZIER.T).ravel()
        for curve in _routes(circles, pairs, arrow, layout.curves):
            points = _BEZIER @ curve
            own = _label_choices(circles, arrow, points)
            own = own[(_distances(own[:, None], halves[index], circles.centres) > circles.radii + 2).all(axis=1)]
            own = own[~_is_crossed(own, np.array([halves[index]]), earlier_points)]
            if not len(own):
                continue
            is_kept = ~_is_crossed(places, np.array(halves)[owners], points)
            new_places = np.append(places[is_kept], own)
            new_owners = np.append(owners[is_kept], [index] * len(own))
            if labels := _chosen_apart(new_places, new_owners, halves[: index + 1]):
                layout = _Layout(circles, np.vstack([layout.curves, curve]), labels)
                places = new_places
                owners = new_owners
                break
        else:
            break
    return layout


def _outward(circles: _Circles, node: int) -> complex:
    centre = circles.centres[node]
    return complex(centre / abs(centre)) if len(circles.centres) > 2 else -1j


def _loop(circles: _Circles, node: int) -> Array:
    radius = circles.radii[node]
    foot = complex(math.sqrt(radius**2 - 9**2), 9)
    control = complex(foot.real + LOOP * 4 / 3, 26)
    shape = np.array([foot.conjugate(), control.conjugate(), control, foot + 1.5])
    return circles.centres[node] + _outward(circles, node) * shape


def _routes(circles: _Circles, pairs: set[tuple[int, int]], arrow: Arrow, earlier: Array) -> Array:
    """The arrow's curves that pass all other circles and loops, best first."""
    source, target = arrow[:2]
    if source == target:
        return _loop(circles, source)[None]
    centres, radii = circles
    looped = [node for node in range(len(radii)) if (node, node) in pairs]
    loop_centres = [centres[node] + _outward(circles, node) * (radii[node] + LOOP / 2) for node in looped]
    curves = _bent_curves(circles, source, target)
    distances = abs((curves @ _BEZIER[::4].T)[:, :, None] - np.append(centres, loop_centres)).min(axis=1)
    distances[:, [source, target]] = np.inf
    is_clear = (distances > np.append(radii, [LOOP / 2] * len(looped)) + CLEARANCE).all(axis=1)
    # An end that is near another arrow's end would hide which of the two has the head.
    ends_apart = abs(curves[:, ::3, None] - earlier[:, ::3].ravel())
    crowding = np.maximum(HEAD + 2 - ends_apart, 0).sum(axis=(1, 2))
    wanted_bend = PAIR_BEND if (target, source) in pairs else 0  # to each arrow's own left, so that they part
    costs = abs(_BENDS - wanted_bend) + 12 * crowding
    return curves[is_clear][costs[is_clear].argsort(kind="stable")[:ROUTES]]


def _bent_curves(circles: _Circles, source: int, target: int) -> Array:
    """For each of `_BENDS`, a parabola from the edge of one circle to the edge of the other."""
    start, end = circles.centres[[source, target]]
    along = (end - start) / abs(end - start)
    middle = (start + end + along * (circles.radii[source] - circles.radii[target])) / 2
    controls = middle - 1j * along * _BENDS
    starts = start + (controls - start) / abs(controls - start) * circles.radii[source]
    ends = end + (controls - end) / abs(controls - end) * (circles.radii[target] + 2)
    return np.stack([starts, (starts + 2 * controls) / 3, (ends + 2 * controls) / 3, ends], axis=1)


def _label_choices(circles: _Circles, arrow: Arrow, points: Array) -> Array:
    """Where a label may be, best first: on its arrow, or beside its loop, which it would otherwise hide."""
    half = _half_size(arrow)
    if arrow.source != arrow.target:
        choices = points[_LABEL_STEPS]
        return choices[_distances(choices, half, points[-1]) > HEAD + 1]
    outward = _outward(circles, arrow.source)
    tip = points[len(points) // 2]
    beyond = tip + outward * (abs(outward.real) * half.real + abs(outward.imag) * half.imag + 3)
    if abs(outward.real) < 0.8:
        return np.array([beyond])
    above = complex(tip.real, points.imag.min() - half.imag - 2)  # which keeps the drawing narrow
    below = complex(tip.real, points.imag.max() + half.imag + 2)
    return np.array([above, below, beyond] if outward.imag < 0.01 else [below, above, beyond])


def _distances(centres: Array, half: complex, points: Any) -> Array:
    """From labels of one size to points; 0 for a point inside."""
    apart = centres - points
    return np.hypot(np.maximum(abs(apart.real) - half.real, 0), np.maximum(abs(apart.imag) - half.imag, 0))


def _is_crossed(centres: Array, halves: Array, points: Array) -> Array:
    """Whether any of the points is in each label, or too near it."""
    apart = centres[:, None] - points
    return ((abs(apart.real) < halves.real[:, None] + 3) & (abs(apart.imag) < halves.imag[:, None] + 4)).any(axis=1)


def _chosen_apart(places: Array, owners: Array, halves: list[complex]) -> list[complex] | None:
    """One of its own places for each label, such that none overlap. Those with the fewest places choose first."""
    choices = [places[owners == label].tolist() for label in range(len(halves))]
    chosen: dict[int, complex] = {}

    def is_free(label: int, place: complex) -> bool:
        for other, taken in chosen.items():
            apart = place - taken
            needed = halves[label] + halves[other]
            if abs(apart.real) < needed.real + 4 and abs(apart.imag) < needed.imag + 2:
                return False
        return True

    for label in sorted(range(len(choices)), key=lambda label: len(choices[label])):
        place = next((place for place in choices[label] if is_free(label, place)), None)
        if place is None:
            return None
        chosen[label] = place
    return [chosen[label] for label in range(len(choices))]


def _drawing(nodes: Sequence[Node], arrows: Sequence[Arrow], layout: _Layout) -> dict[str, Any]:
    centres, radii = layout.circles
    drawn = list(zip(arrows, layout.curves, layout.labels, strict=False))
    outline = [centres - radii * (1 + 1j), centres + radii * (1 + 1j)]
    for arrow, curve, label in drawn:
        outline += [_BEZIER @ curve, label + _half_size(arrow) * np.array([-1, 1])]
    points = np.concatenate(outline)
    box = points.real.min() - MARGIN, points.imag.min() - MARGIN
    size = np.ptp(points.real) + 2 * MARGIN, np.ptp(points.imag) + 2 * MARGIN
    return {
        "box": [round(side) for side in (*box, *size)],
        "nodes": [
            node._asdict() | {"centre": complex(centre), "radius": float(radius), "heights": _line_heights(node)}
            for node, centre, radius in zip(nodes, centres, radii, strict=True)
        ],
        "arrows": [
            arrow._asdict()
            | {
                "path": "M{} C{} {} {}".format(*(f"{point.real:.1f},{point.imag:.1f}" for point in curve)),
                "centre": label,
                "half": _half_size(arrow),
            }
            for arrow, curve, label in drawn
        ],
    }
