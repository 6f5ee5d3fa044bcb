"""A suite's runs in order, each beside its parent: what history, regressions and trend share."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from ledger.gates.measures import (
    Cell,
    Gap,
    mark_unknown,
    measure,
    metric_names,
    reworded,
    settle_gaps,
)
from ledger.model import metrics
from ledger.model.errors import LedgerError
from ledger.model.names import listed, spelled_as, suggest
from ledger.model.numbers import Exact
from ledger.model.rows import CaseRow, RunRows
from ledger.model.runs import Run
from ledger.store.baselines import PromotionRow, promotions
from ledger.store.bulk import chunks
from ledger.store.cases import latest_cases, revised_between, wordings
from ledger.store.columns import read_runs
from ledger.store.database import Connection
from ledger.store.runs import run_metrics, runs_in
from ledger.store.suites import Suite, declared_directions, metric_keys, versions
from ledger.workflows.workspace import version_of

# Runs are read a few at a time, so that memory does not grow with the ledger.
_CASES_AT_ONCE = 100_000


class Measured:
    """One run's rows, with each metric worked out once."""

    def __init__(self, rows: RunRows, cases: Sequence[CaseRow]) -> None:
        self.rows, self.metrics = rows, metric_names(rows)
        self._cases, self._cells = cases, dict[str, list[Cell]]()

    def cells(self, metric: str) -> list[Cell]:
        if metric not in self._cells:
            self._cells[metric] = measure(self.rows, metric, self._cases)
        return self._cells[metric]


class RunBesideParent:
    def __init__(self, timeline: "Timeline", own: Measured, parent: Measured | None) -> None:
        self.run, self.own, self._parent, self._timeline = own.rows.run, own, parent, timeline
        self.parent = parent.rows.run if parent else None
        self.metrics = own.metrics | (parent.metrics if parent else set())
        self.tracked = timeline.chosen or metrics.default_metrics(self.metrics, timeline.declared)
        self.judge_changed = bool(
            self.parent and self.parent.contract.judge != self.run.contract.judge
        )
        self.reworded = timeline.reworded(self.parent, self.run) if self.parent else set()

    def marks(self, if_reworded: str) -> list[str]:
        """Why the run cannot be compared with its parent."""
        marks = [if_reworded] if self.reworded else []
        return [*marks, "judge changed"] if self.judge_changed else marks

    def before(self, metric: str) -> list[Cell] | None:
        return self._parent.cells(metric) if self._parent else None

    def after(self, metric: str) -> list[Cell]:
        return settle_gaps(self.own.cells(metric), self.before(metric))

    def drops(self, metric: str) -> list[tuple[int, Exact, Exact]]:
        """Each worsened case's position, old value and new, unless it or the judge changed."""
        if self._parent is None or self.judge_changed:
            return []
        before = mark_unknown(self._parent.cells(metric), self._timeline.cases, self.reworded)
        sign = -1 if self._timeline.is_lower_better(metric) else 1
        return [
            (at, old, new)
            for at, (old, new) in enumerate(zip(before, self.own.cells(metric), strict=True))
            if old != new
            and not isinstance(old, Gap)
            and not isinstance(new, Gap)
            and sign * (old - new) >= 1
        ]


class Timeline:
    """A suite's runs, on one case or on all that it ever held. Cases have their newest flags."""

    def __init__(
        self,
        connection: Connection,
        suite: Suite,
        chosen: Sequence[str] = (),
        case_id: str | None = None,
    ) -> None:
        self.connection, self.suite, self.version = connection, suite, version_of(connection, suite)
        self.case_list = latest_cases(connection, versions(connection, suite.key), case_id)
        self.cases = self.case_list.cases
        self.runs = runs_in(connection, [suite.key])
        self.chosen = [
            self._metric(name) for name in ([chosen] if isinstance(chosen, str) else chosen)
        ]
        self.declared = declared_directions(connection, suite.key)
        self._lower: dict[str, bool] = {}
        only = next(iter(self.case_list.positions)) if case_id else None
        self._wordings = wordings(connection, {run.version_key for run in self.runs}, only)

    def _metric(self, name: str) -> str:
        known = [*metric_keys(self.connection, self.suite.key), *metrics.SIGNALS]
        if found := spelled_as(name, known):
            return found
        hint = suggest(name, known) or f" (there are: {listed(sorted(known), 20)})"
        raise LedgerError(f"suite {self.suite.name!r} has no metric {name!r}{hint}")

    @cached_property
    def promoted(self) -> dict[int, PromotionRow]:
        """By run key, its last promotion."""
        return {row.run_key: row for row in promotions(self.connection, self.suite.key)}

    def is_lower_better(self, metric: str) -> bool:
        if metric not in self._lower:
            self._lower[metric] = metrics.is_lower_better(metric, self.declared)
        return self._lower[metric]

    def reworded(self, then: Run, now: Run) -> set[str]:
        if then.version_key == now.version_key:
            return set()
        return reworded(
            revised_between(self._wordings[then.version_key], self._wordings[now.version_key])
        )

    def steps(self, runs: Sequence[Run], *, every_metric: bool) -> Iterator[RunBesideParent]:
        by_key, wanted = {run.key: run for run in self.runs}, self._wanted(runs, every_metric)
        held: dict[int | None, Measured] = {}
        for chunk in chunks(runs, max(1, min(1_000, _CASES_AT_ONCE // max(1, len(self.cases))))):
            needed = {key for run in chunk for key in (run.key, run.parent_key) if key in by_key}
            held = {key: held[key] for key in needed if key in held}
            unread = [by_key[key] for key in sorted(needed) if key not in held]
            for key, rows in read_runs(self.connection, unread, self.case_list, wanted).items():
                held[key] = Measured(rows, self.cases)
            for run in chunk:
                yield RunBesideParent(self, held[run.key], held.get(run.parent_key))

    def _wanted(self, runs: Sequence[Run], every_metric: bool) -> set[str] | None:
        if self.chosen or every_metric:
            return set(self.chosen) or None
        stored = run_metrics(self.connection, [run.key for run in self.runs])
        pairs = ({*stored[run.key], *stored[run.parent_key or 0]} for run in runs)
        return {
            metric for names in pairs for metric in metrics.default_metrics(names, self.declared)
        }
