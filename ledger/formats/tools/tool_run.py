"""Helpers for the readers of other tools' files: ids, cases, scores, and building a run."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from decimal import Decimal
from typing import Any, TypeVar

import msgspec

from ledger.formats.case_file import require_few_enough, tags_from
from ledger.formats.ids import is_derived, short_hash
from ledger.formats.parsing import values
from ledger.formats.parsing.json_text import storable
from ledger.formats.parsing.source import Source
from ledger.formats.parsing.spool import Spool
from ledger.formats.result_fields import id_for_text, retrieved_item
from ledger.formats.run_file import merged_case
from ledger.formats.tools.signatures import FORMAT
from ledger.model import limits
from ledger.model.cases import EXPECTED, LONGEST_TAG, Case
from ledger.model.digests import to_json
from ledger.model.errors import LedgerError, Problems
from ledger.model.names import counted, fold, listed, quoted, snake
from ledger.model.numbers import to_units
from ledger.model.runs import Details, Evidence, MetricUse, Result, Retrieved, RunFile

T = TypeVar("T")
Fields = Mapping[str, Any]
Scores = dict[str, int | None]

PASSED = "passed"
NO_RESULTS = "holds no per-case results"

_ID_KEYS = "caseid", "testcaseid", "testid", "id"
_CONTEXT_KEYS = "retrievedcontexts", "retrievalcontext", "contexts", "context", "retrieved"
# The tag that keeps a value of `critical` which is neither true nor false.
_ODD_CRITICAL = "metadata.critical"
_NOT_TAGS = {*_ID_KEYS, *_CONTEXT_KEYS, "critical", "role", "tags", ""}


def id_for_title(title: str) -> str:
    """An id made from a test's title. A title that is too long is cut, and ends in a hash."""
    if len(title) > limits.LONGEST_NAME:
        title = f"{title[: limits.LONGEST_NAME // 2]}…{short_hash(title)}"
    return values.name(title)


def first_of(fields: Fields | None, spellings: Iterable[str]) -> Any:
    """The value of the first of these fields that has one. Spellings are folded names."""
    given = {fold(name): value for name, value in (fields or {}).items() if value not in (None, "")}
    return next((given[name] for name in spellings if name in given), None)


def id_in(metadata: Fields | None) -> str | None:
    """The id in a test's metadata, if it has one that is text or a number."""
    given = first_of(metadata, _ID_KEYS)
    if isinstance(given, bool | dict | list):
        return None
    return None if given is None else values.name(given)


def as_text(value: object) -> str | None:
    """Converts an answer or input to text. A tool may give it as any JSON value."""
    if isinstance(value, dict | list):
        return to_json(storable(value))
    return value if isinstance(value, str) else values.text(value)


def measured(value: object, times: int = 1) -> int | None:
    """Converts a number to units. Null, NaN and infinity give None, which is unmeasured."""
    if value is None or (isinstance(value, Decimal) and not value.is_finite()):
        return None
    if not isinstance(value, int | Decimal):
        raise ValueError(f"expected a number, got {quoted(value)}")
    to_units(value)  # Refuses a huge exponent before it is multiplied.
    return to_units(value * times)


def retrieved_from(contexts: object) -> tuple[Retrieved, ...] | None:
    """Reads a tool's contexts. A plain string is a passage's text, not an id as in a run file."""
    if contexts is None:
        return None
    items = map(_passage, contexts if isinstance(contexts, list) else [contexts])
    return tuple(filter(None, items))


def _passage(item: object) -> Retrieved | None:
    """An object with an id or a text is read as in a run file. Anything else is kept as text."""
    if isinstance(item, dict) and first_of(item, ("id", "text", "pagecontent", "content")):
        with suppress(ValueError):
            return retrieved_item(item)
    text = values.text(as_text(item))
    return Retrieved(id_for_text(text), text) if text else None


def contexts_in(*places: Fields | None) -> tuple[Retrieved, ...] | None:
    found = (first_of(fields, _CONTEXT_KEYS) for fields in places)
    return retrieved_from(next((contexts for contexts in found if contexts is not None), None))


def described_case(
    name: str, question: str | None, metadata: Fields | None, tags: object = None
) -> Case:
    """Builds a case. The metadata gives `critical` and `tags`; other short values become tags.

    Metadata is free-form, and often comes with a dataset. So a value that does not fit is never
    an error: it gives no tag, and stays in the result's metadata.
    """
    labels: list[object] = [
        {key: value}
        for key, value in (metadata or {}).items()
        if isinstance(value, str | int)
        and max(len(key), len(str(value))) <= LONGEST_TAG
        and fold(snake(key)) not in _NOT_TAGS
        and not (key.startswith("_") or snake(key).startswith(EXPECTED))
    ]
    for given in (tags, first_of(metadata, ["tags"])):
        with suppress(ValueError):
            labels += [given] if isinstance(given, dict) else values.items(given) or ()
    critical, marked = None, first_of(metadata, ["critical"])
    try:
        critical = values.optional(values.flag)(marked)
    except ValueError:
        labels.append({_ODD_CRITICAL: (as_text(marked) or "")[:LONGEST_TAG]})
    found: dict[str, str] = {}
    for label in labels:
        with suppress(ValueError):
            if isinstance(label, dict):
                found |= tags_from(label)
            elif fold(values.name(label)) == "critical":
                critical = True
            else:
                reserved = fold(str(label).partition("=")[0]).startswith(("expected", "role"))
                found |= tags_from([f"tag.{label}" if reserved else label])
    return Case(name, values.text(question), critical=critical, tags=found)


def details_of(metadata: Fields | None, reference: object = None) -> str | None:
    """Packs a result's metadata. The reference answer is kept there, and is not scored against."""
    kept = {
        key: value
        for key, value in (metadata or {}).items()
        if not key.startswith("_") and fold(key) not in _CONTEXT_KEYS
    }
    if reference:
        kept["reference"] = reference
    return Details(metadata=storable(kept)).pack()


def verdict_evidence(metric: str, units: int | None, reason: object) -> list[Evidence]:
    text = values.text(as_text(reason))
    if units is None:
        return [Evidence(metric, "grader_error", text or "the grader gave no number")]
    return [Evidence(metric, "grader_reason", text)] if text else []


class ToolFile:
    """A tool's file. Its errors name the format, the version and the place in the file."""

    def __init__(self, source: Source, name: str, version: object = None) -> None:
        self.source = source
        seen = isinstance(version, str | int) and str(version).isprintable()
        self.label = f"{name} {str(version)[:40]}" if seen else name
        self.problems = Problems(f"{source.name}: {self.label}")

    def error(self, message: str, place: str = "") -> LedgerError:
        return self.source.error(message, f"{self.label}: {place}" if place else self.label)

    def typed(self, value: object, kind: type[T], place: str) -> T:
        try:
            return msgspec.convert(value, kind)
        except msgspec.ValidationError as error:
            message, _, path = str(error).partition(" - at `$")
            inside = path.rstrip("`")
            place += inside if place.startswith("$") or not inside else f", ${inside}"
            raise self.error(
                f"{message[0].lower()}{message[1:]}. Pass the file as the tool wrote it", place
            ) from None

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        """Records a ValueError at this place and carries on, to report several together."""
        try:
            yield
        except ValueError as error:
            self.problems.add(place, str(error))


class ToolRun:
    """One run of a file. `--column` renames or drops its metrics, unless `renamed` already."""

    def __init__(self, file: ToolFile, *, renamed: bool = False) -> None:
        self._file, self._results = file, Spool()
        columns = {} if renamed else file.source.options["columns"]
        self._renames = {fold(theirs): (theirs, ours) for theirs, ours in columns.items()}
        self.cases: dict[str, Case] = {}
        self.trials: Counter[str] = Counter()
        self._places: set[tuple[str, int]] = set()
        self._metrics: dict[str, None] = {}
        self._unmeasured: Counter[str] = Counter()

    def metric_name(self, metric: str) -> str | None:
        theirs, ours = self._renames.get(fold(metric), (None, metric))
        if theirs is not None:
            self._file.source.mapped.add(theirs)
        return None if theirs is not None and ours == "-" else ours

    def next_trial(self, case_id: str) -> int:
        return self.trials[case_id] + 1

    def has(self, case_id: str, trial: int) -> bool:
        return (case_id, trial) in self._places

    def add(self, case: Case, result: Result) -> None:
        if not 0 <= result.trial <= limits.MOST_TRIALS:
            raise ValueError(f"case {case.id!r}: trials go up to {limits.MOST_TRIALS:,}")
        if self.has(case.id, result.trial):
            raise ValueError(f"the case {case.id!r} appears twice (trial {result.trial})")
        self.cases[case.id] = merged_case(self.cases.get(case.id, case), case)
        require_few_enough(self._file.source, len(self._places))
        self._places.add((case.id, result.trial))
        self.trials[case.id] += 1
        if self._renames:
            result = self._renamed(result)
        if result.retrieved is not None:
            context = tuple(dict.fromkeys(item.id for item in result.retrieved))
            result = msgspec.structs.replace(result, context=context)
        self._metrics |= dict.fromkeys(result.scores)
        if len(self._metrics) > limits.MOST_FIELDS:
            raise self._file.error(f"has over {limits.MOST_FIELDS:,} different metrics")
        if result.status == "ok":
            self._unmeasured.update(name for name, units in result.scores.items() if units is None)
        self._results.append(result)

    def add_missing(self, case: Case, trials: int) -> None:
        """Adds a missing result for each planned trial of the case that did not run."""
        for trial in range(1, trials + 1):
            if not self.has(case.id, trial):
                self.add(self.cases.get(case.id, case), Result(case.id, trial, "missing"))

    def _renamed(self, result: Result) -> Result:
        names = {metric: name for metric in result.scores if (name := self.metric_name(metric))}
        if len(set(names.values())) < len(names):
            raise self._file.error("--column gives two metrics one name")
        evidence = tuple(
            Evidence(name, item.kind, item.text)
            for item in result.evidence
            if (name := self.metric_name(item.metric))
        )
        scores = {name: result.scores[metric] for metric, name in names.items()}
        return msgspec.structs.replace(result, scores=scores, evidence=evidence)

    def finish(self, *, expected: bool = False, notes: Iterable[str] = ()) -> RunFile:
        """Returns the run. With `expected`, a case that lacks a metric is unmeasured in it."""
        file, source = self._file, self._file.source
        file.problems.raise_any()
        if not self.cases:
            raise file.error(NO_RESULTS)
        return RunFile(
            source.name,
            source.stem,
            self.cases,
            self._results,
            dict.fromkeys(self._metrics, MetricUse(expected)),
            facts={FORMAT: file.label},
            notes=(f"read as {file.label}", *notes, *self._notes()),
        )

    def _notes(self) -> Iterator[str]:
        if derived := sum(map(is_derived, self.cases)):
            yield f"no id for {counted(derived, 'case')}, so each is known by a hash of its input"
        if odd := [name for name, case in self.cases.items() if _ODD_CRITICAL in case.tags]:
            yield (
                f"`critical` in the metadata is neither true nor false for {listed(odd)}, so it is "
                "only kept as a tag. To make a case critical, use `ledger cases add`"
            )
        if repeated := [name for name, count in self.trials.items() if count > 1]:
            yield f"repeats are stored as trials, for {counted(len(repeated), 'case')}"
        if self._unmeasured:
            counts = [f"{name} ({count:,})" for name, count in self._unmeasured.items()]
            yield f"results that are unmeasured: {listed(counts)}"
