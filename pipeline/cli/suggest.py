"""The command that says which links to add."""

from typing import TYPE_CHECKING

import click

from crawlrank.pipeline.cli.answers import list_flags, show_saved, solution_in
from crawlrank.pipeline.cli.flows import PATTERNS
from crawlrank.pipeline.cli.output import show_batches, show_table, show_text
from crawlrank.pipeline.messages.printable import printable
from crawlrank.pipeline.messages.redact import storage_errors
from crawlrank.pipeline.settings.run_settings import InputSettings

if TYPE_CHECKING:
    from crawlrank.graphs.model.label_index import LabelIndex
    from crawlrank.graphs.questions.answer import Answer
    from crawlrank.graphs.rank.jumps import Seeds

SHOWN_ROWS = 10  # of the targets and the payers
ONE_OR_MORE = click.IntRange(min=1)


@click.command(epilog=PATTERNS)
@click.argument("run")
@click.option("--targets", metavar="FILE", help="The pages that should gain: a list, with or without weights.")
@click.option("--target", multiple=True, metavar="PATTERN", help="A further target, or several. May be repeated.")
@click.option("-n", "--count", type=ONE_OR_MORE, default=10, show_default=True, help="How many links to choose.")
@click.option("--source", multiple=True, metavar="PATTERN", help="Link only from these pages. May be repeated.")
@click.option("--sources", multiple=True, metavar="FILE", help="A list of pages to link from.")
@click.option("--exclude", multiple=True, metavar="PATTERN", help="Never link from these pages. May be repeated.")
@click.option("--excludes", multiple=True, metavar="FILE", help="A list of pages never to link from.")
@click.option("--per-source", type=ONE_OR_MORE, default=1, show_default=True, help="The most new links on one page.")
@list_flags("encoding")
@click.option("--table", type=click.Choice(["links", "targets", "payers"]), help="Only this table, and nothing else.")
@click.option("--out", metavar="FILE", help="Write tables to a .csv, .xlsx or .parquet file.")
@storage_errors()
def suggest(
    run: str,
    targets: str | None,
    target: tuple[str, ...],
    count: int,
    source: tuple[str, ...],
    sources: tuple[str, ...],
    exclude: tuple[str, ...],
    excludes: tuple[str, ...],
    per_source: int,
    input_settings: InputSettings,
    table: str | None,
    out: str | None,
) -> None:
    """Choose the new links that lift some target pages most.

    \b
    Examples:
      crawlrank suggest runs/site --targets targets.txt -n 10
      crawlrank suggest runs/site --target '/shop/*' --source '/blog/*' --out links.csv
    """
    from crawlrank.graphs.questions.suggest.suggestions import Suggestions

    if targets is None and not target:
        raise click.UsageError("Name the pages that should gain, with --targets FILE or --target PATTERN.")
    if out is not None:
        from crawlrank.pipeline.output.exports import kind_of, save_answer

        kind_of(out, False)  # refuses a bad file name before the work is done
    solution = solution_in(run)
    weighted = _targets(solution.graph.label_index, targets, target, input_settings)
    allowed = [*source, *_listed(sources, input_settings)] if source or sources else None
    excluded = [*exclude, *_listed(excludes, input_settings)]
    answer = Suggestions(solution, weighted, count, allowed, excluded, per_source)
    if out is None and table is None:
        _show(answer)
        return
    if out is not None:
        show_saved(out, save_answer(answer, out, table, None))
    elif table is not None:
        show_batches(answer.batches(table))
    if answer.summary["links"] < count:
        click.echo(printable(" ".join(answer.sentences()[:2])), err=True)


def _targets(
    label_index: "LabelIndex", file: str | None, patterns: tuple[str, ...], settings: InputSettings
) -> "Seeds":
    """Also say which of them count as other pages."""
    from crawlrank.graphs.questions.suggest.chosen_pages import named_pages, read_as_targets, with_further_targets

    listed = None
    aliases: list[str] = []
    if file is not None:
        from crawlrank.pipeline.readers.lists.small_lists import seeds_in

        with read_as_targets():
            listed, (_, *aliases) = seeds_in(file, label_index, settings)
    for line in aliases + label_index.counted_as(patterns):
        click.echo(printable(line), err=True)
    return with_further_targets(listed, named_pages(label_index, patterns))


def _listed(files: tuple[str, ...], settings: InputSettings) -> list[str]:
    if not files:
        return []
    from crawlrank.pipeline.readers.lists.small_lists import pages_in

    return [name for file in files for name in pages_in(file, settings)]


def _show(answer: "Answer") -> None:
    for sentence in answer.sentences():
        show_text(sentence)
    for name, table in answer.TABLES.items():
        rows = answer.arrow(name, None if name == "links" else SHOWN_ROWS)
        if len(rows):
            show_text("")
            show_text(f"{table.__doc__}:", bold=True)
            show_table(rows.to_pylist(), rows.column_names)
    if max(answer.summary["targets"], answer.summary["payers"]) > SHOWN_ROWS:
        click.echo(f"Tables of pages stop at {SHOWN_ROWS} rows. For more, give --table or --out.", err=True)
