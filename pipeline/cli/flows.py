"""The commands that show where rank flows: along links, and between sections."""

import re
from typing import Any

import click

from crawlrank.pipeline.cli.answers import prints_answer, solution_in

PATTERNS = """\b
In a PATTERN, * matches anything, and every other character only itself.
One that starts with / is matched against the path and query; any other, against the whole name.
re: starts a regular expression, which may match anywhere in the name."""
# A pattern may hold "=" itself, so what comes before one is a name only if it does not look like a pattern's start.
_NAMED_PATTERN = re.compile(r"(?!/|re:|[^=]*://)([^=*]+)=(.*)", re.DOTALL)


def section_flags(command: Any) -> Any:
    own = "A section of your own. May be repeated: the first match wins, and the rest is 'other'."
    command = click.option("--section", multiple=True, metavar="NAME=PATTERN", help=own)(command)
    segments = "Path segments that name a section."
    return click.option("--depth", type=int, default=1, show_default=True, metavar="N", help=segments)(command)


@click.command(epilog=PATTERNS)
@click.argument("run")
@click.option("--source", multiple=True, metavar="PATTERN", help="Only links from these pages. May be repeated.")
@click.option("--target", multiple=True, metavar="PATTERN", help="Only links to these pages. May be repeated.")
@prints_answer("links", writes_graphs=True)
def links(run: str, source: tuple[str, ...], target: tuple[str, ...]) -> Any:
    """Show the links along which most rank flows, or write all links to a file.

    \b
    Examples:
      crawlrank links runs/first --source '/blog/*' --target '/shop/*'
      crawlrank links runs/first --out links.parquet
      crawlrank links runs/first --out site.gexf
    """
    from crawlrank.graphs.questions.flow.links import LinkFlows

    return LinkFlows(solution_in(run), source, target)


@click.command(epilog=PATTERNS)
@click.argument("run")
@section_flags
@prints_answer("sections", "flows")
def sections(run: str, depth: int, section: tuple[str, ...]) -> Any:
    """Show rank by section of a site, and the flow between sections.

    \b
    Examples:
      crawlrank sections runs/first --depth 2
      crawlrank sections runs/first --section 'Blog=/blog/*' --section 'Shop=https://shop.*'
    """
    from crawlrank.graphs.questions.flow.sections import Sections

    return Sections(solution_in(run), depth, [name_and_pattern(each) for each in section])


def name_and_pattern(section: str) -> tuple[str, str]:
    named = _NAMED_PATTERN.fullmatch(section)
    return (named[1], named[2]) if named else (section, section)
