"""Files from the tools themselves that are easy to misread."""

import pytest

from tests.formats.tools.files import cases, notes, scores


@pytest.fixture
def traps(data):
    return data / "tools" / "traps"


@pytest.mark.parametrize(
    ("baseline", "candidate"),
    [
        ("deepeval/before.json", "deepeval/after.json"),
        ("deepeval/ok.json", "deepeval/crash.json"),
        ("ragas/wrapped1.csv", "ragas/wrapped2.csv"),
    ],
)
def test_the_worse_run_blocks(lite, traps, baseline, candidate):
    lite.ingest(traps / baseline, name="old")
    lite.ingest(traps / baseline, name="same")
    lite.ingest(traps / candidate, name="new")
    assert lite.gate("same", baseline="old").passed
    assert not lite.gate("new", baseline="old").passed


@pytest.mark.parametrize(
    ("file", "metric", "wanted"),
    [
        ("deepeval/only.json", "passed", [0]),
        ("deepeval/crash.json", "error", [0, 1]),
        ("promptfoo/similar-crash.json", "near", [None]),
        ("promptfoo/similar-openai.json", "near", [None]),
        ("promptfoo/scoring-crash.json", "overall", [None]),
        ("promptfoo/strip-GRADING_RESULT.json", "passed", [1, 0]),
        ("promptfoo/strip-GRADING_RESULT.json", "error", [0, 0]),
        ("promptfoo/per-test-repeat.json", "passed", [[1, 1, 1], 1]),
        ("junit/rerun.xml", "passed", [0]),
        ("junit/sub.xml", "passed", [1]),
        ("ragas/wrapped1.csv", "faithfulness", [0.9]),
        ("inspect/meta-critical.eval", "grade", [1]),
        ("inspect/meta-tags.eval", "grade", [1]),
        ("inspect/lowercase.eval", "grade", [1, 0]),
        ("inspect/excluded.eval", "grade", [1, None]),
    ],
)
def test_scores(lite, traps, file, metric, wanted):
    lite.ingest(traps / file, name="run")
    assert sorted(scores(lite, "run", metric).values(), key=str) == sorted(wanted, key=str)


def test_uneven_repeats_pass_against_themselves(lite, traps):
    for name in ("old", "new"):
        lite.ingest(traps / "promptfoo" / "per-test-repeat.json", name=name)
    assert lite.gate("new", baseline="old").passed


def test_derived_metrics_are_mentioned(lite, traps):
    assert "each test: twice" in notes(lite.ingest(traps / "promptfoo" / "basic.json"))


def test_node_tests_of_one_name_are_two_cases_and_one_regressed(lite, traps):
    lite.ingest(traps / "junit" / "node20-1.xml", traps / "junit" / "node20-2.xml")
    assert list(cases(lite)) == ["refunds::test::answers", "shipping::test::answers"]
    dropped = [drop.case_id for drop in lite.regressions(metrics=["passed"])]
    assert dropped == ["refunds::test::answers"]


@pytest.mark.parametrize(("run", "wanted"), [("seven", 1), ("close", 0.5)])
def test_trec_runs(lite, traps, run, wanted):
    lite.add_cases(traps / "trec" / "qrels.txt")
    lite.ingest(traps / "trec" / f"{run}.run")
    assert scores(lite, run, "reciprocal_rank") == {"1": wanted}
