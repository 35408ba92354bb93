"""With --no-skips, as in CI, a test that is skipped fails the run."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.oracles import ROOT

NEEDS_DATA = "def test_it(data): pass"


def pytest_on(source, *flags):
    shutil.copy(ROOT / "tests/conftest.py", ".")
    shutil.copy(ROOT / "pyproject.toml", ".")
    Path("test_sample.py").write_text(f"import pytest\n{source}")
    Path("test_other.py").write_text("def test_passes(): pass")
    return subprocess.run([sys.executable, "-m", "pytest", ".", *flags], capture_output=True, text=True)


@pytest.fixture(autouse=True)
def no_data(here, monkeypatch):
    monkeypatch.delenv("CRAWLRANK_DATA", raising=False)


@pytest.mark.parametrize("source", [NEEDS_DATA, "pytest.skip('all of it', allow_module_level=True)"])
def test_a_skip_fails(source):
    done = pytest_on(source, "--no-skips")
    assert done.returncode == 1
    assert "--no-skips allows none" in done.stdout


def test_otherwise_it_is_named():
    done = pytest_on(NEEDS_DATA)
    assert done.returncode == 0
    assert "CRAWLRANK_DATA is not set" in done.stdout


def test_tests_on_public_data_can_be_deselected():
    done = pytest_on(NEEDS_DATA, "--no-skips", "--no-public-data")
    assert done.returncode == 0
    assert "1 passed, 1 deselected" in done.stdout
