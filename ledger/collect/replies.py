"""A system's replies, whole or streamed, read as the rows of a run file."""

import json
import re
import tempfile
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from time import perf_counter
from typing import Any

from msgspec.structs import replace

from ledger.collect.records import Reply
from ledger.formats.case_file import CASE_FIELDS
from ledger.formats.parsing.source import Source
from ledger.formats.run_file import read_run_file
from ledger.model import limits, metrics
from ledger.model.errors import LedgerError
from ledger.model.names import fold, quoted
from ledger.model.options import Reading
from ledger.model.runs import Evidence, RunFile

RETRY = "retry"

# Fields that describe a case: a system may echo them, but only the suite defines a case.
_IGNORED = {fold(name) for name in CASE_FIELDS} | {"id", "caseid", "trial", "query", "split"}
_IGNORED |= {"family", "sessionid", "history"}
# Fields of an API's envelope, whose numbers are not metrics.
_IGNORED |= {"created", "code", "statuscode", "errcode", "timestamp", "seed"}
# Metrics that the ledger's scorers compute. A system may not report them about itself.
_OUR_METRICS = re.compile(
    r"keywordcoverage|sourcehit|(source)?reciprocalrank|averageprecision|queryrewritten"
    r"|(hit|recall|precision|ndcg)@\d+|(?!exact).+match"
)
_TYPED_PIECES = "token", "delta.text", "delta"
_PIECES = *_TYPED_PIECES, "content", "text", "choices.0.delta.content", "message.content"
_RESULT_FIELDS = {
    "answer",
    "responsemode",
    "retrieved",
    "contextdocumentids",
    "error",
    "status",
    "scores",
}
_TEXT_EVENTS = {"", "token", "delta", "chunk", "message", "text", "content", "answer"}
_SKIPPED_EVENTS = {"status", "progress", "ping", "heartbeat", "thinking", "reasoning"}
_ABSENT = object()


class Failed(Exception):
    """One attempt gave no answer. `retry_after` is in seconds, where the system named a wait."""

    def __init__(self, why: str, *, transient: bool = False, retry_after: float = 0) -> None:
        super().__init__(why)
        self.transient, self.retry_after = transient, retry_after


def is_transient(status_code: object) -> bool:
    return isinstance(status_code, int) and (status_code == 429 or 500 <= status_code < 600)


def _take(holder: Any, path: str) -> Any:
    """Remove and return the value at a dotted path."""
    head, _, rest = path.partition(".")
    if isinstance(holder, list) and head.isdecimal() and int(head) < len(holder):
        return _take(holder[int(head)], rest) if rest else holder[int(head)]
    if not isinstance(holder, dict):
        return _ABSENT
    keys = {fold(key): key for key in holder}
    if fold(path) in keys:
        return holder.pop(keys[fold(path)])
    return _take(holder[keys[fold(head)]], rest) if rest and fold(head) in keys else _ABSENT


class Receiver:
    """Gathers the reply to one attempt, whole or event by event, and times it."""

    def __init__(self, columns: Mapping[str, str]) -> None:
        self._paths = [name for name, field in columns.items() if field == "token"]
        self._fields: dict[str, Any] = {}
        self._tokens: list[str] = []
        self._answers: list[str] = []
        self._length, self._started, self._stopped = 0, perf_counter(), 0.0
        self.first_token_ms: float | None = None

    def start(self) -> None:
        """Restarts the clock, so that the ledger's own setup is not timed."""
        self._started = perf_counter()

    def stop(self) -> None:
        self._stopped = perf_counter()

    @property
    def elapsed_ms(self) -> float:
        return round(((self._stopped or perf_counter()) - self._started) * 1000, 3)

    def whole(self, reply: object) -> None:
        if not isinstance(reply, str | dict):
            raise Failed(f"the reply is {quoted(reply)}, not text or an object")
        self._fields = {"answer": reply} if isinstance(reply, str) else reply

    def event(self, event: object, kind: str = "") -> None:
        """Takes one event: a piece of the answer, or an object with fields of the reply."""
        if isinstance(event, dict):
            kind = str(event.pop("type", None) or event.pop("event", None) or kind)
        if kind == "error":
            detail = event.get("error") or event.get("message") if isinstance(event, dict) else None
            raise Failed(f"the stream reported an error: {detail or event}")
        if kind in _SKIPPED_EVENTS or event is None:
            return
        if isinstance(event, dict):
            self._merge(event, kind)
        elif isinstance(event, str):
            if kind in _TEXT_EVENTS:
                self._add_piece(event, self._tokens)
        elif kind not in _TEXT_EVENTS:
            self._fields[kind] = event
        else:
            raise Failed(f"the stream holds {quoted(event)}, not text or an object")

    def _merge(self, event: dict[str, Any], kind: str) -> None:
        usual = _PIECES if kind in _TEXT_EVENTS else _TYPED_PIECES
        for path in self._paths or usual:
            if isinstance(piece := _take(event, path), str):
                self._add_piece(piece, self._tokens)
                break
        if isinstance(answer := _take(event, "answer"), str):
            self._add_piece(answer, self._answers)
        for framing in ("done", "index", "choices"):
            event.pop(framing, None)
        self._fields |= {name: value for name, value in event.items() if value is not None}

    def _add_piece(self, piece: str, pieces: list[str]) -> None:
        if self.first_token_ms is None and piece.strip():
            self.first_token_ms = self.elapsed_ms
        self._length += len(piece)
        if self._length > limits.LONGEST_RECORD:
            raise Failed(f"the answer is longer than {limits.LONGEST_RECORD:,} characters")
        pieces += [piece] if piece else []

    def fields(self) -> dict[str, Any]:
        """Returns the reply. A streamed `answer` may come once, grow, or come in pieces."""
        if not self._answers and not self._tokens:
            if not self._fields:
                raise Failed("the reply is empty")
            return self._fields
        *earlier, last = self._answers or ["".join(self._tokens)]
        grows = all(map(last.startswith, earlier)) or last == "".join(earlier)
        return self._fields | {"answer": last if grows else "".join(self._answers)}


def renamed(fields: dict[str, Any], columns: Mapping[str, str]) -> dict[str, Any]:
    """Applies `--column` to a reply's fields, and drops those that the ledger ignores."""
    rest = json.loads(json.dumps(fields)) if columns else fields
    moved = {ours: _take(rest, theirs) for theirs, ours in columns.items() if ours != "token"}
    moved = {name: value for name, value in moved.items() if value is not _ABSENT}
    taken = _IGNORED | {fold(name) for name in moved}
    kept = {name: value for name, value in rest.items() if fold(name) not in taken} | moved
    if isinstance(scores := kept.get("scores"), dict):
        kept["scores"] = {k: v for k, v in scores.items() if not _OUR_METRICS.fullmatch(fold(k))}
    return {
        name: value
        for name, value in kept.items()
        if fold(name) and fold(name) not in _IGNORED and not fold(name).startswith("expected")
        if not _OUR_METRICS.fullmatch(fold(name).removeprefix("scores."))
    }


def has_answer_field(reply: Reply, columns: Mapping[str, str]) -> bool:
    """Whether it has a field for its answer, even an empty one, or says why it has none."""
    names = set(map(fold, renamed(reply.fields, columns)))
    return not names.isdisjoint(("answer", "responsemode", "error"))


def has_result(reply: Reply, columns: Mapping[str, str], labels: Collection[str]) -> bool:
    """Whether it holds an answer, a source, a number, or one of the (folded) expected labels."""
    return any(
        type(value) in (int, float) or fold(name) in labels or fold(name) in _RESULT_FIELDS
        for name, value in renamed(reply.fields, columns).items()
        if value is not None and (fold(name), value) != ("status", "ok")
    )


def answer_of(reply: Reply, columns: Mapping[str, str]) -> str | None:
    answer = _take(renamed(reply.fields, columns), "answer")
    return answer if isinstance(answer, str) else None


def _row(reply: Reply, columns: Mapping[str, str], streams: bool) -> dict[str, Any]:
    row = renamed(reply.fields, columns)
    measured: dict[str, Any] = {"elapsedMs": reply.elapsed_ms}
    if reply.status != "ok":
        measured |= {"status": reply.status, "error": reply.error}
    elif streams:  # Where others were streamed, a whole answer's first token came with its last.
        measured["firstTokenMs"] = reply.first_token_ms or reply.elapsed_ms
    for name in measured:
        _take(row, name)
    return {"caseId": reply.case_id, "trial": reply.trial} | row | measured


def read_replies(replies: Sequence[Reply], system: str, columns: Mapping[str, str]) -> RunFile:
    """Reads replies as a run. An unreadable one is its case's error; if all are, this raises."""
    streams = any(reply.first_token_ms is not None for reply in replies)
    keep_names = Reading(columns={name: name for name in columns.values() if name != "-"})
    with tempfile.TemporaryDirectory(prefix="ledger-") as folder:

        def read(some: Sequence[Reply]) -> RunFile:
            path = Path(folder, "replies.jsonl")
            with path.open("w", encoding="utf-8") as stream:
                stream.writelines(json.dumps(_row(r, columns, streams)) + "\n" for r in some)
            source = Source(path, keep_names)
            source.name = system
            return read_run_file(source)

        def checked(reply: Reply) -> Reply:
            try:
                read([reply])
            except LedgerError as error:
                why = error.problems[0].removeprefix(f"{system}: ").removeprefix("line 1")
                why = f"the reply cannot be read: {why.lstrip(',: ')}"
                return replace(reply, status="error", error=why, fields={})
            return reply

        file = None
        with suppress(LedgerError):
            file = read(replies)
        if file is None:
            readable = [checked(reply) if reply.status == "ok" else reply for reply in replies]
            if not any(reply.status == "ok" for reply in readable):
                first = next(new for new, old in zip(readable, replies, strict=True) if new != old)
                raise LedgerError(f"{system}: case {first.case_id!r}: {first.error}")
            file = read(readable)
    results = [
        replace(result, evidence=tuple(Evidence(metrics.ERROR, RETRY, t) for t in reply.retries))
        for result, reply in zip(file.results, replies, strict=True)
    ]
    return replace(file, results=results)
