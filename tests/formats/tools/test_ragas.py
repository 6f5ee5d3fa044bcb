import pytest

from ledger.formats.detect import read_content
from ledger.formats.parsing.source import Source
from tests.formats.tools.files import cases, notes, scores
from tests.support import refused, write, write_json, write_rows


def test_old_and_new_names_in_any_container_are_the_same_run(book):
    row = {"user_input": "多久?", "retrieved_contexts": ["甲, 乙", "丙"], "response": "30"}
    done = book.ingest(
        write_rows("a.jsonl", row | {"faithfulness": 0.5}),
        write_json("b.json", [row | {"faithfulness": 0.5}]),
        write(
            "c.csv", ",question,contexts,answer,faithfulness\n0,多久?,\"['甲, 乙', '丙']\",30,0.5"
        ),
        write(
            "d.csv",
            "user_input;retrieved_contexts;response;faithfulness\n多久?;['甲, 乙' '丙'];30;0,5",
        ),
    )
    assert len({run.digest for run in book.runs()}) == 1
    assert set(book.run("d").metrics) == {"faithfulness", "error"}
    assert "no id for 1 case" in notes(done)


@pytest.mark.parametrize(
    ("cell", "passages"),
    [("['a, b'\n 'c']", ["a, b", "c"]), ("One, two; three", ["One, two; three"]), ("[]", [])],
)
def test_contexts_are_neither_joined_nor_split(cell, passages):
    path = write("a.csv", f'user_input,retrieved_contexts,m\nq,"{cell}",1\n')
    [result] = read_content(Source(path))[0].results
    assert [item.text for item in result.retrieved] == passages


def test_nan_is_unmeasured_and_a_numeric_reference_is_no_metric(lite):
    lite.ingest(
        write("a.csv", "id,user_input,response,reference,m\na,q,4,4,\nb,r,5,5,NaN\nc,s,6,7,0")
    )
    assert scores(lite, "a", "m") == {"a": None, "b": None, "c": 0}
    assert set(lite.run("a").metrics) == {"m", "error"}


def test_an_experiment_keeps_its_ids_flags_and_verdicts(lite):
    header = "id,question,response,retrieved_contexts,retrieved_context_ids,critical,topic,correct"
    lite.add_cases(write_rows("cases.jsonl", {"id": "007", "relevantDocumentIds": ["d2"]}))
    file = write("a.csv", f"{header}\n007,q,x,['a' 'b'],['d1' 'd2'],true,tax,fail")
    lite.ingest(file, add_cases=True)
    assert cases(lite)["007"].critical
    assert scores(lite, "a", "correct") == {"007": 0}
    assert scores(lite, "a", "reciprocal_rank") == {"007": 0.5}


def test_a_question_finds_the_suites_own_id(book):
    book.add_cases(write("cases.csv", "id,question,critical\nrefund,How long?,yes\nship,Where?,no"))
    done = book.ingest(write("a.csv", "user_input,m\nWhere?,1\nhow  long,0.5\nWhere?,0"))
    assert scores(book, "a", "m") == {"refund": 0.5, "ship": [1, 0]}
    assert "2 cases matched to the suite's by question" in notes(done)


def test_a_question_that_two_cases_share_finds_neither(lite):
    lite.add_cases(write("cases.csv", "id,question\na,Why?\nb,Why?"))
    with refused("not in suite"):
        lite.ingest(write("a.csv", "user_input,m\nWhy?,1"), partial=True)


def test_a_conversation_is_known_by_what_the_user_said(lite):
    for reply in "ab":
        turns = [{"content": "Hi", "type": "human"}, {"content": reply, "type": "ai"}]
        lite.ingest(write_rows(f"{reply}.jsonl", {"user_input": turns, "goal": 1}))
    assert [case.question for case in cases(lite).values()] == ["Hi"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("metric,score\nfaithfulness,1", "no per-case results"),
        ("faithfulness,context_recall\n1,0.5", "no per-case results"),
        ("user_input,response\nq,a", "no column holds scores"),
        ("user_input,m\nq,1\nr,0.5\ns,oops", "line 4, m: expected a plain number"),
        ("user_input,response,m\nq,a,1\nExported in May", "line 3: the row holds only"),
        ("user_input,m\nq,1\n,1", "line 3: the row has no question"),
    ],
)
def test_files_that_cannot_be_used_say_why(lite, text, cause):
    with refused("ragas", cause):
        lite.ingest(write("a.csv", text))


def test_its_metrics_of_faults_are_better_lower(lite):
    path = write("a.csv", "user_input,response,noise_sensitivity(mode=relevant)\nq,a,0.5\n")
    assert lite.ingest(path).runs[0].lower_is_better["noise_sensitivity(mode=relevant)"]


@pytest.mark.parametrize(
    ("cell", "wanted"),
    [
        ("MetricResult(value=0.9)", 0.9),
        ("MetricResult(value=1, reason='Cites (both), value=0')", 1),
        ('MetricResult(value=fail, reason="It\'s wrong")', 0),
        ("MetricResult(value=nan)", None),
        ("MetricResult(value=None, reason='timed out')", None),
    ],
)
def test_a_metric_result_is_its_value(lite, cell, wanted):
    quoted = cell.replace('"', '""')
    lite.ingest(write("a.csv", f'user_input,response,relevancy,faithfulness\nq,a,1,"{quoted}"'))
    assert list(scores(lite, "a", "faithfulness").values()) == [wanted]


def test_a_metric_result_that_falls_blocks_and_keeps_its_reason(lite):
    for name, value in (("a", 0.9), ("b", 0.1)):
        cell = f"MetricResult(value={value}, reason='One\\ntwo')"
        lite.ingest(write_rows(f"{name}.jsonl", {"user_input": "q", "faithfulness": cell}))
    assert not lite.gate("b", baseline="a").passed
    assert [item.text for item in lite.run("b").results[0].evidence] == ["One\ntwo"]
