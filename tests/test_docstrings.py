"""The public API explains itself: numpydoc sections, examples that run, and settings that editors can see."""

import doctest
import inspect
import pydoc
import re
import runpy
import shutil
from functools import cached_property

import numpy as np
import pandas as pd
import pytest

import crawlrank
from crawlrank.pipeline.settings.run_settings import RunSettings
from tests.oracles import ROOT

TOP_LEVEL = {name: getattr(crawlrank, name) for name in crawlrank.__all__}
TOP_LEVEL |= {f"db.{name}": getattr(crawlrank.db, name) for name in crawlrank.db.__all__}


def members(owner):
    """The public methods and properties that crawlrank itself gives a class."""
    for base in owner.__mro__:
        if base.__module__.startswith("crawlrank"):
            yield from (name for name in vars(base) if not name.startswith("_") and not name.isupper())


CLASSES = {name: value for name, value in TOP_LEVEL.items() if inspect.isclass(value)}
MEMBERS = {f"{name}.{each}": getattr(owner, each) for name, owner in CLASSES.items() for each in members(owner)}
PROPERTIES = {name: value for name, value in MEMBERS.items() if isinstance(value, property | cached_property)}
CALLABLES = TOP_LEVEL | {name: value for name, value in MEMBERS.items() if inspect.isroutine(value)}
CALLABLES = {name: value for name, value in CALLABLES.items() if name not in PROPERTIES}


def section(docstring, title):
    found = re.search(rf"(?ms)^{title}\n-+\n(.*?)(?=^\w[\w ]*\n-{{3,}}\n|\Z)", docstring)
    return found[1] if found else ""


@pytest.mark.parametrize("name", [name for name, value in CALLABLES.items() if not inspect.isclass(value)])
def test_a_function_documents_its_parameters_and_its_result(name):
    function = CALLABLES[name]
    docstring, signature = inspect.getdoc(function), inspect.signature(function)
    headings = re.findall(r"(?m)^(\S.*?)(?: :.*)?$", section(docstring, "Parameters"))
    documented = {each.lstrip("*") for heading in headings for each in heading.split(", ")}
    assert documented == set(signature.parameters) - {"self"}
    assert bool(section(docstring, "Returns")) == (signature.return_annotation not in (None, "None"))


@pytest.mark.parametrize("name", PROPERTIES)
def test_a_property_says_what_it_is(name):
    assert PROPERTIES[name].__doc__


# A connector's methods are abstract. The example on the class implements them all.
@pytest.mark.parametrize("name", [name for name in CALLABLES if not name.startswith("db.Connector.")])
def test_the_example_runs(name, here):
    """Examples may use `crawlrank`, `np` and `pd`, and the repository's `examples` folder."""
    shutil.copytree(ROOT / "examples", "examples")
    names = {"crawlrank": crawlrank, "np": np, "pd": pd}
    example = section(inspect.getdoc(CALLABLES[name]), "Examples")
    test = doctest.DocTestParser().get_doctest(example, names, name, None, None)
    result = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS).run(test)
    assert result.attempted and not result.failed


def test_help_shows_every_setting():
    shown = pydoc.render_doc(crawlrank.run, renderer=pydoc.plaintext)
    for name, field in RunSettings.model_fields.items():
        assert name in inspect.signature(crawlrank.run).parameters
        assert name in ("inputs", "out") or field.description in shown


def test_the_keywords_for_editors_are_up_to_date():
    script = runpy.run_path(str(ROOT / "scripts/write_keywords.py"))
    for path in script["KEYWORDS"]:
        assert (ROOT / path).read_text() == script["source_of"](path), "run `make keywords`"
