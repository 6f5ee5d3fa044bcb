"""What each platform's export says that the vocabulary cannot: declarations over the one reader."""

import re
from collections.abc import Callable, Iterable, Iterator

from ledger.formats import cells
from ledger.formats.inference import reshaping, results
from ledger.formats.inference.columns import Columns
from ledger.formats.inference.survey import is_number
from ledger.formats.meaning import parse_meaning
from ledger.formats.parsing.json_rows import Row
from ledger.model.limits import LONGEST_NAME
from ledger.model.record import Record


class Profile(Record, frozen=True):
    """In a pattern, `*` stands for any text, which a `*` in its target repeats."""

    name: str
    # The first row has a column for each of these patterns.
    marks: tuple[str, ...]
    # Columns and their meanings, as `--column` writes them. Of several with one target, the first
    # that has values is it. `scores.*` may also turn out to be grades or a label.
    columns: dict[str, str] = {}
    # The same, for the columns that are left once the vocabulary has found the fields.
    rest: dict[str, str] = {}
    lower_is_better: tuple[str, ...] = ()
    # Metrics that a row leaves out where they do not apply.
    optional: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    # The column that names each row's metric, if a case can have a row for each.
    metric_column: str | None = None
    repeats_are_trials: bool = False
    usual_keys: bool = True
    # Where the wrapper says that the file is one page of several.
    next_page: tuple[str, ...] = ()
    reshape: Callable[[Iterable[Row]], Iterator[Row]] | None = None


def _ignored(headers: str) -> dict[str, str]:
    return dict.fromkeys(headers.split(), "-")


_PHOENIX = {"example_id": "caseId", "repetition_number": "trial", "output": "answer"}
_PHOENIX |= {"input": "question", "reference_output": "labels.reference", "latency_ms": "elapsedMs"}
_PHOENIX |= _ignored("trace_id start_time end_time")
_BRAINTRUST = {"origin.id": "caseId", "input": "question", "output": "answer"}
_BRAINTRUST |= {"expected": "labels.reference", "scores.*": "scores.*"}

PROFILES = (
    Profile(
        "the ledger's own export",
        ("caseId", "trial", "status", "scores.error", "evidence"),
        _ignored("evidence forbiddenDocumentIds"),
        optional=reshaping.SCORERS,
        reshape=reshaping.own_export,
    ),
    Profile(
        "lm-evaluation-harness",
        ("doc_id", "doc", "filtered_resps"),
        {"doc_id": "caseId", "filtered_resps": "answer", "target": "labels.reference"}
        | _ignored("arguments resps metrics *_hash")
        | {"filter": "labels.filter"},
        {"doc.*": "metadata.doc.*"},
        metric_column="filter",
        usual_keys=False,
    ),
    Profile(
        "MLflow",
        ("trace_id", "request", "*/value"),
        {"request": "question", "response": "answer", "execution_duration": "elapsedMs"}
        | {"state": "status:OK=ok,*=error", "expected_*/value": "labels.expected_*"}
        | {"guidelines/value": "labels.guidelines", "*/value": "scores.*"}
        | {"*/rationale": "labels.*_rationale", "*/error_*": "labels.*_error_*"}
        | _ignored("tags.mlflow.* trace_id client_request_id request_time trace trace_metadata")
        | _ignored("spans assessments"),
        repeats_are_trials=True,
    ),
    Profile(
        "MLflow",
        ("outputs", "*/v1/score"),
        {"outputs": "answer", "answer": "labels.target_answer"},
        lower_is_better=("toxicity/v1/score",),
    ),
    Profile(
        "LangSmith",
        ("inputs.*", "example_id", "execution_time"),
        {"example_id": "caseId", "id": "-", "feedback.*": "scores.*"},
        {"outputs.*": "labels.outputs.*"},
        repeats_are_trials=True,
    ),
    Profile(
        "Phoenix",
        ("example_id", "repetition_number", "annotations"),
        _PHOENIX
        | {"annotations.*.score": "scores.*", "annotations.*.label": "scores.*"}
        | {"annotations.*.explanation": "labels.*_explanation"}
        | {"annotations.*.error": "labels.*_error_message", "annotations.*": "-"},
    ),
    Profile(
        "Phoenix",
        ("example_id", "repetition_number", "reference_output"),
        _PHOENIX
        | {"annotation_*_score": "scores.*", "annotation_*_label": "scores.*"}
        | {"annotation_*_explanation": "labels.*_explanation"}
        | {"annotation_*_error": "labels.*_error_message", "annotation_*": "-"},
    ),
    Profile(
        "Langfuse",
        ("experimentItemId", "traceId"),
        {"experimentItemId": "caseId", "input": "question", "output": "answer"}
        | {"level": "status:ERROR=error,*=ok", "expectedOutput": "labels.reference"}
        | {"scores.*.value": "scores.*", "scores.*.comment": "labels.*_comment", "scores.*": "-"}
        | {"experimentItemMetadata.*": "labels.*", "experimentName": "metadata.experiment"}
        | _ignored("id traceId startTime endTime environment experimentId experimentMetadata"),
        repeats_are_trials=True,
        next_page=("meta", "cursor"),
    ),
    Profile(
        "Braintrust",
        ("span_id", "root_span_id", "_xact_id"),
        _BRAINTRUST | {"elapsedMs": "elapsedMs"},
        {"origin.*": "-"},
        repeats_are_trials=True,
        reshape=reshaping.braintrust_spans,
    ),
    Profile(
        "Braintrust",
        ("input", "output", "scores", "exc_info"),
        _BRAINTRUST | {"exc_info": "-"},
        {"origin.*": "-"},
        repeats_are_trials=True,
    ),
    *(
        Profile(
            "pydantic-evals",
            ("name", "inputs", "expected_output", mark),
            {"source_case_name": "caseId", "name": "caseId", "inputs": "question"}
            | {"output": "answer", "expected_output": "labels.reference", "error_message": "error"}
            | {"evaluator_failures": "graderError", "attributes": "metadata.attributes"}
            | {"scores.*.value": "scores.*", "assertions.*.value": "scores.*"}
            | {"scores.*.reason": "labels.*_reason", "assertions.*.reason": "labels.*_reason"}
            | {"labels.*.value": "scores.*"}
            | _ignored("scores.* assertions.* labels.* error_stacktrace trace_id span_id section"),
            repeats_are_trials=True,
        )
        for mark in ("task_duration", "error_stacktrace")
    ),
    Profile(
        "Azure AI Evaluation",
        ("inputs.*", "outputs.*.*"),
        {"outputs.*.*_threshold": "-"},
        lower_is_better=tuple(
            f"outputs.*.{harm}_score"
            for harm in ("violence", "sexual", "self_harm", "hate_unfairness")
        ),
        reshape=reshaping.azure_results,
    ),
    Profile(
        "AlpacaEval",
        ("instruction", "output_2", "annotator", "preference"),
        {"instruction": "question", "output_2": "answer", "output_1": "labels.reference"}
        | {"annotator": "labels.judge_model", "raw_completion": "-"},
    ),
    Profile(
        "MT-Bench",
        ("question_id", "judge", "judgment", "score", "turn"),
        {"user_prompt": "labels.judge_prompt", "judgment": "labels.judge_reason"},
        missing=("-1",),
        reshape=reshaping.mt_bench,
    ),
)
# These are told by their signatures.
PROMPTFOO = Profile("promptfoo CSV", (), repeats_are_trials=True, usual_keys=False)
RAGAS = Profile(
    "ragas",
    (),
    {"retrieved_context_ids": "retrieved"},
    lower_is_better=("noise_sensitivity*", "harmfulness*", "maliciousness*"),
    repeats_are_trials=True,
    usual_keys=False,
)
# What ragas' own reader knows, as folded names.
RAGAS_INPUTS = {"userinput", "question", "query", "response", "answer", "contexts", "reference"}
RAGAS_INPUTS |= {"retrievedcontexts", "retrievedcontextids", "groundtruth"}
PLAIN = Profile("", ())


def matches(pattern: str, header: str) -> tuple[str, ...] | None:
    """The whole header and then what each `*` stands for, if it fits the pattern."""
    if "*" not in pattern:
        return (header,) if header == pattern else None
    match = re.fullmatch("(.*)".join(map(re.escape, pattern.split("*"))), header[:LONGEST_NAME])
    return (header, *match.groups()) if match else None


def matches_any(patterns: Iterable[str], name: str) -> bool:
    return any(matches(pattern, name) for pattern in patterns)


def profile_of(rows: Iterable[Row]) -> Profile:
    """The first profile whose marks are in the first row, or in its `scores`."""
    first = next((row for _, row in rows), {})
    scores = first.get("scores")
    headers = [*first, *(f"scores.{name}" for name in (scores if isinstance(scores, dict) else ()))]
    for profile in PROFILES:
        if all(any(matches(mark, header) for header in headers) for mark in profile.marks):
            return profile
    return PLAIN


def apply(profile: Profile, patterns: dict[str, str], columns: Columns) -> list[str]:
    """Gives the columns the meanings that the patterns have for them. Returns warnings."""
    why, taken, warnings = f"{profile.name}'s format", set[str](), []
    for pattern, written in patterns.items():
        for header, found in columns.values.items():
            match = matches(pattern, header)
            if not match or not columns.is_open(header):
                continue
            if "*" in pattern and columns.survey.is_object(header):
                continue  # Its members are matched one by one.
            target = written
            for text in match[1:] if ":" not in written else ():
                target = target.replace("*", text, 1)
            is_shared = list(patterns.values()).count(written) > 1 and target != "-"
            is_overruled = "." not in target and columns.declares(target.partition(":")[0])
            if target in taken or is_overruled or (not found and (is_shared or target == "caseId")):
                columns.give(header, "-", why)
                continue
            taken |= {target} - {"-"}
            if not target.startswith("scores."):
                adapt = parse_meaning("", target, why).adapt
                adapt = adapt or (cells.as_text if target == "answer" else None)
                columns.give(header, target.partition(":")[0], why, adapt)
            elif any(map(is_number, found)) and all(map(is_number, found)):
                columns.give(header, target, why)
            else:
                name = target.removeprefix("scores.")
                warnings += results.infer_measure(columns, header, name, why)
    return warnings
