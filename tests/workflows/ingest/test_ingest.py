"""Runs against their suite: completeness, revisions, parents and facts."""

import pytest

from ledger import Ledger
from tests.support import contents, refused, sql, write, write_gate, write_rows, write_scores


def test_the_first_runs_cases_become_the_suites(book):
    book.ingest(write("main.csv", "id,query,critical,team,score\nb,Why?,yes,web,1\nA,,,,1\n"))
    assert [(c.id, c.question, c.critical, c.tags) for c in book.cases().cases] == [
        ("A", None, False, {}),
        ("b", "Why?", True, {"team": "web"}),
    ]


def test_an_incomplete_run_is_refused_or_stored_as_missing_and_blocks(book, db):
    book.ingest(write_scores("main", a=1, b=0))
    before = contents(db)
    with refused("pr.jsonl", "lacks 1 release case: b", "--partial"):
        book.ingest(write_scores("fine", a=1, b=1), write_scores("pr", a=1))
    assert contents(db) == before
    book.ingest("pr.jsonl", partial=True)
    assert [result.status for result in book.run("pr").results] == ["ok", "missing"]
    assert book.gate("pr", baseline="main").gates[0].violating_case_ids == ["b"]


def test_unknown_cases_are_refused_or_added(book):
    book.ingest(write_scores("main", a=1))
    with refused("not in suite 'default': b", "--add-cases"):
        book.ingest(write_scores("pr", a=1, b=0))
    book.ingest("pr.jsonl", add_cases=True)
    assert book.gate("pr", baseline="main").unpaired_case_ids == ["b"]
    with refused("predates 1 new case: b"):
        book.gate("main", baseline="pr")


def test_a_run_may_tighten_a_case_but_never_loosen_it(lite):
    lite.ingest(write("main.csv", "id,score,critical,allowedDocumentIds\na,1,yes,x\nb,1,no,x\n"))
    write("pr.csv", "id,score,critical,allowedDocumentIds\na,0,no,x|y\nb,1,yes,[]\n")
    with refused("stricter than the suite", ": b"):
        lite.ingest("pr.csv")
    lite.ingest("pr.csv", add_cases=True)
    assert [(case.critical, case.allowed_document_ids) for case in lite.cases().cases] == [
        (True, ["x"]),
        (True, []),
    ]


def test_a_reworded_question_is_not_compared_unawares(lite):
    lite.ingest(write("main.csv", "id,question,score\na,Why is it?,1\n"))
    lite.ingest(write("same.csv", "id,question,score\na,why is it,1\n"))
    with refused("differ from the suite's for: a"):
        lite.ingest(write("pr.csv", "id,question,score\na,How is it?,1\n"))


def test_only_the_newest_revision_makes_an_ingest_a_no_op(book):
    outcomes = [book.ingest(write_scores("main", a=score)).runs[0] for score in (1, 1, 2, 1)]
    assert [(run.revision, run.stored) for run in outcomes] == [
        (1, True),
        (1, False),
        (2, True),
        (3, True),
    ]
    assert (book.run("main").revision, book.run("main@2").metrics["score"].mean) == (3, 2)
    assert book.ingest("main.jsonl", facts={"judgeVersion": "v2"}).runs[0].revision == 4
    book.add_cases(write("cases.csv", "id,critical\na,yes\n"))
    assert book.ingest("main.jsonl", facts={"judgeVersion": "v2"}).runs[0].revision == 5
    assert (
        book.ingest("main.jsonl", facts={"judgeVersion": "v2", "build": "9"}).runs[0].revision == 6
    )


def test_a_name_may_hold_an_at_sign(lite):
    lite.ingest(write_scores("model@20240620", a=1))
    assert lite.run("model@20240620").name == lite.run("model@20240620@1").name == "model@20240620"


def test_shards_merge_but_may_not_overlap(book):
    whole = write_scores("whole", a=1, b=2)
    book.ingest(whole, name="run")
    assert (
        not book.ingest(write_scores("two", b=2), write_scores("one", a=1), name="run")
        .runs[0]
        .stored
    )
    with refused("one.jsonl", "also in whole.jsonl"):
        book.ingest(whole, "one.jsonl", name="run")
    with refused("would all be the run 'r'"):
        book.ingest(write("x/r.csv", "id,score\na,1"), write("y/r.csv", "id,score\nb,1"))


def test_a_dry_run_checks_against_the_suite_and_stores_nothing(book, db):
    book.ingest(write_scores("main", a=1))
    before = contents(db)
    assert book.ingest(write_scores("pr", a=0), dry_run=True).runs[0].parent == "main"
    with refused("lacks"):
        book.ingest(write_scores("pr", b=0), dry_run=True)
    assert contents(db) == before


def test_the_parent_is_the_one_given_else_the_baseline_else_the_previous_run(book):
    book.ingest(write_scores("one", a=1), write_scores("two", a=2))
    book.promote("one")
    book.ingest(write_scores("three", a=3))
    book.ingest(write_scores("four", a=4), parent="two")
    assert [run.parent for run in book.runs()] == [None, "one", "one", "two"]


def test_a_backfilled_run_takes_its_place_in_time(lite):
    lite.ingest(write_scores("today", a=1))
    lite.ingest(write_scores("january", a=1), date="2020-01-05")
    lite.ingest(write_scores("march", a=1), date="2020-03-01T00:30:00+01:00")
    assert [(run.name, run.parent) for run in lite.runs()] == [
        ("january", None),
        ("march", "january"),
        ("today", None),
    ]
    assert lite.runs()[1].date == "2020-02-29T23:30:00Z"
    with refused("--date", "2026-03-01"):
        lite.ingest("today.jsonl", date="01/02/2020")


@pytest.mark.parametrize("variable", ["GITHUB_SHA", "CI_COMMIT_SHA"])
def test_the_commit_comes_from_ci_unless_it_is_set(lite, monkeypatch, variable):
    monkeypatch.setenv(variable, "abc123")
    lite.ingest(write_scores("one", a=1), facts={"model": "small"})
    lite.ingest(write_scores("two", a=1), facts={"commit": "mine"})
    assert [run.facts for run in lite.runs()] == [
        {"commit": "abc123", "model": "small"},
        {"commit": "mine"},
    ]
    with refused("did you mean 'judgeVersion'"):
        lite.ingest("one.jsonl", facts={"judgeVerison": "v2"})


def test_a_metric_keeps_its_first_spelling_and_cannot_turn_into_text(lite):
    lite.ingest(write("one.csv", "id,factRecall\na,1\n"), write("two.csv", "id,Fact Recall\na,0\n"))
    assert [(drop.run, drop.metric) for drop in lite.regressions(metrics=["fact_recall"])] == [
        ("two", "factRecall")
    ]
    with refused("holds only text"):
        lite.ingest(write("three.csv", "id,factRecall\na,ERROR\n"))
    with refused("did you mean 'factRecall'"):
        lite.ingest("one.csv", lower_is_better=["factRecal"])


def test_the_last_policy_ingested_is_the_suites(book):
    book.ingest(write_scores("main", a=0.5), write_gate(kind='"limit"', min=1))
    assert not book.gate("main").passed
    book.ingest(write_gate(kind='"limit"', min=0.5))
    assert book.gate("main").passed


def test_unchanged_answers_and_contexts_are_stored_once(book, db):
    for name, answer in (("one", "same"), ("two", "same"), ("three", "other")):
        book.ingest(
            write_rows(f"{name}.jsonl", {"id": "a", "answer": answer, "contextDocumentIds": ["d"]})
        )
    assert sql(db, "SELECT (SELECT count(*) FROM text), count(*) FROM source_list") == [(2, 1)]


def test_a_read_finds_its_suite_unless_that_is_ambiguous(db):
    Ledger(suite="chat").ingest(write_scores("main", a=1), write_scores("only", a=0))
    Ledger(suite="search").ingest(write_scores("main", z=1))
    assert Ledger().gate("only", baseline="main").suite == Ledger().history("a").suite == "chat"
    with refused("several suites (chat, search)", "--suite"):
        Ledger().run("main")
    with refused("did you mean 'search'"):
        Ledger(suite="serach").runs()


def test_a_name_that_reads_as_a_revision_is_refused(lite):
    lite.ingest(write_scores("bot", a=1))
    with refused("could be confused with the run 'bot'"):
        lite.ingest("bot.jsonl", name="bot@2")


def test_set_cannot_relabel_the_judge_that_a_file_names(lite):
    with refused("its judgeVersion is 'v2', but --set says 'v1'"):
        lite.ingest(write("a.csv", "id,score,judgeVersion\na,1,v2\n"), facts={"judgeVersion": "v1"})


def test_a_direction_that_is_only_a_guess_draws_a_warning(lite):
    path = write("a.csv", "id,hallucination,wer\na,0.1,0.2\n")
    (run,) = lite.ingest(path).runs
    assert run.lower_is_better["wer"]
    assert any("--lower-is-better hallucination" in note for note in run.notes)
    (run,) = lite.ingest(path, name="b", higher_is_better=["hallucination"]).runs
    assert not any("warning" in note for note in run.notes)


def test_scores_stay_scores_however_often_the_judge_crashed(lite):
    with refused("faithfulness", "timed out"):
        lite.ingest(write("a.csv", "id,faithfulness\na,0.5\nb,timed out\nc,HTTP 500\nd,bad key\n"))


def test_the_tags_that_a_run_makes_permanent_are_named(lite):
    (run,) = lite.ingest(write("a.csv", "id,score,customer,feedback\na,1,Acme,too slow\n")).runs
    assert "tags, which cannot be erased: customer" in run.notes
