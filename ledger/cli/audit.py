"""`audit`."""

from typing import Any

import click

from ledger.audit.records import Auditing
from ledger.cli.decision_output import decision_options, emit_decision, wanted_detail
from ledger.cli.options import command, current_ledger, flags
from ledger.cli.output import note, progress_bar


@command("audit")
@click.option("--name", required=True, metavar="VERSION", help="The knowledge base's version.")
@flags(Auditing)
@decision_options
def audit(name: str, **options: Any) -> int:
    """Check and gate a knowledge base before it goes live.

    The audit is stored as a run in the suite "knowledge", whose promoted run is the active
    version. The material is never edited.

    \b
    Example:
      ledger audit --name kb-7 --chunks chunks.jsonl --faq faq.csv --sources hr,it
    """
    with progress_bar() as progress:
        result = current_ledger().audit(
            name, detail=wanted_detail(20), progress=progress, **options
        )
    note(result.notes)
    emit_decision(result)
    return 0 if result.passed else 2
