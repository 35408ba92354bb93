"""Each block's part of the scores during a solve, and the operations that the loop in `solve` applies to it.

A page's flow is its score divided by its out-weight: what it sends along a link of weight 1. Blocks communicate
only through one shared vector of flows. An operation either reads all of that vector, or publishes (writes) the
block's own part of it, and never does both. So blocks may be processed in any order, on any thread or machine,
and give the same bits.
"""

import math
from collections.abc import Mapping

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.rank import step, sweep
from crawlrank.graphs.rank.anderson import DEPTH
from crawlrank.graphs.rank.jumps import JumpModel, UnlinkedMass
from crawlrank.graphs.rank.layout import Layout

Sums = tuple[float, ...]
"""A block's terms of some sums over the whole graph."""


class BlockState:
    """One block's state: its scores during plain steps, and its flows by slot (see `layout`) during acceleration."""

    def __init__(self, layout: Layout, jumps: JumpModel, shared_flow: Array, warm: Array | None) -> None:
        self.layout = layout
        self.jumps = jumps
        self.shared_flow = shared_flow
        self.warm = warm
        self.pages = layout.pages
        self.own_flow = shared_flow[self.pages]
        self.is_accelerating = False

    def start(self) -> Sums:
        """Start from the warm scores, or else from the teleport distribution. Publish and return as `spread` does."""
        if self.warm is None:
            self.scores = self.jumps.shares(self.jumps.teleport, self.pages)
        else:
            self.scores = self.warm[self.pages].copy()
        return self.spread(1.0)

    def spread(self, factor: float) -> Sums:
        """Scale the scores and publish their flow. Return the mass on dangling pages and on nofollow links."""
        dangling = step.spread(self.scores, factor, self.layout.out_weight, self.own_flow)
        evaporating = self.layout.evaporating
        if evaporating is None:
            return dangling, 0.0
        return dangling, math.fsum((self.own_flow * evaporating)[evaporating > 0].tolist())

    def pull(self, unlinked: UnlinkedMass, only_dangling: bool = False) -> Sums:
        """Make a plain step. Return the L1 change and the total of the new scores."""
        layout = self.layout
        block = layout.read_block()
        return step.pull(
            block.offsets,
            block.sources,
            layout.weights,
            layout.out_weight,
            self.shared_flow,
            self.jumps.jump(unlinked, self.pages),
            self.jumps.damping,
            only_dangling,
            self.scores,
        )

    def begin_acceleration(self) -> Sums:
        """Allocate what the sweeps need. Return the dangling distribution's mass on dangling pages, if it is needed."""
        layout = self.layout
        out_weight = layout.out_weight.take(layout.rows)
        self.inverse_diagonal = 1 / (out_weight - self.jumps.damping * layout.self_weight)
        self.out_weight = out_weight.astype(np.float32)
        self.flow = np.append(self.own_flow.take(layout.rows), 0.0)  # padding links read the extra slot
        self.history = np.zeros((2, DEPTH, len(layout.rows)), np.float32)  # the flow's steps, and the scores' changes
        self.unlinked_of_jump: UnlinkedMass | None = None  # the mass that `self.jump` was worked out for
        self.is_accelerating = True
        if self.jumps.jumps_alike:
            return (0.0,)
        return (self.jumps.shares(self.jumps.dangling, self.pages)[layout.out_weight == 0].sum(),)

    def sweep(self, unlinked: UnlinkedMass, newest: int) -> Sums:
        """Make the Gauss-Seidel sweeps of an accelerated iteration. Return the sums of `sweep.sweep`."""
        layout = self.layout
        if unlinked != self.unlinked_of_jump:
            jump = self.jumps.jump(unlinked, self.pages).take(layout.rows)
            is_uniform = (jump == jump[:1]).all()
            self.jump = np.resize(jump, 1) if is_uniform else jump  # one value is less to read in every iteration
            self.unlinked_of_jump = unlinked
        return sweep.sweep(
            layout.slice_ends,
            layout.slice_is_one_row,
            layout.inner_slots,
            layout.inner_weights,
            layout.outer_gaps,
            layout.outer_slots,
            layout.outer_weights,
            self.shared_flow,
            self.jump,
            self.inverse_diagonal,
            self.jumps.damping,
            self.flow,
            self.out_weight,
            self.history,
            newest,
        )

    def mix(self, coefficients: Array, next_place: int) -> Sums:
        """Apply Anderson mixing to the flow, and publish it."""
        sweep.mix(self.flow, self.history[0], coefficients, next_place, self.layout.rows, self.own_flow)
        return ()

    def end_acceleration(self, unlinked: UnlinkedMass) -> Sums:
        """Turn the published flow into scores, and work out those of the dangling pages. Return their total."""
        del self.out_weight, self.inverse_diagonal, self.flow, self.history, self.jump
        self.is_accelerating = False
        np.multiply(self.own_flow, self.layout.out_weight, out=self.scores)
        self.pull(unlinked, only_dangling=True)
        return (self.scores.sum(),)

    def saved(self) -> dict[str, Array]:
        """The arrays that a checkpoint between iterations must hold. The rest can be worked out again."""
        if self.is_accelerating:
            return {"flow": self.flow[:-1], "history": self.history.ravel()}
        return {"scores": self.scores}

    def restore(self, saved: Mapping[str, Array]) -> None:
        """Go back to the state that `saved` returned, and publish its flow."""
        if "scores" in saved:
            self.scores = saved["scores"].copy()
            self.spread(1.0)
            return
        self.scores = np.zeros(len(self.own_flow))
        self.own_flow[self.layout.rows] = saved["flow"]
        self.begin_acceleration()
        self.history[:] = saved["history"].reshape(self.history.shape)
