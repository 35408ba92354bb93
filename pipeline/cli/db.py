"""`crawlrank db`: graph databases."""

from typing import Any

import click

from crawlrank.pipeline.cli.flags import flags_of, given_settings
from crawlrank.pipeline.cli.output import graph_size, show_pages, show_text
from crawlrank.pipeline.settings.run_settings import DatabaseRankSettings, InputSettings, LoadSettings, WriteSettings


@click.group()
def db() -> None:
    """Rank the graph in a database, or put a run into one.

    DATABASE is a Ladybug file, or a URL such as bolt://localhost:7687/neo4j. A server's login
    comes from NEO4J_USERNAME and NEO4J_PASSWORD.
    """


@db.command()
@click.argument("database")
@flags_of(DatabaseRankSettings)
@click.option("--seeds", metavar="FILE", help="Jump only to these nodes: a key a line, with an optional weight.")
def rank(database: str, seeds: str | None, **flags: Any) -> None:
    """Rank a graph where it lives, and write the results onto its nodes.

    The properties are rank, component and region. For the report, give DATABASE to `crawlrank run`.
    """
    settings = DatabaseRankSettings.checked(given_settings(flags))

    from crawlrank.graphs.questions.survey import best_pages
    from crawlrank.pipeline.cli.display import logged
    from crawlrank.pipeline.databases.ranking import rank_in_place
    from crawlrank.pipeline.readers.lists.small_lists import seeds_in

    load_seeds = None if seeds is None else lambda label_index: seeds_in(seeds, label_index, InputSettings())[0]
    with logged():
        solution = rank_in_place(database, settings, load_seeds)
        best = best_pages(solution, 10)
        counts = solution.graph.structure.counts()
    show_text(f"{graph_size(counts)}, {counts['traps']:,} rank traps.")
    show_text(f"Error at most {solution.error_bound:.1e} (L1).")
    show_pages(best)


@db.command()
@click.argument("run")
@click.argument("database")
@flags_of(LoadSettings)
def load(run: str, database: str, **flags: Any) -> None:
    """Make a Ladybug database of a run's pages and links."""
    from crawlrank.pipeline.databases import api

    counts = api.load(run, database, **given_settings(flags))
    show_text(f"Loaded {counts['nodes']:,} pages and {counts['links']:,} links.")


@db.command()
@click.argument("run")
@click.argument("database")
@flags_of(WriteSettings, but=("link", "weight"))
def write(run: str, database: str, **flags: Any) -> None:
    """Write a run's results onto the nodes of the same names."""
    from crawlrank.pipeline.cli.display import logged
    from crawlrank.pipeline.databases import api

    with logged():
        counts = api.write(run, database, **given_settings(flags))
    show_text(
        f"Nodes that the run lacks: {counts['nodes_without_page']:,}. "
        f"Pages without a node: {counts['pages_without_node']:,}."
    )
