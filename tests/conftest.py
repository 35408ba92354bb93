import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import crawlrank

settings.register_profile("ci", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
settings.load_profile("ci")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail if any test is skipped.")
    parser.addoption("--no-public-data", action="store_true", help="Deselect the tests that read public data sets.")
    parser.addoption("--bounds-checked", action="store_true", help="Also run the tests that need NUMBA_BOUNDSCHECK=1.")


def pytest_collection_modifyitems(config, items):
    def is_left_out(item):
        if item.get_closest_marker("bounds_checked"):
            return not config.getoption("--bounds-checked")
        return config.getoption("--no-public-data") and "data" in item.fixturenames

    config.hook.pytest_deselected(items=[item for item in items if is_left_out(item)])
    items[:] = [item for item in items if not is_left_out(item)]


def pytest_sessionfinish(session):
    if not session.config.getoption("--no-skips"):
        return
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if skipped := reporter.stats.get("skipped"):
        reporter.write_line(f"\nFAILED: {len(skipped)} skipped, and --no-skips allows none", red=True)
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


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
