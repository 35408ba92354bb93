"""The blocks of one solve, each holding its part of the scores.

Blocks talk to each other only through the shared flow vector. A move either reads all of that
vector or publishes the block's own part, never both, so blocks may move in any order.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.arrays.threads import Map
from crawlrank.graphs.blocks.block import BLOCK
from crawlrank.graphs.rank import step, sweep
from crawlrank.graphs.rank.anderson import DEPTH
from crawlrank.graphs.rank.jumps import JumpModel, UnlinkedMass
from crawlrank.graphs.rank.layout import Layout

Sums = tuple[float, ...]


class BlockState:
    """One block's state. Each move returns the block's part of some global sums."""

    def __init__(self, index: int, layout: Layout, jumps: JumpModel, shared_flow: Array, warm: Array | None) -> None:
        self.layout, self.jumps, self.shared_flow, self.warm = layout, jumps, shared_flow, warm
        self.pages = slice(index * BLOCK, index * BLOCK + len(layout.out_weight))
        self.own_flow = shared_flow[self.pages]
        self.in_rounds = False

    def start(self) -> Sums:
        """Publish the warm start, or else the teleport distribution. Return what is `UnlinkedMass` of it."""
        self.scores = (
            self.jumps.shares(self.jumps.teleport, self.pages) if self.warm is None else self.warm[self.pages].copy()
        )
        return self.spread(1.0)

    def spread(self, factor: float) -> Sums:
        """Scale the scores and publish them. Return what is `UnlinkedMass` of them."""
        dangling = step.spread(self.scores, factor, self.layout.out_weight, self.own_flow)
        if (evaporating := self.layout.evaporating) is None:
            return dangling, 0.0
        return dangling, math.fsum((self.own_flow * evaporating)[evaporating > 0].tolist())

    def pull(self, unlinked: UnlinkedMass, only_dangling: bool = False) -> Sums:
        """Make the plain step. Return the L1 change and the new mass."""
        links = self.layout.offsets, self.layout.sources, self.layout.weights, self.layout.out_weight
        jump = self.jumps.jump(unlinked, self.pages)
        return step.pull(*links, self.shared_flow, jump, self.jumps.damping, only_dangling, self.scores)

    def begin_rounds(self) -> Sums:
        """Make room for accelerated rounds. Return the dangling distribution's mass on dangling pages."""
        layout, slots = self.layout, len(self.layout.rows)
        out_weight = layout.out_weight.take(layout.rows)
        self.gain = 1 / (out_weight - self.jumps.damping * layout.self_weight)
        self.out_weight = out_weight.astype(np.float32)
        self.flow = np.append(self.own_flow.take(layout.rows), 0.0)
        self.history = np.zeros((2, DEPTH, slots), np.float32)
        self.jump_mass: UnlinkedMass | None = None
        self.in_rounds = True
        if self.jumps.jumps_alike:
            return (0.0,)
        return (self.jumps.shares(self.jumps.dangling, self.pages)[layout.out_weight == 0].sum(),)

    def sweep(self, unlinked: UnlinkedMass, newest: int) -> Sums:
        """Make an accelerated round. Return the sums of `sweep.sweep`."""
        layout = self.layout
        if unlinked != self.jump_mass:
            jump = self.jumps.jump(unlinked, self.pages).take(layout.rows)
            self.jump, self.jump_mass = jump[:1].copy() if (jump == jump[:1]).all() else jump, unlinked
        inner = layout.slice_ends, layout.slice_is_one_row, layout.inner_slots, layout.inner_weights
        outer = layout.outer_sources, layout.outer_slots, layout.outer_weights
        system = self.shared_flow, self.jump, self.gain, self.jumps.damping
        arguments = *inner, *outer, *system, self.flow, self.out_weight, self.history, newest
        return sweep.sweep(*arguments)

    def mix(self, shares: Array, coming: int) -> Sums:
        """Publish the mixed round."""
        sweep.mix(self.flow, self.history[0], shares, coming, self.layout.rows, self.own_flow)
        return ()

    def end_rounds(self, unlinked: UnlinkedMass) -> Sums:
        """Turn the published flow into scores, dangling pages included. Return their mass."""
        del self.out_weight, self.gain, self.flow, self.history, self.jump
        self.in_rounds = False
        np.multiply(self.own_flow, self.layout.out_weight, out=self.scores)
        self.pull(unlinked, only_dangling=True)
        return (self.scores.sum(),)

    def saved(self) -> dict[str, Array]:
        """Between iterations, all that the block could not work out again."""
        return {"flow": self.flow[:-1], "history": self.history.ravel()} if self.in_rounds else {"scores": self.scores}

    def restore(self, saved: Mapping[str, Array]) -> None:
        """Become as `saved` found it, and publish."""
        if "scores" in saved:
            self.scores = saved["scores"].copy()
            self.spread(1.0)
            return
        self.scores = np.zeros(len(self.own_flow))
        self.own_flow[self.layout.rows] = saved["flow"]
        self.begin_rounds()
        self.history[:] = saved["history"].reshape(self.history.shape)


PUBLISHING = BlockState.start, BlockState.spread, BlockState.mix


class LocalBlocks:
    """Blocks in one process, by their numbers: all of a graph's, or some."""

    def __init__(self, layouts: Mapping[int, Layout], jumps: JumpModel, run: Map, warm: Array | None = None) -> None:
        self.jumps, self.run, self.shared_flow = jumps, run, np.zeros(jumps.pages)
        self.links = sum(len(layout.sources) for layout in layouts.values())
        self.members = [BlockState(index, layout, jumps, self.shared_flow, warm) for index, layout in layouts.items()]
        # Threads finish together when the largest blocks go first.
        self.queue = sorted(self.members, key=lambda member: -len(member.layout.sources))

    def parts(self, move: Callable[..., Sums], *arguments: Any) -> list[Sums]:
        return self.run(lambda member: move(member, *arguments), self.queue)

    def map_reduce(self, move: Callable[..., Sums], *arguments: Any) -> list[float]:
        return totals(self.parts(move, *arguments))

    def scores(self) -> Array:
        return np.concatenate([member.scores for member in self.members])


def totals(parts: Iterable[Sums]) -> list[float]:
    """Each sum is rounded once, so it depends neither on the blocks' order nor on where they are held."""
    return [math.fsum(column) for column in zip(*parts, strict=True)]
