import subprocess
import sys
from pathlib import Path

import pytest

from tests.formats.tools.files import cases, junit, scores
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
