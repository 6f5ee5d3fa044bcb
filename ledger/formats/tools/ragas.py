"""ragas results: a row for each sample, from `evaluate(...).to_pandas()` or an `@experiment`."""

import re
from collections.abc import Collection
from typing import Any

from msgspec.structs import replace

from ledger.formats.case_file import build_case
from ledger.formats.ids import id_for_input
from ledger.formats.layout import Convert, Layout
from ledger.formats.other_columns import OtherColumns
from ledger.formats.parsing import values
from ledger.formats.parsing.json_text import storable
from ledger.formats.parsing.source import Source
from ledger.formats.result_fields import result_converters
from ledger.formats.tools import tool_run as tool
from ledger.formats.tools.signatures import column_names
from ledger.formats.tools.tool_run import ToolFile, ToolRun
from ledger.model import metrics
from ledger.model.cases import LONGEST_TAG
from ledger.model.names import quoted
from ledger.model.runs import Details, Result, Retrieved, RunFile

# The names since ragas 0.2 come first.
_QUESTION = "user_input", "question"
_ANSWER = "response", "answer"
_CONTEXTS = "retrieved_contexts", "contexts"
_CONTEXT_IDS = "retrieved_context_ids"
# The graders' inputs. They are kept as metadata, and are never scores, even when numeric.
_REFERENCES = (
    "reference",
    "ground_truth",
    "ground_truths",
    "reference_contexts",
    "reference_context_ids",
    "reference_tool_calls",
    "reference_topics",
    "multi_responses",
    "rubrics",
)
_LOWER_IS_BETTER = "noise_sensitivity", "harmfulness", "maliciousness"
# A score saved without `.value`. An @experiment's CSV holds the object as Python prints it.
_METRIC_RESULT = re.compile(r"MetricResult\(value=(.*?)(?:, reason=(['\"].*))?\)", re.DOTALL)
_SHARED = "caseId", "role", "familyId", "critical", "tags", "gradingNotes", "error", "metadata"


def _passages(value: object) -> tuple[Retrieved, ...] | None:
    """Reads a list of passages. Any other text is one passage, and is not split at commas."""
    return None if values.is_nothing(value) else tool.retrieved_from(values.structure(value))


def _question(value: object) -> str | None:
    """Keeps only the user's turns of a conversation, since the replies differ from run to run."""
    if isinstance(value, str) and value.startswith("[{") and "content" in value:
        value = values.structure(value)
    if isinstance(value, list) and all(isinstance(turn, dict) for turn in value):
        said = (tool.as_text(t.get("content")) for t in value if t.get("type", "human") == "human")
        return "\n".join(filter(None, said)) or None
    return values.text(tool.as_text(value))


def _converters(numbers: values.Numbers) -> dict[str, Convert]:
    usual = result_converters(numbers)
    return (
        {field: usual[field] for field in (*_SHARED, "elapsedMs")}
        | dict.fromkeys(_QUESTION, _question)
        | dict.fromkeys((*_ANSWER, *_REFERENCES), lambda value: values.text(tool.as_text(value)))
        | dict.fromkeys(_CONTEXTS, _passages)
        | {_CONTEXT_IDS: values.items}
    )


def read_ragas(source: Source) -> list[RunFile]:
    names = column_names(source)
    file = ToolFile(source, "ragas", "before 0.2" if "contexts" in names else None)
    key = "user_input" if "userinput" in names else "question"
    if not names & {"userinput", "question", "query"}:
        if not names & {"caseid", "id"}:
            raise file.error(
                f"{tool.NO_RESULTS}: no column is user_input, question or id. Save "
                "result.to_pandas(), which has a row for each sample, rather than the means"
            )
        key = "caseId"
    run, labels = _read(file, key, ())
    if labels:  # These columns looked numeric until a later row held text, so read again.
        run, _ = _read(file, key, labels)
    return [run]


def _read(file: ToolFile, key: str, texts: Collection[str]) -> tuple[RunFile, list[str]]:
    layout = Layout(file.source, _converters, groups=["labels", "tags", "metadata"], required=[key])
    layout.problems = file.problems
    run, others, seen = ToolRun(file, renamed=True), OtherColumns(layout, texts), dict[str, None]()
    rows = 0
    for where, row in layout.rows():
        if (fields := layout.read(where, row)) is None:
            continue
        try:
            cells, reasons = _unwrapped(fields.get("other.", {}))
            scores, labels, metadata = others.sort(where, cells)
            named = fields.get("labels.", {}).items()
            labels |= {name: text for name, value in named if (text := values.text(value))}
            _add(run, fields, scores, Details(labels, None, metadata), reasons)
        except ValueError as error:
            layout.fault(where, "", error)
        else:
            seen |= dict.fromkeys(labels)
            rows += 1
    misjudged = others.misjudged()
    layout.finish(rows)
    found = run.finish(expected=True)
    if not found.metrics:
        raise file.error(
            "no column holds scores: ingest evaluate(...).to_pandas(), not its dataset"
        )
    lower = {name: True for name in found.metrics if name.startswith(_LOWER_IS_BETTER)}
    return replace(found, labels=tuple(seen), lower_is_better=lower), misjudged


def _unwrapped(cells: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """Replaces each MetricResult with its value. Also returns their reasons, by column."""
    plain, reasons = dict(cells), {}
    for name, cell in cells.items():
        if isinstance(cell, str) and (match := _METRIC_RESULT.fullmatch(cell.strip())):
            plain[name] = match[1]
            if match[2]:
                reasons[name] = values.structure(f"[{match[2]}]")[0]
    return plain, reasons


def _first(fields: dict[str, Any], names: tuple[str, ...]) -> Any:
    return next((fields[name] for name in names if fields.get(name) is not None), None)


def _add(
    run: ToolRun,
    fields: dict[str, Any],
    scores: tool.Scores,
    details: Details,
    reasons: dict[str, str],
) -> None:
    question, name = _first(fields, _QUESTION), fields.get("caseId")
    if name is None and question is None:
        raise ValueError("the row has no question and no id")
    answered = any(fields.get(field) is not None for field in (*_ANSWER, *_CONTEXTS, "error"))
    if name is None and not answered and all(units is None for units in scores.values()):
        raise ValueError(
            f"the row holds only {quoted(question)}: was it cut short, or is it a note?"
        )
    name = name or id_for_input(question)
    metadata = details.metadata | fields.get("metadata", {})
    metadata |= values.fields(fields.get("metadata.", {}))
    noted = tool.described_case(name, question, metadata)
    tags = {label: text for label, text in details.labels.items() if len(text) <= LONGEST_TAG}
    case = build_case(name, fields | {"question": question}, tags).merged_into(noted)
    metadata |= {field: fields[field] for field in _REFERENCES if fields.get(field)}
    if "elapsedMs" in fields:
        scores[metrics.ELAPSED] = fields["elapsedMs"]
    result = Result(
        name,
        run.next_trial(name),
        "error" if fields.get("error") else "ok",
        scores,
        answer=_first(fields, _ANSWER),
        error=fields.get("error"),
        retrieved=_retrieved(_first(fields, _CONTEXTS), fields.get(_CONTEXT_IDS)),
        details=Details(details.labels, None, storable(metadata)).pack(),
        evidence=tuple(
            item
            for metric, reason in reasons.items()
            if metric in scores
            for item in tool.verdict_evidence(metric, scores[metric], reason)
        ),
    )
    run.add(case, result)


def _retrieved(
    passages: tuple[Retrieved, ...] | None, ids: list[Any] | None
) -> tuple[Retrieved, ...] | None:
    if ids is None:
        return passages
    if passages is None or len(passages) != len(ids):
        return tuple(Retrieved(values.name(name)) for name in ids)
    return tuple(replace(p, id=values.name(name)) for p, name in zip(passages, ids, strict=True))
