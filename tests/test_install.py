"""The package works when it is installed, away from the checkout."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.oracles import ROOT

pytestmark = pytest.mark.install


def call(*arguments, **options):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(arguments, capture_output=True, text=True, env=environment, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    call(sys.executable, "-m", "venv", folder)
    return folder / "bin"


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_a_plain_install_ranks_the_example(origin, environment, here, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(here / "kernels"))  # uninstalling leaves compiled kernels behind
    if origin == "wheel":
        call(sys.executable, "-m", "build", "--outdir", "dist", ROOT)  # by way of the sdist
        package = next(here.glob("dist/*.whl"))
    else:
        package = f"git+file://{ROOT}"
    call(environment / "pip", "uninstall", "-y", "crawlrank")
    call(environment / "pip", "install", "-c", ROOT / "constraints.txt", package)
    shutil.copy(ROOT / "examples/crawl.csv", here)
    done = call(environment / "crawlrank", "run", "crawl.csv", "--out", "out")
    assert "Compiling kernels" in done.stderr
    assert "https://shop.example/basket" in call(environment / "crawlrank", "top", "out").stdout
    assert "Compiling" not in call(environment / "crawlrank", "run", "crawl.csv", "--out", "again").stderr
