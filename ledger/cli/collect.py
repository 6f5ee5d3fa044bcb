"""`collect`."""

import shlex
from collections.abc import Callable
from typing import Any

import click

from ledger.cli.options import F, command, current_ledger, pairs_option, run_options
from ledger.cli.output import emit, note, output_options, progress_bar
from ledger.collect.records import Asking
from ledger.model.errors import LedgerError

_DEFAULT = Asking()


def _example(context: click.Context, _: click.Parameter, folder: str | None) -> None:
    if folder is None or context.resilient_parsing:
        return
    from ledger.collect.workflow import copy_example

    written = copy_example(folder)
    click.echo(f"Wrote {', '.join(written)} to {folder}. Next:")
    click.echo(f"  ledger cases add {shlex.quote(f'{folder}/cases.json')}")
    click.echo(f"  ledger ingest {shlex.quote(f'{folder}/policy.toml')}")
    click.echo(f"  ledger collect --name v1 --call {shlex.quote(f'{folder}/retriever.py:answer')}")
    context.exit()


def _count(name: str, help: str) -> Callable[[F], F]:
    default = getattr(_DEFAULT, name)
    return click.option(f"--{name}", default=default, show_default=True, metavar="N", help=help)


@command("collect")
@click.option("--name", required=True, metavar="RUN", help="The run's name.")
@click.option("--call", metavar="MODULE:FUNCTION", help="A function to ask; or FILE.py:FUNCTION.")
@click.option("--url", metavar="URL", help="An endpoint to POST each question to.")
@pairs_option(
    "--header-env",
    metavar="HEADER=VARIABLE",
    help="Send a header whose value is in the environment. It is never stored.",
)
@pairs_option(
    "--send",
    metavar="OURS=THEIRS",
    help="Send a request field or a tag under this name; OURS=- leaves it out.",
)
@pairs_option(
    "--column",
    "columns",
    metavar="THEIRS=OURS",
    help="Read a reply's field as another; THEIRS=- ignores it.",
)
@_count("concurrency", "Questions in flight at once.")
@click.option(
    "--timeout",
    type=float,
    default=_DEFAULT.timeout,
    show_default=True,
    metavar="SECONDS",
    help="For one whole answer.",
)
@_count("retries", "After a 429, a 5xx or a dropped connection.")
@_count("trials", "Times to ask each case.")
@_count("warmup", "Questions to ask first, whose answers are not kept.")
@click.option("--fresh", is_flag=True, help="Discard the answers that an interrupted try saved.")
@click.option(
    "--example",
    metavar="FOLDER",
    is_eager=True,
    expose_value=False,
    callback=_example,
    help="Write a small retriever with its cases to a new folder, and exit.",
)
@run_options
@output_options()
def collect(name: str, **options: Any) -> None:
    """Ask a system every release case, and store its answers as a run.

    It sees each question and its scope, never the expectations. A failure is that case's status,
    for `gate` to judge. After Ctrl-C, the same command resumes.

    \b
    Example:
      ledger collect --name pr-42 --call app.rag:answer
      ledger collect --name pr-42 --url http://localhost:8000/ask --concurrency 8
    """
    from ledger.collect.workflow import Interrupted
    from ledger.reports.collect_page import COLLECTED

    try:
        with progress_bar() as progress:
            collected = current_ledger().collect(name, progress=progress, **options)
    except Interrupted as stopped:
        raise LedgerError(str(stopped)) from None
    note((line for line in collected.run.notes if line.startswith("warning")), collected.run.name)
    emit(COLLECTED, collected)
