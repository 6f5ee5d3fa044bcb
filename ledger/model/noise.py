"""What varies between a run's trials, and what that means for its suite's policy."""

from typing import Literal

from ledger.model.numbers import Number
from ledger.model.record import Record


class FlakyCase(Record, frozen=True):
    case_id: str
    critical: bool
    # Of the metric on which it varies most, in the order in which they were made.
    metric: str
    scores: list[Number]


class MetricNoise(Record, frozen=True):
    flaky_count: int
    # The standard deviation of a case's trials, pooled over the cases.
    spread: float
    # About the least loss of the mean that the policy would catch nine times in ten: as it is,
    # with twice the cases, and with twice the trials in the baseline.
    smallest_drop: float
    with_twice_the_cases: float
    with_twice_the_trials: float


class NoiseReport(Record, frozen=True):
    suite: str
    run: str
    policy: str
    case_count: int
    # The fewest and the most trials that a case has.
    trials: tuple[int, int]
    # The most variable first.
    flaky: list[FlakyCase]
    metrics: dict[str, MetricNoise]
    # The run is gated against itself this many times, on trials drawn from its own.
    draws: int
    self_block_rate: float
    # The share of those draws that each gate blocked, and the mean questions that a case took.
    blocked_by: dict[str, float]
    questions_per_case: float
    # The block rate under the preset noisy, where the policy does not know noise.
    noisy_block_rate: float | None
    # Which would do more to catch small drops; None where nothing varies.
    better_to_add: Literal["cases", "trials"] | None
