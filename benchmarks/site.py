"""A site of 100,000 pages and 10 million links, as Screaming Frog exports it: its run, and the questions about it."""

import shutil
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks.measure import OUT, SEED, WORK, alternate, heading, process, row

PAGES = 100_000
SAVED = WORK / "saved-site"


def write_export(path, redirecting):
    """Each page has 30 links in its navigation, 15 in its footer and 55 in its content, of which most stay near.

    Of the URLs, 1% are broken, a share is `redirecting`, and 5% of the links leave the site.
    """
    random = np.random.default_rng(SEED)
    pages = [f"https://www.site.example/section-{page // 2000}/article-{page}" for page in range(PAGES)]
    pages[0] = "https://www.site.example/"
    outside = [f"https://other-{number % 500}.example/{number}" for number in range(20_000)]
    names = pa.array(pages + [f"{page}-old" for page in pages] + outside)
    statuses = np.r_[np.full(PAGES, 200), np.full(PAGES, 301), np.full(len(outside), 200)]
    template = np.r_[0, random.integers(1, PAGES, 41), 2 * PAGES + np.arange(3)]
    broken = np.r_[template[35], random.integers(1, PAGES, PAGES // 100)]
    statuses[broken] = 404
    moved = np.flatnonzero(random.random(PAGES) < redirecting)
    as_linked = np.arange(len(names))
    as_linked[moved] += PAGES
    positions = pa.array(["Navigation"] * 30 + ["Footer"] * 15 + ["Content"] * 55)

    def table(kind, sources, targets, follow, places):
        columns = [kind] * len(sources), names.take(sources), names.take(targets), statuses[targets], follow, places
        return pa.table(columns, ["Type", "Source", "Destination", "Status Code", "Follow", "Link Position"])

    redirects = table("HTTP Redirect", moved + PAGES, moved, np.ones(len(moved), bool), [""] * len(moved))
    with pyarrow.csv.CSVWriter(path, redirects.schema) as writer:
        writer.write_table(redirects)
        for sources in np.array_split(random.permutation(np.flatnonzero(statuses[:PAGES] == 200)), 20):
            shape = len(sources), 55
            near = (sources[:, None] + random.integers(-300, 300, shape)) % PAGES
            content = np.where(random.random(shape) < 0.7, near, (PAGES * random.random(shape) ** 3).astype(int))
            content = np.where(
                random.random(shape) < 0.04, 2 * PAGES + random.integers(0, len(outside), shape), content
            )
            targets = as_linked[np.c_[np.tile(template, (len(sources), 1)), content].ravel()]
            follow = random.random(len(targets)) > 0.01
            places = positions.take(np.tile(np.arange(100), len(sources)))
            writer.write_table(table("Hyperlink", sources.repeat(100), targets, follow, places))


def export(redirecting):
    path = WORK / f"{SEED}-site-{redirecting}.csv"
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        write_export(WORK / "draft", redirecting)
        (WORK / "draft").rename(path)
    return path


def site():
    found = {name: _timed(export(share)) for name, share in {"2% redirect": 0.02, "All redirect": 1}.items()}
    heading("Work", *found)
    for work in found["2% redirect"]:
        row(work, *(cells[work] for cells in found.values()))
    shutil.rmtree(SAVED)


def _timed(path):
    command = partial(process, "-m", "crawlrank")
    shutil.rmtree(SAVED, ignore_errors=True)
    command("run", path, "--out", SAVED)
    home, page = "https://www.site.example/", "https://www.site.example/section-25/article-50500"
    contenders = {
        "`run`": partial(command, "run", path, "--out", OUT / "run"),
        "`run`, with the report taken out": partial(
            process, "-m", "benchmarks.questions", "run", path, "--out", OUT / "run"
        ),
        "`audit`": partial(command, "audit", SAVED),
        "`sections`": partial(command, "sections", SAVED),
        "`explain`": partial(command, "explain", SAVED, home),
        "`what-if`, adding a link": partial(command, "what-if", SAVED, "--add-link", home, page),
        "`suggest`, 10 links for 1 target": partial(command, "suggest", SAVED, "--target", page),
        "`suggest`, 10 links for 9 targets": partial(command, "suggest", SAVED, "--target", "re:article-[1-9]0500$"),
        "`links` to Parquet": partial(command, "links", SAVED, "--out", OUT / "links.parquet"),
    }
    found = alternate(contenders, 3)
    return {name: f"{seconds:.2f} s, {memory:.2f} GB" for name, (seconds, memory) in found.items()}
