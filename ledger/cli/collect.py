"""`collect`."""

import shlex
from typing import Any

import click

from ledger.cli.options import command, current_ledger, flags
from ledger.cli.output import emit, note, output_options, progress_bar
from ledger.collect.records import Collecting
from ledger.model.errors import LedgerError
from ledger.model.notes import WARNING, label_of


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


@command("collect")
@click.option("--name", required=True, metavar="RUN", help="The run's name.")
@flags(Collecting)
@click.option(
    "--example",
    metavar="FOLDER",
    is_eager=True,
    expose_value=False,
    callback=_example,
    help="Write a small retriever with its cases to a new folder, and exit.",
)
@output_options()
def collect(name: str, **options: Any) -> None:
    """Ask a system every release case, and store its answers as a run.

    It sees each question and its scope, never the expectations. A failure is that case's status,
    for `gate` to judge; if every case fails, nothing is stored. After Ctrl-C, the same command
    resumes.

    \b
    Example:
      ledger collect --name pr-42 --call app.rag:answer
      ledger collect --name pr-42 --url http://localhost:8000/ask --concurrency 8
      ledger collect --name pr-42 --url http://localhost:8000/v1 --chat MODEL --smoke 3
    """
    from ledger.collect.workflow import Interrupted

    try:
        with progress_bar() as progress:
            collected = current_ledger().collect(name, progress=progress, **options)
    except Interrupted as stopped:
        raise LedgerError(str(stopped)) from None
    note((line for line in collected.run.notes if label_of(line) == WARNING), collected.run.name)
    emit(collected)
    if collected.exchanges and not collected.answered:
        raise LedgerError("no case of the smoke run was answered")
