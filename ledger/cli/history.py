"""`history`, `regressions` and `trend`."""

from typing import Any

import click

from ledger.cli.completion import case_ids
from ledger.cli.options import command, current_ledger, flags
from ledger.cli.output import emit, no_text_option, output_options
from ledger.model.history import RankedCase, Regression
from ledger.model.options import Charting, Filtering


@command("history")
@click.argument("case_id", shell_complete=case_ids)
@flags(Charting, "metrics", "beyond_noise")
@no_text_option
@output_options()
def history(case_id: str, **options: Any) -> None:
    """Show one case in every run: when it broke, and whether it recovered.

    \b
    Example:
      ledger history refund-deadline --metric faithfulness
    """
    emit(current_ledger().history(case_id, **options))


@command("regressions")
@click.argument("case_id", required=False, shell_complete=case_ids)
@flags(Filtering)
@click.option("--rank", is_flag=True, help="Rank the cases by how often they break.")
@output_options()
def regressions(case_id: str | None, rank: bool, **filters: Any) -> None:
    """List every drop from a run's parent.

    \b
    Example:
      ledger regressions --critical --since 2026-03-01
      ledger regressions --rank --last 50
      ledger regressions --beyond-noise
    """
    if rank:
        emit(current_ledger().rank_regressions(case_id, **filters), list[RankedCase])
    else:
        emit(current_ledger().regressions(case_id, **filters), list[Regression])


@command("trend")
@flags(Charting)
@output_options()
def trend(**options: Any) -> None:
    """Show the suite's means, run by run, and where their level changed.

    \b
    Example:
      ledger trend --metric elapsed_ms --last 20
    """
    emit(current_ledger().trend(**options))
