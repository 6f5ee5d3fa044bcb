import pytest

from ledger import Ledger, render
from tests.support import EXAMPLE, contents, refused, sql, tamper, write, write_gate


def scored(text, name="rows.csv", header="id,score"):
    return write(name, "\n".join([header, *text.split()]) + "\n")


def trials(book, run, metric="score"):
    return [(r.case_id, r.trial, r.scores.get(metric)) for r in book.run(run).results]


def notes(ingested):
    return " | ".join(note for run in ingested.runs for note in run.notes)


@pytest.fixture
def main(lite):
    lite.ingest(scored("a,1 b,1 c,1"), name="main", facts={"judgeVersion": "v1", "commit": "abc"})
    return lite


def test_trials_accumulate_in_the_next_revision(book):
    book.ingest(scored("a,1 b,0"), repeat="pr", facts={"judgeVersion": "v1"}, date="2026-01-02")
    done = book.ingest(scored("b,9,1 b,7,0.5", header="id,trial,score"), repeat="pr")
    assert trials(book, "pr") == [("a", 1, 1), ("b", 1, 0), ("b", 2, 0.5), ("b", 3, 1)]
    assert trials(book, "pr@1") == [("a", 1, 1), ("b", 1, 0)]
    first, second = book.run("pr@1"), book.run("pr")
    assert (second.contract, second.date) == (first.contract, first.date)
    assert second.facts == {"addsTrialsTo": "pr@1", "firstTrials": "1"}
    assert notes(done).endswith("2 trials added to pr")
    assert book.verify().ok


def test_each_file_adds_trials_and_the_first_starts_the_run(lite):
    files = [scored(f"a,{n} b,1", f"try{n}.csv") for n in range(3)]
    lite.ingest(*files, repeat="pr")
    assert trials(lite, "pr")[:3] == [("a", 1, 0), ("a", 2, 1), ("a", 3, 2)]


def test_a_cases_rows_need_no_trial_numbers(main):
    main.ingest(scored("a,0 a,0 a,1 b,1"), repeat="main")
    assert [score for case, _, score in trials(main, "main") if case == "a"] == [1, 0, 0, 1]


def test_the_first_files_numbers_only_order_its_rows(lite):
    lite.ingest(scored("a,2,0 a,1,1 b,3,1 b,4,1", header="id,trial,score"), repeat="pr")
    assert trials(lite, "pr") == [("a", 1, 1), ("a", 2, 0), ("b", 1, 1), ("b", 2, 1)]


def test_a_file_equal_to_the_last_counts_again_with_a_warning(main):
    assert "equals the last file" in notes(main.ingest(scored("a,1 b,1 c,1"), repeat="main"))
    assert "warning" not in notes(main.ingest(scored("a,1"), repeat="main"))
    assert "warning" not in notes(main.ingest(scored("a,0"), repeat="main"))
    assert "equals the last file" in notes(main.ingest(scored("a,0"), repeat="main"))
    assert len(main.run("main").results) == 9


def test_new_trials_are_scored_like_the_first(lite):
    lite.add_cases([{"id": "a", "expectedKeywords": ["30"], "relevantDocumentIds": ["d2"]}])
    lite.ingest([{"id": "a", "answer": "30", "retrieved": ["d2"]}], name="pr", cutoffs=[1])
    lite.ingest([{"id": "a", "answer": "no", "retrieved": ["d1", "d2"]}], repeat="pr")
    assert trials(lite, "pr", "keyword_coverage") == [("a", 1, 1), ("a", 2, 0)]
    assert trials(lite, "pr", "recall@1") == [("a", 1, 1), ("a", 2, 0)]
    assert "recall@5" not in lite.run("pr").metrics
    again = [{"id": "a", "answer": "30", "retrieved": ["d2"]}]
    with refused("at relevance level 2"):
        lite.ingest(again, repeat="pr", relevance_level=2)
    no_answer = [{"id": "a", "retrieved": ["d2"]}]
    with refused("nothing for keyword_coverage"):
        lite.ingest(no_answer, repeat="pr")


@pytest.mark.parametrize(
    ("header", "rows", "options", "message"),
    [
        ("id,score", "z,1", {}, "1 case not in run 'main': z"),
        ("id,score", "z,1", {"add_cases": True}, "not in run 'main'"),
        ("id,score,recall", "a,1,1", {}, "run 'main' has no recall"),
        ("id,answer", "a,yes", {}, "nothing for score"),
        ("id,score,judgeVersion", "a,1,v2", {}, "v2 here, but v1 in run 'main'"),
        ("id,score,judge_model", "a,1,gpt", {}, "pass --set judgeVersion=v1"),
        ("id,score", "a,1", {"facts": {"rubricVersion": "r"}}, "r here, but not set"),
        ("id,score", "a,1", {"facts": {"commit": "def"}}, "def here, but abc"),
        ("id,score", "a,1", {"name": "other"}, "takes no --name"),
        ("id,score", "a,1", {"extend": "main"}, "takes no --name or --extend"),
    ],
)
def test_trials_of_something_else_are_refused(main, header, rows, options, message):
    before = contents("ledger.db")
    with refused(message):
        main.ingest(scored(rows, header=header), repeat="main", **options)
    assert contents("ledger.db") == before


def test_a_job_at_another_commit_must_say_that_it_asked_the_same_system(main, monkeypatch):
    monkeypatch.setenv("GITHUB_SHA", "def")
    with refused("pass --set commit=abc"):
        main.ingest(scored("a,1"), repeat="main")
    main.ingest(scored("a,1"), repeat="main", facts={"commit": "abc"})
    assert main.run("main").facts["commit"] == "abc"


def test_a_reworded_case_takes_no_more_trials(lite):
    lite.ingest(scored("a,Why?,1 b,How?,1", header="id,question,score"), name="main")
    other = scored("a,When?,1", header="id,question,score")
    with refused("not those that run 'main' answered, for a"):
        lite.ingest(other, repeat="main")
    lite.add_cases([{"id": "b", "question": "Where?"}])
    with refused("answered, for b"):
        lite.ingest(scored("b,1"), repeat="main")
    lite.ingest(scored("a,1"), repeat="main")
    assert len(lite.run("main").results) == 3


def test_a_cost_that_the_run_lacks_is_left_out(main):
    done = main.ingest(scored("a,1,20", header="id,score,elapsedMs"), repeat="main")
    assert "earlier trials have none" in notes(done)
    assert main.run("main").metrics.keys() == main.run("main@1").metrics.keys()


@pytest.mark.parametrize("baseline_trials", [1, 3, 5])
def test_a_retest_of_some_cases_is_no_hole(book, baseline_trials):
    book.ingest(scored("a,1 b,1 c,1 " * baseline_trials), repeat="main")
    book.ingest(scored("a,1 b,1 c,1 " * 2), repeat="pr")
    book.ingest(scored("a,1 b,1 " * 3), repeat="pr")
    assert book.gate("pr", baseline="main").passed


def test_a_hole_in_the_first_file_stays_one(main):
    main.ingest(
        scored("a,1,1 a,2,1 b,1,1 b,2,1 c,2,1", header="id,trial,score"),
        name="pr",
        facts={"judgeVersion": "v1"},
    )
    main.ingest(scored("c,1 c,1"), repeat="pr")
    assert [trial for case, trial, _ in trials(main, "pr") if case == "c"] == [2, 3, 4]
    assert not main.gate("pr", baseline="main").passed


def test_an_earlier_revision_cannot_escape_the_later_trials(lite):
    lite.ingest(scored("a,1 b,1"), name="main")
    lite.promote("main")
    lite.ingest(scored("a,1 b,1"), name="pr")
    assert lite.gate("pr").passed
    lite.ingest(scored("a,0 b,0"), repeat="pr@1")
    lite.ingest(scored("a,1"), repeat="pr@1")
    decision = lite.gate("pr@1")
    assert (decision.candidate, decision.passed) == ("pr@3", False)
    with refused("'pr@3' cannot become the baseline"):
        lite.promote("pr@1")
    with refused("its own baseline"):
        lite.gate("pr", baseline="pr@1")


def test_the_promoted_run_stays_the_baseline_with_its_new_trials(book):
    book.ingest(scored("a,1 b,1"), name="main")
    book.promote("main")
    book.ingest(scored("a,0"), repeat="main")
    book.ingest(scored("a,1 b,1"), name="pr")
    assert book.gate("pr").baseline == "main@2"
    assert [run.revision for run in book.runs() if run.is_baseline] == [2]
    (promotion,) = book.promotions()
    assert not promotion.waiver
    assert "the baseline is main@2" in render([promotion], "table")
    assert "the baseline already" in book.promote("main@1").notes[0]


def test_a_fresh_revision_starts_a_chain_of_its_own(lite):
    lite.ingest(scored("a,1 b,1"), name="main")
    lite.promote("main")
    lite.ingest(scored("a,0 b,0"), name="main")
    lite.ingest(scored("a,0"), repeat="main")
    decision = lite.gate("main")
    assert (decision.candidate, decision.baseline) == ("main@3", "main")
    assert "and not main@3" in notes(lite.ingest(scored("b,1"), repeat="main@1"))
    assert lite.gate("main@2").baseline == "main@4"


def test_a_block_on_its_own_merits_outlives_an_added_trial(lite):
    lite.ingest(write_gate(kind='"limit"', metric='"score"', min=0.9))
    lite.ingest(scored("a,0 b,0"), name="first")
    assert not lite.gate("first").passed
    lite.ingest(scored("a,1"), repeat="first")
    with refused("blocks it on g"):
        lite.promote("first")


def test_a_fixtures_candidate_keeps_its_baseline(lite):
    done = lite.ingest(EXAMPLE)
    baseline, candidate = (run.name for run in done.runs[:2])
    again = {"id": lite.run(candidate).results[0].case_id, "error": "down"}
    lite.ingest([again], repeat=candidate)
    assert lite.gate(candidate).baseline == baseline


def graded(text):
    return scored(text, "graded.csv", "id,Faithfulness")


def test_a_grader_scores_the_added_trials_of_an_extended_run(book):
    book.ingest(scored("a,1 b,1"), name="main")
    book.ingest(scored("a,0.9 b,0.8", header="id,faithfulness"), extend="main")
    book.promote("main")
    done = book.ingest(scored("a,0 a,1 b,1"), repeat="main")
    assert "unmeasured in faithfulness; `ledger ingest SCORES --extend main`" in notes(done)
    with refused("it lacks 1 case: b"):
        book.ingest(graded("a,0.1 a,0.2"), extend="main")
    book.ingest(graded("a,0.1 a,0.2"), extend="main", partial=True)
    book.ingest(graded("b,0 b,0.3"), extend="main")  # All of b's trials: the first score stands.
    assert [s for *_, s in trials(book, "main", "faithfulness")] == [0.9, 0.1, 0.2, 0.8, 0.3]
    assert [run.revision for run in book.runs() if run.is_baseline] == [5]
    with refused("already has Faithfulness"):
        book.ingest(graded("a,1 a,1 a,1 b,1 b,1"), extend="main")
    assert book.verify().ok


def test_extending_an_earlier_revision_keeps_the_later_trials(main):
    main.ingest(scored("a,0"), repeat="main")
    main.ingest(graded("a,0.1 a,0.2 b,1 c,1"), extend="main@1")
    assert trials(main, "main", "Faithfulness")[:2] == [("a", 1, 0.1), ("a", 2, 0.2)]
    facts = main.run("main").facts
    assert (facts["extends"], facts["firstTrials"], "addsTrialsTo" in facts) == (
        "main@2",
        "1",
        False,
    )


def test_trials_added_after_an_extension_bind_the_revision_before_it(main):
    main.ingest(scored("a,1 b,1 c,1"), name="pr", facts={"judgeVersion": "v1"})
    main.ingest(graded("a,1 b,1 c,1"), extend="pr")
    main.ingest(scored("a,0,1", header="id,score,Faithfulness"), repeat="pr@1")
    assert main.gate("pr@1", baseline="main").candidate == "pr@3"


def answered(**answers):
    return [{"id": case, "answer": text, "score": 1} for case, text in answers.items()]


def texts(db):
    return sorted(body for (body,) in sql(db, "SELECT body FROM text WHERE body IS NOT NULL"))


def test_a_run_of_hashes_stays_one(book, db):
    book.ingest(answered(a="secret", b="private"), name="main", hashes_only=True)
    book.ingest(answered(a="another secret"), repeat="main")
    book.ingest(answered(b="a third"), repeat="main")
    assert (texts(db), len(book.run("main").results), book.verify().ok) == ([], 4, True)


def test_redacting_erases_every_revision_and_later_trials_bring_nothing_back(book, db):
    book.ingest(answered(a="secret", b="kept"), name="main")
    book.ingest(answered(a="other", b="other run"), name="between")
    book.ingest(answered(a="second secret"), repeat="main")
    book.redact(case_id="a", reason="asked to")
    book.ingest(answered(b="kept too"), repeat="main")
    assert texts(db) == ["kept", "kept too", "other run"]
    assert book.verify().ok


def test_verify_sees_a_changed_first_trials_fact(lite):
    lite.ingest(scored("a,1 a,1 b,1"), scored("a,1", "more.csv"), repeat="pr")
    tamper("ledger.db", "UPDATE run_fact SET value = '1' WHERE name = 'firstTrials'")
    assert not lite.verify().ok


def test_a_decision_on_repeated_runs_replays_from_its_bundle(book):
    book.ingest(scored("a,1 b,1 c,1 " * 2), scored("a,1", "more.csv"), repeat="main")
    book.promote("main")
    book.ingest(scored("a,0 b,0 c,1 " * 2), scored("a,1 a,0", "more.csv"), repeat="pr")
    blocked = book.gate("pr")
    book.ingest(scored("b,0"), repeat="pr")
    assert book.promote("pr", reason="urgent").decision_id == blocked.decision_id
    book.export_bundle("d.jsonl", decision_id=blocked.decision_id)
    other = Ledger("other.db")
    other.import_bundle("d.jsonl")
    assert [replay.outcome for replay in other.replay()] == ["identical"]
    assert other.verify().ok
    assert other.decision(blocked.decision_id).disclosures == blocked.disclosures
