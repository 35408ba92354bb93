"""The commands that show change: between two runs, over a schedule's periods, and from edits that are only tried."""

from typing import TYPE_CHECKING, Any

import click

from crawlrank.pipeline.cli.answers import list_flags, prints_answer, solution_in
from crawlrank.pipeline.cli.flows import PATTERNS, name_and_pattern, section_flags
from crawlrank.pipeline.messages.printable import printable
from crawlrank.pipeline.settings.run_settings import InputSettings

if TYPE_CHECKING:
    from crawlrank.graphs.interpreters.link_lists import LinkLists
    from crawlrank.graphs.questions.change.applied_fixes import GivenFixes

Pairs = tuple[tuple[str, str], ...]
Texts = tuple[str, ...]

_HTML = click.option("--html", metavar="FILE", help="Also write the answer as a page.")
_TABLES = (
    "risers",
    "fallers",
    "moved",
    "new_pages",
    "lost_pages",
    "overlap",
    "structure",
    "region_moves",
)


@click.command()
@click.argument("old")
@click.argument("new")
@click.option("--url-map", metavar="FILE", help="A table of old URLs and their new ones.")
@list_flags("encoding", "header", "source", "target")
@_HTML
@prints_answer(*_TABLES, "unredirected", also=["pages"])
def compare(old: str, new: str, url_map: str | None, html: str | None, input_settings: InputSettings) -> Any:
    """Show what changed between the runs in the folders OLD and NEW.

    Pages are joined by name, and through the redirects of NEW. Rises and falls are measured among the pages that both
    have, whose average relative rank is 1.
    """
    from crawlrank.pipeline.runs.saved_run import compare

    moves = None if url_map is None else _links((), (url_map,), input_settings, are_moves=True)
    return _with_html(compare(old, new, url_map=moves), html)


@click.command(epilog=PATTERNS)
@click.argument("folder")
@click.argument("page", nargs=-1)
@click.option("--pages", metavar="FILE", help="A list of further pages to follow.")
@section_flags
@list_flags("encoding")
@_HTML
@prints_answer("figures", "pages", "sections", rows=5)
def history(
    folder: str,
    page: Texts,
    pages: str | None,
    depth: int,
    section: Texts,
    html: str | None,
    input_settings: InputSettings,
) -> Any:
    """Follow each PAGE, the sections and the headline figures over the periods in FOLDER, a schedule's `out`.

    A page is followed through redirects. By default, the newest period's best five are. -n counts pages or sections.
    """
    from crawlrank.pipeline.schedule.history import history_in

    followed = _pages(page, (pages,) if pages else (), input_settings)
    return _with_html(history_in(folder, followed, depth, list(map(name_and_pattern, section))), html)


@click.command(epilog=PATTERNS)
@click.argument("run")
@click.option(
    "--add-link", nargs=2, multiple=True, metavar="FROM TO", help="Add a link, and its pages if they are new."
)
@click.option("--remove-link", nargs=2, multiple=True, metavar="FROM TO", help="Remove a link, with its repeats.")
@click.option(
    "--position",
    multiple=True,
    metavar="NAME",
    help="Remove only links in this position, such as footer or sitewide. Alone, it removes all of them.",
)
@click.option("--add-page", multiple=True, metavar="NAME", help="Add a page without links.")
@click.option("--remove-page", multiple=True, metavar="NAME", help="Remove a page, and its links.")
@click.option("--redirect", nargs=2, multiple=True, metavar="OLD NEW", help="Redirect a URL, or move a page.")
@click.option("--fix", multiple=True, metavar="KIND", help="Apply the audit's fixes of a kind, such as broken; or all.")
@click.option("--add-links", multiple=True, metavar="FILE", help="Add the links of a table, such as suggest's.")
@click.option("--remove-links", multiple=True, metavar="FILE", help="Remove the links of a table.")
@click.option("--add-pages", multiple=True, metavar="FILE", help="Add the pages of a list.")
@click.option("--remove-pages", multiple=True, metavar="FILE", help="Remove the pages of a list.")
@click.option("--redirects", multiple=True, metavar="FILE", help="Redirect as a table of old and new URLs says.")
@click.option("--fixes", multiple=True, metavar="FILE", help="Apply these rows of the audit's table of fixes.")
@list_flags("encoding", "header", "source", "target", "weight", "names", "decimal", "format")
@_HTML
@prints_answer(*_TABLES, also=["unredirected", "pages"])
def what_if(run: str, html: str | None, input_settings: InputSettings, **given: Any) -> Any:
    """Show who would gain and lose if links or pages were added, removed or redirected.

    The run itself is not changed. Each option may be repeated, and removals come first. A name may be a PATTERN.

    \b
    Examples:
      crawlrank what-if runs/site --add-link '/blog/*' /shop/
      crawlrank what-if runs/site --remove-link '*' '/tag/*' --position footer
      crawlrank what-if runs/site --fix broken
    """
    from crawlrank.graphs.api.ranking import Ranking
    from crawlrank.graphs.questions.change.edits import Edits
    from crawlrank.graphs.questions.change.what_if import WhatIf

    edits = Edits(
        _links(given["add_link"], given["add_links"], input_settings),
        _links(given["remove_link"], given["remove_links"], input_settings),
        _pages(given["add_page"], given["add_pages"], input_settings),
        _pages(given["remove_page"], given["remove_pages"], input_settings),
        _links(given["redirect"], given["redirects"], input_settings, are_moves=True),
        given["position"],
        _fixes(given["fix"], given["fixes"], input_settings),
    )
    return _with_html(WhatIf(solution_in(run), edits, Ranking), html)


def _links(pairs: Pairs, files: Texts, settings: InputSettings, are_moves: bool = False) -> "LinkLists":
    import numpy as np

    from crawlrank.graphs.interpreters.link_lists import LinkLists
    from crawlrank.pipeline.readers.lists.small_lists import links_in, moves_in

    typed = [LinkLists([source], [target], np.ones(1)) for source, target in pairs]
    read = moves_in if are_moves else links_in
    return LinkLists.joined(typed + [read(file, settings) for file in files])


def _pages(names: Texts, files: Texts, settings: InputSettings) -> list[Any]:
    from crawlrank.pipeline.readers.lists.small_lists import pages_in

    return [*names, *(name for file in files for name in pages_in(file, settings))]


def _fixes(kinds: Texts, files: Texts, settings: InputSettings) -> "GivenFixes":
    from crawlrank.graphs.questions.change.applied_fixes import FixRow, GivenFixes
    from crawlrank.pipeline.readers.lists.page_tables import page_table_in

    rows: list[FixRow] = []
    for file in files:
        table = page_table_in(file, settings)
        rows += GivenFixes.of(
            {name: cells.to_pylist() for name, cells in zip(table.headings, table.columns, strict=True)}
        ).rows
    return GivenFixes(GivenFixes.of(kinds).kinds, rows)


def _with_html(answer: Any, html: str | None) -> Any:
    if html is not None:
        from crawlrank.pipeline.output.report.pages import report

        click.echo(f"Wrote {printable(report(answer, html))}", err=True)
    return answer
