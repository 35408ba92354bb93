from functools import cache

import pytest

import crawlrank
from tests.oracles import random_links


class Dump:
    """A weighted crawl of four blocks in six files, and its threaded results."""

    def __init__(self, folder):
        self.folder, self.path, frame = folder, folder / "dump", random_links(120_000, 600_000, weighted=True)
        self.path.mkdir()
        frame[["source", "target"]] = "http://s/" + frame[["source", "target"]].astype(str)
        for part in range(6):
            frame[part::6].to_parquet(self.path / f"part-{part}.parquet", index=False)
        self.seeds = folder / "seeds.txt"
        self.seeds.write_text("http://s/5\nhttp://s/90000\n")
        self.threaded = cache(
            lambda **settings: crawlrank.run(self.path, out=folder / "threaded", threads=2, **settings)
        )

    def assert_same_bits(self, run, **settings):
        expected = self.threaded(**settings)
        assert run.ranks.equals(expected.ranks)
        assert run.components.equals(expected.components)
        assert run.residuals["residual"].equals(expected.residuals["residual"])
        assert run.summary["error_bound"] == expected.summary["error_bound"]


@pytest.fixture(scope="session")
def dump(tmp_path_factory):
    return Dump(tmp_path_factory.mktemp("crawl"))
