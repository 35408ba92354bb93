"""The commands that put a question to a saved run."""

from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

import click

from crawlrank.graphs.locations import without_secrets
from crawlrank.pipeline.cli.answers import list_flags, prints_answer, show_saved, solution_in
from crawlrank.pipeline.cli.changes import compare, what_if
from crawlrank.pipeline.cli.flows import links, sections
from crawlrank.pipeline.cli.measures import harmonic, hits
from crawlrank.pipeline.cli.output import show_pages
from crawlrank.pipeline.cli.suggest import suggest
from crawlrank.pipeline.messages.printable import printable
from crawlrank.pipeline.settings.run_settings import InputSettings

if TYPE_CHECKING:
    from crawlrank.graphs.model.solution import Solution
    from crawlrank.pipeline.runs.saved_run import Run


def _open(run: str) -> "Run":
    from crawlrank.pipeline.runs.saved_run import open_run

    return open_run(run)


@click.command()
@click.argument("run")
@click.option("-n", "--count", type=click.IntRange(min=1), default=20, show_default=True, help="How many pages.")
def top(run: str, count: int) -> None:
    """Show the best pages of the run in the folder RUN.

    When the output is not a terminal, the table is tab-separated, with whole names and exact scores.
    """
    from crawlrank.pipeline.runs.saved_run import files_of

    show_pages(files_of(_open(run)).first_rows("ranks.parquet", count))


@click.command()
@click.argument("run")
@click.option("--out", metavar="FILE", help="Write the page here, and leave the run's own as it is.")
def report(run: str, out: str | None) -> None:
    """Make the report of the run in the folder RUN again."""
    from crawlrank.pipeline.output.report.pages import report

    click.echo(printable(report(run, out)))


@click.command()
@click.argument("run")
@click.argument("node")
@prints_answer("sources", "destinations")
def explain(run: str, node: str) -> Any:
    """Show where a page's rank comes from, and where it goes."""
    return _open(run).explain(node)


@click.command()
@click.argument("run")
@click.option("--seeds", multiple=True, metavar="FILE", help="A set of seeds. Its column is named after the file.")
@click.option("--damping", multiple=True, metavar="X", help="A value of damping.")
@list_flags("encoding")
@prints_answer("pages")
def rerank(run: str, seeds: tuple[str, ...], damping: tuple[str, ...], input_settings: InputSettings) -> Any:
    """Rank a run's graph under several sets of seeds or values of damping.

    Both options may be repeated. There is a column of scores for each combination.
    """
    from crawlrank.graphs.questions.rerank import Reranking

    solution = solution_in(run)
    columns = _column_names(seeds)
    seed_sets = {name: _seeds(file, solution, input_settings) for name, file in zip(columns, seeds, strict=True)}
    return Reranking(solution, seed_sets, damping)


def _seeds(file: str, solution: "Solution", settings: InputSettings) -> Any:
    """Also say which of them count as other pages."""
    from crawlrank.pipeline.readers.lists.small_lists import seeds_in

    seeds, (_, *aliases) = seeds_in(file, solution.graph.label_index, settings)
    for line in aliases:
        click.echo(printable(line), err=True)
    return seeds


def _column_names(files: tuple[str, ...]) -> list[str]:
    """The files' stems; or their whole paths, if the stems clash with each other or with the table's own columns."""
    stems = [PurePosixPath(without_secrets(file)).stem for file in files]
    columns = ["node", "rank", *stems]
    if len(set(columns)) == len(columns):
        return stems
    return [without_secrets(file) for file in files]


@click.command()
@click.argument("run")
@click.option("--seeds", required=True, metavar="FILE", help="The trusted pages.")
@click.option("--good-share", type=float, metavar="SHARE", help="The share of all pages that they stand for.")
@list_flags("encoding")
@prints_answer("pages", "suspects")
def trust(run: str, seeds: str, good_share: float | None, input_settings: InputSettings) -> Any:
    """Show TrustRank and spam mass, from a list of trusted pages."""
    from crawlrank.graphs.questions.trust import Trust

    solution = solution_in(run)
    return Trust(solution, _seeds(seeds, solution, input_settings), good_share)


@click.command()
@click.argument("run")
@click.argument("start", nargs=-1)
@click.option("--starts", metavar="FILE", help="A list of further start pages.")
@click.option("--nodes", metavar="FILE", help="Pages that should be there. Those that are not count as orphans.")
@list_flags("encoding")
@prints_answer("levels", "orphans", also=["pages"])
def depth(
    run: str, start: tuple[str, ...], starts: str | None, nodes: str | None, input_settings: InputSettings
) -> Any:
    """Show click depth from the START pages, by default the home page; and orphan pages."""
    from crawlrank.graphs.questions.depth import Depths
    from crawlrank.pipeline.readers.lists.small_lists import pages_in

    listed = pages_in(starts, input_settings) if starts else []
    expected = pages_in(nodes, input_settings) if nodes else []
    return Depths(solution_in(run), [*start, *listed], expected)


@click.command()
@click.argument("run")
@click.option(
    "--join", multiple=True, metavar="FILE", help="A table by URL, with statuses or traffic. May be repeated."
)
@click.option("--traffic", metavar="COL", help="The joined column of traffic. By default clicks, sessions or the like.")
@click.option("--max-depth", type=click.IntRange(min=0), default=3, show_default=True, help="More clicks are deep.")
@click.option(
    "--min-links", type=click.IntRange(min=0), default=3, show_default=True, help="Fewer linking pages are too few."
)
@list_flags("encoding")
@prints_answer(
    "problems",
    "redirects",
    "canonicals",
    "lost_traffic",
    "underranked",
    "orphans",
    "deep",
    "barely_linked",
    also=["fixes", "leaks"],
)
def audit(
    run: str, join: tuple[str, ...], traffic: str | None, max_depth: int, min_links: int, input_settings: InputSettings
) -> Any:
    """Show where a site loses rank, the edits that would mend that, and the pages that get too little.

    \b
    Examples:
      crawlrank audit runs/site
      crawlrank audit runs/site --join Pages.csv --out audit.xlsx
      crawlrank audit runs/site --table leaks --out leaks.csv
    """
    from crawlrank.graphs.questions.audit.audit import Audit

    solution = solution_in(run)
    if join:
        from crawlrank.graphs.model.joining import join_tables
        from crawlrank.pipeline.readers.lists.page_tables import page_table_in

        tables = [page_table_in(location, input_settings) for location in join]
        solution = solution.joining(join_tables(solution.graph.label_index, tables))
    return Audit(solution, traffic, max_depth, min_links)


@click.command()
@click.argument("run")
@prints_answer("hosts")
def hosts(run: str) -> Any:
    """Show rank by host, where pages are named by URL."""
    from crawlrank.graphs.questions.hosts import Hosts

    return Hosts(solution_in(run))


@click.command()
@click.argument("run")
@click.argument("out")
@click.option(
    "--table",
    type=click.Choice(["ranks", "components", "residuals"]),
    help="By default, ranks; in a workbook, all three.",
)
@click.option("-n", "--count", type=click.IntRange(min=1), help="Only the first rows.")
def export(run: str, out: str, table: str | None, count: int | None) -> None:
    """Write a run's tables to OUT, a .csv, .xlsx or .parquet file; or its graph to a .graphml or .gexf file.

    A .txt or .txt.gz file gets a host graph's harmonic centrality and PageRank, in Common Crawl's layout.
    """
    from crawlrank.pipeline.output.exports import save_run

    show_saved(out, save_run(_open(run), out, table, count))


COMMANDS = (
    top,
    report,
    audit,
    explain,
    compare,
    what_if,
    suggest,
    rerank,
    trust,
    harmonic,
    hits,
    depth,
    hosts,
    links,
    sections,
    export,
)
