"""Turns promptfoo's rows into cases and results, with a run for each provider and prompt."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from math import prod
from typing import Any

from msgspec.structs import replace

from ledger.formats.ids import id_for_input, is_derived, short_hash
from ledger.formats.parsing.source import Source
from ledger.formats.tools import tool_run as tool
from ledger.formats.tools.promptfoo_file import (
    PlacedRow,
    Plan,
    Response,
    Row,
    Test,
    read_rows,
    repeats_of,
)
from ledger.formats.tools.promptfoo_grades import OVERALL, Grade, read_grades
from ledger.formats.tools.tool_run import ToolFile, ToolRun
from ledger.model import metrics
from ledger.model.cases import Case
from ledger.model.names import counted, fold, listed, quoted
from ledger.model.runs import Result, RunFile

_ASSERTION_FAILED, _PROVIDER_FAILED = 1, 2  # The values of `failureReason`.
_STRIPPED = "[output stripped]"  # What PROMPTFOO_STRIP_RESPONSE_OUTPUT leaves of an answer.
_QUESTION_VARS = "question", "query", "input", "userinput", "prompt", "message", "问题"
_NUMBERED_ROW = re.compile(r"Row #\d+")
_SHORT_LABEL = re.compile(r"[\w./ -]{1,40}")


# A provider and prompt: its index where there is one, and their labels.
_Column = tuple[int, str, str]


def read_promptfoo(source: Source) -> list[RunFile]:
    file, rows, plan = read_rows(source)
    if not rows:
        raise file.error(tool.NO_RESULTS)
    rows.sort(key=lambda placed: placed[1].test_idx)
    runs: dict[_Column, ToolRun] = defaultdict(lambda: ToolRun(file))
    columns: dict[object, _Column] = {}
    repeats: dict[str, int] = {}
    for (place, row), case in _with_cases(file, rows):
        column = _column(row)
        # A test may override the provider, and still belongs to the column that it is in.
        run = runs[columns.setdefault(column if row.prompt_idx is None else row.prompt_idx, column)]
        with file.at(place):
            run.add(case, _result(row, case.id, run.next_trial(case.id)))
            repeats[case.id] = repeats_of(row.test_case, plan.repeat)
            nameless = is_derived(case.id) and not _inputs(row)
            if nameless and plan.states_repeat and run.trials[case.id] == repeats[case.id] + 1:
                raise ValueError(
                    "several tests have no description and no vars, so they cannot be told apart. "
                    "Describe each test, or run without PROMPTFOO_STRIP_TEST_VARS"
                )
    file.problems.raise_any()
    every = {name: case for run in runs.values() for name, case in run.cases.items()}
    planned, absent = _planned(file, plan, [row for _, row in rows], repeats)
    if any(test.providers is not None or test.prompts is not None for test in _tests(rows, plan)):
        wanted = {column: run.cases | absent for column, run in runs.items()}
    else:
        wanted = dict.fromkeys(runs, every | absent)
    ran, found = sum(max(run.trials[name] for run in runs.values()) for name in every), []
    for column, variant in _run_names(sorted(runs)).items():
        run = runs[column]
        lacking = sorted(name for name in wanted[column] if run.trials[name] < repeats[name])
        for name in lacking:
            run.add_missing(wanted[column][name], repeats[name])
        why = None
        if lacking:
            why = f"it was filtered or stopped, and lacks results for {listed(lacking)}"
        elif ran < planned:
            why = f"it was filtered or stopped after {ran:,} of {counted(planned, 'test')}"
        elif len(runs) < plan.columns:
            why = f"only {len(runs)} of its {plan.columns} providers and prompts have results"
        notes = [f"provider {column[1]}, prompt {quoted(column[2])}"] if variant else []
        notes += _left_out(plan, [row for _, row in rows])
        found.append(replace(run.finish(notes=notes), variant=variant, incomplete=why))
    return found


def _left_out(plan: Plan, rows: list[Row]) -> Iterator[str]:
    """Notes on what the config or the file mentions, but no row holds."""
    scored = {metric for row in rows for metric in row.named_scores or ()}
    if derived := [name for name in plan.derived_metrics if name not in scored]:
        yield (
            f"derivedMetrics are left out, as promptfoo computes them for the whole run and not "
            f"for each test: {listed(derived)}"
        )
    if any(row.grading_result is None and row.failure_reason == _ASSERTION_FAILED for row in rows):
        yield "the grading results were stripped, so a grader that crashed may count as a 0"


def _tests(rows: list[PlacedRow], plan: Plan) -> list[Test]:
    return [*plan.tests, *(row.test_case for _, row in rows if row.test_case)]


def _given_id(test: Test) -> str | None:
    title = str(test.description or "").strip()
    titled = title and not _NUMBERED_ROW.fullmatch(title)
    return tool.id_in(test.metadata) or (tool.id_for_title(title) if titled else None)


def _inputs(row: Row) -> dict[str, Any]:
    """The test's vars, less those that promptfoo adds as it runs."""
    own = row.test_case.vars if row.test_case else None
    given = own if isinstance(own, dict) else row.vars or {}
    return {k: v for k, v in given.items() if not k.startswith("_") and k != "sessionId"}


def _named_case(row: Row) -> Case:
    test, inputs = row.test_case or Test(), _inputs(row)
    asked = tool.first_of(inputs, _QUESTION_VARS)
    # A context var holds what was retrieved, which varies by run, so it is left out of the id.
    inputs = {k: v for k, v in inputs.items() if fold(k) not in ("context", "contexts")} or inputs
    whole = next(iter(inputs.values())) if len(inputs) == 1 else inputs
    name = _given_id(test) or id_for_input(whole)
    question = tool.as_text(whole or None if asked is None else asked)
    return tool.described_case(name, question, test.metadata)


def _with_cases(file: ToolFile, rows: list[PlacedRow]) -> Iterator[tuple[PlacedRow, Case]]:
    """Pairs each row with its case. Rows are repeats only if id, vars and assertions all match."""
    groups: dict[str, list[tuple[PlacedRow, Case]]] = defaultdict(list)
    for placed in rows:
        with file.at(placed[0]):
            case = _named_case(placed[1])
            groups[case.id].append((placed, case))
    for name, group in groups.items():
        with file.at(group[0][0][0]):
            suffixes = _id_suffixes([row for (_, row), _ in group])
            for (placed, case), suffix in zip(group, suffixes, strict=True):
                if suffix and is_derived(name):
                    yield placed, replace(case, id=id_for_input(name + suffix))
                elif suffix:
                    full_id = tool.id_for_title(f"{name}[{suffix}]")
                    yield placed, replace(case, id=full_id, family=name)
                else:
                    yield placed, case


def _id_suffixes(rows: list[Row]) -> list[str]:
    """A suffix for each row's id, such as `region=EU`, made of what differs between the rows."""

    def brief(value: object) -> str:
        spelled = tool.as_text(value) or ""
        return spelled if len(spelled) <= 16 else short_hash(spelled)

    inputs = [{key: brief(value) for key, value in _inputs(row).items()} for row in rows]
    keys = sorted({key for given in inputs for key in given})
    varying = [key for key in keys if len({given.get(key) for given in inputs}) > 1]
    suffixes = [",".join(f"{key}={given.get(key, '')}" for key in varying) for given in inputs]
    checks = [short_hash(row.test_case and row.test_case.assertions) for row in rows]
    kinds = Counter(suffix for suffix, _ in set(zip(suffixes, checks, strict=True)))
    return [
        f"{suffix},assert={check}".lstrip(",") if kinds[suffix] > 1 else suffix
        for suffix, check in zip(suffixes, checks, strict=True)
    ]


def _planned(
    file: ToolFile, plan: Plan, rows: list[Row], repeats: dict[str, int]
) -> tuple[int, dict[str, Case]]:
    """The fewest results that the config should give, and its named tests that have none.

    It adds those tests to `repeats`.
    """
    unexpanded = {k for row in rows for k, v in _inputs(row).items() if isinstance(v, list)}
    ran = {_given_id(row.test_case) for row in rows if row.test_case}
    count, absent = 0, {}
    for test in plan.tests:
        given = test.vars if isinstance(test.vars, dict) else {}
        lists = (v for k, v in given.items() if isinstance(v, list) and k not in unexpanded)
        count += prod(map(len, lists)) * repeats_of(test, plan.repeat)
        with file.at("$.config.tests"):
            if (name := _given_id(test)) and name not in ran and rows[0].prompt_idx is not None:
                absent[name] = replace(tool.described_case(name, None, test.metadata), tags={})
                repeats.setdefault(name, repeats_of(test, plan.repeat))
    return count, absent


def _column(row: Row) -> _Column:
    provider = row.provider
    name = provider.get("label") or provider.get("id") if isinstance(provider, dict) else provider
    label = tool.first_of(row.prompt, ("label", "display"))
    return row.prompt_idx or 0, str(name or "provider"), str(label or "")


def _run_names(columns: list[_Column]) -> dict[_Column, str | None]:
    """Names each run after its provider and prompt, leaving out whichever does not vary."""
    if len(columns) == 1:
        return {columns[0]: None}
    prompts: dict[str, list[_Column]] = defaultdict(list)
    for column in columns:
        prompts[column[1]].append(column)
    names = {}
    for provider, own in prompts.items():
        labels = [label for _, _, label in own]
        named = len(set(labels)) == len(own) and all(map(_SHORT_LABEL.fullmatch, labels))
        for number, column in enumerate(own, 1):
            parts = [provider] if len(prompts) > 1 else []
            if len(own) > 1:
                parts.append(column[2] if named else f"prompt{number}")
            names[column] = re.sub(r"[^\w.]+", "-", "-".join(parts)).strip("-") or "run"
    clash = len(set(names.values())) < len(names)
    return {c: f"{name}-{n}" if clash else name for n, (c, name) in enumerate(names.items(), 1)}


def _stripped_grade(row: Row, test: Test) -> Grade:
    """Stands in for a grading result that was stripped. The row's `error` is its reason."""
    if not row.error:
        return Grade()
    match test.assertions:
        case [dict(only)]:
            return Grade(passed=row.success, reason=row.error, assertion=only)
    return Grade(passed=row.success, reason=row.error)


def _result(row: Row, name: str, trial: int) -> Result:
    response, test = row.response or Response(), row.test_case or Test()
    costs = {"cost": row.cost, "total_tokens": (response.token_usage or {}).get("total")}
    costs[metrics.ELAPSED] = row.latency_ms
    # A cached answer's cost and latency describe the cache, not the system.
    scores = {
        m: tool.measured(v) for m, v in costs.items() if v is not None and not response.cached
    }
    # `error` is also set when an assertion merely fails, and the grading result may be stripped.
    was_graded = row.grading_result or row.named_scores or row.failure_reason == _ASSERTION_FAILED
    if row.failure_reason == _PROVIDER_FAILED or response.error or (row.error and not was_graded):
        error = tool.as_text(row.error or response.error) or "the provider failed"
        scores |= {OVERALL: None, tool.PASSED: None}
        return Result(name, trial, "error", scores, error=error)
    grade = row.grading_result or _stripped_grade(row, test)
    graded, evidence = read_grades(grade, row.named_scores, row.score, row.success)
    return Result(
        name,
        trial,
        scores=scores | graded,
        answer=None if response.output == _STRIPPED else tool.as_text(response.output),
        retrieved=tool.contexts_in(
            response.metadata,
            response.output if isinstance(response.output, dict) else None,
            row.vars,
        ),
        details=tool.details_of((test.metadata or {}) | (response.metadata or {})),
        evidence=tuple(dict.fromkeys(evidence)),
    )
