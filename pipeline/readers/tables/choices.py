"""From the input settings to the reading of one table, whatever kind of file holds it."""

from crawlrank.graphs.interpreters.choice import Interpretation, interpretation_of
from crawlrank.graphs.tables.headings import LinkColumns, choose_columns, column_for, columns_named
from crawlrank.graphs.tables.sample import TableChoices, TableSample
from crawlrank.pipeline.readers.plan import TableReading
from crawlrank.pipeline.settings.run_settings import InputSettings


def choices_for(sample: TableSample, settings: InputSettings, separator: str | None = None) -> TableChoices:
    """The settings, with the columns that they name looked up in this table."""
    is_unweighted = settings.weight == "none" and not columns_named("none", sample.headings or [])
    return TableChoices(
        source=column_for(sample, "source", settings.source),
        target=column_for(sample, "target", settings.target),
        weight=None if is_unweighted else column_for(sample, "weight", settings.weight),
        is_unweighted=is_unweighted,
        format=settings.format,
        names_are_text=settings.names == "text",
        skips_bad_rows=settings.bad_rows == "skip",
        # Spreadsheets separate by semicolons where the comma is the decimal mark.
        decimal=settings.decimal or ("either" if separator == "semicolon" else None),
    )


def read_as(
    sample: TableSample, settings: InputSettings, separator: str | None = None
) -> tuple[Interpretation, TableReading | None]:
    """What the table's rows stand for, and which columns are read. `separator` is by name, for delimited text."""
    found = interpretation_of(sample, choices_for(sample, settings, separator))
    return found, None if found.link is None else TableReading(found.link, sample.headings, sample.kinds, separator)


def declared_columns(sample: TableSample, settings: InputSettings, is_weighted: bool) -> LinkColumns:
    """For a format that fixes its columns: source, target and perhaps weight, unless the settings name others."""
    link = choose_columns(sample, choices_for(sample, settings))
    return link._replace(weight=2) if is_weighted and settings.weight is None else link
