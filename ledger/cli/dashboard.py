"""`dashboard` and `completion`."""

from typing import Any

import click

from ledger.cli.completion import VARIABLE
from ledger.cli.options import command, current_ledger, flags, setting
from ledger.cli.output import no_text_option, note, output_file_option, write
from ledger.model.names import counted
from ledger.model.options import Charting
from ledger.reports import render


@command("dashboard")
@flags(Charting)
@no_text_option
@output_file_option
def dashboard(**options: Any) -> None:
    """Write a suite's history as one HTML file.

    It has each metric's trend, a map of where cases broke and recovered, and the decisions.

    \b
    Example:
      ledger dashboard -o history.html --last 50
    """
    charted, path = current_ledger().dashboard(**options), setting("output")
    write(render(charted, "html", text=not setting("no_text")), path)
    cases = counted(charted.case_count, "case")
    if len(charted.cases) < charted.case_count:
        cases = f"the {len(charted.cases):,} most telling of {cases}"
    note([f"{path} shows {counted(len(charted.runs), 'run')} and {cases}"] if path else [])


@command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that completes commands, runs and cases.

    \b
    Example:
      eval "$(ledger completion bash)"
      ledger completion fish > ~/.config/fish/completions/ledger.fish
    """
    from click.shell_completion import BashComplete, FishComplete, ZshComplete

    kind = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}[shell]
    root = click.get_current_context().find_root().command
    write(kind(root, {}, "ledger", VARIABLE).source() + "\n", None)
