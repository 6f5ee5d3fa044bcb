"""Results as flat rows, ready for a data frame."""

from collections.abc import Callable, Iterator
from typing import Any

from ledger.model.decision import Decision
from ledger.model.errors import LedgerError
from ledger.model.listings import RunReport
from ledger.model.names import counted, snake
from ledger.reports.data import Row, plain_data
from ledger.reports.views import view_of

# Columns of figures. They are always floats, even when every figure happens to be whole.
_FIGURES = {"scores", "changes", "value", "baseline", "candidate", "change", "before", "after"}


def _run_scores(run: RunReport) -> Iterator[Row]:
    for result in run.results:
        for metric, value in result.scores.items():
            yield {
                "caseId": result.case_id,
                "trial": result.trial,
                "metric": metric,
                "value": value,
            }


def _decision_scores(decision: Decision) -> Iterator[Row]:
    if len(decision.cases) < decision.case_count:
        raise LedgerError(
            f"this decision holds only {len(decision.cases):,} of its "
            f'{counted(decision.case_count, "case")}: ask for it with detail="all"'
        )
    for case in decision.cases:
        for metric in case.candidate_scores | case.baseline_scores:
            yield {
                "caseId": case.case_id,
                "role": case.role,
                "critical": case.critical,
                "metric": metric,
                "baseline": case.baseline_scores.get(metric),
                "candidate": case.candidate_scores.get(metric),
                "change": case.changes.get(metric),
                "tags": case.tags,
            }


def _metrics(result: RunReport | Decision) -> Iterator[Row]:
    for name, figures in plain_data(result.metrics).items():
        yield {"metric": name} | {k: v for k, v in figures.items() if k != "byRole"}


# The tables that a result has besides the one in its CSV.
_TABLES: dict[type, dict[str, Callable[[Any], Iterator[Row]]]] = {
    RunReport: {"scores": _run_scores, "metrics": _metrics},
    Decision: {"scores": _decision_scores, "metrics": _metrics},
}


def tidy_rows(result: object, table: str | None) -> list[Row]:
    tables = next((own for kind, own in _TABLES.items() if isinstance(result, kind)), {})
    if table is None:
        found = view_of(result).rows(result)
    elif table in tables:
        found = list(tables[table](result))
    else:
        others = "".join(f", or name {name!r}" for name in tables)
        raise LedgerError(f"a {type(result).__name__} has no table {table!r}: leave it out{others}")
    names = {name: snake(name) for name in {name for row in found for name in row}}
    return _uniform([_flat({names[name]: value for name, value in row.items()}) for row in found])


def _flat(row: Row, prefix: str = "") -> Row:
    """Nested dicts become dotted columns. Document ids would make far too many."""
    flat: Row = {}
    for name, value in row.items():
        if isinstance(value, dict) and name != "relevant_document_ids":
            flat |= _flat(value, f"{prefix}{name}.")
        else:
            flat[prefix + name] = list(value) if isinstance(value, tuple) else value
    return flat


def _uniform(rows: list[Row]) -> list[Row]:
    """Gives every row every column, and each column of figures one type.

    polars takes the columns and their types from the first rows, and would lose the rest.
    """
    columns = {name: None for row in rows for name in row}
    floats = {name for row in rows for name, value in row.items() if type(value) is float}
    floats |= {name for name in columns if name.partition(".")[0] in _FIGURES}
    filled: list[Row] = [columns | row for row in rows]
    for row in filled:
        row.update({name: float(row[name]) for name in floats if type(row[name]) is int})
    return filled
