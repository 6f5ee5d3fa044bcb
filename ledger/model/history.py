"""Answers to questions about the past."""

from typing import Literal

from ledger.model.assessment import Grounds, Verdict
from ledger.model.cases import Role
from ledger.model.numbers import Number
from ledger.model.record import Record
from ledger.model.runs import Status


class Blocked(Record, frozen=True):
    decision_id: str
    gate_ids: list[str]


class HistoryEntry(Record, frozen=True):
    """A score of None is unmeasured; a metric that does not apply is absent."""

    run: str
    revision: int
    date: str
    parent: str | None
    status: Status
    scores: dict[str, Number | None]
    # Each score minus the parent's, where both were measured.
    changes: dict[str, Number]
    regressed: bool
    regressed_metrics: list[str]
    # Why this run cannot be held against its parent: "case changed" or "judge changed".
    marks: list[str]
    # Errors, forbidden documents, abstention faults, and drops that an unmeasured parent hid.
    signals: list[str]
    blocked: list[Blocked]
    promoted: bool
    # What its last promotion rests on, and the pass or the waived block.
    promotion: Grounds | None
    promotion_decision_id: str | None


class History(Record, frozen=True):
    case_id: str
    suite: str
    question: str | None
    role: Role
    critical: bool
    retired: bool
    # The metrics that count towards `regressed`, and whether lower is better for each.
    lower_is_better: dict[str, bool]
    first_regressed_in: str | None
    times_regressed: int
    # The regression that has not been made good; or else the run that made the last one good.
    regressed_since: str | None
    recovered_in: str | None
    # The runs that are worse than an ancestor, with only unmeasured runs between.
    dropped_across_gap_in: list[str]
    runs: list[HistoryEntry]


class Regression(Record, frozen=True, gc=False):
    case_id: str
    run: str
    parent: str
    metric: str
    before: Number
    after: Number
    change: Number
    critical: bool
    role: Role
    date: str


class RankedCase(Record, frozen=True):
    case_id: str
    # The number of runs in which it regressed.
    regressions: int
    critical: bool
    role: Role
    last_regressed_in: str


class TrendValue(Record, frozen=True):
    count: int
    mean: Number | None
    unmeasured: int


class TrendPoint(Record, frozen=True):
    run: str
    revision: int
    date: str
    parent: str | None
    metrics: dict[str, TrendValue]
    regressed: int
    errors: int
    marks: list[str]
    # The verdict of its latest decision.
    decision: Verdict | None
    promoted: bool
    # That decision's id, baseline, policy and overridden thresholds.
    decision_id: str | None
    baseline: str | None
    policy: str | None
    overrides: list[str]
    # What its last promotion rests on, and the pass or the waived block.
    promotion: Grounds | None
    promotion_decision_id: str | None


class Trend(Record, frozen=True):
    suite: str
    lower_is_better: dict[str, bool]
    runs: list[TrendPoint]


class Replay(Record, frozen=True):
    decision_id: str
    outcome: Literal["identical", "differs"]
    # As derived now; None if no verdict can be.
    decision: Verdict | None
    recorded_decision: Verdict
    candidate: str
    baseline: str | None
    blocking_gate_ids: list[str]
    differences: list[str]
    # The name of the policy that was tried in place of the recorded one.
    what_if: str | None = None
