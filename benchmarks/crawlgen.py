"""Make a synthetic crawl whose shape resembles a real one.

Pages sit in hosts of heavy-tailed size. Most links stay inside the host (menus, nearby
pages); the rest go to popular pages elsewhere. Some pages are uncrawled (dangling), and
some hosts never link out (rank sinks), so plain power iteration converges at the rate of
the damping factor, as it does on the web and does not on R-MAT or uniform graphs.

    python crawlgen.py OUT.tsv --pages 1000000 [--urls] [--shuffle] [--local 0.85] [--seed 0]
"""

import argparse

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv


def crawl(pages: int, seed: int = 0, local: float = 0.85) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return distinct (source, target) pairs sorted by source, and each page's host."""
    rng = np.random.default_rng(seed)
    sizes = np.minimum(rng.pareto(1.1, pages) * 12 + 1, max(pages // 50, 2)).astype(np.int64)
    sizes = sizes[: np.searchsorted(np.cumsum(sizes), pages) + 1]
    sizes[-1] -= sizes.sum() - pages
    first = np.cumsum(sizes) - sizes
    host = np.repeat(np.arange(len(sizes)), sizes)
    closed = rng.random(len(sizes)) < 0.15

    degree = np.minimum(rng.lognormal(2.4, 0.9, pages), 2000).astype(np.int64) + 1
    degree[(rng.random(pages) < 0.25) & ~closed[host]] = 0
    source = np.repeat(np.arange(pages), degree)
    home, size = first[host[source]], sizes[host[source]]

    menu = home + (size * rng.random(len(source)) ** 6).astype(np.int64)
    nearby = home + (source - home + rng.geometric(0.05, len(source)) - 10) % size
    target = np.where(rng.random(len(source)) < 0.5, menu, nearby)
    away = np.flatnonzero((rng.random(len(source)) > local) & ~closed[host[source]])
    other = rng.permutation(len(sizes))[(len(sizes) * rng.random(len(away)) ** 3).astype(np.int64)]
    target[away] = first[other] + (sizes[other] * rng.random(len(away)) ** 4).astype(np.int64)

    pairs = np.sort(source * pages + target)
    pairs = pairs[np.r_[True, pairs[1:] != pairs[:-1]]]
    return pairs // pages, pairs % pages, host


def named(
    source: np.ndarray, target: np.ndarray, host: np.ndarray, rng: np.random.Generator, urls: bool, shuffle: bool
) -> tuple[pa.Array, np.ndarray, np.ndarray]:
    """Each page's name, and the links in the order that they are written in."""
    names = pa.array(rng.permutation(len(host)) if shuffle else np.arange(len(host)))
    if urls:
        text = [pc.cast(pa.array(column), pa.string()) for column in (host, names)]
        names = pc.binary_join_element_wise(
            "https://www.site-", text[0], ".example/articles/page-", text[1], ".html", ""
        )
    order = rng.permutation(len(source)) if shuffle else slice(None)
    return names, source[order], target[order]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out")
    parser.add_argument("--pages", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--local", type=float, default=0.85, help="share of links inside a host")
    parser.add_argument("--urls", action="store_true", help="name pages by URL, not by number")
    parser.add_argument("--shuffle", action="store_true", help="random page numbers and row order")
    args = parser.parse_args()

    rng = np.random.default_rng(args.seed + 1)
    names, source, target = named(*crawl(args.pages, args.seed, args.local), rng, args.urls, args.shuffle)

    schema = pa.schema([("source", names.type), ("target", names.type)])
    options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    with csv.CSVWriter(args.out, schema, write_options=options) as writer:
        for start in range(0, len(source), 2_000_000):
            rows = slice(start, start + 2_000_000)
            writer.write(pa.table([names.take(source[rows]), names.take(target[rows])], schema=schema))
    print(f"{args.out}: {len(source)} links")


if __name__ == "__main__":
    main()
