"""What all questions share on the command line: choosing a table, and printing it or writing it to a file."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from crawlrank.graphs.locations import without_secrets
from crawlrank.pipeline.cli.flags import flag, given_settings
from crawlrank.pipeline.cli.output import show_batches, show_table, show_text
from crawlrank.pipeline.messages.printable import printable
from crawlrank.pipeline.messages.redact import storage_errors
from crawlrank.pipeline.settings.run_settings import InputSettings

if TYPE_CHECKING:
    from crawlrank.graphs.model.solution import Solution
    from crawlrank.graphs.questions.answer import Answer

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def prints_answer(
    *shown: str, also: Sequence[str] = (), rows: int = 10, writes_graphs: bool = False, has_count: bool = True
) -> Decorator:
    """Decorate a command that returns an `Answer`, and give it the flags --count, --table and --out.

    By default, the first `rows` rows of the tables in `shown` are printed. --table also offers those in `also`.
    A command that gives -n a meaning of its own turns `has_count` off.
    """
    out_help = "Write tables to a .csv, .xlsx or .parquet file."
    if writes_graphs:
        out_help += " Or write the graph to a .graphml or .gexf file."

    def decorate(command: Callable[..., "Answer"]) -> Callable[..., None]:
        @click.option("--table", type=click.Choice([*shown, *also]), help="Only this table, and nothing else.")
        @click.option("--out", metavar="FILE", help=out_help)
        @wraps(command)
        @storage_errors()
        def answer(table: str | None, out: str | None, count: int | None = None, **arguments: Any) -> None:
            if out is not None:
                from crawlrank.pipeline.output.exports import kind_of, save_answer

                kind_of(out, writes_graphs)  # refuses a bad file name before the work is done
                show_saved(out, save_answer(command(**arguments), out, table, count))
            elif table:
                show_batches(command(**arguments).batches(table, count))
            else:
                _show(command(**arguments), shown, count or rows, has_count)

        if not has_count:
            return answer
        count_help = f"Rows per table. By default {rows}; all with --table or --out."
        return click.option("-n", "--count", type=click.IntRange(min=1), help=count_help)(answer)

    return decorate


def list_flags(*names: str) -> Decorator:
    """Some of the input settings, for the files that a question names. The command gets `input_settings`."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(command)
        def checked(**arguments: Any) -> Any:
            input_settings = InputSettings.checked(given_settings({name: arguments.pop(name) for name in names}))
            return command(input_settings=input_settings, **arguments)

        flagged: Callable[..., Any] = checked
        for name in reversed(names):
            flagged = flag(name, InputSettings.model_fields[name])(flagged)
        return flagged

    return decorate


def solution_in(run: str) -> "Solution":
    from crawlrank.graphs.api.ranking import solution_of
    from crawlrank.pipeline.runs.saved_run import open_run

    return solution_of(open_run(run))


def show_saved(out: str, rows: dict[str, int]) -> None:
    from crawlrank.graphs.questions.answer import counted

    tables = ", ".join(f"{name} ({counted(count, 'row')})" for name, count in rows.items())
    click.echo(f"Wrote {tables} to {printable(without_secrets(out))}", err=True)


def _show(answer: "Answer", tables: Sequence[str], count: int, has_count: bool) -> None:
    sentences = answer.sentences()
    for sentence in sentences:
        show_text(sentence)
    is_cut = False
    for name in tables:
        rows = answer.arrow(name, count)
        if not len(rows):
            continue
        if len(tables) > 1 or sentences:
            show_text("")
        if len(tables) > 1:
            show_text(f"{answer.TABLES[name].__doc__}:", bold=True)
        show_table(rows.to_pylist(), rows.column_names)
        if len(rows) == count:
            is_cut = True
    if is_cut:
        flags = "-n, --table" if has_count else "--table"
        click.echo(f"Tables stop at {count:,} rows. For more, give {flags} or --out.", err=True)
