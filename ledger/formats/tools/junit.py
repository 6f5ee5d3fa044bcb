"""JUnit XML: each test is a case with the metric `passed`."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring
from msgspec.structs import replace

from ledger.formats.parsing.source import Source
from ledger.formats.tools import tool_run as tool
from ledger.formats.tools.tool_run import ToolFile, ToolRun
from ledger.model import limits, metrics
from ledger.model.names import counted, listed, quoted
from ledger.model.numbers import UNIT
from ledger.model.runs import Evidence, Result, RunFile

_SUITES = "testsuites", "testsuite"
_FAILURES = "failure", "error"
_RETRIES = "flakyFailure", "flakyError"  # Attempts that failed before one passed.
_LONGEST_REASON = 2_000


def read_junit(source: Source) -> list[RunFile]:
    file = ToolFile(source, "JUnit XML")
    root = _parse(file)
    suites = [element for element in root.iter() if element.tag in _SUITES]
    tests: dict[str, list[Element]] = defaultdict(list)
    for suite in suites:
        for test in suite.findall("testcase"):
            if test.get("name", "").strip():
                with file.at(f"testcase {quoted(test.get('name'))}"):
                    tests[_test_id(suite, test)].append(test)
    run, skipped = ToolRun(file), []
    for name, repeats in tests.items():
        ran = [test for test in repeats if not _is_skipped(test)]
        if not ran:
            skipped.append(name)
        for test in ran or repeats[:1]:
            with file.at(f"testcase {quoted(name)}"):
                given = {p.get("name", ""): p.get("value") for p in test.findall("*/property")}
                case = tool.described_case(name, None, given)
                run.add(case, _result(test, name, run.next_trial(name)))
    notes = [f"{counted(len(skipped), 'test')} skipped: {listed(skipped)}"] if skipped else []
    return [replace(run.finish(notes=notes), incomplete=next(_reasons_incomplete(suites), None))]


def _parse(file: ToolFile) -> Element:
    source = file.source
    if source.size > limits.LARGEST_DOCUMENT:
        raise file.error(f"over {limits.LARGEST_DOCUMENT // limits.MEBIBYTE} MiB: split it")
    try:
        # Use the encoding that the XML declares, unless the user passed --encoding.
        stated = source.options["encoding"] != "utf-8"
        root: Element = fromstring(source.whole_text() if stated else source.path.read_bytes())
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
    return root


def _test_id(suite: Element, test: Element) -> str:
    name = test.get("name", "").strip()
    owner = (test.get("classname") or suite.get("name") or "").strip()
    return tool.id_for_title(f"{owner}::{name}" if owner and owner != name else name)


def _is_skipped(test: Element) -> bool:
    marked = test.get("status") in ("notrun", "skipped", "disabled")
    failed = any(child.tag in _FAILURES for child in test)
    return not failed and (marked or test.find("skipped") is not None)


def _result(test: Element, name: str, trial: int) -> Result:
    evidence = tuple(
        Evidence(tool.PASSED, child.tag.lower(), _reason(child))
        for child in test
        if child.tag in (*_FAILURES, *_RETRIES, "skipped")
    )
    if _is_skipped(test):  # With no score it is not applicable, unless the baseline has one.
        return Result(name, trial, evidence=evidence)
    failed = any(c.tag in _FAILURES for c in test) or test.get("status") in ("fail", "failed")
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


def _reasons_incomplete(suites: list[Element]) -> Iterator[str]:
    for suite in suites:
        name, tests = f"suite {quoted(suite.get('name', ''))}", suite.findall("testcase")
        if any(not test.get("name", "").strip() for test in tests):
            yield f"{name} has a test with no name, as when a run is interrupted"
        if suite.find("testcase/error[@message='collection failure']") is not None:
            yield f"{name} has tests that could not be collected"
        if any(child.tag in _FAILURES for child in suite):
            yield f"{name} failed outside its tests"
        if suite.find("testsuite") is not None:
            continue
        stated = {key: _count(suite, key) for key in ("tests", "failures", "errors")}
        # pytest counts subtests too, though it lists none of them.
        if stated["tests"] > len(tests) and suite.get("name") != "pytest":
            yield f"{name} counts {counted(stated['tests'], 'test')}, but lists {len(tests):,}"
        failed = any(child.tag in (*_FAILURES, *_RETRIES) for test in tests for child in test)
        if stated["failures"] + stated["errors"] and not failed:
            yield f"{name} counts failures, but lists none"


def _count(suite: Element, key: str) -> int:
    given = suite.get(key, "").strip()
    return int(given) if given.isdecimal() and len(given) < 10 else 0
