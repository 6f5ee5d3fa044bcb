"""JUnit XML: each test is a case with the metric `passed`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser
from msgspec.structs import replace

from ledger.formats.parsing.source import Source
from ledger.formats.tools import tool_run as tool
from ledger.formats.tools.tool_run import ToolFile, ToolRun
from ledger.model import limits, metrics
from ledger.model.names import counted, listed, quoted
from ledger.model.numbers import UNIT
from ledger.model.record import Record
from ledger.model.runs import Evidence, Result, RunFile

_SUITES = "testsuites", "testsuite"
_FAILURES = "failure", "error"
_RETRIES = "flakyFailure", "flakyError"  # Attempts that failed before one passed.
_LONGEST_REASON = 2_000
# A team can rename pytest's suite, so pytest is also known by the attributes that it writes.
_PYTEST_ATTRIBUTES = "name errors failures skipped tests time timestamp hostname"
_NODE_CLASS = "test"  # Node's test runner gives every test this classname.
_NODE_FAILED = re.compile(r" (fail|cancelled) [1-9]\d* ")


class _Test(Record, frozen=True):
    """One run of a test."""

    name: str
    suites: tuple[str, ...]  # The names of the suites around it, outermost first.
    element: Element
    retries: int = 0
    is_node: bool = False


class _Builder(TreeBuilder):
    """Also keeps the comments, where Node's test runner puts its totals."""

    def __init__(self) -> None:
        super().__init__()
        self.comments: list[str] = []

    def comment(self, text: str | None) -> Any:
        self.comments.append(text or "")


def read_junit(source: Source) -> list[RunFile]:
    file = ToolFile(source, "JUnit XML")
    root, comments = _parse(file)
    suites = list(_suites(file, root))
    tests = _by_id(file, [test for suite, path in suites for test in _tests(root, suite, path)])
    run, skipped, retried = ToolRun(file), [], []
    for name, repeats in tests.items():
        ran = [test for test in repeats if not _is_skipped(test.element)]
        if not ran:
            skipped.append(name)
        if any(test.retries for test in ran):
            retried.append(name)
        for test in ran or repeats[:1]:
            with file.at(f"testcase {quoted(name)}"):
                properties = test.element.findall("*/property")
                given = {p.get("name", ""): p.get("value") for p in properties}
                case = tool.described_case(name, None, given)
                run.add(case, _result(test, name, run.next_trial(name)))
    notes = []
    if skipped:
        notes.append(f"{counted(len(skipped), 'test')} skipped: {listed(skipped)}")
    if retried:
        notes.append(f"run again after failing, and the last attempt counts: {listed(retried)}")
    reasons = _reasons_incomplete(root, [suite for suite, _ in suites], comments)
    return [replace(run.finish(notes=notes), incomplete=next(reasons, None))]


def _parse(file: ToolFile) -> tuple[Element, list[str]]:
    source = file.source
    if source.size > limits.LARGEST_DOCUMENT:
        raise file.error(f"over {limits.LARGEST_DOCUMENT // limits.MEBIBYTE} MiB: split it")
    try:
        # Use the encoding that the XML declares, unless the user passed --encoding.
        stated = source.options["encoding"] != "utf-8"
        builder = _Builder()
        parser = DefusedXMLParser(target=builder)
        parser.feed(source.whole_text() if stated else source.path.read_bytes())
        root: Element = parser.close()
    except DefusedXmlException:
        raise file.error(
            "it declares entities, which are never expanded: remove its DOCTYPE"
        ) from None
    except ParseError as error:
        raise file.error(f"not valid XML, or cut short ({error})") from None
    except (ValueError, LookupError) as error:
        raise file.error(f"its encoding cannot be read ({error}): pass --encoding") from None
    except OSError as error:
        raise source.error(f"cannot be read: {error.strerror or error}") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag not in _SUITES:
        raise file.error(f"the root is <{root.tag[:40]}>, not <testsuites> or <testsuite>")
    return root, builder.comments


def _suites(file: ToolFile, root: Element) -> Iterator[tuple[Element, tuple[str, ...]]]:
    """Every suite in the file's order, with its own name and those of the suites around it."""
    waiting: list[tuple[Element, tuple[str, ...]]] = [(root, ())]
    while waiting:
        element, path = waiting.pop()
        if element.tag == "testsuite":
            path = (*path, element.get("name", "").strip())
        if len(path) > limits.DEEPEST_NESTING:
            raise file.error(f"suites are nested more than {limits.DEEPEST_NESTING} levels deep")
        if element.tag in _SUITES:
            yield element, path
        waiting += ((child, path) for child in reversed(element) if child.tag != "testcase")


def _is_pytest(root: Element, suite: Element) -> bool:
    named = root.get("name") == "pytest tests" or suite.get("name") == "pytest"
    return named or " ".join(suite.attrib) == _PYTEST_ATTRIBUTES


def _tests(root: Element, suite: Element, path: tuple[str, ...]) -> list[_Test]:
    is_pytest, tests = _is_pytest(root, suite), []
    for element in suite.findall("testcase"):
        name = element.get("name", "").strip()
        owner = (element.get("classname") or suite.get("name") or "").strip()
        if name:
            full_name = f"{owner}::{name}" if owner and owner != name else name
            is_node = element.get("classname") == _NODE_CLASS and not is_pytest
            tests.append(_Test(full_name, path, element, is_node=is_node))
    return _merge_attempts(tests, _count(suite, "tests")) if is_pytest else tests


def _merge_attempts(tests: list[_Test], stated: int) -> list[_Test]:
    """Makes one test of the elements that pytest writes for one.

    A failed attempt that was run again is an element with no failure in it, and an error in
    teardown after a failure is an element of its own. The suite's count includes neither.
    """
    attempts: dict[str, list[_Test]] = defaultdict(list)
    for test in tests:
        attempts[test.name].append(test)
    if stated == len(tests) and len(set(map(len, attempts.values()))) == 1:
        return tests  # Every test really ran several times, as with `--dist each`.
    merged = []
    for own in attempts.values():
        last = next((n for n, test in enumerate(own) if _has_failure(test.element)), len(own) - 1)
        for later in own[last + 1 :]:
            own[last].element.extend(child for child in later.element if child.tag in _FAILURES)
        merged.append(replace(own[last], retries=last))
    return merged


def _by_id(file: ToolFile, tests: list[_Test]) -> dict[str, list[_Test]]:
    """Groups the runs of each test. Different tests that share a name get longer ids."""
    namesakes: dict[str, list[_Test]] = defaultdict(list)
    for test in tests:
        namesakes[test.name].append(test)
    found: dict[str, list[_Test]] = defaultdict(list)
    for name, group in namesakes.items():
        # A shard lists another shard's tests as skipped. That makes no second test.
        distinct = [test for test in group if test.is_node or not _is_skipped(test.element)]
        several_files = len({_file_name(test.element) for test in distinct}) > 1
        several_suites = len({test.suites for test in distinct}) > 1
        seen: Counter[str] = Counter()
        for test in group:
            parts = [_file_name(test.element)] if several_files else []
            if several_suites:
                parts += test.suites
            title = "::".join(filter(None, (*parts, name)))
            seen[title] += 1
            if test.is_node and seen[title] > 1:  # Node never repeats a test.
                title += f"#{seen[title]}"
            with file.at(f"testcase {quoted(test.element.get('name'))}"):
                found[tool.id_for_title(title)].append(test)
    return found


def _file_name(test: Element) -> str:
    """Without its folders, which differ from one machine to the next."""
    return re.split(r"[/\\]", test.get("file", ""))[-1]


def _has_failure(element: Element) -> bool:
    return any(child.tag in _FAILURES for child in element)


def _is_skipped(test: Element) -> bool:
    marked = test.get("status") in ("notrun", "skipped", "disabled")
    return not _has_failure(test) and (marked or test.find("skipped") is not None)


def _result(run: _Test, name: str, trial: int) -> Result:
    test = run.element
    evidence = tuple(
        Evidence(tool.PASSED, child.tag.lower(), _reason(child))
        for child in test
        if child.tag in (*_FAILURES, *_RETRIES, "skipped")
    )
    if run.retries:
        earlier = f"{counted(run.retries, 'earlier attempt')} failed"
        evidence += (Evidence(tool.PASSED, "flakyfailure", earlier),)
    if _is_skipped(test):  # With no score it is not applicable, unless the baseline has one.
        return Result(name, trial, evidence=evidence)
    failed = _has_failure(test) or test.get("status") in ("fail", "failed")
    scores: tool.Scores = {tool.PASSED: 0 if failed else UNIT}
    if (time := test.get("time", "")).strip():
        scores[metrics.ELAPSED] = _milliseconds(time)
    return Result(name, trial, scores=scores, evidence=evidence)


def _reason(element: Element) -> str:
    reason = element.get("message") or element.text or ""
    return reason.strip()[:_LONGEST_REASON] or element.tag


def _milliseconds(seconds: str) -> int | None:
    """Some Java runners write the time as their locale does: 1,234.5 or 0,25."""
    try:
        number = Decimal(seconds.replace(",", "" if "." in seconds else "."))
    except ArithmeticError:
        raise ValueError(f"the time must be a number of seconds, not {quoted(seconds)}") from None
    return tool.measured(number, 1000)


def _reasons_incomplete(root: Element, suites: list[Element], comments: list[str]) -> Iterator[str]:
    # When a test fails after its subtests passed, Node only counts that in its totals. They leave
    # out a failing test that is marked todo, which it lists as both skipped and failed.
    counted_tests = (test for test in root.iter("testcase") if test.find("skipped") is None)
    if any(map(_NODE_FAILED.fullmatch, comments)) and not any(map(_has_failure, counted_tests)):
        yield "its totals count failures, but it lists none"
    for suite in suites:
        name, tests = f"suite {quoted(suite.get('name', ''))}", suite.findall("testcase")
        if any(not test.get("name", "").strip() for test in tests):
            yield f"{name} has a test with no name, as when a run is interrupted"
        if suite.find("testcase/error[@message='collection failure']") is not None:
            yield f"{name} has tests that could not be collected"
        if _has_failure(suite):
            yield f"{name} failed outside its tests"
        if suite.find("testsuite") is not None:
            continue
        stated = {key: _count(suite, key) for key in ("tests", "failures", "errors")}
        # pytest counts subtests too, though it lists none of them.
        if stated["tests"] > len(tests) and not _is_pytest(root, suite):
            yield f"{name} counts {counted(stated['tests'], 'test')}, but lists {len(tests):,}"
        failed = any(child.tag in (*_FAILURES, *_RETRIES) for test in tests for child in test)
        if stated["failures"] + stated["errors"] and not failed:
            yield f"{name} counts failures, but lists none"


def _count(suite: Element, key: str) -> int:
    given = suite.get(key, "").strip()
    return int(given) if given.isdecimal() and len(given) < 10 else 0
