"""`collect`."""

import shlex
from typing import Any

import click

from ledger.cli.completion import run_names
from ledger.cli.decision_output import decision_options, emit_decision, wanted_detail
from ledger.cli.options import command, current_ledger, flags, setting
from ledger.cli.output import FORMATS, emit, note, outputs, progress_bar
from ledger.collect.records import Collected, Collecting
from ledger.model.errors import LedgerError
from ledger.model.names import revision_label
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


def _name_by_repeat(context: click.Context, _: click.Parameter, run: str | None) -> str | None:
    if run is not None:
        context.default_map = {"name": run}
    return run


@command("collect")
@click.option("--name", required=True, metavar="RUN", help="The run's name.")
@click.option(
    "--repeat",
    metavar="RUN",
    is_eager=True,
    callback=_name_by_repeat,
    shell_complete=run_names,
    help="In place of --name: add trials to this run, or start it.",
)
@click.option(
    "--until-decided",
    is_flag=True,
    help="Gate the run, and ask again while the verdict is undecided. Reports and exits as `gate`.",
)
@flags(Collecting)
@click.option(
    "--example",
    metavar="FOLDER",
    is_eager=True,
    expose_value=False,
    callback=_example,
    help="Write a small retriever with its cases to a new folder, and exit.",
)
@decision_options
def collect(repeat: str | None, until_decided: bool, **options: Any) -> int:
    """Ask a system every release case, and store its answers as a run.

    It sees each question and its scope, never the expectations. A failure is that case's status,
    for `gate` to judge; if every case fails, nothing is stored. After Ctrl-C, the same command
    resumes.

    \b
    Example:
      ledger collect --name pr-42 --call app.rag:answer
      ledger collect --name pr-42 --url http://localhost:8000/ask --concurrency 8
      ledger collect --name pr-42 --url http://localhost:8000/v1 --chat MODEL --smoke 3
      ledger collect --name pr-42 --call app.rag:answer --until-decided --policy noisy
      ledger collect --repeat main --call app.rag:answer --trials 4
    """
    from ledger.collect.rounds import Interrupted

    if repeat not in (None, options["name"]):
        raise LedgerError("--repeat names the run, so it takes no --name")
    options["repeat"] = repeat is not None
    try:
        return _until_decided(options) if until_decided else _once(options)
    except Interrupted as stopped:
        raise LedgerError(str(stopped)) from None


def _once(options: dict[str, Any]) -> int:
    if setting("retest") or setting("cases") is not None:
        raise LedgerError(
            "--retest and --cases are for the report of --until-decided. To ask only the cases "
            "in a file, pass --repeat RUN --only FILE"
        )
    if len(outputs()) > 1 or outputs()[0].form not in FORMATS:
        raise LedgerError(f"without --until-decided, there is one report: {', '.join(FORMATS)}")
    with progress_bar() as progress:
        collected: Collected = current_ledger().collect(progress=progress, **options)
    _warn([collected])
    emit(collected)
    if collected.exchanges and not collected.answered:
        raise LedgerError("no case of the smoke run was answered")
    return 0


def _until_decided(options: dict[str, Any]) -> int:
    from ledger.collect.until_decided import InterruptedUndecided
    from ledger.reports.collect_page import round_summary

    try:
        with progress_bar() as progress:
            decision = current_ledger().collect(
                until_decided=True, progress=progress, detail=wanted_detail(20), **options
            )
    except InterruptedUndecided as stopped:  # Exit 1 would say that nothing was stored.
        decision = stopped.decision
    _warn(decision.rounds)
    for done in decision.rounds:
        note([round_summary(done)], revision_label(done.run.name, done.run.revision))
    emit_decision(decision)
    return 0 if decision.passed else 2


def _warn(rounds: list[Collected]) -> None:
    warnings = (line for done in rounds for line in done.run.notes if label_of(line) == WARNING)
    if rounds:
        note(dict.fromkeys(warnings), rounds[0].run.name)
