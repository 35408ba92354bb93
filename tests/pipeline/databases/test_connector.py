import doctest
import sys
from importlib.metadata import EntryPoint, EntryPoints
from types import SimpleNamespace

import numpy as np
import pytest

import crawlrank
from crawlrank.pipeline import databases


def test_the_connector_in_the_docstring_is_ranked_and_written(monkeypatch):
    names = {"crawlrank": crawlrank, "np": np}
    for example in doctest.DocTestParser().get_examples(crawlrank.db.Connector.__doc__):
        exec(example.source, names)
    monkeypatch.setattr(databases, "entry_points", lambda group: EntryPoints([EntryPoint("pair", "pair:Pair", group)]))
    monkeypatch.setitem(sys.modules, "pair", SimpleNamespace(**names))

    crawlrank.db.rank("pair://", seeds=["a"], damping=0.5)
    assert names["Pair"].stored["rank"].to_pylist() == pytest.approx([2 / 3, 1 / 3])
    assert names["Pair"].stored["region"].to_pylist() == ["core", "core"]
