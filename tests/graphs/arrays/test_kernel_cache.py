"""Compiled kernels are used again exactly when their code is the same. Each case runs in new processes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

SOURCES = {
    "__init__.py": "",
    "constants.py": "STEP = 1\nUNUSED = 5\n",
    "inner.py": """
from crawlrank.graphs.arrays.kernel import kernel
from toy.constants import STEP

@kernel
def stepped(number):
    return number + STEP
""",
    "outer.py": """
from crawlrank.graphs.arrays.kernel import kernel
from toy import inner

@kernel
def doubled(number):
    return 2 * inner.stepped(number)

@kernel
def element(array, index):
    return array[index]
""",
}
CALL = "from toy.outer import doubled; print(doubled(10), 'loaded' if doubled.stats.cache_hits else 'compiled')"


@pytest.fixture(autouse=True)
def toy(here, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.delenv("NUMBA_BOUNDSCHECK", raising=False)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # Python's own cache misses an edit within a second
    Path("toy").mkdir()
    for name, source in SOURCES.items():
        Path("toy", name).write_text(source)


def printed(code=CALL, **environment):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | environment)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def edit(name, old, new):
    path = Path("toy", name)
    path.write_text(path.read_text().replace(old, new))


def kept():
    return list(Path("toy/__pycache__").iterdir())


def test_only_an_edit_that_bears_on_a_kernel_compiles_it_again():
    assert printed() == "22 compiled"
    edit("constants.py", "UNUSED = 5", "UNUSED = 6")
    edit("inner.py", "@kernel", "# A comment.\n@kernel")
    assert printed() == "22 loaded"
    edit("constants.py", "STEP = 1", "STEP = 2")
    assert printed() == "24 compiled"
    edit("inner.py", "number + STEP", "number - STEP")
    assert printed() == "16 compiled"
    edit("inner.py", "stepped", "moved")
    edit("outer.py", "stepped", "moved")
    assert printed() == "16 compiled"
    assert len(kept()) == 2


def test_a_damaged_file_is_replaced():
    printed()
    for path in kept():
        path.write_bytes(path.read_bytes()[:100])
    assert [printed(), printed()] == ["22 compiled", "22 loaded"]


def test_with_no_folder_to_write_to():
    Path("toy/__pycache__").touch()  # a file in the way stops root too, as permissions do not
    blocked = str(Path("toy/__pycache__").absolute())
    assert printed(HOME=blocked, XDG_CACHE_HOME=blocked) == "22 compiled"


def test_on_a_full_disk():
    printed()
    edit("constants.py", "STEP = 1", "STEP = 2")
    assert printed(f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)); {CALL}") == "24 compiled"
    assert kept() == []


def test_checked_and_unchecked_code_are_kept_apart():
    past_the_end = """
import numpy as np
from toy.outer import element
try:
    print(element(np.arange(9)[:3], 5))
except IndexError:
    print("refused")
print(len(element.stats.cache_hits))
"""
    found = [printed(past_the_end, NUMBA_BOUNDSCHECK=checks).split() for checks in "0101"]
    assert found == [["5", "0"], ["refused", "0"], ["5", "1"], ["refused", "1"]]


def test_every_kernel_has_the_same_key_in_each_process():
    keys = """
import importlib, pathlib
import crawlrank
from numba.core.dispatcher import Dispatcher
from crawlrank.graphs.arrays.kernel_key import code_key
root = pathlib.Path(crawlrank.__file__).parent
for path in sorted([*(root / "graphs").rglob("*.py"), *(root / "pipeline").rglob("*.py")]):
    if "@kernel" in path.read_text():
        module = importlib.import_module(".".join(["crawlrank", *path.relative_to(root).with_suffix("").parts]))
        for name, value in vars(module).items():
            if isinstance(value, Dispatcher):
                print(name, code_key(value))
"""
    first, second = (printed(keys, PYTHONHASHSEED=seed) for seed in "12")
    assert "_gauss_seidel" in first
    assert first == second
