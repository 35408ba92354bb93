"""The command that says which links to add."""

from typing import TYPE_CHECKING

import click

from crawlrank.pipeline.cli.answers import list_flags, prints_answer, solution_in
from crawlrank.pipeline.cli.flows import PATTERNS
from crawlrank.pipeline.messages.printable import printable
from crawlrank.pipeline.settings.run_settings import InputSettings

if TYPE_CHECKING:
    from crawlrank.graphs.model.label_index import LabelIndex
    from crawlrank.graphs.questions.answer import Answer
    from crawlrank.graphs.rank.jumps import Seeds

ONE_OR_MORE = click.IntRange(min=1)


@click.command(epilog=PATTERNS)
@click.argument("run")
@click.option("--targets", metavar="FILE", help="The pages that should gain: a list, with or without weights.")
@click.option("--target", multiple=True, metavar="PATTERN", help="A further target, or several. May be repeated.")
@click.option(
    "-n", "--count", "link_count", type=ONE_OR_MORE, default=10, show_default=True, help="How many links to choose."
)
@click.option("--source", multiple=True, metavar="PATTERN", help="Link only from these pages. May be repeated.")
@click.option("--sources", multiple=True, metavar="FILE", help="A list of pages to link from.")
@click.option("--exclude", multiple=True, metavar="PATTERN", help="Never link from these pages. May be repeated.")
@click.option("--excludes", multiple=True, metavar="FILE", help="A list of pages never to link from.")
@click.option("--per-source", type=ONE_OR_MORE, default=1, show_default=True, help="The most new links on one page.")
@list_flags("encoding")
@prints_answer("links", "targets", "payers", has_count=False)
def suggest(
    run: str,
    targets: str | None,
    target: tuple[str, ...],
    link_count: int,
    source: tuple[str, ...],
    sources: tuple[str, ...],
    exclude: tuple[str, ...],
    excludes: tuple[str, ...],
    per_source: int,
    input_settings: InputSettings,
) -> "Answer":
    """Choose the new links that lift some target pages most.

    \b
    Examples:
      crawlrank suggest runs/site --targets targets.txt -n 10
      crawlrank suggest runs/site --target '/shop/*' --source '/blog/*' --out links.csv
    """
    from crawlrank.graphs.questions.suggest.suggestions import Suggestions

    if targets is None and not target:
        raise click.UsageError("Name the pages that should gain, with --targets FILE or --target PATTERN.")
    solution = solution_in(run)
    weighted = _targets(solution.graph.label_index, targets, target, input_settings)
    allowed = [*source, *_listed(sources, input_settings)] if source or sources else None
    excluded = [*exclude, *_listed(excludes, input_settings)]
    answer = Suggestions(solution, weighted, link_count, allowed, excluded, per_source)
    if answer.summary["links"] < link_count:  # said here too, since a table that is piped or saved has no sentences
        click.echo(f"Only {answer.summary['links']:,} of the {link_count:,} links were found.", err=True)
    return answer


def _targets(
    label_index: "LabelIndex", file: str | None, patterns: tuple[str, ...], settings: InputSettings
) -> "Seeds":
    """Also say which of them count as other pages."""
    from crawlrank.graphs.questions.suggest.chosen_pages import named_pages, with_further_targets

    listed = None
    aliases: list[str] = []
    if file is not None:
        from crawlrank.pipeline.readers.lists.small_lists import seeds_in

        listed, (_, *aliases) = seeds_in(file, label_index, settings, "target")
    for line in aliases + label_index.counted_as(patterns):
        click.echo(printable(line), err=True)
    return with_further_targets(listed, named_pages(label_index, patterns))


def _listed(files: tuple[str, ...], settings: InputSettings) -> list[str]:
    if not files:
        return []
    from crawlrank.pipeline.readers.lists.small_lists import pages_in

    return [name for file in files for name in pages_in(file, settings)]
