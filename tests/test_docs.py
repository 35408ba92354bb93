"""Run the examples in the docs."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from crawlrank.pipeline.settings.run_settings import RunSettings
from tests.oracles import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.name
)
def test_examples_run(page, here):
    """Blocks marked `python` or `sh` run in order, beside a copy of the example crawl."""
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copy(ROOT / "config.yaml", here)
    names, path = {}, f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for language, code in EXAMPLE.findall(page.read_text()):
        if language == "python":
            exec(code, names)
        else:
            done = subprocess.run(["sh", "-ec", code], capture_output=True, text=True, env=os.environ | {"PATH": path})
            assert done.returncode == 0, done.stderr


def test_every_setting_is_documented():
    page = (ROOT / "docs/settings.md").read_text()
    assert [name for name in RunSettings.model_fields if f"`{name}`" not in page] == []


def test_links_between_pages_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())]
    assert links and [link for page, link in links if not (page.parent / link).exists()] == []


def test_the_files_that_the_docs_name_exist():
    paths = [
        path
        for page in PAGES
        for path in re.findall(r"`((?:graphs|pipeline|tests|benchmarks|scripts)/[\w/.]*)`", page.read_text())
    ]
    assert paths and [path for path in paths if not (ROOT / path).exists()] == []
