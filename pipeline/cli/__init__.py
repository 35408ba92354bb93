"""The command line. Heavy modules are imported inside the commands, so that `--help` is quick."""

import errno
import io
import os
import signal
import sys
from typing import Any, NoReturn

import click

from crawlrank.graphs.errors import CheckError, CrawlrankError, InputError
from crawlrank.pipeline.cli import questions, startup
from crawlrank.pipeline.cli.chain import chain
from crawlrank.pipeline.cli.changes import history
from crawlrank.pipeline.cli.db import db
from crawlrank.pipeline.cli.flags import GroupedCommand, flags_of, given_settings
from crawlrank.pipeline.cli.output import show_summary
from crawlrank.pipeline.cli.scheduled import scheduled
from crawlrank.pipeline.messages.printable import printable
from crawlrank.pipeline.messages.redact import remember_secrets, without_known_secrets
from crawlrank.pipeline.settings.run_settings import RunSettings


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="crawlrank")
def crawlrank() -> None:
    """PageRank for web crawls, with a proven error bound and the crawl's structure as a Markov chain.

    \b
    Start with:  crawlrank run links.csv --out runs/first
    Exit status: 0 done; 2 bad input or usage; 3 the result failed a check; 1 anything else.
    """


@crawlrank.command(cls=GroupedCommand)
@click.argument("inputs", nargs=-1, metavar="[INPUT]...")
@click.option("--config", metavar="FILE", help="A YAML file of these settings. Flags beat it.")
@flags_of(RunSettings, but=["inputs"])
def run(config: str | None, **flags: Any) -> None:
    """Rank a crawl, and write the results to a folder.

    Each INPUT is a file, a folder, a glob, a URL or a graph database. A table has a row for each link.

    \b
    Examples:
      crawlrank run links.csv --out runs/first
      crawlrank run 'dump/*.tsv.gz' --out runs/january --seeds trusted.txt
      crawlrank run --config config.yaml --damping 0.9
    """
    from crawlrank.pipeline.settings.config import resolve

    settings = resolve(config, given_settings(flags))

    startup.prepare_run()

    from crawlrank.pipeline.cli.display import displayed
    from crawlrank.pipeline.stages.runner import execute

    with displayed() as progress:
        finished = execute(settings, progress)
    show_summary(finished)


crawlrank.add_command(scheduled)
crawlrank.add_command(history)
crawlrank.add_command(db)
crawlrank.add_command(chain)
for question in questions.COMMANDS:
    crawlrank.add_command(question)


def main() -> None:
    """Run a command. This is the one place where errors become exit statuses."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    startup.tune_process()
    for argument in sys.argv[1:]:  # any of them may be a URL with a secret that error messages must hide
        remember_secrets(argument.partition("=")[2] if argument.startswith("--") else argument)
    try:
        sys.exit(crawlrank.main(standalone_mode=False))
    except click.ClickException as error:
        usage = io.StringIO()
        error.show(usage)
        click.echo(without_known_secrets(usage.getvalue()), err=True, nl=False)
        sys.exit(error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        click.echo("Error: interrupted. Earlier results are whole, and the same command carries on from here", err=True)
        os._exit(1)  # a normal exit would wait for each thread's current task
    except InputError as error:
        _fail(str(error), 2)
    except CheckError as error:
        _fail(str(error), 3)
    except CrawlrankError as error:
        _fail(str(error), 1)
    except MemoryError:
        _fail("out of memory. Earlier results are whole", 1)
    except OSError as error:
        is_disk_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        reason = f"{os.strerror(error.errno or 0)}. Free some room and run again" if is_disk_full else str(error)
        _fail(f"{reason}. Earlier results are whole", 1)


def _fail(message: str, status: int) -> NoReturn:
    click.echo(f"Error: {printable(without_known_secrets(message))}", err=True)
    sys.exit(status)
