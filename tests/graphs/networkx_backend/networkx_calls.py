"""A pytest plugin for NetworkX's own tests. It writes to `calls.json` how often each function answered or declined."""

import json
from collections import Counter
from pathlib import Path

from crawlrank.graphs.networkx_backend import info, interface

answered, declined = Counter(), Counter()


def counted(name, function):
    def call(*arguments, **options):
        try:
            result = function(*arguments, **options)
        except NotImplementedError:
            declined[name] += 1
            raise
        answered[name] += 1
        return result

    return call


def pytest_sessionstart():
    for name in info()["functions"]:
        setattr(interface, name, counted(name, getattr(interface, name)))


def pytest_sessionfinish():
    Path("calls.json").write_text(json.dumps({"answered": answered, "declined": declined}))
