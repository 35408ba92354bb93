"""Find the reader for each file, by its content or by the user's choice, and have it plan the reading."""

from importlib import import_module
from typing import Any

from crawlrank.pipeline.readers.plan import Plan
from crawlrank.pipeline.readers.probe import Probe
from crawlrank.pipeline.readers.sources.containers import unpacked
from crawlrank.pipeline.readers.sources.files import InputFile
from crawlrank.pipeline.settings.formats import READERS, ROW_FORMATS, Reader
from crawlrank.pipeline.settings.run_settings import InputSettings
from crawlrank.pipeline.storage.store import Store

_SHEET = {"encoding": "utf-8", "separator": "tab", "quotes": False}  # how a workbook's sheet is saved as text
_NEVER_EMPTY = ".gz", ".bz2", ".xz", ".zst", ".parquet"  # even without rows, these have a header


def plan_input(settings: InputSettings, spool: Store, split: bool, file: InputFile) -> list[Plan]:
    """A plan for each file that this one holds: itself, or the members of an archive, or the sheets of a workbook.

    Members that cannot be read in place are copied to `spool`. With `split`, plain text is cut into byte ranges.
    """
    if file.is_database:
        from crawlrank.pipeline.readers.database import plan_database

        return [plan_database(file, settings)]
    return [_plan_file(each, settings, split) for each in unpacked(file, settings.sheet, spool)]


def _plan_file(file: InputFile, settings: InputSettings, split: bool) -> Plan:
    if file.is_sheet:
        settings = settings.model_copy(update=_SHEET)
    probe = Probe(file, settings, split)
    if not file.size and not probe.start and file.name.lower().endswith(_NEVER_EMPTY):
        raise file.error("it has no bytes, as after a failed download. Fetch it again, or remove it")
    if not probe.start:
        return Plan(file, "empty", [])
    given = settings.format
    if given == "auto" or given in ROW_FORMATS:
        for reader in READERS:
            is_asked = given == "auto" or reader.holds_any_table
            if is_asked and (name := _module(reader).recognise(probe)):
                return _module(reader).plan(probe, name)
    reader = next(reader for reader in READERS if given in reader.formats)
    return _module(reader).plan(probe, given)


def _module(reader: Reader) -> Any:
    return import_module(f"crawlrank.pipeline.readers.{reader.module}")
