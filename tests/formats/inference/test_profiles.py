"""Each platform's export, as small as its shape allows: one case that passed, and one crash."""

import csv
import io

import pytest

from ledger.formats.ids import id_for_input
from tests.formats.inference.files import column, lines, run, runs


def table(*rows):
    out = io.StringIO()
    writer = csv.DictWriter(out, list({name: None for row in rows for name in row}))
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


def span(trace, **fields):
    return {"id": "x", "_xact_id": "1", "span_id": "s", "root_span_id": trace} | fields


LANGSMITH = {"inputs.question": "Why?", "outputs.answer": "So.", "outputs.n": 3, "error": ""}
LANGSMITH |= {"feedback.tone": 0.5, "execution_time": 0.1, "example_id": "a", "id": "run-1"}
MLFLOW = {"trace_id": "tr-1", "tone/value": 0.5, "tone/rationale": "fine", "state": "OK"}
MLFLOW |= {"request": "{'question': 'Why?'}", "response": "So.", "request_time": 1798270112594}
MLFLOW |= {"expected_response/value": "4", "tags": "{'mlflow.traceName': 'x', 'topic': 'y'}"}
PHOENIX = {"example_id": "a", "repetition_number": 1, "output": "So.", "trace_id": "t"}
PHOENIX_CSV = PHOENIX | {"input": '{"question": "Why?"}', "reference_output": "{}"}
PHOENIX_CSV |= {"annotation_tone_label": "meh", "annotation_tone_score": 0.5}
PHOENIX_JSON = PHOENIX | {"input": {"question": "Why?"}, "reference_output": {"answer": 4}}
PHOENIX_JSON |= {"annotations": [{"name": "tone", "label": "pass", "score": 0.5, "metadata": {}}]}
LANGFUSE = {"id": "1", "traceId": "t", "experimentItemId": "a", "level": "DEFAULT", "input": "Why?"}
LANGFUSE |= {"output": "So.", "scores": [{"name": "tone", "value": 0.5, "dataType": "NUMERIC"}]}
BRAINTRUST = {"input": "Why?", "output": "So.", "scores": {"tone": 0.5}, "exc_info": None}
PYDANTIC = {"name": "a", "inputs": "Why?", "expected_output": None, "source_case_name": None}
PYDANTIC_OK = PYDANTIC | {"output": "So.", "task_duration": 0.1, "evaluator_failures": []}
PYDANTIC_OK |= {
    "scores": {"tone": {"name": "tone", "value": 0.5, "source": {"arguments": {"k": 1}}}}
}
PROMPTFOO = {"Description": "a", "question": "Why?", "[bot] {{question}}": "So.", "Status": "FAIL"}
PROMPTFOO |= {"Score": "0.50", "Named Scores": '{"tone":0.5}', "Grader Reason": "", "Comment": ""}

EXPORTS = {
    "LangSmith": table(
        LANGSMITH, LANGSMITH | {"example_id": "b", "error": "boom", "feedback.f": ""}
    ),
    "MLflow": table(MLFLOW, MLFLOW | {"request": "{'question': 'How?'}", "state": "ERROR"}),
    "Phoenix": table(PHOENIX_CSV, PHOENIX_CSV | {"example_id": "b", "error": "boom"}),
    "Phoenix JSON": [PHOENIX_JSON, PHOENIX_JSON | {"example_id": "b", "error": "boom"}],
    "Langfuse": {
        "data": [LANGFUSE, LANGFUSE | {"experimentItemId": "b", "level": "ERROR", "scores": []}]
    },
    "Braintrust": {
        "results": [BRAINTRUST, BRAINTRUST | {"input": "How?", "error": "boom", "scores": {}}]
    },
    "Braintrust events": {
        "events": [
            span("1", span_parents=["r"], scores={"tone": 0.5}, input={"input": "Why?"}),
            span("1", is_root=True, input="Why?", output="So.", origin={"id": "a"}),
            span("2", is_root=True, input="How?", error="boom", origin={"id": "b"}),
        ]
    },
    "pydantic-evals": {
        "cases": [PYDANTIC_OK],
        "failures": [
            PYDANTIC
            | {"name": "b", "inputs": "How?", "error_message": "boom", "error_stacktrace": ""}
        ],
    },
    "promptfoo": table(PROMPTFOO, PROMPTFOO | {"Description": "b", "Status": "ERROR"}),
}


@pytest.mark.parametrize("tool", EXPORTS)
def test_an_export_is_read_with_no_options(tool):
    found = run(EXPORTS[tool])
    fine, crashed = found.results
    assert found.facts["format"].split()[0] == tool.split()[0]
    assert fine.case_id == (id_for_input("Why?") if tool in ("MLflow", "Braintrust") else "a")
    assert (found.cases[fine.case_id].question, fine.answer) == ("Why?", "So.")
    assert (fine.status, crashed.status, column(found, "tone")[0]) == ("ok", "error", 0.5)
    assert set(found.metrics) <= {"tone", "execution_time", "task_duration", "overall", "passed"}


def test_a_declaration_outranks_a_profile():
    found = run(table(LANGSMITH), columns={"id": "caseId", "feedback.tone": "score"})
    assert (list(found.cases), column(found, "score")) == (["run-1"], [0.5])


def test_a_phoenix_annotation_with_only_a_label_is_a_grade():
    found = run(
        table(PHOENIX_CSV | {"annotation_tone_label": "incorrect", "annotation_tone_score": ""})
    )
    assert column(found, "tone") == [0]


def test_a_page_of_langfuse_items_is_incomplete():
    assert run({"data": [LANGFUSE], "meta": {"cursor": "next"}}).incomplete


def test_pydantic_repeats_are_trials_and_a_failed_evaluator_measures_nothing():
    first, second = (PYDANTIC_OK | {"name": f"a [{n}/2]", "source_case_name": "a"} for n in (1, 2))
    found = run({"cases": [first, second | {"evaluator_failures": [{"name": "judge"}]}]})
    assert [(result.case_id, result.trial) for result in found.results] == [("a", 1), ("a", 2)]
    assert column(found, "tone") == [0.5, None]


def test_azure_keeps_scores_and_drops_what_repeats_them():
    row = {"inputs.query": "Why?", "inputs.year": 2020, "outputs.response": "So.", "line_number": 0}
    row |= {
        "outputs.f1.f1_score": 0.5,
        "outputs.f1.f1_result": "pass",
        "outputs.f1.f1_threshold": 1,
    }
    row |= {"outputs.safety.violence": "Very low", "outputs.safety.violence_score": 0}
    found = run({"rows": [row], "metrics": {"f1.f1_score": 0.5}})
    assert list(found.metrics) == ["outputs.f1.f1_score", "outputs.safety.violence_score"]
    assert found.lower_is_better == {"outputs.safety.violence_score": True}


def test_each_filter_of_the_harness_is_a_metric_of_its_own():
    row = {"doc_id": 0, "doc": {"question": "Why?", "idx": 7}, "target": 4, "filtered_resps": ["4"]}
    row |= {"arguments": {"temperature": 0}, "filter": "strict", "exact_match": 0}
    one = run(lines(row, row | {"doc_id": 1}), "r.jsonl")
    assert (list(one.cases), list(one.metrics)) == (["0", "1"], ["exact_match"])
    two = run(lines(row, row | {"filter": "loose", "exact_match": 1}), "r.jsonl")
    assert (column(two, "strict.exact_match"), column(two, "loose.exact_match")) == ([0], [1])


def test_mt_bench_and_alpaca_eval_name_their_judges():
    turn = {"question_id": 7, "judge": ["j", "first"], "judgment": "x", "score": 9, "turn": 1}
    found = run(lines(turn, turn | {"turn": 2, "score": -1, "judge": ["j", "second"]}), "r.jsonl")
    assert (list(found.cases), column(found, "score"), found.judge) == (
        ["7/1", "7/2"],
        [9, None],
        "j",
    )
    row = {"instruction": "Why?", "output_2": "So.", "annotator": "j", "preference": 1.5}
    found = run([row | {"raw_completion": {"index": 0}}])
    assert (list(found.metrics), found.judge) == (["preference"], "j")


def test_promptfoos_csv_has_a_run_for_each_provider():
    outputs = "Status,Score,Named Scores,Grader Reason,Comment"
    new = f"q,[a] p,{outputs},[b] p,{outputs}\nWhy?,x,PASS,1.00,,,,y,FAIL,0.25,,no,"
    old = "q,[a] p,Grader Reason,Comment,[b] p,Grader Reason,Comment\n"
    old += "Why?,[PASS] (1.00) x,,,[FAIL] (0.25) y,no,"
    for text in (new, old):
        found = {one.variant: (column(one, "overall"), column(one, "passed")) for one in runs(text)}
        assert found == {"a": ([1], [1]), "b": ([0.25], [0])}


def test_promptfoo_tests_that_share_a_description_are_cases_of_their_own():
    rows = PROMPTFOO, PROMPTFOO | {"question": "How?", "Status": "pass"}
    found = run(table(*({name.upper(): cell for name, cell in row.items()} for row in rows)))
    assert (len(found.cases), column(found, "passed")) == (2, [0, 1])
