"""Asking a system its cases: the options, what was asked and replied, and the report."""

from collections.abc import Callable, Mapping
from typing import Any

from ledger.model.listings import IngestedRun
from ledger.model.options import Describing, Progress
from ledger.model.record import Record
from ledger.model.runs import Status

QUESTION, SESSION, HISTORY = "question", "session_id", "history"


class Collecting(Describing, total=False):
    """Whom to ask and how, then what to record about the run, as for `ingest`."""

    call: str | Callable[..., Any] | None
    url: str | None
    # A header's name, to the environment variable that holds its value.
    header_env: Mapping[str, str]
    # A request field or a tag, to the name that the system knows it by.
    send: Mapping[str, str]
    # A reply's field, to the result field that it is.
    columns: Mapping[str, str]
    concurrency: int
    timeout: float
    retries: int
    trials: int
    warmup: int
    fresh: bool
    progress: Progress | None


class Asking(Record, frozen=True):
    call: str | Callable[..., Any] | None = None
    url: str | None = None
    header_env: Mapping[str, str] = {}
    send: Mapping[str, str] = {}
    columns: Mapping[str, str] = {}
    concurrency: int = 4
    timeout: float = 120
    retries: int = 3
    trials: int = 1
    warmup: int = 0
    fresh: bool = False
    progress: Progress | None = None


class Turn(Record, frozen=True):
    case_id: str
    question: str
    scope: dict[str, str]


class Session(Record, frozen=True):
    """One trial of a conversation, or of a single case."""

    # The same only where the same things are asked, so a saved answer never fits a changed case.
    key: str
    trial: int
    turns: tuple[Turn, ...]
    is_conversation: bool


class Reply(Record, frozen=True):
    """What came of asking one turn. Its fields are as the system named them."""

    case_id: str
    trial: int
    status: Status = "ok"
    error: str | None = None
    fields: dict[str, Any] = {}
    elapsed_ms: float = 0
    first_token_ms: float | None = None
    # Why each earlier attempt failed.
    retries: tuple[str, ...] = ()


class Failure(Record, frozen=True):
    case_id: str
    trial: int
    status: Status
    error: str


class Collected(Record, frozen=True):
    suite: str
    run: IngestedRun
    answered: int
    failures: list[Failure]
    retries: int
    # Answers that an interrupted attempt had saved.
    resumed: int
    seconds: float
