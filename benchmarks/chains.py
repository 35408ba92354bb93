"""`MarkovChain` against QuantEcon, and large sparse chains. Each time includes making the chain."""

import numpy as np
import quantecon
from scipy import sparse

from benchmarks.measure import HERE, alternate, heading, process, row
from crawlrank import MarkovChain


def chains():
    random = np.random.default_rng(7)
    small, dense, large = (random.dirichlet(np.ones(size), size) for size in (5, 1000, 2000))
    races = {
        "10 million steps, 1,000 states": (
            lambda: MarkovChain(dense).sample(10_000_000, seed=0),
            lambda: quantecon.MarkovChain(dense).simulate(10_000_000, random_state=0),
        ),
        "10 million steps, 5 states": (
            lambda: MarkovChain(small).sample(10_000_000, seed=0),
            lambda: quantecon.MarkovChain(small).simulate(10_000_000, random_state=0),
        ),
        **{
            f"Stationary, dense, {len(matrix):,} states": (
                lambda matrix=matrix: MarkovChain(matrix).stationary().to_numpy(),
                lambda matrix=matrix: quantecon.MarkovChain(matrix).stationary_distributions[0],
            )
            for matrix in (large, small)
        },
    }
    heading("Work", "crawlrank", "QuantEcon", "Ratio", "L1 difference")
    for name, (ours, theirs) in races.items():
        ours(), theirs()
        (our_time, found), (their_time, known) = alternate({"ours": ours, "theirs": theirs}, 5).values()
        difference = f"{np.abs(found - known).sum():.0e}" if "Stationary" in name else ""
        row(name, f"{our_time:.2g} s", f"{their_time:.2g} s", f"{their_time / our_time:.1f}x", difference)

    size, side = 1_000_000, 200
    rows, path = np.arange(size).repeat(5), sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(side, side))
    shapes = {
        "A million states, 5 random moves each": sparse.csr_array(
            (random.random(len(rows)), (rows, random.integers(size, size=len(rows))))
        ),
        "A path of a million states": sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(size, size)),
        f"A grid of {side} by {side}": sparse.kronsum(path, path),
    }
    heading("Sparse chain", "Classes and stationary", "Method", "Residual", "Proven error")
    for name, weights in shapes.items():
        matrix = sparse.diags_array(1 / weights.sum(axis=1)) @ weights
        ((seconds, found),) = alternate({name: lambda matrix=matrix: MarkovChain(matrix).stationary()}, 3).values()
        method, bound, residual = found.attrs.values()
        row(name, f"{seconds:.1f} s", method, f"{residual:.0e}", f"{bound:.0e}" if bound else "")

    weather = HERE.parent / "examples/chains/weather.csv"
    ((seconds, _),) = alternate({"": lambda: process("-m", "crawlrank", "chain", "describe", weather)}, 3).values()
    row("Three states, by `crawlrank chain describe`", f"{seconds:.1f} s", "", "", "")
