"""Labelled examples, and the threshold fitted to them."""

from decimal import Decimal
from typing import Literal

from ledger.model.cases import Case
from ledger.model.numbers import Number
from ledger.model.record import Record


class Example(Record, frozen=True):
    """A judge's score beside the reference label. Score and cost are in units of 1e-9."""

    case_id: str
    score: int
    label: bool
    false_accept_cost: int | None = None
    role: Literal["development", "calibration"] = "calibration"
    answer: str | None = None


class ExampleFile(Record, frozen=True):
    source: str
    cases: list[Case]
    examples: list[Example]
    notes: tuple[str, ...] = ()
    judge_version: str | None = None


class FitSettings(Record, frozen=True, omit_defaults=True):
    """Thresholds and costs are in units of 1e-9. With no grid, every observed score is tried."""

    thresholds: tuple[int, ...]
    false_accept_cost: int
    false_reject_cost: int
    max_false_accept_rate: Decimal | None = None
    min_precision: Decimal | None = None
    min_recall: Decimal | None = None


class Counts(Record, frozen=True):
    true_accept: int
    false_accept: int
    true_reject: int
    false_reject: int


class ThresholdReport(Record, frozen=True):
    threshold: Number
    counts: Counts
    weighted_error: Number
    agreement: Number
    accept_precision: Number | None
    accept_recall: Number
    # With no grid and hundreds of examples, named for the chosen threshold alone.
    true_accept_ids: list[str] | None
    false_accept_ids: list[str] | None
    true_reject_ids: list[str] | None
    false_reject_ids: list[str] | None
    kappa: Number
    meets_constraints: bool


class CalibrationReport(Record, frozen=True):
    source_split: str
    sample_count: int
    false_accept_cost: Number
    false_reject_cost: Number
    tie_break: str
    candidates: list[ThresholdReport]
    chosen_threshold: Number
    chosen_weighted_error: Number
    residual_false_accept_ids: list[str]
    residual_false_reject_ids: list[str]
    auc: Number
    kappa: Number
    reject_all_cost: Number
    beats_rejecting_everything: bool
    name: str = ""
    judge_version: str | None = None
    warnings: list[str] = []
    notes: list[str] = []
    # The critical examples among the false accepts and rejects.
    critical_error_ids: list[str] = []
    dry_run: bool = False
