"""The shape of promptfoo's output files: JSON (versions 2 and 3) and JSON Lines."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from msgspec import field
from msgspec.structs import replace

from ledger.formats.parsing.json_rows import json_rows, place_of
from ledger.formats.parsing.source import Source
from ledger.formats.tools.promptfoo_grades import Grade
from ledger.formats.tools.tool_run import ToolFile
from ledger.model import limits
from ledger.model.names import quoted
from ledger.model.record import Record


class Test(Record, frozen=True):
    description: str | int | None = None
    vars: Any = None
    metadata: dict[str, Any] | None = None
    assertions: Any = field(name="assert", default=None)
    providers: Any = None
    prompts: Any = None
    options: Any = None


class Response(Record, frozen=True):
    output: Any = None
    error: Any = None
    cached: Any = None
    metadata: dict[str, Any] | None = None
    token_usage: dict[str, Any] | None = None


class Row(Record, frozen=True):
    success: bool
    score: Any = None
    vars: dict[str, Any] | None = None
    test_case: Test | None = None
    provider: dict[str, Any] | str | None = None
    prompt: dict[str, Any] | None = None
    prompt_idx: int | None = None
    test_idx: int = 0
    response: Response | None = None
    grading_result: Grade | None = None
    named_scores: dict[str, Any] | None = None
    error: Any = None
    failure_reason: int | None = None
    latency_ms: Any = None
    cost: Any = None


class _Line(Record, frozen=True):
    description: str | int | None = None
    vars: list[Any] = []


class _Head(Record, frozen=True):
    vars: list[str] = []


class _Table(Record, frozen=True):
    head: _Head = _Head()
    body: list[_Line] = []


class _Summary(Record, frozen=True):
    results: list[Row] = []
    prompts: list[Any] = []
    table: _Table = _Table()


class Plan(Record, frozen=True):
    """What the file says should have run."""

    tests: list[Test] = []
    repeat: int = 1
    states_repeat: bool = False
    columns: int = 0
    derived_metrics: list[str] = []


PlacedRow = tuple[str, Row]


def read_rows(source: Source) -> tuple[ToolFile, list[PlacedRow], Plan]:
    """The file's rows, each with its place, and what the file says should have run."""
    return _from_jsonl(source) if "success" in source.first_object else _from_json(source)


def _from_jsonl(source: Source) -> tuple[ToolFile, list[PlacedRow], Plan]:
    file = ToolFile(source, "promptfoo JSON Lines")
    rows = [
        (place_of(where), file.typed(row, Row, place_of(where)))
        for where, row in json_rows(source, file.problems)
    ]
    return file, rows, Plan()


def _from_json(source: Source) -> tuple[ToolFile, list[PlacedRow], Plan]:
    top = ToolFile(source, "promptfoo").typed(source.document, dict[str, Any], "$")
    wrapped = isinstance(top.get("results"), dict)
    inner, path = (top["results"], "$.results") if wrapped else (top, "$")
    version = inner.get("version")
    file = ToolFile(source, "promptfoo output version", version)
    if version not in (2, 3):
        raise ToolFile(source, "promptfoo").error(
            f"versions 2 and 3 can be read, not {quoted(version)}", f"{path}.version"
        )
    summary = file.typed(inner, _Summary, path)
    config, options = (
        file.typed(top.get(key) or {}, dict[str, Any], f"$.{key}")
        for key in ("config", "runtimeOptions")
    )
    given = config.get("tests")
    # A test given as a path or a generator is defined outside this file, so it is skipped.
    tests = [
        file.typed(test, Test, f"$.config.tests[{index}]")
        for index, test in enumerate(given if isinstance(given, list) else ())
        if isinstance(test, dict) and "path" not in test
    ]
    repeat = options.get("repeat") or 1
    if type(repeat) is not int or not 0 < repeat <= limits.MOST_TRIALS:
        raise file.error(f"{quoted(repeat)} is no number of repeats", "$.runtimeOptions.repeat")
    places = (f"{path}.results[{index}]" for index in range(len(summary.results)))
    rows = list(zip(places, _with_descriptions(summary, tests), strict=True))
    derived = file.typed(
        config.get("derivedMetrics") or [], list[dict[str, Any]], "$.config.derivedMetrics"
    )
    names = [str(metric.get("name")) for metric in derived]
    if isinstance(default := config.get("defaultTest"), dict):
        repeat = repeats_of(Test(options=default.get("options")), repeat)
    return file, rows, Plan(tests, repeat, "repeat" in options, len(summary.prompts), names)


def repeats_of(test: Test | None, usual: int) -> int:
    """How often a test should run. Like promptfoo, it ignores a `repeat` that is no count."""
    own = test.options.get("repeat") if test and isinstance(test.options, dict) else None
    return min(own, limits.MOST_TRIALS) if type(own) is int and own > 0 else usual


def _with_descriptions(summary: _Summary, tests: list[Test]) -> Iterator[Row]:
    """Gives version 2's rows their descriptions, from the line of the table with the same vars."""
    titles: dict[tuple[str, ...], set[str | int | None]] = defaultdict(set)
    for line in summary.table.body:
        titles[tuple(map(str, line.vars))].add(line.description)
    metadata = {test.description: test.metadata for test in tests if test.description}
    for row in summary.results:
        shown = tuple(str((row.vars or {}).get(name, "")) for name in summary.table.head.vars)
        if row.test_case is None and len(titles[shown]) == 1:
            [title] = titles[shown]
            yield replace(row, test_case=Test(title, metadata=metadata.get(title or "")))
        else:
            yield row
