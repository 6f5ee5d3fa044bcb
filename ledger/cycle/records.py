"""An unattended round: the steps that its file asks for, and how each went."""

from pathlib import Path
from typing import Any, Literal

from ledger.collect.records import Collected
from ledger.drafts.records import Drafted
from ledger.model.calibration import CalibrationReport
from ledger.model.decision import Decision
from ledger.model.listings import Ingested
from ledger.model.record import Record

Action = Literal[
    "audit", "collect", "ingest", "gate", "calibrate", "drafts extract", "drafts feedback"
]
# A step is skipped when the run that it needs was not made.
StepStatus = Literal["ok", "blocked", "failed", "skipped"]
StepResult = Decision | Collected | Ingested | CalibrationReport | Drafted


class Step(Record, frozen=True):
    id: str
    do: Action
    suite: str | None
    # The earlier step whose run it works on.
    of: str | None
    # Keyed by the workflow's Python keywords.
    options: dict[str, Any]


class Round(Record, frozen=True):
    folder: Path
    lock: Path
    steps: list[Step]


class StepOutcome(Record, frozen=True):
    id: str
    do: Action
    ok: bool
    status: StepStatus
    summary: str
    problems: list[str]
    notes: list[str]
    seconds: float
    # What a person may want to run now.
    command: str | None
    # What the command alone would have returned.
    result: StepResult | None


class Cycle(Record, frozen=True):
    ok: bool
    file: str
    date: str
    steps: list[StepOutcome]
