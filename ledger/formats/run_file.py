"""A team's own run file: a row for each result, in JSON, JSON Lines, CSV, TSV or xlsx."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

from msgspec.structs import replace

from ledger.formats.case_file import (
    CASE_FIELDS,
    allow_list_notes,
    build_case,
    case_id,
    require_few_enough,
)
from ledger.formats.layout import EXPECTED, IGNORED, OTHER, Layout
from ledger.formats.other_columns import OtherColumns
from ledger.formats.parsing import values
from ledger.formats.parsing.json_rows import Row
from ledger.formats.parsing.source import Source
from ledger.formats.parsing.spool import Spool
from ledger.formats.result_fields import GROUPS, result_converters
from ledger.model import metrics
from ledger.model.cases import Case, is_prose
from ledger.model.names import counted, fold, listed, snake
from ledger.model.runs import CONTRACT_FIELDS, Contract, Details, MetricUse, Result, RunFile, Status

_NUMBER_FIELDS = {
    "score": metrics.SCORE,
    "elapsedMs": metrics.ELAPSED,
    "firstTokenMs": metrics.FIRST_TOKEN,
}
_CONTRACT = {fold(field): field for field in CONTRACT_FIELDS}
_FREE_FORM = frozenset({"other.", "labels.", "metadata", "metadata.", "rewrittenQuery"})


def read_run_file(source: Source) -> RunFile:
    reader = _RunReader(source, labels=())
    reader.read(reader.layout.rows())
    if labels := reader.others.misjudged():
        reader.layout.problems.raise_any()
        reader = _RunReader(source, labels)
        reader.read(reader.layout.rows())
    return reader.finish()


class _RunReader:
    def __init__(self, source: Source, labels: Collection[str]) -> None:
        self.layout = Layout(source, result_converters, groups=GROUPS)
        self.others = OtherColumns(self.layout, labels)
        self._results = Spool()
        self._cases: dict[str, Case] = {}
        self._first_trial: dict[str, int] = {}
        self._later_trials: set[tuple[str, int]] = set()
        # How many results have each set of metrics.
        self._shapes: Counter[tuple[str, ...]] = Counter()
        # Each label's first two distinct values: enough to tell whether it is constant.
        self._labels: dict[str, set[str]] = {}

    def read(self, rows: Iterable[Row]) -> None:
        layout = self.layout
        for where, row in rows:
            if (fields := layout.read(where, row)) is None:
                continue
            try:
                if (name := case_id(fields)) is None:
                    layout.lacks(where, "caseId")
                else:
                    self._add(where, name, fields)
            except ValueError as error:
                layout.fault(where, "", error)

    def _add(self, where: int | str, name: str, fields: dict[str, Any]) -> None:
        get = fields.get
        scores = self._scores(where, fields)
        labels: dict[str, str] = {}
        details = None
        if not _FREE_FORM.isdisjoint(fields):
            labels, details = self._free_form(where, fields, scores)
        trial = 1 if get("trial") is None else fields["trial"]
        self._record_case(name, trial, fields, labels)
        retrieved, context, error = get("retrieved"), get("contextDocumentIds"), get("error")
        if context is None and retrieved is not None:
            context = tuple(dict.fromkeys(item.id for item in retrieved))
        status: Status = get("status") or "ok"
        result = Result(
            name,
            trial,
            "error" if error and status == "ok" else status,
            scores,
            get("responseMode"),
            get("answer"),
            error,
            retrieved,
            context,
            get("citationDocumentIds"),
            {},
            details,
        )
        self._results.append(result)
        self._shapes[tuple(scores)] += 1

    def _scores(self, where: int | str, fields: dict[str, Any]) -> dict[str, int | None]:
        scores: dict[str, int | None] = fields.get("scores") or {}
        for field, metric in _NUMBER_FIELDS.items():
            if field in fields:
                _put(scores, metric, fields[field])
        if "stageTimingsMs" in fields:
            for stage, units in fields["stageTimingsMs"].items():
                _put(scores, metrics.stage_metric(stage), units)
        for group in ("scores.", "stageTimingsMs."):
            for name, value in fields[group].items() if group in fields else ():
                try:
                    units = self.layout.numbers.units(value)
                except ValueError as error:
                    self.layout.fault(where, group + name, error)
                    continue
                if group == "scores.":
                    _put(scores, name, units)
                elif value != "":  # A stage that did not run.
                    _put(scores, metrics.stage_metric(name), units)
        return scores

    def _free_form(
        self, where: int | str, fields: dict[str, Any], scores: dict[str, int | None]
    ) -> tuple[dict[str, str], str | None]:
        more, labels, metadata = self.others.sort(where, fields.get("other.", {}))
        for metric, units in more.items():
            _put(scores, metric, units)
        for label, value in fields.get("labels.", {}).items():
            if spelled := values.text(value):
                labels[snake(label)] = spelled.strip()
        for label, value in labels.items():
            seen = self._labels.setdefault(label, set())
            if len(seen) < 2:
                seen.add(value)
        metadata |= fields.get("metadata", {}) | values.fields(fields.get("metadata.", {}))
        if fields.get("critical") is None and not values.is_nothing(metadata.get("critical")):
            fields["critical"] = values.flag(metadata["critical"])
        return labels, Details(labels, fields.get("rewrittenQuery"), metadata).pack()

    def _record_case(
        self, name: str, trial: int, fields: dict[str, Any], labels: dict[str, str]
    ) -> None:
        if labels or not CASE_FIELDS.isdisjoint(fields):
            tags = {
                label: value
                for label, value in labels.items()
                if not is_prose(label, value) and fold(label) not in _CONTRACT
            }
            case = build_case(name, fields, tags)
        else:
            case = Case(name)
        earlier = self._cases.get(name)
        if earlier is None:
            self._cases[name], self._first_trial[name] = case, trial
            require_few_enough(self.layout.source, len(self._cases))
        elif trial == self._first_trial[name] or (name, trial) in self._later_trials:
            raise ValueError(
                f"the case {name!r} appears twice (trial {trial}). If these are repeats, number "
                "them in a `trial` column"
            )
        else:
            self._later_trials.add((name, trial))
            self._cases[name] = merged_case(earlier, case)

    def finish(self) -> RunFile:
        layout, source = self.layout, self.layout.source
        contract = {}
        for label, seen in self._labels.items():
            if field := _CONTRACT.get(fold(label)):
                if len(seen) == 1:
                    contract[field] = min(seen)
                elif field != "knowledgeSnapshot":  # `scope_match` reports stale snapshots.
                    layout.problems.add(
                        field, f"one run has one, but here are {listed(sorted(seen))}"
                    )
        layout.finish(self._shapes.total())
        return RunFile(
            source.name,
            source.stem,
            self._cases,
            self._results,
            {name: MetricUse(expected=not name.startswith("stage.")) for name in self._counts()},
            contract=Contract().updated(contract),
            labels=tuple(self._labels),
            notes=(*self._notes(), *allow_list_notes(layout, self._cases)),
        )

    def _counts(self) -> Counter[str]:
        present: Counter[str] = Counter()
        for shape, results in self._shapes.items():
            present.update(dict.fromkeys(shape, results))
        return present

    def _notes(self) -> Iterable[str]:
        columns = self.layout.columns.values()
        known = [
            c.header if fold(c.header) == fold(c.field + c.name) else f"{c.header} as {c.field}"
            for c in columns
            if c.field not in (OTHER, IGNORED) and (not c.name or c.field == EXPECTED)
        ]
        ignored = [column.header for column in columns if column.field == IGNORED]
        for kind, names in (("fields", known), ("text", list(self._labels)), ("ignored", ignored)):
            if names:
                yield f"{kind}: {listed(names, 20)}"
        for metric, present in self._counts().items():
            if (absent := self._shapes.total() - present) and not metric.startswith("stage."):
                yield f"{metric} is left out of {counted(absent, 'result')}"
        if any(fold(n) == "knowledgesnapshot" and len(v) > 1 for n, v in self._labels.items()):
            yield (
                "the results name several knowledge snapshots: --set knowledgeSnapshot=NAME says "
                "which is current, and `scope_match` then shows the rest"
            )
        repeats = Counter(name for name, _ in self._later_trials)
        if repeats and (len(repeats) < len(self._cases) or len(set(repeats.values())) > 1):
            yield "the cases have different numbers of trials"


def _put(scores: dict[str, int | None], metric: str, units: int | None) -> None:
    if metric in scores:
        raise ValueError(f"the metric {metric!r} is given twice")
    scores[metric] = units


def merged_case(first: Case, second: Case) -> Case:
    """Merges two rows of one case. Tags that differ describe the results, and are dropped."""
    if first == second:
        return first
    tags = {
        name: value for name, value in first.tags.items() if second.tags.get(name, value) == value
    }
    one, other = replace(first, tags={}), replace(second, tags={})
    if one.merged_into(other) != other.merged_into(one):
        raise ValueError(f"the rows of case {first.id!r} disagree about the case itself")
    return replace(one.merged_into(other), tags=tags)
