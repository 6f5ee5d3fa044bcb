"""`dashboard`: a suite's trends, its cases run by run, and its decisions."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from ledger.gates.measures import Cell, Gap
from ledger.model.cases import RELEASE_ROLES
from ledger.model.dashboard import CaseTrack, Dashboard, State
from ledger.model.errors import LedgerError
from ledger.model.history import Blocked
from ledger.model.metrics import ERROR
from ledger.model.numbers import Exact, Number, from_units
from ledger.model.options import Charting, with_defaults
from ledger.model.runs import Run
from ledger.store.cases import read_cases
from ledger.store.database import Connection
from ledger.store.decisions import DecisionRow, decisions_in, read_assessment
from ledger.workflows.history.decisions import decision_summaries
from ledger.workflows.history.recovery import Recovery
from ledger.workflows.history.regressions import within
from ledger.workflows.history.timeline import RunBesideParent, Timeline
from ledger.workflows.history.trend import trend_point
from ledger.workflows.workspace import Workspace

# How many scores a page can hold and still open quickly, and the bounds on its number of cases.
MOST_SCORES, FEWEST_CASES, MOST_CASES = 200_000, 50, 2_000


def dashboard(workspace: Workspace, given: Charting) -> Dashboard:
    """Reads the runs twice, to choose the cases and then to follow them, so memory stays flat."""
    options = with_defaults(Charting, given)
    with workspace.database.read() as connection:
        timeline = Timeline(connection, workspace.one_suite(connection), options["metrics"])
        suite, runs = timeline.suite, within(timeline.runs, options)
        if not runs:
            why = "in that period" if timeline.runs else "yet: `ledger ingest` one"
            raise LedgerError(f"suite {suite.name!r} has no runs {why}")
        newest = {row.candidate_key: row for row in decisions_in(connection, [suite.key])}
        decisions = decision_summaries(connection, {suite.key: suite})
        latest = {decision.candidate: decision for decision in decisions}
        release = {at for at, case in enumerate(timeline.cases) if case.role in RELEASE_ROLES}
        points, tracked, times, fell = [], set[str](), Counter[int](), set[int]()
        for step in timeline.steps(runs, every_metric=True):
            also = () if timeline.chosen else sorted(step.metrics)
            points.append(trend_point(timeline, step, latest.get(step.run.label), also))
            tracked.update(step.tracked)
            fell = release.intersection(_drops(step))
            times.update(fell)
        room = MOST_SCORES // (len(runs) * max(len(tracked), 1))
        kept = _cases_to_show(timeline, release, times, fell, room)
        cases = _tracks(timeline, runs, kept, sorted(tracked), newest)
        labels = {run.label for run in runs}
    names = sorted({metric for point in points for metric in point.metrics})
    return Dashboard(
        suite.name,
        {name: timeline.is_lower_better(name) for name in names},
        points,
        sorted(tracked),
        case_count=len(release),
        regressed_case_count=len(times),
        cases=cases,
        decisions=[decision for decision in decisions if decision.candidate in labels],
    )


def _drops(step: RunBesideParent) -> dict[int, dict[str, Exact]]:
    """By position, the level that each metric fell from."""
    drops: dict[int, dict[str, Exact]] = defaultdict(dict)
    for metric in step.tracked:
        for at, level, _ in step.drops(metric):
            drops[at][metric] = level
    return drops


def _cases_to_show(
    timeline: Timeline, release: set[int], times: Counter[int], just_fell: set[int], room: int
) -> list[int]:
    """Gives half the room to the cases that break most, the rest to critical and new breaks."""
    cases, room = timeline.cases, min(max(room, FEWEST_CASES), MOST_CASES)
    ranked = sorted(release, key=lambda at: (-times[at], not cases[at].critical, at))
    others = sorted(
        ranked[room // 2 :],
        key=lambda at: (not (times[at] and cases[at].critical), at not in just_fell),
    )
    kept = {*ranked[: room // 2], *others[: room - room // 2]}
    return [at for at in ranked if at in kept]


def _tracks(
    timeline: Timeline,
    runs: list[Run],
    kept: list[int],
    tracked: list[str],
    newest: dict[int, DecisionRow],
) -> list[CaseTrack]:
    recoveries = {at: Recovery(timeline, at) for at in kept}
    states: dict[int, list[State]] = {at: [] for at in kept}
    scores: dict[int, dict[str, list[Number | None]]] = {
        at: {metric: [] for metric in tracked} for at in kept
    }
    for step in timeline.steps(runs, every_metric=True):
        drops, columns = _drops(step), {metric: step.after(metric) for metric in tracked}
        errors = step.own.cells(ERROR)
        for at in kept:
            for metric, column in columns.items():
                cell = column[at]
                scores[at][metric].append(None if isinstance(cell, Gap) else from_units(cell))
            if not step.own.rows.outlines[at]:
                states[at].append("absent")
                continue
            recoveries[at].update(step, drops.get(at, {}))
            cells = [columns[metric][at] for metric in step.tracked]
            cells += [Gap.UNMEASURED] if errors[at] else []
            changed = step.judge_changed or timeline.cases[at].id in step.reworded
            states[at].append(_state(step, recoveries[at], cells, at in drops, changed))
    cases = {at: timeline.cases[at] for at in kept}
    ids = {case.id for case in cases.values()}
    current = read_cases(timeline.connection, timeline.version, ids)
    decided = ((run, newest[run.key]) for run in runs if run.key in newest)
    blocked = _blocked(timeline.connection, decided, ids)
    return [
        CaseTrack(
            case.id,
            current[case.id].question if case.id in current else None,
            case.role,
            case.critical,
            retired=case.id not in current,
            times_regressed=states[at].count("broke"),
            regressed_since=recoveries[at].since,
            states=states[at],
            scores=scores[at],
            blocked=blocked[case.id],
        )
        for at, case in cases.items()
    ]


def _state(
    step: RunBesideParent, recovery: Recovery, cells: list[Cell], fell: bool, changed: bool
) -> State:
    if fell:
        return "broke"
    if recovery.recovered_in == step.run.label:
        return "recovered"
    if Gap.UNMEASURED in cells:
        return "unmeasured"
    if changed:
        return "changed"
    return "broken" if recovery.since else "steady"


def _blocked(
    connection: Connection, decided: Iterable[tuple[Run, DecisionRow]], ids: Collection[str]
) -> dict[str, dict[str, Blocked]]:
    blocked: dict[str, dict[str, Blocked]] = defaultdict(dict)
    for run, row in decided:
        gates: dict[str, list[str]] = defaultdict(list)
        for outcome in read_assessment(connection, row).gates if row.verdict == "BLOCK" else ():
            for case_id in outcome.violating if outcome.blocks else ():
                gates[case_id].append(outcome.id)
        for case_id in gates.keys() & ids:
            blocked[case_id][run.label] = Blocked(row.id, gates[case_id])
    return blocked
