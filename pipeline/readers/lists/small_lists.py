"""Files of seeds, pages and links that a question names. They are read whole, by the readers that runs use."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any

from crawlrank.graphs.errors import InputError
from crawlrank.graphs.interpreters.link_lists import LinkLists
from crawlrank.graphs.locations import without_secrets
from crawlrank.graphs.model.label_index import LabelIndex
from crawlrank.graphs.rank.jumps import Seeds
from crawlrank.pipeline.readers.agreement import reconciled
from crawlrank.pipeline.readers.lists.page_list import plan_page_list
from crawlrank.pipeline.readers.lists.seed_list import read_seeds
from crawlrank.pipeline.readers.plan import checked_batches
from crawlrank.pipeline.readers.planning import plan_input
from crawlrank.pipeline.readers.sources.files import InputFile, find_files
from crawlrank.pipeline.settings.run_settings import InputSettings
from crawlrank.pipeline.storage.store import Store, store_at


def seeds_in(
    location: str, label_index: LabelIndex, settings: InputSettings, noun: str = "seed"
) -> tuple[Seeds, list[str]]:
    with spooled_files(location) as (files, spool):
        if len(files) > 1:
            raise InputError(f"{without_secrets(location)}: {noun}s must be in one file, not {len(files)}")
        return read_seeds(files[0], settings, spool, label_index, noun)


def pages_in(location: str, settings: InputSettings) -> list[Any]:
    with spooled_files(location) as (files, spool):
        plans = [
            each
            for file in files
            for each in plan_page_list(settings.encoding, spool, False, file, names=settings.names)
        ]
        batches = [batch for each in plans for batch in checked_batches(each)]
        return [name for batch in batches if batch.pages is not None for name in batch.pages.to_pylist()]


def links_in(location: str, settings: InputSettings) -> LinkLists:
    with spooled_files(location) as (files, spool):
        plans = reconciled([each for file in files for each in plan_input(settings, spool, False, file)], settings)
        return LinkLists.joined([LinkLists.of(batch) for each in plans for batch in checked_batches(each)])


def moves_in(location: str, settings: InputSettings) -> LinkLists:
    """Old URLs and their new ones. Every row counts, whatever else it holds."""
    return links_in(location, settings.model_copy(update={"weight": "none", "names": "text"}))


@contextmanager
def spooled_files(location: str) -> Iterator[tuple[list[InputFile], Store]]:
    with TemporaryDirectory(prefix="crawlrank-") as folder:
        spool = store_at(folder)
        yield [file.saved(spool) for file in find_files([location])], spool
