"""Write a synthetic crawl of any size in constant memory: a file for each million pages.

Each million is a crawl from `crawlgen.py`, whose links between hosts are then sent all over the whole.

    python -m benchmarks.bigcrawl FOLDER --millions 100 [--urls]
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.crawlgen import crawl

SEGMENT = 1_000_000


def write_segment(folder, segments, urls, segment):
    path = folder / f"part-{segment:05}.tsv"
    if path.exists():
        return
    source, target, host = crawl(SEGMENT, seed=segment)
    random, away = np.random.default_rng([1, segment]), host[source] != host[target]
    target += SEGMENT * np.where(away, (segments * random.random(len(target)) ** 2).astype(np.int64), segment)
    links = pl.DataFrame({"source": source + SEGMENT * segment, "target": target})
    if urls:
        spelling = "https://www.site-{}.example/articles/page-{}.html"
        links = links.select(pl.format(spelling, pl.col(end) // 100, end).alias(end) for end in links.columns)
    links.write_csv(folder / f".draft-{segment}", separator="\t", include_header=False)
    (folder / f".draft-{segment}").rename(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--millions", type=int, required=True, help="of pages; each brings about 10 million links")
    parser.add_argument("--urls", action="store_true", help="name pages by URL, not by number")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor() as pool:
        list(pool.map(partial(write_segment, options.folder, options.millions, options.urls), range(options.millions)))


if __name__ == "__main__":
    main()
