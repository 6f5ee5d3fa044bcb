"""A suite's whole history, as the dashboard shows it."""

from typing import Literal

from ledger.model.cases import Role
from ledger.model.history import Blocked, Trend
from ledger.model.listings import DecisionSummary
from ledger.model.numbers import Number
from ledger.model.record import Record

# A case in one run. It is "broken" from the run after it "broke" until it has "recovered";
# "changed" is a new wording or judge, which cannot be held against the parent; "noise" is a drop
# within noise, of a case that is otherwise steady.
State = Literal[
    "steady", "broke", "broken", "recovered", "unmeasured", "changed", "absent", "noise"
]


class CaseTrack(Record, frozen=True):
    """`states`, `trials`, and each metric's `scores` and `spreads` run parallel to the runs."""

    case_id: str
    question: str | None
    role: Role
    critical: bool
    retired: bool
    times_regressed: int
    regressed_since: str | None
    states: list[State]
    scores: dict[str, list[Number | None]]
    # By run, where that run's newest decision blocked on this case.
    blocked: dict[str, Blocked]
    # How many of `times_regressed` were within noise.
    times_within_noise: int
    trials: list[int]
    # The standard deviations between trials; None for a single trial.
    spreads: dict[str, list[Number | None]]


class Dashboard(Trend, frozen=True):
    # The metrics that count towards a regression.
    tracked: list[str]
    case_count: int
    regressed_case_count: int
    # Those that break most often come first. A large suite keeps only the most telling.
    cases: list[CaseTrack]
    decisions: list[DecisionSummary]
    # Whether drops within noise were left out.
    beyond_noise: bool
