import pytest

from tests.formats.tools.files import NAN, cases, deepeval, metric, notes, scores
from tests.formats.tools.files import deepeval_case as case
from tests.support import refused, write_json


def test_wrapped_or_not_it_is_the_same_run(book):
    more = {"tags": ["billing"], "metadata": {"critical": True}, "completionTime": 0.53}
    one = case("refund", "多久?", metric("Answer Relevancy", 0.8), retrievalContext=["文"], **more)
    book.ingest(deepeval("a", one), deepeval("b", one, wrapped=True))
    wanted = {"Answer Relevancy": 0.8, "passed": 1, "elapsed_ms": 530, "error": 0}
    assert book.run("b").results[0].scores == wanted
    assert (cases(book)["refund"].critical, cases(book)["refund"].tags) == (
        True,
        {"billing": "true"},
    )
    assert book.run("a").digest == book.run("b").digest


@pytest.mark.parametrize("name", ["test_case_{}", "test_desk[tc{}]", "test_x[{}-gpt]", "test_all"])
def test_a_positional_or_shared_name_is_no_id(lite, name):
    def run(title, *asked):
        tests = (case(name.format(n), q, metric("m", len(q) / 4)) for n, q in enumerate(asked))
        return deepeval(title, *tests)

    lite.ingest(run("a", "x", "yy"), run("b", "yy", "x"))
    assert sorted(scores(lite, "a", "m").values()) == [0.25, 0.5]
    assert scores(lite, "a", "m") == scores(lite, "b", "m")


@pytest.mark.parametrize("broken", [metric("m", None, error="rate limit"), metric("m", NAN)])
def test_a_failed_metric_is_unmeasured(lite, broken):
    lite.ingest(deepeval("a", case("c", "q", broken, metric("n", 1))))
    assert lite.run("a").results[0].scores == {"m": None, "n": 1, "passed": None, "error": 0}


def test_one_input_under_other_metrics_is_one_result_and_else_a_trial(lite):
    given = [("test_a[t0]", "m", 1), ("test_b[t0]", "n", 0), ("test_a[t1]", "m", 0.75)]
    lite.ingest(deepeval("a", *(case(name, "q", metric(m, score)) for name, m, score in given)))
    assert [result.scores for result in lite.run("a").results] == [
        {"m": 1, "n": 0, "passed": 0, "error": 0},
        {"m": 0.75, "passed": 1, "error": 0},
    ]


def test_direction_comes_from_threshold_and_success(lite):
    given = [metric("Bias", 0.1, success=True), metric("Tie", 0.5), metric("Error Rate", 0.9)]
    given.append(metric("Toxicity", 0, threshold=0, strictMode=True))
    done = lite.ingest(deepeval("a", case("c", "q", *given)))
    lower = {name for name, low in done.runs[0].lower_is_better.items() if low}
    assert lower == {"Bias", "Toxicity"}
    assert "does not show which way is better for Tie" in notes(done)


def test_a_metric_that_turned_round_is_refused(lite):
    lite.ingest(deepeval("old", case("c", "q", metric("Bias", 0.1, success=True))))
    new = deepeval("new", case("c", "q", metric("Bias", 0.9)))
    with refused("'Bias'", "higher is better in this file, but lower in suite"):
        lite.ingest(new)
    assert lite.ingest(new, lower_is_better=["Bias"]).runs[0].lower_is_better["Bias"]


def test_conversations_components_and_old_field_names(lite):
    turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    talk = {"name": "conversational_test_case_0", "turns": turns, "metricsData": [metric("m", 1)]}
    old = {"name": "old", "input": "q", "metricsMetadata": [{"metric": "m", "score": 0.5}]}
    spans = {"retrieverSpans": [{"name": "search", "metricsData": [metric("m", 0.25)]}]}
    lite.ingest(
        deepeval("a", old, case("traced", "r", trace=spans), conversationalTestCases=[talk])
    )
    assert list(scores(lite, "a", "m").values()) == [1, 0.5, "n/a"]
    assert scores(lite, "a", "search.m")["traced"] == 0.25
    assert [one.question for one in cases(lite).values()] == ["Hi", "q", "r"]


def test_files_that_cannot_be_used_say_why(lite):
    with refused("no per-case results, only a link"):
        lite.ingest(write_json("a.json", {"testRunLink": "https://example.com/run"}))
    with refused("incomplete", "counts 3 tests, but holds 1"):
        lite.ingest(deepeval("a", case("c", "q", metric("m", 1)), testFailed=2))
    with refused("DeepEval", "$.testRunData.testCases[0]", "a metric has no name"):
        lite.ingest(deepeval("a", case("c", "q", metric("", 1)), wrapped=True))
    with refused("no test case has a metric's result"):
        lite.ingest(deepeval("a", case("c", "q")))


@pytest.mark.parametrize(
    "judged",
    [
        lambda ok: {"expectationsData": {"success": ok, "score": int(ok)}},
        lambda ok: {"classifications": [{"name": "topic", "success": ok}]},
        lambda ok: {},
    ],
)
def test_a_failed_test_counts_also_with_no_metric(lite, judged):
    def run(name, ok):
        secret = case("secret", "Password?", success=ok, **judged(ok))
        return deepeval(name, case("fee", "Fee?", metric("m", 1)), secret)

    lite.ingest(run("a", True), run("b", False))
    assert scores(lite, "b", "passed") == {"fee": 1, "secret": 0}
    assert not lite.gate("b", baseline="a").passed


def test_expectations_alone_are_a_run_with_trials_and_a_broken_one_is_unmeasured(lite):
    given = [{"success": True}, {"success": False}, {"success": False, "error": "rate limit"}]
    tests = (case("t", "q", success=one["success"], expectationsData=one) for one in given)
    lite.ingest(deepeval("a", *tests))
    assert scores(lite, "a", "passed") == {"t": [1, 0, None]}


def test_a_trace_that_errored_is_an_error_but_a_caught_error_is_not(lite):
    def run(name, status):
        tool = {"name": "search", "status": "ERRORED", "error": "backend down"}
        trace = {"status": status, "toolSpans": [tool]}
        steady = case("steady", "r", metric("m", 1))
        return deepeval(name, case("c", "q", metric("m", 1), trace=trace), steady)

    lite.ingest(run("caught", "SUCCESS"), run("crashed", "ERRORED"))
    assert lite.run("caught").results[0].status == "ok"
    crashed = lite.run("crashed").results[0]
    assert (crashed.status, crashed.error, crashed.scores["m"]) == ("error", "backend down", None)
    assert not lite.gate("crashed", baseline="caught").passed


def test_a_crash_is_kept_when_tests_of_one_case_are_merged(lite):
    crashed = case("test_b[t0]", "q", trace={"status": "ERRORED"})
    lite.ingest(deepeval("a", case("test_a[t0]", "q", metric("m", 1)), crashed))
    assert [result.status for result in lite.run("a").results] == ["error"]
