"""What the shell offers at a Tab: the names in the ledger that the command line points to."""

import os
import re
import shlex
from collections.abc import Callable, Iterable

import click

from ledger.api import Ledger
from ledger.model.errors import LedgerError

VARIABLE = "_LEDGER_COMPLETE"

Completer = Callable[[click.Context, click.Parameter, str], list[str]]

_MOST = 500


def _completer(names: Callable[[str | None, str | None], Iterable[str]]) -> Completer:
    def complete(context: click.Context, _: click.Parameter, start: str) -> list[str]:
        db = context.meta.get("ledger.db")
        try:
            known = set(names(db and os.path.expanduser(db), context.meta.get("ledger.suite")))  # noqa: PTH111
        except LedgerError:  # Offer nothing: the command itself will report the error.
            return []
        found = sorted(name for name in known if name.startswith(start) and name.isprintable())
        return [_quoted_for_shell(name) for name in found[:_MOST]]

    return complete


def _quoted_for_shell(name: str) -> str:
    """Bash puts a completion on the line as it is; zsh and fish quote it themselves."""
    is_bash = os.environ.get(VARIABLE, "").startswith("bash")
    return shlex.quote(name) if is_bash and re.search(r"[^\w@%+=:,./-]", name) else name


@_completer
def run_names(db: str | None, suite: str | None) -> Iterable[str]:
    runs = Ledger(db, suite=suite).runs()
    revised = {run.name for run in runs if run.revision > 1}
    pinned = [f"{run.name}@{run.revision}" for run in runs if run.name in revised]
    return [run.name for run in runs] + pinned


@_completer
def case_ids(db: str | None, suite: str | None) -> Iterable[str]:
    suites = {run.suite for run in Ledger(db, suite=suite).runs()}
    return [case.id for name in suites for case in Ledger(db, suite=name).cases().cases]


@_completer
def stored_decisions(db: str | None, suite: str | None) -> Iterable[str]:
    return ["latest", *(one.decision_id for one in Ledger(db, suite=suite).decisions())]


files = click.Path().shell_complete
