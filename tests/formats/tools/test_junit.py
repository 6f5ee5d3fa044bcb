import subprocess
import sys
from pathlib import Path

import pytest

from tests.formats.tools.files import cases, junit, notes, scores
from tests.support import refused, write

PASSES, SKIPS = '<testcase name="{}"/>'.format, '<testcase name="{}"><skipped/></testcase>'.format


def test_what_pytest_writes(book):
    write(
        "test_api.py",
        """
        import pytest
        def test_up(record_property): record_property("critical", True)
        def test_down(): assert 0
        def test_broken(absent): pass
        @pytest.mark.skip
        def test_later(): pass
        """,
    )
    subprocess.run([sys.executable, "-m", "pytest", "--junitxml=a.xml"], capture_output=True)
    book.ingest("a.xml")
    wanted = {"up": 1, "down": 0, "broken": 0, "later": "n/a"}
    assert scores(book, "a", "passed") == {f"test_api::test_{k}": v for k, v in wanted.items()}
    assert cases(book)["test_api::test_up"].critical


def test_a_skip_blocks_only_what_the_baseline_ran(lite):
    lite.ingest(junit("ran", PASSES("a"), PASSES("b")))
    lite.ingest(*(junit(name, PASSES("a"), SKIPS("b")) for name in ("skips", "also")))
    assert not lite.gate("skips", baseline="ran").passed
    assert lite.gate("also", baseline="skips").passed


def test_repeats_retries_nesting_and_times(lite):
    flaky = '<testcase name="t" time="1,234.5"><flakyFailure/></testcase>'
    inner = f'<testsuite name="in">{flaky}</testsuite>'
    again = '<testcase name="a" time="0,25"><error/></testcase>'
    lite.ingest(junit("x", PASSES("a"), again, inner, '<testcase name="off" status="notrun"/>'))
    assert scores(lite, "x", "passed") == {"api::a": [1, 0], "in::t": 1, "api::off": "n/a"}
    assert scores(lite, "x", "elapsed_ms")["in::t"] == 1_234_500
    assert scores(lite, "x", "elapsed_ms")["api::a"] == ["n/a", 250]


@pytest.mark.parametrize(("encoding", "stated"), [("utf-16", "utf-8"), ("gbk", "gbk")])
def test_other_encodings(lite, encoding, stated):
    text = f'<?xml version="1.0" encoding="{encoding}"?><testsuite>{PASSES("退款")}</testsuite>'
    Path("a.xml").write_bytes(text.encode(encoding))
    lite.ingest("a.xml", encoding=stated)
    assert list(cases(lite)) == ["退款"]


@pytest.mark.parametrize(
    ("suite", "more", "cause"),
    [
        ('tests="2"', "", "counts 2 tests, but lists 1"),
        ('errors="1"', "", "counts failures, but lists none"),
        ("", '<testcase time="0.000"/>', "interrupted"),
        ("", '<testcase name="m"><error message="collection failure"/></testcase>', "collected"),
        ("", "<error/>", "failed outside its tests"),
    ],
)
def test_an_unfinished_run_is_refused(lite, suite, more, cause):
    with refused("incomplete", cause):
        lite.ingest(junit("x", PASSES("a"), more, suite=suite))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<!DOCTYPE t [<!ENTITY e "x">]><testsuite><testcase name="&e;"/></testsuite>', "entities"),
        ("<testsuite>\n<testcase", "line 2"),
        ("<coverage/>", "the root is <coverage>"),
        ("<testsuites/>", "no per-case results"),
    ],
)
def test_files_that_cannot_be_used_say_why(lite, text, cause):
    with refused("JUnit XML", cause):
        lite.ingest(write("a.xml", text))


FAILS = '<testcase name="{}"><failure/></testcase>'.format
RENAMED_PYTEST = (
    'name="api" errors="0" failures="0" skipped="0" tests="{}" time="1" timestamp="t" hostname="h"'
).format


def test_attempts_that_pytest_ran_again_are_not_passes(lite):
    broken = PASSES("broken"), PASSES("broken"), FAILS("broken")
    done = lite.ingest(junit("x", *broken, PASSES("flaky") * 2, suite=RENAMED_PYTEST(2)))
    assert scores(lite, "x", "passed") == {"api::broken": 0, "api::flaky": 1}
    assert "the last attempt counts: api::broken, api::flaky" in notes(done)


def test_repeats_that_pytest_counts_are_trials(lite):
    lite.ingest(junit("x", PASSES("a"), FAILS("a"), suite='name="pytest" tests="2"'))
    assert scores(lite, "x", "passed") == {"pytest::a": [1, 0]}


def test_subtests_and_teardown_errors_under_another_suite_name(lite):
    write(
        "test_api.py",
        """
        import unittest, pytest
        @pytest.fixture
        def leaky():
            yield
            raise OSError
        def test_twice(leaky): assert 0
        class TestMany(unittest.TestCase):
            def test_all(self):
                for n in range(3):
                    with self.subTest(n): pass
        """,
    )
    options = "--junitxml=a.xml", "-o", "junit_suite_name=api"
    subprocess.run([sys.executable, "-m", "pytest", *options], capture_output=True)
    lite.ingest("a.xml")
    wanted = {"test_api::test_twice": 0, "test_api.TestMany::test_all": 1}
    assert scores(lite, "a", "passed") == wanted


def node_test(name, passes=True, more=""):
    inside = "" if passes else "<failure/>"
    return f'<testcase name="{name}" classname="test" {more}>{inside}</testcase>'


def test_tests_of_one_name_in_different_suites_are_different_cases(lite):
    def run(name, working):
        suites = (
            f'<testsuite name="{topic}"><testsuite name="en">'
            f"{node_test('answers', topic == working)}</testsuite></testsuite>"
            for topic in ("refunds", "shipping")
        )
        return write(f"{name}.xml", f"<testsuites>{''.join(suites)}{node_test('up')}</testsuites>")

    lite.ingest(run("a", "refunds"), run("b", "shipping"))
    wanted = {"refunds::en::test::answers": 0, "shipping::en::test::answers": 1, "test::up": 1}
    assert scores(lite, "b", "passed") == wanted
    assert [drop.case_id for drop in lite.regressions(metrics=["passed"])] == [next(iter(wanted))]


def test_node_never_repeats_a_test(lite):
    filed = (node_test("b", more=f'file="/ci/{name}.js"') for name in "xy")
    lite.ingest(junit("x", node_test("a"), node_test("a", passes=False), *filed))
    wanted = {"test::a": 1, "test::a#2": 0, "x.js::test::b": 1, "y.js::test::b": 1}
    assert scores(lite, "x", "passed") == wanted


def test_a_failure_that_node_only_counts_is_not_lost(lite):
    todo = '<testcase name="todo" classname="test"><skipped/><failure/></testcase>'
    with refused("incomplete", "totals count failures"):
        lite.ingest(junit("x", node_test("child"), todo, "<!-- fail 1 -->"))
    assert lite.ingest(junit("x", node_test("child"), "<!-- fail 0 -->")).runs


def test_a_test_that_another_shard_skipped_is_one_case(lite):
    test = '<testsuite name="{}"><testcase classname="c" name="t">{}</testcase></testsuite>'.format
    lite.ingest(junit("x", test("one", "<skipped/>"), test("two", "")))
    assert scores(lite, "x", "passed") == {"c::t": 1}
