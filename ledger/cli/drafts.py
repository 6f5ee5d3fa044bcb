"""`drafts extract`, `drafts feedback` and `drafts approve`."""

from typing import Any

import click

from ledger.cli.options import (
    EXIT_CODES,
    combined,
    command,
    current_ledger,
    flags,
    location_options,
    remembered,
)
from ledger.cli.output import FORMATS, emit, note, output_options
from ledger.drafts.records import Approving, Drafted, Extracting
from ledger.model.options import Reading

_drafts_file_options = combined(
    click.option(
        "-o",
        "--output",
        required=True,
        metavar="FILE",
        help="The drafts, as .json or .jsonl. A file that was edited is never replaced.",
    ),
    remembered(
        "--format",
        "form",
        type=click.Choice(FORMATS, case_sensitive=False),
        help="Of the summary [default: table].",
    ),
)


def _report(drafted: Drafted) -> None:
    note(drafted.notes)
    emit(drafted)


@click.group("drafts", epilog=EXIT_CODES)
@location_options
def drafts() -> None:
    """Turn failures and complaints into cases, through a reviewer.

    \b
    Example:
      ledger drafts extract pr-42 -o drafts.json
      ledger drafts approve drafts.json --reviewer "$USER"
    """


@command("extract", drafts)
@click.argument("run")
@flags(Extracting)
@_drafts_file_options
def extract(run: str, output: str, **options: Any) -> None:
    """Write a run's failures to a file, each with its reasons and diagnosis.

    \b
    Example:
      ledger drafts extract pr-42 -o drafts.json
    """
    _report(current_ledger().extract_drafts(run, output, **options))


@command("feedback", drafts)
@click.argument("file", type=click.Path(allow_dash=True))
@flags(Reading)
@_drafts_file_options
def feedback(file: str, output: str, **options: Any) -> None:
    """Write users' thumbs-down to a file, one draft for each question.

    FILE has a question column, and may have comment, answer, sources and rating.

    \b
    Example:
      ledger drafts feedback thumbs-down.csv -o drafts.json
    """
    _report(current_ledger().feedback_drafts(file, output, **options))


@command("approve", drafts)
@click.argument("file", type=click.Path(allow_dash=True))
@click.option("--reviewer", required=True, metavar="NAME", help="Who vouches for the file.")
@flags(Approving)
@output_options()
def approve(file: str, **options: Any) -> None:
    """Add a reviewed file's drafts as replay cases, in a new suite version.

    A draft that says "approve": false is held back. A holdout case moves to replay with its
    family, for good.

    \b
    Example:
      ledger drafts approve drafts.json --reviewer "$USER"
    """
    change = current_ledger().approve_drafts(file, **options)
    note(change.notes)
    note(change.warnings, "warning")
    emit(change)
