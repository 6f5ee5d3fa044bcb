from pathlib import Path

import pytest

from ledger.model import limits
from tests.formats.tools.files import (
    NAN,
    cases,
    inspect_eval,
    inspect_header,
    inspect_json,
    notes,
    sample,
    scores,
    zipfile,
)
from tests.support import refused, write_json


def test_json_deflate_and_zstandard_are_the_same_run(book):
    more = {"metadata": {"critical": True}, "store": {"contexts": ["文"]}, "total_time": 0.25}
    more["input"] = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "问"}]
    one = sample("007", more=more, match=0.5)
    deflated = inspect_eval("b", one, method=zipfile.ZIP_DEFLATED)
    book.ingest(inspect_json("a", one), deflated, inspect_eval("c", one))
    [result], case = book.run("c").results, cases(book)["007"]
    assert (result.scores, result.answer) == ({"match": 0.5, "elapsed_ms": 250, "error": 0}, "Yes.")
    assert (case.question, case.critical) == ("问", True)
    assert len({run.digest for run in book.runs()}) == 1


def test_every_kind_of_value_in_epochs(lite):
    given = ["C", "P", "I", "N", True, "no", "0.25", NAN, None, "unsure", [1]]
    lite.ingest(inspect_json("a", *(sample("c", n, m=value) for n, value in enumerate(given, 1))))
    assert scores(lite, "a", "m") == {"c": [1, 0.5, 0, 0, 1, 0, 0.25, None, None, None, None]}


def test_dict_scores_are_metrics_and_shared_keys_keep_their_scorer(lite):
    sound = sample("a", one={"recall": 1, "f1": "P", "mood": "calm"}, two={"f1": 0})
    done = lite.ingest(inspect_json("x", sound, sample("b", one=NAN, two={"f1": 1}, empty={})))
    assert [result.scores for result in lite.run("x").results] == [
        {"recall": 1, "one.f1": 0.5, "two.f1": 0, "error": 0},
        {"recall": None, "one.f1": None, "two.f1": 1, "error": 0},
    ]
    assert "no value is a number or C, P, I or N: mood" in notes(done)


@pytest.mark.parametrize(
    "more", [{"error": {"message": "boom"}}, {"invalidation": {"author": "x"}}]
)
def test_a_failed_sample_blocks(lite, more):
    lite.ingest(inspect_json("a", sample("c", m=1)), inspect_json("b", sample("c", 1, more, m=1)))
    assert scores(lite, "b", "m") == {"c": None}
    assert not lite.gate("b", baseline="a").passed


def test_a_number_is_kept_as_an_id_and_a_new_input_is_warned_of(lite):
    lite.ingest(inspect_json("a", sample(1, m=1)))
    moved = lite.ingest(inspect_json("b", sample(1, more={"input": "Another?"}, m=1)))
    assert list(cases(lite)) == ["1"]
    assert "an id's input has changed" in notes(moved)


@pytest.mark.parametrize(
    ("header", "cause", "statuses"),
    [
        ({"status": "cancelled"}, "cancelled", ["ok"]),
        ({"killed": True, "sample_ids": ["a", "b"]}, "killed", ["ok", "missing"]),
        ({"samples": 5, "sample_ids": ["a"]}, "only 1 of the dataset's 5", ["ok"]),
        ({"epochs": 2}, "lacks results for a", ["ok", "missing"]),
    ],
)
def test_an_unfinished_log_needs_partial(lite, header, cause, statuses):
    log = inspect_eval("x", sample("a", m=1), **header)
    with refused("Inspect 0.3.200", "incomplete", cause):
        lite.ingest(log)
    lite.ingest(log, partial=True)
    assert [result.status for result in lite.run("x").results] == statuses


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_retried_sample_counts_as_last_written(lite):
    lite.ingest(inspect_eval("x", sample("a", m=0), sample("a", m=1)))
    assert scores(lite, "x", "m") == {"a": 1}


def test_logs_that_cannot_be_used_say_why(lite):
    with refused("no per-case results"):
        lite.ingest(inspect_eval("x"))
    with refused("no sample has a score"):
        lite.ingest(inspect_eval("x", sample("a")))
    with refused("no score is a number or C, P, I or N, in mood"):
        lite.ingest(inspect_eval("x", sample("a", mood="calm")))
    with refused("Inspect 0.3.200", "log version 3"):
        lite.ingest(write_json("x.json", inspect_header() | {"version": 3}))
    with refused("samples/a_epoch_1.json", "$.scores"):
        lite.ingest(inspect_eval("x", sample("a", more={"scores": 1})))
    whole = Path(inspect_eval("x", sample("a", m=1)))
    whole.write_bytes(whole.read_bytes()[:-30])
    with refused("unfinished ZIP"):
        lite.ingest(whole)


def test_a_member_is_capped_by_what_it_unpacks_to(lite, monkeypatch):
    monkeypatch.setattr(limits, "LARGEST_DOCUMENT", 10_000)
    with refused("samples/a_epoch_1.json", "unpacks to over 10,000 bytes"):
        lite.ingest(inspect_eval("x", sample("a", more={"events": "x" * 50_000}, m=1)))


def test_a_member_larger_than_its_stated_size_is_damage(lite):
    path = Path(inspect_eval("x", sample("a", more={"events": "x" * 50_000}, m=1)))
    with zipfile.ZipFile(path) as archive:
        size = archive.getinfo("samples/a_epoch_1.json").file_size
    path.write_bytes(path.read_bytes().replace(size.to_bytes(4, "little"), b"\x64\0\0\0"))
    with refused("samples/a_epoch_1.json", "damaged"):
        lite.ingest(path)


def graded(name, grades, accuracy=None):
    """A log of one scorer, with the accuracy that Inspect reported for it."""
    log = inspect_header() | {"samples": [sample(f"s{n}", m=g) for n, g in enumerate(grades)]}
    if accuracy is not None:
        summary = {"name": "m", "scorer": "m", "metrics": {"accuracy": {"value": accuracy}}}
        log["results"] = {"scores": [summary]}
    return write_json(f"{name}.json", log)


@pytest.mark.parametrize(
    ("grades", "accuracy", "wanted"),
    [
        (["C", "pass"], 0.5, [1, 0]),
        (["C", "PASSED"], None, [1, 0]),
        (["YES", "False", "1e-1", "0,5", "c"], 0.22, [1, 0, 0.1, None, None]),
        (["pass", "fail"], 0.5, [1, 0]),  # The task has its own value_to_float.
        (["pass", "fail"], None, [1, 0]),
    ],
)
def test_words_count_as_inspect_counted_them(lite, grades, accuracy, wanted):
    done = lite.ingest(graded("a", grades, accuracy))
    assert list(scores(lite, "a", "m").values()) == wanted
    assert ("'pass' counts as 0" in notes(done)) == (grades[0] == "C")


def test_words_that_inspect_counted_all_as_0_are_no_metric(lite):
    with refused("no score is a number or C, P, I or N, in m"):
        lite.ingest(graded("a", ["pass", "fail"], accuracy=0))
