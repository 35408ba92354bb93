"""The graphs that the in-memory benchmarks run on. CRAWLRANK_SEED picks other ones of the same shapes."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks.crawlgen import crawl, named
from benchmarks.measure import SEED, public_crawl


class Shape(NamedTuple):
    links: pd.DataFrame
    damping: float = 0.85
    seeds: list | None = None


def synthetic(pages, local=0.85, urls=False, shuffled=False, weighted=False):
    random = np.random.default_rng(SEED + 1)
    names, source, target = named(*crawl(pages, SEED, local), random, urls, shuffled)
    frame = pa.table({"source": names.take(source), "target": names.take(target)}).to_pandas()
    return frame.assign(weight=random.lognormal(0, 1, len(frame))) if weighted else frame


def rmat(scale, links_a_page=16):
    """Graph500's parameters, with its shuffled numbering."""
    random, ends = np.random.default_rng(SEED), np.zeros((2, links_a_page << scale), np.int64)
    for _ in range(scale):
        corner = np.searchsorted([0.57, 0.76, 0.95], random.random(ends.shape[1], np.float32))
        ends = 2 * ends + [corner >> 1, corner & 1]
    return pd.DataFrame(dict(zip(("source", "target"), random.permutation(1 << scale)[ends], strict=True)))


def _seeded(pages):
    links = synthetic(pages)
    return Shape(links, seeds=links["source"].drop_duplicates().sample(100, random_state=SEED).tolist())


def _cnr():
    return Shape(pd.read_csv(public_crawl(), sep="\t", names=["source", "target"]))


SHAPES = ({"cnr-2000": _cnr} if public_crawl().exists() else {}) | {
    "100 links": lambda: Shape(synthetic(100)[:100]),
    "1,000 links": lambda: Shape(synthetic(300)[:1000]),
    "10,000 links": lambda: Shape(synthetic(2000)[:10_000]),
    "10k": lambda: Shape(synthetic(10_000)),
    "100k": lambda: Shape(synthetic(100_000)),
    "300k": lambda: Shape(synthetic(300_000)),
    "3M": lambda: Shape(synthetic(3_000_000)),
    "10,000 links, URLs": lambda: Shape(synthetic(2000, urls=True)[:10_000]),
    "300k, URLs": lambda: Shape(synthetic(300_000, urls=True)),
    "100k, shuffled": lambda: Shape(synthetic(100_000, shuffled=True)),
    "1M, shuffled": lambda: Shape(synthetic(1_000_000, shuffled=True)),
    "1M, weighted": lambda: Shape(synthetic(1_000_000, weighted=True)),
    "1M, seeded": lambda: _seeded(1_000_000),
    "1M, locality 0.3": lambda: Shape(synthetic(1_000_000, local=0.3)),
    "300k, damping 0.99": lambda: Shape(synthetic(300_000), 0.99),
    "R-MAT, scale 19": lambda: Shape(rmat(19)),
}
