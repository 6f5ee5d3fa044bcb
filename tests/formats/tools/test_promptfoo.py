import pytest

from tests.formats.tools.files import cases, grade, notes, promptfoo, scores
from tests.formats.tools.files import promptfoo_row as row
from tests.support import refused, write_json, write_rows


def test_json_and_json_lines_are_the_same_run(book):
    test = {"metadata": {"caseId": "退款", "critical": True, "tags": ["billing"], "lang": "zh"}}
    response = {"output": "30 天", "metadata": {"contexts": ["退款期限为 30 天"]}}
    given = row("Refunds", grade("recall", 0.5), grade("tone", 1), test=test, response=response)
    book.ingest(promptfoo("a", given), write_rows("b.jsonl", given))
    [result], case = book.run("a").results, cases(book)["退款"]
    wanted = {"recall": 0.5, "tone": 1, "overall": 0.75, "passed": 1, "elapsed_ms": 40}
    assert (result.scores, result.answer) == (wanted | {"error": 0}, "30 天")
    assert (case.question, case.critical) == ("Refunds?", True)
    assert case.tags == {"billing": "true", "lang": "zh"}
    assert book.run("a").digest == book.run("b").digest


@pytest.mark.parametrize("title", [None, "Row #1"])
def test_an_unnamed_test_is_known_by_its_vars_but_not_its_context(lite, title):
    def asked(question, context, score):
        return row(title, grade("m", score), variables={"query": question, "context": context})

    first = lite.ingest(promptfoo("a", asked("x", "old", 1), asked("y", "old", 0)))
    lite.ingest(promptfoo("b", asked("y", "new", 0), asked("x", "new", 1)))
    assert scores(lite, "a", "m") == scores(lite, "b", "m")
    assert "no id for 2 cases" in notes(first)


def test_repeats_are_trials_and_expanded_vars_are_cases(lite):
    rows = [
        row("ship", grade("m", score), variables={"question": "Cost?", "region": region}, testIdx=n)
        for n, (region, score) in enumerate([("EU", 1), ("EU", 0.5), ("US", 0.25), ("US", 1)])
    ]
    lite.ingest(promptfoo("a", *reversed(rows)))
    assert scores(lite, "a", "m") == {"ship[region=EU]": [1, 0.5], "ship[region=US]": [0.25, 1]}
    assert {case.family_id for case in cases(lite).values()} == {"ship"}


def test_equal_vars_under_other_assertions_are_not_repeats(lite):
    rows = [row(None, test={"assert": [{"type": "contains", "value": word}]}) for word in "ab"]
    lite.ingest(promptfoo("a", *rows))
    assert list(scores(lite, "a", "recall").values()) == [1, 1]


def test_each_provider_and_prompt_is_a_run(lite):
    columns = [("a:1", "short"), ("a:1", "long"), ("b", "{{q}} one"), ("b", "{{q}} two")]
    rows = [
        row("c", promptIdx=n, provider={"id": provider}, prompt={"label": label})
        for n, (provider, label) in enumerate(columns)
    ]
    names = [run.name for run in lite.ingest(promptfoo("x", *rows)).runs]
    assert names == ["x-a-1-short", "x-a-1-long", "x-b-prompt1", "x-b-prompt2"]


def test_a_failed_assertion_is_a_score_and_a_failed_provider_is_an_error(lite):
    failed = row("failed", grade("m", 0, "Expected 30"), error="Expected 30", failureReason=1)
    down = row("down", error="timed out", gradingResult=None, namedScores={}, score=0)
    lite.ingest(promptfoo("a", failed, down))
    assert [result.status for result in lite.run("a").results] == ["error", "ok"]
    assert scores(lite, "a", "overall") == {"down": None, "failed": 0}


@pytest.mark.parametrize(
    "crash",
    [
        grade("m", 0, "Custom function threw error: boom"),
        grade("m", 0, "Python code execution failed: boom"),
        grade("m", 0, "Could not extract JSON from llm-rubric response"),
        grade("m", 0, "anything", metadata={"graderError": True}),
        grade("m", None),
        grade("m", 0.5, componentResults=[grade("n", 1), grade("n", 0, "API error: 429")]),
    ],
)
def test_a_crashed_grader_is_unmeasured_as_is_all_that_rests_on_it(lite, crash):
    given = row("c", crash, grade("sound", 0, "The answer reports an API error"))
    given["namedScores"]["derived"] = 0.2
    lite.ingest(promptfoo("a", given))
    found = lite.run("a").results[0].scores
    assert [found[m] for m in ("m", "derived", "overall", "passed")] == [None] * 4
    assert found["sound"] == 0


def test_a_named_score_does_not_replace_the_readers_own(lite):
    lite.ingest(promptfoo("a", row("c", grade("cost", 1), cost=0.002)))
    assert (scores(lite, "a", "cost"), scores(lite, "a", "named.cost")) == ({"c": 0.002}, {"c": 1})


def test_a_cached_answer_has_no_latency(lite):
    lite.ingest(promptfoo("a", row("c", response={"output": "x", "cached": True})))
    assert "elapsed_ms" not in lite.run("a").metrics


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"config": {"tests": [{"description": "a"}, {"description": "b"}]}}, "results for b"),
        ({"config": {"tests": [{"vars": {"question": ["a?", "b?"]}}]}}, "after 1 of 2 tests"),
        ({"runtimeOptions": {"repeat": 2}}, "lacks results for a"),
    ],
)
def test_a_filtered_run_is_refused_even_as_the_first(lite, more, cause):
    with refused("incomplete", cause, "--partial"):
        lite.ingest(promptfoo("x", row("a"), **more))


def test_filtered_shards_make_up_a_run(lite):
    config = {"tests": [{"description": name} for name in "abc"]}
    files = [promptfoo(name, row(name), config=config) for name in "ab"]
    lite.ingest(*files, name="all", partial=True)
    assert [result.status for result in lite.run("all").results] == ["ok", "ok", "missing"]


def test_version_2_takes_descriptions_from_its_table(lite):
    rows = [{"vars": {"body": text}, "success": True, "score": 1} for text in ("はい", "いいえ")]
    body = [{"description": "no", "vars": ["いいえ"]}, {"description": "yes", "vars": ["はい"]}]
    table = {"head": {"vars": ["body"]}, "body": body}
    lite.ingest(write_json("a.json", {"version": 2, "results": rows, "stats": {}, "table": table}))
    assert {c.id: c.question for c in cases(lite).values()} == {"yes": "はい", "no": "いいえ"}


def test_faults_name_the_format_version_and_place(lite):
    with refused("promptfoo", "$.results.version", "versions 2 and 3 can be read, not 4"):
        lite.ingest(promptfoo("a", row("c"), version=4))
    with refused("promptfoo output version 3", "$.results.results[1]", "'high'"):
        lite.ingest(promptfoo("a", row("b"), row("c", score="high")))
    with refused("$.results.results[0].success"):
        lite.ingest(promptfoo("a", row("c", success="yes")))
    with refused("no per-case results"):
        lite.ingest(promptfoo("a"))


def test_a_context_is_no_part_of_the_id_whatever_the_other_var_is_called(lite):
    for name in "ab":
        lite.ingest(promptfoo(name, row(None, variables={"topic": "fees", "context": name})))
    assert len(cases(lite)) == 1


def test_a_new_id_for_an_unnamed_test_draws_a_warning(lite):
    lite.ingest(promptfoo("a", row(None, variables={"question": "Fee?"})))
    change = lite.add_cases(write_rows("cases.jsonl", {"id": "fee", "question": "Fee?"}))
    assert "asks the same" in change.warnings[0]


def measuring(kind, reason):
    return grade("near", 0, reason, assertion={"type": kind, "metric": "near"})


@pytest.mark.parametrize(
    ("kind", "reason", "wanted"),
    [
        ("similar", "quota exceeded", None),
        ("not-similar:dot", "429 from the embedder", None),
        ("similar", "None of the provided values met the similarity threshold", None),
        ("context-recall", "socket hang up", None),
        ("llm-rubric", "OpenAI API key is not set.", None),
        ("similar", "Similarity 0.00 is less than threshold 0.75", 0),
        ("context-relevance", "Context relevance 0.00 is < 0.5", 0),
        ("classifier", "Classification polite has score 0.00 < 0.5", 0),
        ("llm-rubric", "quota exceeded is not an answer", 0),
    ],
)
def test_a_provider_that_failed_to_measure_is_told_from_a_real_0(lite, kind, reason, wanted):
    lite.ingest(promptfoo("a", row("t", measuring(kind, reason))))
    assert scores(lite, "a", "near") == scores(lite, "a", "passed") == {"t": wanted}


@pytest.mark.parametrize("reason", ["Scoring function error: down", "Assertion aggregation error"])
def test_a_crashed_scoring_function_leaves_only_the_named_scores(lite, reason):
    result = {"pass": False, "score": 0, "reason": reason, "componentResults": [grade("m", 1)]}
    lite.ingest(
        promptfoo("a", row("t", grade("m", 1), gradingResult=result, score=0, success=False))
    )
    found = lite.run("a").results[0].scores
    assert (found["m"], found["overall"], found["passed"]) == (1, None, None)


def test_stripped_grading_results_and_answers(lite):
    def stripped(title, error, reason, **more):
        failed = {"gradingResult": None, "error": error, "failureReason": reason}
        return row(title, grade("m", 0), **failed | more)

    done = lite.ingest(
        promptfoo(
            "a",
            row(
                "good", grade("m", 1), gradingResult=None, response={"output": "[output stripped]"}
            ),
            stripped("wrong", 'Expected output to contain "x"', 1, namedScores={}),
            stripped("grader", "Custom function threw error: x", 1),
            stripped("embedder", "quota", 1, test={"assert": [{"type": "similar"}]}),
            stripped("provider", "502", 2),
        )
    )
    wanted = {"good": 1, "wrong": 0, "grader": None, "embedder": None, "provider": None}
    assert scores(lite, "a", "passed") == wanted
    assert [r.case_id for r in lite.run("a").results if r.status == "error"] == ["provider"]
    assert {result.answer for result in lite.run("a").results} == {"An answer.", None}
    assert "grading results were stripped" in notes(done)


def test_tests_with_stripped_vars_and_no_description_are_not_taken_for_repeats(lite):
    bare = row(None, testCase={}, vars={})
    with refused("cannot be told apart", "PROMPTFOO_STRIP_TEST_VARS"):
        lite.ingest(promptfoo("a", bare, bare, runtimeOptions={"repeat": 1}))
    lite.ingest(promptfoo("a", bare, bare, runtimeOptions={"repeat": 2}))
    assert len(lite.run("a").results) == 2


@pytest.mark.parametrize(
    "usual", [{"runtimeOptions": {"repeat": 2}}, {"defaultTest": {"options": {"repeat": 2}}}]
)
def test_a_test_can_have_its_own_number_of_repeats(lite, usual):
    own = {"once": {"options": {"repeat": 1}}, "usual": {}, "thrice": {"options": {"repeat": 3}}}
    config = {"tests": [{"description": title} | test for title, test in own.items()]} | usual

    def run(*titles):
        rows = (row(title, test=own[title]) for title in titles)
        return promptfoo("a", *rows, config=config, **usual)

    with refused("lacks results for thrice"):
        lite.ingest(run("once", "usual", "usual", "thrice", "thrice"))
    lite.ingest(run("once", "usual", "usual", "thrice", "thrice", "thrice"))
    assert scores(lite, "a", "passed") == {"once": 1, "usual": [1, 1], "thrice": [1, 1, 1]}


def test_derived_metrics_are_said_to_be_left_out(lite):
    config = {"derivedMetrics": [{"name": "f1", "value": "2 * recall"}]}
    done = lite.ingest(promptfoo("a", row("t"), config=config))
    assert "derivedMetrics are left out" in notes(done)
    assert "each test: f1" in notes(done)
