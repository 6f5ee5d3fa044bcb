"""A system's replies, read as the rows of a run file."""

import json
import re
import tempfile
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ledger.collect.paths import ABSENT, take
from ledger.collect.records import Reply
from ledger.formats.case_file import CASE_FIELDS
from ledger.formats.parsing.source import Source
from ledger.formats.run_file import read_run_file
from ledger.model import metrics
from ledger.model.errors import LedgerError
from ledger.model.names import fold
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
_RESULT_FIELDS = {
    "answer",
    "responsemode",
    "retrieved",
    "contextdocumentids",
    "error",
    "status",
    "scores",
}


def renamed(fields: dict[str, Any], columns: Mapping[str, str]) -> dict[str, Any]:
    """Applies `--column` to a reply's fields, and drops those that the ledger ignores."""
    rest = json.loads(json.dumps(fields)) if columns else fields
    moved = {ours: take(rest, theirs) for theirs, ours in columns.items() if ours != "token"}
    moved = {name: value for name, value in moved.items() if value is not ABSENT}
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
    answer = take(renamed(reply.fields, columns), "answer")
    return answer if isinstance(answer, str) else None


def _row(reply: Reply, columns: Mapping[str, str], streams: bool) -> dict[str, Any]:
    row = renamed(reply.fields, columns)
    measured: dict[str, Any] = {"elapsedMs": reply.elapsed_ms}
    if reply.status != "ok":
        measured |= {"status": reply.status, "error": reply.error}
    elif streams:  # Where others were streamed, a whole answer's first token came with its last.
        measured["firstTokenMs"] = reply.first_token_ms or reply.elapsed_ms
    for name in measured:
        take(row, name)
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
