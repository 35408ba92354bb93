"""The commands for harmonic centrality and HITS."""

from typing import Any

import click

from crawlrank.graphs.measures.settings import HarmonicSettings, HitsSettings
from crawlrank.graphs.measures.wording import notes_on
from crawlrank.pipeline.cli.answers import prints_answer, solution_in
from crawlrank.pipeline.cli.flags import flags_of


@click.command()
@click.argument("run")
@flags_of(HarmonicSettings)
@prints_answer("pages")
def harmonic(run: str, **settings: Any) -> Any:
    """Show harmonic centrality: the sum of 1 / distance from every other page.

    A run that was made with --measures harmonic answers from its column, unless a setting is given here.
    """
    from crawlrank.graphs.questions.centrality import Harmonic

    solution = solution_in(run)
    return Harmonic(solution.graph, solution.measures, settings)


@click.command()
@click.argument("run")
@flags_of(HitsSettings)
@prints_answer("pages", "hubs", also=["residuals"])
def hits(run: str, **settings: Any) -> Any:
    """Show hubs and authorities.

    A run that was made with --measures hits answers from its columns, unless a setting is given here.
    """
    from crawlrank.graphs.questions.centrality import HubsAndAuthorities

    solution = solution_in(run)
    answer = HubsAndAuthorities(solution.graph, solution.measures, settings)
    flags = click.get_current_context().params
    if flags["table"] or flags["out"]:  # then the answer's sentences are not printed
        for note in notes_on(answer.summary):
            click.echo(note, err=True)
    return answer
