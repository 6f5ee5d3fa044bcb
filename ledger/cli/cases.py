"""`cases add`, `cases retire` and `cases list`."""

from typing import Any

import click

from ledger.cli.file_patterns import expand_patterns
from ledger.cli.options import (
    EXIT_CODES,
    command,
    current_ledger,
    dry_run_option,
    flags,
    location_options,
    setting,
)
from ledger.cli.output import emit, note, output_options, progress_bar, write
from ledger.model.options import Describing, Reading


@click.group("cases", epilog=EXIT_CODES)
@location_options
def cases() -> None:
    """Add, retire and list a suite's cases.

    \b
    Example:
      ledger cases add cases.csv
    """


@command("add", cases)
@click.argument(
    "files", nargs=-1, required=True, type=click.Path(allow_dash=True), callback=expand_patterns
)
@click.option("--overwrite", is_flag=True, help="Reset the fields that a file leaves out.")
@click.option(
    "--from", "format", metavar="FORMAT", help="The files' format, if it is not recognised."
)
@flags(Reading)
@flags(Describing, "hashes_only")
@dry_run_option
@output_options()
def add(files: tuple[str, ...], **options: Any) -> None:
    """Make a suite version with these cases added or revised.

    A field that a file leaves out keeps its value, so `id,critical` is enough to mark cases.

    \b
    Example:
      ledger cases add critical.csv
    """
    with progress_bar() as progress:
        change = current_ledger().add_cases(*files, progress=progress, **options)
    note(change.notes)
    note(change.warnings, "warning")
    emit(change)


@command("retire", cases)
@click.argument("case_ids", nargs=-1, required=True)
@click.option("--reason", help="Kept in the journal.")
@output_options()
def retire(case_ids: tuple[str, ...], reason: str | None) -> None:
    """Make a suite version without these cases. Their history stays.

    \b
    Example:
      ledger cases retire old-pricing --reason "the plan was withdrawn"
    """
    emit(current_ledger().retire_cases(*case_ids, reason=reason))


@command("list", cases)
@click.option("--version", type=int, help="An earlier suite version.")
@output_options("jsonl")
def list_cases(version: int | None) -> None:
    """List the cases. As JSON, for git; as jsonl, the inputs, outputs and metadata of hosted tools.

    `cases add` takes either back.

    \b
    Example:
      ledger cases list --format json -o cases.json
    """
    listing = current_ledger().cases(version=version)
    note(listing.warnings, "warning")
    path = setting("output")
    if (setting("form") or (path.suffix[1:].lower() if path else "")) == "jsonl":
        from ledger.reports.case_examples import as_examples

        write(as_examples(listing), path)
    else:
        emit(listing)
