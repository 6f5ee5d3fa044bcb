"""DeepEval's test runs, as it saves them in its results folder or in `.deepeval/`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from msgspec.structs import replace

from ledger.formats.ids import id_for_input
from ledger.formats.parsing.source import Source
from ledger.formats.tools import tool_run as tool
from ledger.formats.tools.tool_run import ToolFile, ToolRun
from ledger.model import metrics
from ledger.model.cases import Case
from ledger.model.names import counted, listed
from ledger.model.record import Record
from ledger.model.runs import Evidence, Result, RunFile

# DeepEval's own numbering, and pytest's for a parameter that has no id: `test_desk[case3]`.
_POSITIONAL = re.compile(r"(conversational_)?test_case_\d+|.*[\[-][A-Za-z_]*\d+(-.*)?\]")
_SPANS = "baseSpans", "agentSpans", "llmSpans", "retrieverSpans", "toolSpans"


class _Metric(Record, frozen=True):
    name: str | None = None
    metric: str | None = None  # The name, before 1.0.
    score: Any = None
    threshold: Any = None
    success: bool | None = None
    strict_mode: bool | None = None
    reason: Any = None
    error: Any = None


class _Check(Record, frozen=True):
    """An expectation or classification: it decides a test's success, but is not a metric."""

    success: bool | None = None
    reason: Any = None
    error: Any = None


class _Span(Record, frozen=True):
    name: str | None = None
    status: Any = None
    error: Any = None
    metrics_data: list[_Metric] | None = None


class _Test(Record, frozen=True):
    name: str = ""
    input: Any = None
    actual_output: Any = None
    expected_output: Any = None
    retrieval_context: Any = None
    scenario: Any = None
    turns: list[dict[str, Any]] = []
    success: bool | None = None
    metrics_data: list[_Metric] | None = None
    metrics_metadata: list[_Metric] | None = None
    expectations_data: _Check | None = None
    classifications: list[_Check] | None = None
    trace: dict[str, Any] | None = None
    metadata: dict[str, Any] | None = None
    additional_metadata: dict[str, Any] | None = None
    tags: list[str] | None = None
    completion_time: Any = None
    token_cost: Any = None
    order: int | None = None


class _Run(Record, frozen=True):
    test_cases: list[_Test] = []
    conversational_test_cases: list[_Test] = []
    test_passed: int | None = None
    test_failed: int | None = None


class _Entry(Record, frozen=True):
    place: str
    case: Case
    result: Result


def read_deepeval(source: Source) -> list[RunFile]:
    file = ToolFile(source, "DeepEval")
    top = file.typed(source.document, dict[str, Any], "$")
    path = "$.testRunData" if "testRunData" in top else "$"
    given = file.typed(top.get("testRunData", top), _Run, path)
    lists = {
        "testCases": given.test_cases,
        "conversationalTestCases": given.conversational_test_cases,
    }
    tests = {f"{path}.{k}[{n}]": test for k, some in lists.items() for n, test in enumerate(some)}
    if not tests and "testRunLink" in top:
        raise file.error(
            f"{tool.NO_RESULTS}, only a link to them. Set DEEPEVAL_RESULTS_FOLDER, and ingest "
            "the file that the next run saves there"
        )
    run, directions = ToolRun(file), defaultdict[str, set[bool]](set)
    entries = _merge_tests(list(_read_tests(file, tests, directions)))
    for read in entries:
        with file.at(read.place):
            run.add(read.case, replace(read.result, trial=run.next_trial(read.case.id)))
    # A test starts out as a success, so success alone does not show that anything was judged.
    judged = any(test.success is False or _checks(test) for test in tests.values())
    crashed = any(entry.result.error for entry in entries)
    if tests and not (directions or judged or crashed or file.problems):
        raise file.error("no test case has a metric's result")
    shown = {name: seen for m, seen in directions.items() if (name := run.metric_name(m))}
    lower = {name: min(seen) for name, seen in shown.items() if len(seen) == 1}
    counted_tests = (given.test_passed or 0) + (given.test_failed or 0)
    incomplete = f"it counts {counted(counted_tests, 'test')}, but holds {len(tests):,}"
    found = run.finish(notes=[*_direction_notes(shown, lower), *_unfinished_notes(given)])
    why = incomplete if counted_tests > len(tests) else None
    return [replace(found, lower_is_better=lower, incomplete=why)]


def _direction_notes(shown: dict[str, set[bool]], lower: dict[str, bool]) -> Iterator[str]:
    for word, is_lower in (("higher", False), ("lower", True)):
        if names := [name for name, low in lower.items() if low == is_lower]:
            yield f"{word} is better, by the file's thresholds and successes: {listed(names, 20)}"
    if unknown := [name for name in shown if name not in lower]:
        yield (
            f"the file does not show which way is better for {listed(unknown, 20)}. Higher is "
            "assumed, unless the suite or the name says otherwise; --lower-is-better changes it"
        )


def _unfinished_notes(run: _Run) -> Iterator[str]:
    """Warns of signs that the run is unfinished. They prove nothing, so it is not refused."""
    if run.test_passed is None and run.test_failed is None:
        yield "the file has no totals, as when a run is under way: check that it finished"
    orders = {test.order for test in run.test_cases if test.order is not None}
    if orders and not run.conversational_test_cases and max(orders) >= len(orders):
        absent = counted(max(orders) + 1 - len(orders), "test case")
        yield f"the numbering skips {absent}, which may have failed before being scored"


def _question(test: _Test) -> str | None:
    """The input, else the scenario (simulated turns differ in each run), else the user's turns."""
    said = (tool.as_text(turn.get("content")) for turn in test.turns if turn.get("role") == "user")
    older = (tool.as_text(turn.get("input")) for turn in test.turns)
    asked = tool.as_text(test.input) or tool.as_text(test.scenario)
    return asked or "\n".join(filter(None, (*said, *older))) or None


def _read_tests(
    file: ToolFile, tests: dict[str, _Test], directions: dict[str, set[bool]]
) -> Iterator[_Entry]:
    questions = {}
    for place, test in tests.items():
        with file.at(place):
            questions[place] = _question(test)
    # A pytest function that asserts several test cases gives them all its own name.
    uses = Counter(name for name, _ in {(tests[p].name, asked) for p, asked in questions.items()})
    for place, question in questions.items():
        test = tests[place]
        with file.at(place):
            metadata = (test.additional_metadata or {}) | (test.metadata or {})
            name = tool.id_in(metadata)
            if name is None and test.name.strip() and not _POSITIONAL.fullmatch(test.name):
                name = tool.id_for_title(test.name) if uses[test.name] == 1 else None
            if name is None and question is None:
                raise ValueError("the test case has no input, and no name of its own")
            name = name or id_for_input(question)
            spans = _spans(file, place, test)
            scores, evidence = _scores(test, _metrics(test, spans), directions)
            error = _trace_error(spans)
            replies = [
                turn.get("content") for turn in test.turns if turn.get("role") == "assistant"
            ]
            result = Result(
                name,
                status="error" if error else "ok",
                scores=scores,
                error=error,
                answer=tool.as_text(replies[-1] if replies else test.actual_output),
                retrieved=tool.retrieved_from(test.retrieval_context),
                details=tool.details_of(metadata, test.expected_output),
                evidence=evidence,
            )
            yield _Entry(place, tool.described_case(name, question, metadata, test.tags), result)


def _spans(file: ToolFile, place: str, test: _Test) -> list[_Span]:
    """The test's trace as a whole, then each of its components."""
    trace = test.trace or {}
    spans = [file.typed(trace, _Span, f"{place}.trace")]
    for key in _SPANS:
        spans += file.typed(trace.get(key) or [], list[_Span], f"{place}.trace.{key}")
    return spans


def _trace_error(spans: list[_Span]) -> str | None:
    """Why the traced application crashed. A component's error that it caught does not count."""
    if spans[0].status != "ERRORED":
        return None
    errors = (tool.as_text(span.error) for span in spans)
    return next(filter(None, errors), "the trace has the status ERRORED")


def _checks(test: _Test) -> list[_Check]:
    return list(filter(None, (test.expectations_data, *(test.classifications or ()))))


def _metrics(test: _Test, spans: list[_Span]) -> dict[str, list[_Metric]]:
    """The test's metrics by name. A traced component's are named `component.metric`."""
    found, (trace, *components) = defaultdict(list), spans
    own = _Span(metrics_data=test.metrics_data or test.metrics_metadata or trace.metrics_data)
    for span in (own, *components):
        for metric in span.metrics_data or ():
            if not (name := metric.name or metric.metric):
                raise ValueError("a metric has no name")
            found[f"{span.name}.{name}" if span.name else name].append(metric)
    return found


def _scores(
    test: _Test, given: dict[str, list[_Metric]], directions: dict[str, set[bool]]
) -> tuple[tool.Scores, tuple[Evidence, ...]]:
    scores, evidence = tool.Scores(), []
    for name, repeats in given.items():
        numbers = []
        for metric in repeats:
            units = None if metric.error else tool.measured(metric.score)
            numbers.append(units)
            evidence += tool.verdict_evidence(name, units, metric.error or metric.reason)
            directions[name].update(_direction_shown(metric, units))
        total = sum(filter(None, numbers))
        scores[name] = None if None in numbers else round(Fraction(total, len(numbers)))
    checks = _checks(test)
    for check in checks:
        if check.error or check.success is False:
            units = None if check.error else 0
            evidence += tool.verdict_evidence(tool.PASSED, units, check.error or check.reason)
    if test.success is not None or any(check.error for check in checks):
        # DeepEval fails a test whose grader failed to run, which says nothing of the answer.
        broken = None in scores.values() or any(check.error for check in checks)
        scores.setdefault(tool.PASSED, None if broken else tool.measured(test.success))
    if test.completion_time is not None:
        scores[metrics.ELAPSED] = tool.measured(test.completion_time, 1000)
    if test.token_cost is not None:
        scores["cost"] = tool.measured(test.token_cost)
    return scores, tuple(evidence)


def _direction_shown(metric: _Metric, units: int | None) -> list[bool]:
    """[True] if this result shows that lower is better, [False] if higher, [] if neither."""
    threshold = tool.measured(metric.threshold)
    if units is None or threshold is None or metric.success is None:
        return []
    if units != threshold:
        return [(units < threshold) == metric.success]
    return [threshold == 0] if metric.strict_mode else []  # Strict mode asks for the best score.


def _merge_tests(tests: list[_Entry]) -> list[_Entry]:
    """Merges the tests of a case that have different metrics. The others stay apart, as trials."""

    def graded(result: Result) -> set[str]:
        return result.scores.keys() - {tool.PASSED, metrics.ELAPSED, "cost"} or {tool.PASSED}

    results: dict[str, list[_Entry]] = defaultdict(list)
    for test in tests:
        earlier, new = results[test.case.id], test.result
        own = graded(new)
        at = next((n for n, e in enumerate(earlier) if own.isdisjoint(graded(e.result))), None)
        if at is None or earlier[at].case.question != test.case.question:
            earlier.append(test)
            continue
        old = earlier[at].result
        scores = new.scores | old.scores
        if passes := [r.scores[tool.PASSED] for r in (old, new) if tool.PASSED in r.scores]:
            scores[tool.PASSED] = None if None in passes else min(p or 0 for p in passes)
        joined = replace(old, scores=scores, evidence=old.evidence + new.evidence)
        if new.error:
            joined = replace(joined, status="error", error=new.error)
        critical = earlier[at].case.critical or test.case.critical
        case = earlier[at].case.merged_into(test.case)
        earlier[at] = _Entry(test.place, replace(case, critical=critical or case.critical), joined)
    return [read for reads in results.values() for read in reads]
