import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import crawlrank

settings.register_profile("ci", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
settings.load_profile("ci")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which are not part of the project."""
    if not os.environ.get("CRAWLRANK_DATA"):
        pytest.skip("CRAWLRANK_DATA is not set")
    return Path(os.environ["CRAWLRANK_DATA"]).resolve()


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def rank(here):
    """Save some content as a file, and run on it."""

    def run(content, name="links.txt", **settings):
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return crawlrank.run(name, out="out", **settings)

    return run
