"""`trend`: a suite's metrics, run by run."""

from collections.abc import Collection, Sequence
from fractions import Fraction

from ledger.gates.measures import Cell, Gap
from ledger.model.cases import RELEASE_ROLES
from ledger.model.history import Trend, TrendPoint, TrendValue
from ledger.model.listings import DecisionSummary
from ledger.model.metrics import ERROR
from ledger.model.numbers import from_units
from ledger.model.options import Charting, with_defaults
from ledger.workflows.history.decisions import decision_summaries
from ledger.workflows.history.regressions import within
from ledger.workflows.history.timeline import RunBesideParent, Timeline
from ledger.workflows.workspace import Workspace


def trend(workspace: Workspace, given: Charting) -> Trend:
    options = with_defaults(Charting, given)
    with workspace.database.read() as connection:
        timeline = Timeline(connection, workspace.one_suite(connection), options["metrics"])
        made = decision_summaries(connection, {timeline.suite.key: timeline.suite})
        latest = {decision.candidate: decision for decision in made}
        steps = timeline.steps(within(timeline.runs, options), every_metric=False)
        points = [trend_point(timeline, step, latest.get(step.run.label)) for step in steps]
    names = sorted({metric for point in points for metric in point.metrics})
    return Trend(
        timeline.suite.name, {name: timeline.is_lower_better(name) for name in names}, points
    )


def trend_value(cells: Sequence[Cell]) -> TrendValue:
    measured = [cell for cell in cells if not isinstance(cell, Gap)]
    mean = from_units(Fraction(sum(measured), len(measured))) if measured else None
    return TrendValue(len(measured), mean, cells.count(Gap.UNMEASURED))


def trend_point(
    timeline: Timeline,
    step: RunBesideParent,
    latest: DecisionSummary | None,
    also: Collection[str] = (),
) -> TrendPoint:
    """The means of the tracked metrics, and of those in `also`."""
    release = {at for at, case in enumerate(timeline.cases) if case.role in RELEASE_ROLES}

    def of_release_cases(cells: list[Cell]) -> list[Cell]:
        return [cells[at] for at in release]

    dropped = {at for metric in step.tracked for at, _, _ in step.drops(metric)}
    errors = of_release_cases(step.own.cells(ERROR))
    promotion = timeline.promoted.get(step.run.key)
    return TrendPoint(
        step.run.label,
        step.run.revision,
        step.run.date,
        step.parent.label if step.parent else None,
        {
            m: trend_value(of_release_cases(step.after(m)))
            for m in dict.fromkeys([*step.tracked, *also])
        },
        regressed=len(dropped & release),
        errors=sum(bool(cell) for cell in errors if not isinstance(cell, Gap)),
        marks=step.marks("cases changed"),
        decision=latest.decision if latest else None,
        promoted=promotion is not None,
        decision_id=latest.decision_id if latest else None,
        baseline=latest.baseline if latest else None,
        policy=latest.policy if latest else None,
        overrides=latest.overrides if latest else [],
        promotion=promotion.grounds if promotion else None,
        promotion_decision_id=promotion.decision_id if promotion else None,
    )
