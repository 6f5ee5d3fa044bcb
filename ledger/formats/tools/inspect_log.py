"""Inspect's logs: `.json`, and `.eval`, which is a ZIP archive with a member for each sample."""

import sys
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from ledger.formats.parsing import json_text, values
from ledger.formats.parsing.source import Source
from ledger.formats.tools import tool_run as tool
from ledger.formats.tools.inspect_scores import Metrics, Score, Summary
from ledger.formats.tools.tool_run import ToolFile, ToolRun
from ledger.model import limits, metrics
from ledger.model.cases import Case
from ledger.model.names import counted, listed, quoted
from ledger.model.numbers import UNIT
from ledger.model.runs import Result, RunFile

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_HEADERS = "header.json", "_journal/start.json"
_METHODS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD
_ZIP_ERRORS = zipfile.BadZipFile, ZstdError, zlib.error, EOFError, OSError, RuntimeError, ValueError
# Read in small steps: zipfile unpacks a whole request before its size can be checked.
_READ_SIZE = 4096
_STOPPED = {"started": "it was killed, or is still running", "error": "it stopped on an error"}


class _Sample(msgspec.Struct):
    id: str | int
    epoch: int = 1
    input: Any = None
    target: Any = None
    output: dict[str, Any] | None = None
    scores: dict[str, Score] | None = None
    metadata: dict[str, Any] | None = None
    store: dict[str, Any] | None = None
    attachments: dict[str, str] = {}
    error: dict[str, Any] | None = None
    invalidation: Any = None
    total_time: Any = None
    model_usage: dict[str, dict[str, Any]] = {}


class _Dataset(msgspec.Struct):
    samples: int | None = None
    sample_ids: list[str | int] | None = None


class _Config(msgspec.Struct):
    epochs: int | None = None
    epochs_reducer: list[str] | None = None


class _Spec(msgspec.Struct):
    task: str
    model: str | None = None
    dataset: _Dataset = msgspec.field(default_factory=_Dataset)
    config: _Config = msgspec.field(default_factory=_Config)
    packages: dict[str, Any] = {}


class _Results(msgspec.Struct):
    scores: list[Summary] = []


class _Log(msgspec.Struct):
    eval: _Spec
    version: int = 2
    status: str = "started"
    results: _Results | None = None
    error: dict[str, Any] | None = None


class _Entry(msgspec.Struct):
    """A sample without its transcript. Metrics are named once every sample has been seen."""

    place: str
    case: Case
    result: Result
    scores: dict[str, Score]
    numbered: bool


def read_inspect(source: Source) -> list[RunFile]:
    file = ToolFile(source, "Inspect")
    if not source.is_zip:
        top = file.typed(source.document, dict[str, Any], "$")
        samples = file.typed(top.get("samples") or [], list[Any], "$.samples")
        return [_run(file, "$", top, ((f"$.samples[{n}]", s) for n, s in enumerate(samples)))]
    # A retried sample is in the archive twice, and zipfile opens the last copy.
    names = dict.fromkeys(source.archive_names)
    header = next((name for name in _HEADERS if name in names), None)
    if header is None:
        raise file.error(f"the archive has no {' or '.join(_HEADERS)}")
    wanted = [name for name in names if name.startswith("samples/") and name.endswith(".json")]
    members = _members(file, [header, *wanted])
    return [_run(file, *next(members), members)]


def _members(file: ToolFile, names: list[str]) -> Iterator[tuple[str, Any]]:
    name, left = "", limits.LARGEST_UNPACKED
    try:
        with zipfile.ZipFile(file.source.path) as archive:
            for name in names:
                if archive.getinfo(name).compress_type not in _METHODS:
                    raise file.error("packed in a way that Inspect does not use", name)
                content, most = bytearray(), min(left, limits.LARGEST_DOCUMENT)
                with archive.open(name) as stream:
                    while part := stream.read(_READ_SIZE):
                        content += part
                        if len(content) > most:
                            raise file.error(f"unpacks to over {most:,} bytes", name)
                left -= len(content)
                yield name, json_text.parse(content.decode())
    except json_text.BadJson as error:
        raise file.error(error.message, f"{name}, {error.place()}".rstrip(", ")) from None
    except (*_ZIP_ERRORS, KeyError) as error:
        raise file.error(f"the archive is damaged ({error})", name) from None


def _run(file: ToolFile, place: str, header: Any, samples: Iterable[tuple[str, Any]]) -> RunFile:
    log = file.typed(header, _Log, place)
    file = ToolFile(file.source, "Inspect", log.eval.packages.get("inspect_ai"))
    if log.version != 2:
        way = "convert it with `inspect log convert`" if log.version < 2 else "upgrade the ledger"
        raise file.error(f"log version {log.version} cannot be read, only 2: {way}", place)
    read = []
    for where, given in samples:
        with file.at(where):
            read.append(_sample(where, file.typed(given, _Sample, where)))
    file.problems.raise_any()
    if not read:
        why = _why_stopped(log) or "was it written with --no-log-samples?"
        raise file.error(f"{tool.NO_RESULTS}: {why}")
    if not any(sample.scores or sample.result.error for sample in read):
        raise file.error("no sample has a score: score the log with `inspect score` first")
    summaries = log.results.scores if log.results else []
    run, graded = ToolRun(file), Metrics([sample.scores for sample in read], summaries)
    if graded.texts and not graded.names:
        raise file.error(f"no score is a number or C, P, I or N, in {listed(graded.texts)}")
    for sample in read:
        with file.at(sample.place):
            scores, evidence = graded.read(sample.scores)
            scores = sample.result.scores | scores
            run.add(sample.case, replace(sample.result, scores=scores, evidence=evidence))
    incomplete, notes = _unfinished(file, log, run), list(graded.notes())
    if numbered := any(sample.numbered for sample in read):
        notes.append("the ids are numbers, and may be positions: give each Sample an id of its own")
    if log.eval.config.epochs_reducer not in (None, [], ["mean"]):
        notes.append("epochs are averaged here, whatever the task's reducer")
    found = run.finish(expected=True, notes=notes)
    facts = {"task": log.eval.task, "model": log.eval.model}
    return replace(
        found,
        incomplete=incomplete,
        positional_ids=numbered,
        facts=found.facts | {key: value for key, value in facts.items() if value},
    )


def _why_stopped(log: _Log) -> str | None:
    if log.status == "success":
        return None
    cause = (log.error or {}).get("message") if log.status == "error" else None
    ending = _STOPPED.get(log.status, f"it was {log.status}")
    return f"{ending} ({quoted(cause)})" if cause else ending


def _unfinished(file: ToolFile, log: _Log, run: ToolRun) -> str | None:
    """Adds planned samples that did not run as missing, and says why the run is incomplete."""
    dataset, epochs, ran = log.eval.dataset, log.eval.config.epochs or 1, len(run.cases)
    lacking = []
    with file.at("eval.dataset.sample_ids"):
        planned = dict.fromkeys([*map(values.name, dataset.sample_ids or ()), *run.cases])
        lacking = [name for name in planned if run.trials[name] < epochs]
        for name in lacking:
            run.add_missing(Case(name), epochs)
    reasons = [_why_stopped(log), lacking and f"it lacks results for {listed(lacking)}"]
    if max(ran, len(dataset.sample_ids or ())) < (dataset.samples or 0):
        whole = counted(dataset.samples or 0, "sample")
        reasons.append(f"it covers only {ran:,} of the dataset's {whole}")
    return ", and ".join(reason for reason in reasons if reason) or None


def _text(content: Any, attachments: dict[str, str]) -> str | None:
    if isinstance(content, list):
        parts = (part.get("text") if isinstance(part, dict) else part for part in content)
        return "\n".join(_text(p, attachments) or "" for p in parts if isinstance(p, str) and p)
    if isinstance(content, str) and content.startswith("attachment://"):
        return attachments.get(content.removeprefix("attachment://"), content)
    return tool.as_text(content)


def _question(sample: _Sample) -> str | None:
    asked = sample.input
    if isinstance(asked, list):
        own = [m.get("content") for m in asked if isinstance(m, dict) and m.get("role") == "user"]
        return "\n".join(filter(None, (_text(content, sample.attachments) for content in own)))
    return _text(asked, sample.attachments)


def _answer(sample: _Sample) -> str | None:
    match sample.output:
        case {"completion": str(content)} if content:
            return _text(content, sample.attachments)
        case {"choices": [{"message": {"content": content}}, *_]}:
            return _text(content, sample.attachments)
    return None


def _sample(place: str, sample: _Sample) -> _Entry:
    name, costs, error = values.name(sample.id), tool.Scores(), None
    if sample.total_time is not None:
        costs[metrics.ELAPSED] = tool.measured(sample.total_time, 1000)
    if sample.model_usage:
        used = (tool.measured(usage.get("total_tokens")) for usage in sample.model_usage.values())
        costs["total_tokens"] = tool.measured(sum(filter(None, used)) // UNIT)
    if sample.error is not None:
        error = tool.as_text(sample.error.get("message")) or "the sample failed"
    elif sample.invalidation:
        error = "the sample was invalidated"
    result = Result(
        name,
        sample.epoch,
        "error" if error else "ok",
        costs,
        answer=_answer(sample),
        error=error,
        retrieved=tool.contexts_in(sample.store, sample.metadata),
        details=tool.details_of(sample.metadata, sample.target),
    )
    case = tool.described_case(name, _question(sample), sample.metadata)
    return _Entry(place, case, result, sample.scores or {}, isinstance(sample.id, int))
