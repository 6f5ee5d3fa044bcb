"""What a decision covers: which metrics, on how many cases and trials, and on what scale."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from ledger.gates.apply import Applied
from ledger.gates.gaps import inapplicable
from ledger.gates.kinds import KINDS
from ledger.gates.measures import Cell, metric_names
from ledger.gates.series import Series
from ledger.gates.summary import measured_values
from ledger.model import metrics
from ledger.model.assessment import Coverage, MetricCoverage
from ledger.model.numbers import UNIT
from ledger.model.policy import Policy
from ledger.model.rows import Comparison, RunRows


def cover(
    comparison: Comparison,
    policy: Policy,
    applied: Sequence[Applied],
    series: Callable[[str], Series],
) -> Coverage:
    candidate, baseline = comparison.candidate, comparison.baseline
    compared = metric_names(baseline) if baseline else set()
    # Of a metric's blocking gates, the one that reaches the most cases speaks for it. Among equals
    # that is the one that judged the fewest, so that a limit cannot stand in for a comparison.
    widest: dict[str, Applied] = {}
    for one in sorted(applied, key=lambda one: (one.cases, -one.outcome.judged)):
        gate = one.gate
        is_idle = KINDS[gate.kind].paired and gate.metric not in compared
        if gate.blocking and gate.metric not in (None, metrics.ERROR) and one.cases and not is_idle:
            widest[str(gate.metric)] = one
    return Coverage(
        {
            name: MetricCoverage(
                one.cases, one.outcome.judged, _span(series(name).after), _span(series(name).before)
            )
            for name, one in sorted(widest.items())
        },
        _trials(candidate),
        _trials(baseline) if baseline else None,
        tuple(sorted(_recorded(baseline) - _recorded(candidate))) if baseline else (),
        comparison.missing_trials,
        tuple(sorted(set(_critical_at_zero(comparison, policy, series)))),
        tuple(name for name in sorted(widest) if _may_be_optional(comparison, widest[name])),
    )


def _may_be_optional(comparison: Comparison, applied: Applied) -> bool:
    """Whether naming the gate's metric as optional would excuse any of its unmeasured cases."""
    if not applied.outcome.unmeasured:
        return False
    name, cases = str(applied.gate.metric), comparison.cases
    exempt = inapplicable(comparison, [name]).get(name, ())
    return not {cases[at].id for at in exempt}.isdisjoint(applied.outcome.unmeasured)


def _span(cells: Sequence[Cell]) -> tuple[Fraction, Fraction] | None:
    values = measured_values(cells)
    return (Fraction(min(values), UNIT), Fraction(max(values), UNIT)) if values else None


def _trials(rows: RunRows) -> tuple[int, int]:
    """The fewest and the most trials that a case has, of those that have any."""
    counts = {sum(trial.status != "missing" for trial in trials) for trials in rows.distinct} - {0}
    return min(counts, default=0), max(counts, default=0)


def _recorded(rows: RunRows) -> set[str]:
    seen = {outline for trials in rows.distinct for outline in trials}
    parts = {
        "contextDocumentIds": any(outline.has_context for outline in seen),
        "citationDocumentIds": any(outline.cited is not None for outline in seen),
        "responseMode": any(outline.mode for outline in seen),
    }
    return {*rows.metrics, *filter(parts.get, parts)}


def _critical_at_zero(
    comparison: Comparison, policy: Policy, series: Callable[[str], Series]
) -> Iterator[str]:
    """Critical cases at 0 in both runs. They cannot drop, so no paired gate protects them."""
    critical = [at for at, case in enumerate(comparison.cases) if case.critical]
    for metric in policy.default_metrics if critical else ():
        if not policy.lower_is_better[metric] and metric not in metrics.SIGNALS:
            before, after = series(metric).before, series(metric).after
            yield from (comparison.cases[at].id for at in critical if before[at] == 0 == after[at])
