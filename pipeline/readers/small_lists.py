"""Files of seeds, pages and links that a question names. They are read whole, by the readers that runs use."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from crawlrank.graphs.crawl import LINK
from crawlrank.graphs.errors import InputError
from crawlrank.graphs.folding import as_pages
from crawlrank.graphs.naming import Naming
from crawlrank.graphs.rank.surfer import Seeds
from crawlrank.graphs.tables.rows import LinkLists
from crawlrank.pipeline.readers.batch import Batch, Plan
from crawlrank.pipeline.readers.lists.page_list import plan_page_list
from crawlrank.pipeline.readers.lists.seed_list import read_seeds
from crawlrank.pipeline.readers.planning import plan
from crawlrank.pipeline.readers.sources.files import InputFile, find_files
from crawlrank.pipeline.redact import redacted
from crawlrank.pipeline.settings import InputSettings
from crawlrank.pipeline.store import Store, store_at


def seeds_in(location: str, naming: Naming, settings: InputSettings) -> Seeds:
    with found(location) as (files, spool):
        if len(files) > 1:
            raise InputError(f"{redacted(location)}: seeds must be in one file, not {len(files)}")
        return read_seeds(
            files[0], settings.encoding, spool, lambda given: naming.names.find(as_pages(given, naming.settings))
        )[0]


def pages_in(location: str, settings: InputSettings) -> list[Any]:
    with found(location) as (files, spool):
        plans = [each for file in files for each in plan_page_list(settings.encoding, spool, False, file)]
        return [name for batch in _batches(plans) if batch.pages is not None for name in batch.pages.to_pylist()]


def links_in(location: str, settings: InputSettings) -> LinkLists:
    with found(location) as (files, spool):
        batches = _batches([each for file in files for each in plan(settings, spool, False, file)])
        rows = (
            batch.rows if batch.kinds is None else batch.rows.at(np.flatnonzero(batch.kinds == LINK))
            for batch in batches
        )
        return LinkLists.joined([LinkLists.of(each) for each in rows])


@contextmanager
def found(location: str) -> Iterator[tuple[list[InputFile], Store]]:
    with TemporaryDirectory(prefix="crawlrank-") as folder:
        spool = store_at(folder)
        yield [file.saved(spool) for file in find_files([location])], spool


def _batches(plans: list[Plan]) -> Iterator[Batch]:
    for each in plans:
        before = each.before
        for batch in (batch for piece in each.pieces for batch in piece.batches()):
            for bad in batch.bad:
                raise InputError(f"{each.file.name}, {each.unit} {before + bad.place}: {bad.problem}")
            before += batch.span
            yield batch
