"""`cycle`."""

import click

from ledger.cli.options import command, current_ledger
from ledger.cli.output import emit, no_text_option, output_options, progress_bar


@command("cycle")
@click.argument("file", type=click.Path())
@no_text_option
@output_options(several=True)
def cycle(file: str) -> int:
    """Run an unattended round, and report every step.

    The TOML file has a [[step]] for each command: audit, collect, ingest, gate, calibrate, drafts
    extract or drafts feedback. Any step that fails or blocks makes the exit code 2. A round never
    approves, promotes or applies a threshold, and is refused while another is running.

    \b
    Example:
      ledger cycle cycle.toml -o - -o report.json
    """
    with progress_bar() as progress:
        result = current_ledger().cycle(file, progress=progress)
    emit(result)
    return 0 if result.ok else 2
