"""`crawlrank chain`: Markov chains from files."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import click

from crawlrank.graphs.errors import InputError
from crawlrank.graphs.locations import without_secrets
from crawlrank.pipeline.cli.answers import prints_answer
from crawlrank.pipeline.cli.flags import flags_of, given_settings
from crawlrank.pipeline.cli.output import show_text
from crawlrank.pipeline.messages.printable import escaped, printable
from crawlrank.pipeline.settings.run_settings import ChainFileSettings

ROWS = 30
MATRIX_STATES = 200
_HTML = click.option(
    "--html", metavar="FILE", help="Also write a page with the diagram, the classes and the convergence."
)
_ORDER = click.option(
    "--order", type=click.IntRange(min=1), help="For sequences: how many earlier states count.  [default: 1]"
)


@click.group()
def chain() -> None:
    """Describe, fit, step and sample a Markov chain.

    FILE holds a matrix whose rows total 1, a list of transitions (from, to, probability), events
    (sequence, time, state), or text with a sequence a line. A chain is fitted to the last two.

    \b
    Examples:
      crawlrank chain describe weather.csv --html weather.html
      crawlrank chain sample novel.txt --kind words --order 2 --length 50
    """


def _with_file_settings(command: Callable[..., Any]) -> Callable[..., Any]:
    @flags_of(ChainFileSettings)
    @wraps(command)
    def checked(**arguments: Any) -> Any:
        flags = {name: arguments.pop(name) for name in ChainFileSettings.model_fields}
        return command(reading=ChainFileSettings.checked(given_settings(flags)), **arguments)

    return checked


def _with_model(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command gets the `model` that its FILE gives."""

    @click.argument("file")
    @_ORDER
    @click.option("--smoothing", type=float, help="For sequences: add this to every count.  [default: 0]")
    @_with_file_settings
    @wraps(command)
    def fitted(file: str, order: int | None, smoothing: float | None, reading: ChainFileSettings, **others: Any) -> Any:
        from crawlrank.graphs.markov.chain import MarkovChain

        if (read := _read(file, reading)).chain is None:
            with _errors_naming(file):
                return command(model=MarkovChain.fit(read.sequences, order or 1, smoothing or 0.0), **others)
        if order or smoothing:
            raise InputError(f"--order and --smoothing are for sequences, and {without_secrets(file)} holds {read.how}")
        return command(model=read.chain, **others)

    return fitted


@chain.command()
@_HTML
@prints_answer("states", "classes", "absorption", also=["transitions"], rows=ROWS)
@_with_model
def describe(model: Any, html: str | None) -> Any:
    """Show a chain's classes, period, stationary distribution and mixing time."""
    from crawlrank.graphs.markov.transitions import Transitions

    if click.get_current_context().params["table"] != "transitions":
        return _described(model, html)
    if html is not None:
        _described(model, html)
    return Transitions(model)


@chain.command()
@_HTML
@prints_answer("result", rows=ROWS)
@_with_model
def fit(model: Any, html: str | None) -> Any:
    """Fit a chain to sequences, and show its transition probabilities.

    At order 1, the table that --out writes can be read as a chain again.
    """
    from crawlrank.graphs.markov.description import FrameAnswer, dead_ends

    if html is not None:
        _described(model, html)
    said = " ".join([f"{len(model):,} states.", *dead_ends(model)])
    return FrameAnswer(model.transitions if getattr(model, "order", 1) > 1 else _steps_table(model, 1), said)


@chain.command()
@click.option("--steps", type=click.IntRange(min=0), default=1, show_default=True, help="How many steps.")
@click.option("--start", metavar="STATE", help="Show the distribution from this state, and not the whole matrix.")
@prints_answer("result", rows=ROWS)
@_with_model
def step(model: Any, steps: int, start: str | None) -> Any:
    """Show the chances of moving in a number of steps."""
    from crawlrank.graphs.markov.description import FrameAnswer

    if start is None:
        return FrameAnswer(_steps_table(model, steps))
    found = model.distribution(steps, _state(model, start))
    return FrameAnswer(
        (found if len(found) <= ROWS else found.sort_values(ascending=False, kind="stable")).reset_index()
    )


@chain.command()
@click.option("--length", type=click.IntRange(1, 10**8), default=20, show_default=True, help="How many states.")
@click.option("--start", metavar="STATE", help="The first state; at a higher order, the first few.")
@click.option("--seed", type=click.IntRange(min=0), help="The same seed gives the same path.")
@_with_model
def sample(model: Any, length: int, start: str | None, seed: int | None) -> None:
    """Print a random path: a state a line, or running text with --kind words or letters."""
    path = model.sample(length, seed, None if start is None else _state(model, start))
    if (separator := {"words": " ", "letters": ""}.get(_kind())) is not None:
        show_text(separator.join(path))
    else:
        spelled = {state: escaped(state) for state in set(path)}
        click.echo("\n".join(map(spelled.__getitem__, path)).encode())


@chain.command()
@click.argument("before")
@click.argument("after")
@_ORDER
@prints_answer("result", rows=ROWS)
@_with_file_settings
def drift(before: str, after: str, order: int | None, reading: ChainFileSettings) -> Any:
    """Test whether transitions changed between two files of sequences."""
    from crawlrank.graphs.markov.chain import MarkovChain
    from crawlrank.graphs.markov.description import FrameAnswer

    periods = _sequences(before, reading), _sequences(after, reading)
    with _errors_naming(f"{before} or {after}"):
        found = MarkovChain.drift(*periods, order or 1)
    verdict = "The transitions differ" if found.p_value < 0.05 else "No difference shows"
    said = f"{verdict} at the 5% level: "
    said += f"chi-square {found.statistic:.4g}, {found.df:,} degrees of freedom, p {found.p_value:.2g}."
    if not found.reliable:
        said += " Many counts are small, so p is rough."
    return FrameAnswer(found.states.reset_index(), said)


@chain.command()
@click.argument("file")
@click.option("--max-order", type=click.IntRange(min=1), default=3, show_default=True, help="The highest to try.")
@prints_answer("result", rows=ROWS)
@_with_file_settings
def orders(file: str, max_order: int, reading: ChainFileSettings) -> Any:
    """Compare how well each order explains a file of sequences."""
    from crawlrank.graphs.markov.chain import MarkovChain
    from crawlrank.graphs.markov.description import FrameAnswer

    sequences = _sequences(file, reading)
    with _errors_naming(file):
        table = MarkovChain.compare_orders(sequences, max_order)
    return FrameAnswer(table.reset_index(), f"Order {table['bic'].idxmin()} has the lowest BIC.")


def _read(file: str, reading: ChainFileSettings) -> Any:
    from crawlrank.pipeline.readers.chain.kinds import read_chain_file

    read = read_chain_file(file, reading)
    click.echo(printable(f"{without_secrets(file)}: read as {read.how}"), err=True)
    return read


def _sequences(file: str, reading: ChainFileSettings) -> Any:
    if (read := _read(file, reading)).sequences is None:
        raise InputError(f"this takes observed sequences, and {without_secrets(file)} holds {read.how}")
    return read.sequences


@contextmanager
def _errors_naming(file: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{without_secrets(file)}{',' if str(error).startswith('line ') else ':'} {error}") from None


def _kind() -> str:
    return str(click.get_current_context().params["kind"])


def _state(model: Any, typed: str) -> Any:
    if getattr(model, "order", 1) == 1:
        return typed
    return tuple(typed if _kind() == "letters" else typed.split())


def _steps_table(model: Any, steps: int) -> Any:
    """A matrix, or for many states a row for each move that can happen."""
    import pandas as pd
    from scipy import sparse

    from crawlrank.graphs.markov.description import spelled

    matrix = model.n_step(steps)
    names = pd.Index(spelled(model.states))
    if len(model) <= MATRIX_STATES:
        corner = next(name for name in ("state", "from/to", "\\") if name not in names)
        return pd.DataFrame(matrix.to_numpy(), names.rename(corner), names).reset_index()
    moves = sparse.coo_array(matrix)
    return pd.DataFrame({"source": names[moves.row], "target": names[moves.col], "probability": moves.data})


def _described(model: Any, html: str | None) -> Any:
    from crawlrank.graphs.markov.description import Description
    from crawlrank.pipeline.output.destination import save_page
    from crawlrank.pipeline.output.report.chain import chain_page

    description = Description(model)
    if html is not None:
        name = without_secrets(click.get_current_context().params["file"]).rpartition("/")[2]
        save_page(html, chain_page(description, name))
        click.echo(f"Wrote {printable(without_secrets(html))}", err=True)
    return description
