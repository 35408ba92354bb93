"""A few links that a question names, between the labels that the user gave."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from crawlrank.graphs.arrays.kernel import Array
from crawlrank.graphs.errors import InputError, shown
from crawlrank.graphs.tables.batch import Batch
from crawlrank.graphs.tables.rows import Faults, weight_column
from crawlrank.graphs.tables.settings import FrameSettings
from crawlrank.graphs.web import crawl


class LinkLists(NamedTuple):
    sources: list[Any]
    targets: list[Any]
    weights: Array

    @classmethod
    def of(cls, batch: Batch) -> "LinkLists":
        """The followed links of a batch. An undirected row gives a link each way."""
        rows = batch.rows if batch.kinds is None else batch.rows.at(np.flatnonzero(batch.kinds == crawl.LINK))
        weights = np.ones(len(rows.sources)) if rows.weights is None else rows.weights
        links = cls(rows.sources.to_pylist(), rows.targets.to_pylist(), weights)
        if rows.undirected is None:
            return links
        back = [row for row in np.flatnonzero(rows.undirected) if links.sources[row] != links.targets[row]]
        mirrored = cls([links.targets[row] for row in back], [links.sources[row] for row in back], weights[back])
        return cls.joined([links, mirrored])

    @classmethod
    def joined(cls, parts: Sequence["LinkLists"]) -> "LinkLists":
        sources = [name for part in parts for name in part.sources]
        targets = [name for part in parts for name in part.targets]
        return cls(sources, targets, np.concatenate([np.empty(0), *(part.weights for part in parts)]))

    @classmethod
    def given(cls, links: Any) -> "LinkLists":
        """From a table, or from (source, target) pairs and (source, target, weight) triples."""
        from crawlrank.graphs.interpreters.frames import column_labels, frame_rows  # these import pandas
        from crawlrank.graphs.tables.values import column_of

        if hasattr(links, "TABLES") and "links" in links.TABLES:  # what `suggest` returns
            links = links.links
        if isinstance(links, Mapping) or hasattr(type(links), "columns"):
            labels = column_labels(links)
            if not {"source", "target"} <= {str(label).lower() for label in labels}:
                raise InputError(f"a table of links needs the columns 'source' and 'target', not {shown(labels)}")
            return cls.of(frame_rows(links, "source", "target", None, FrameSettings(names="text")).batch(slice(None)))
        rows = list(links)
        for row in rows:
            if not isinstance(row, tuple | list) or len(row) not in (2, 3):
                raise InputError(f"links are given as a list of (source, target) pairs, and {shown(row)} is not a pair")
        faults = Faults()
        weights = weight_column(column_of(row[2] if len(row) == 3 else 1.0 for row in rows), faults)
        if (bad := faults.first()) is not None:
            raise InputError(f"the link {shown(rows[bad])}: {faults.message(bad)}")
        return cls([row[0] for row in rows], [row[1] for row in rows], weights)

    @classmethod
    def moves(cls, given: Any) -> "LinkLists":
        """Old and new names: as a mapping or a Series, as pairs, or as a table whose headings or order tell them."""
        from crawlrank.graphs.interpreters.frames import frame_rows

        if hasattr(type(given), "columns"):
            return cls.of(frame_rows(given, None, None, False, FrameSettings(names="text")).batch(slice(None)))
        if isinstance(given, str | os.PathLike):
            raise InputError("old and new URLs are given as a dict, pairs or a table. Read a file with pandas first")
        return cls.given(given.items() if hasattr(given, "items") else given)
