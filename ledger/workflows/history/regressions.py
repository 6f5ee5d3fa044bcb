"""`regressions`: every drop from a run's parent, and the cases that break most often."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, starmap

from ledger.gates import slices
from ledger.model.cases import RELEASE_ROLES
from ledger.model.errors import LedgerError
from ledger.model.history import Fragility, RankedCase, Regression
from ledger.model.names import suggest
from ledger.model.numbers import exact_decimal, from_units, to_units
from ledger.model.options import Filtering, Period, with_defaults
from ledger.model.rows import CaseRow
from ledger.model.runs import Run
from ledger.workflows.history.timeline import Drop, RunBesideParent, Timeline
from ledger.workflows.ingest.facts import timestamp
from ledger.workflows.workspace import Workspace


def regressions(workspace: Workspace, case_id: str | None, filters: Filtering) -> list[Regression]:
    """Oldest run first, then by metric and case id."""
    return [
        Regression(
            case.id,
            step.run.label,
            step.old.rows.run.label,
            metric,
            from_units(drop.old),
            from_units(drop.new),
            from_units(drop.new - drop.old),
            case.critical,
            case.role,
            step.run.date,
            before_trials=step.old.trial_count(drop.at),
            after_trials=step.own.trial_count(drop.at),
            before_spread=step.old.spread(metric, drop.at),
            after_spread=step.own.spread(metric, drop.at),
            within_noise=drop.within_noise,
        )
        for step, metric, drops in _drops(workspace, case_id, with_defaults(Filtering, filters))
        if step.old
        for case, drop in drops
    ]


def ranking(workspace: Workspace, case_id: str | None, filters: Filtering) -> list[RankedCase]:
    """Ranks cases by how many runs they regressed in, however many metrics fell in each.

    Drops within noise only break ties, so the flaky cases come last.
    """
    times, inside, beyond = Counter[str](), Counter[str](), Counter[str]()
    latest: dict[str, tuple[CaseRow, str]] = {}
    found = _drops(workspace, case_id, with_defaults(Filtering, filters))
    for run, metrics in groupby(found, lambda of_metric: of_metric[0].run.label):
        drops = [one for _, _, of_metric in metrics for one in of_metric]
        fell = {case.id: (case, run) for case, _ in drops}
        latest |= fell
        times.update(fell.keys())
        inside.update(fell.keys() - [case.id for case, drop in drops if not drop.within_noise])
        beyond.update({case.id for case, drop in drops if drop.within_noise is False})

    def ranked(case: CaseRow, run: str) -> RankedCase:
        count, noise, real = times[case.id], inside[case.id], beyond[case.id]
        kind: Fragility | None = "flaky" if noise == count else "broken" if real else None
        return RankedCase(case.id, count, case.critical, case.role, run, noise, real, kind)

    return sorted(
        starmap(ranked, latest.values()),
        key=lambda row: (
            row.times_within_noise - row.regressions,
            -row.regressions,
            not row.critical,
            row.case_id,
        ),
    )


def _drops(
    workspace: Workspace, case_id: str | None, filters: Filtering
) -> Iterator[tuple[RunBesideParent, str, list[tuple[CaseRow, Drop]]]]:
    try:
        least = to_units(exact_decimal(filters["min_drop"]))
    except ValueError as error:
        raise LedgerError(f"--min-drop: {error}") from None
    with workspace.database.read() as connection:
        only = workspace.run(connection, filters["run"]) if filters["run"] else None
        if only:
            workspace = workspace.beside(connection, only)
        suite = (
            workspace.one_suite(connection)
            if case_id is None
            else workspace.suite_of_case(connection, case_id)
        )
        timeline = Timeline(connection, suite, filters, case_id)
        cases = timeline.cases
        kept = set(slices.select(cases, _where(timeline, case_id, filters)))
        runs = within([timeline.points[only.key]] if only else timeline.runs, filters)
        for step in timeline.steps(runs, every_metric=False):
            for metric in step.tracked:
                drops = [
                    (cases[drop.at], drop)
                    for drop in step.drops(metric)
                    if drop.at in kept and (least <= 1 or drop.size > least - 1)
                ]
                yield step, metric, drops


def _where(timeline: Timeline, case_id: str | None, filters: Filtering) -> dict[str, Sequence[str]]:
    where: dict[str, Sequence[str]] = {tag: [value] for tag, value in filters["tags"].items()}
    for tag in where if case_id is None else ():
        if slices.reader(tag, timeline.cases) is None:
            raise LedgerError(
                f"no case has the tag {tag!r}{suggest(tag, slices.facet_names(timeline.cases))}"
            )
    if filters["role"] or case_id is None:
        where["role"] = [filters["role"]] if filters["role"] else RELEASE_ROLES
    if filters["critical"] is not None:
        where["critical"] = [str(filters["critical"])]
    return where


def within(runs: list[Run], period: Period) -> list[Run]:
    """Both ends are inclusive, and a bare date is its whole day."""
    since, until, last = period["since"], period["until"], period["last"]
    if since:
        start = timestamp(since, "--since")
        runs = [run for run in runs if run.date >= start]
    if until:
        end = timestamp(until, "--until")
        whole_day = isinstance(until, str) and len(until.strip()) <= len("2026-03-01")
        runs = [run for run in runs if run.date <= end or (whole_day and run.date[:10] == end[:10])]
    if last is not None and last < 1:
        raise LedgerError("--last must be 1 or more")
    return runs[-last:] if last else runs
