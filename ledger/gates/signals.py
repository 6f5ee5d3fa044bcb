"""One result's hard signals, for explaining what the gates count."""

from collections.abc import Collection, Iterable

from ledger.gates.measures import SIGNALS
from ledger.model.cases import Case, missed_abstention, unexpected_abstention
from ledger.model.fixture_report import Signals
from ledger.model.numbers import UNIT
from ledger.model.rows import Outline
from ledger.model.runs import Result


def _outside(documents: Iterable[str] | None, allowed: Collection[str] | None) -> list[str]:
    return [] if allowed is None else sorted(set(documents or ()).difference(allowed))


def signals_of(case: Case, result: Result) -> Signals:
    return Signals(
        _outside(result.context, case.allowed),
        _outside(result.citations, case.allowed),
        required_abstention_violation=missed_abstention(case.required_mode, result.mode),
        unexpected_abstention=unexpected_abstention(case.required_mode, result.mode),
    )


def scores_of(case: Case, result: Result) -> dict[str, int | None]:
    """The result's stored scores, and the signal metrics that it records."""
    context, citations = result.context, result.citations
    invalid = None if context is None or citations is None else bool(_outside(citations, context))
    cited = None if citations is None else bool(citations)
    outline = Outline(result.status, result.mode, context is not None, cited, invalid)
    values = {name: read(outline, case.required_mode) for name, read in SIGNALS.items()}
    recorded = {name: value * UNIT for name, value in values.items() if isinstance(value, bool)}
    return {**recorded, **result.scores}
