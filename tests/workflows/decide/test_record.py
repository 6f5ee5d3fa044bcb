"""Promotions, waivers and listings say what happened."""

import pytest

from ledger import Ledger, render
from tests.support import (
    EXAMPLE,
    contents,
    refused,
    write,
    write_gate,
    write_scores,
)


@pytest.fixture
def blocked(book):
    """`pr` lifts the mean, and is blocked for its critical case `a`."""
    book.add_cases(write("cases.csv", "id,critical\na,yes\nb,no\nc,no\n"))
    book.ingest(write_scores("main", a=0.9, b=0.2, c=0.5), write_scores("pr", a=0.8, b=0.9, c=0.5))
    book.promote("main")
    decision = book.gate("pr")
    assert not decision.passed
    return decision


def flat(result, form="table", **options):
    return " ".join(render(result, form, **options).split())


def test_latest_is_the_decision_that_was_made_last(book, blocked, cli):
    lax = write_gate(kind='"gain"')
    passed = book.gate("pr", policy=lax)
    assert book.decision("latest").decision_id == passed.decision_id
    again = book.gate("pr")
    assert book.decision("latest").decision_id == again.decision_id == blocked.decision_id
    assert [one.decision for one in book.decisions()] == ["PASS", "BLOCK"]
    assert [one["recordedDecision"] for one in cli.json("replay")] == ["BLOCK"]
    assert book.trend().runs[-1].decision == book.dashboard().runs[-1].decision == "BLOCK"
    assert passed.decision_id in " ".join(again.disclosures)


def test_a_waiver_names_its_block_and_travels_with_it(book, blocked):
    book.gate("pr", policy=write_gate(kind='"limit"', min=1))
    promotion = book.promote("pr", reason="the launch cannot wait")
    assert (promotion.waiver, promotion.decision_id) == (True, blocked.decision_id)
    book.export_bundle("one.jsonl", decision_id=blocked.decision_id)
    (copy := Ledger("copy.db")).import_bundle("one.jsonl")
    for ledger in (book, copy):
        shown = ledger.decision(blocked.decision_id)
        assert [one.reason for one in shown.promotions] == ["the launch cannot wait"]
        assert all("launch cannot wait" in flat(shown, f) for f in ("table", "junit", "html"))
        assert "launch" not in flat(shown, "json", text=False)
    assert f"promoted by waiver of block {blocked.decision_id}" in flat(book.history("a"))
    assert [one.promotion for one in book.decisions()] == ["waiver", None]


def make_not_critical(book):
    book.add_cases(write("edit.csv", "id,critical\na,no\n"))


LOOSENINGS = {
    "not critical": make_not_critical,
    "retired": lambda book: book.retire_cases("a"),
    "development": lambda book: book.add_cases(write("edit.csv", "id,role\na,development\n")),
    "policy": lambda book: book.ingest(write_gate(kind='"gain"')),
}


@pytest.mark.parametrize("loosen", LOOSENINGS.values(), ids=LOOSENINGS)
def test_a_pass_that_rests_on_loosening_needs_a_reason(book, blocked, loosen):
    loosen(book)
    assert book.gate("pr").passed
    with refused(f"decision {blocked.decision_id} blocked", "critical-cases-hold", "--reason"):
        book.promote("pr")
    promotion = book.promote("pr", reason="the case was wrong")
    assert (promotion.waiver, promotion.decision_id) == (True, blocked.decision_id)


@pytest.mark.parametrize("name", ["pr", "renamed"])
@pytest.mark.parametrize("retire", [False, True])
def test_ingesting_the_results_again_does_not_clear_the_block(lite, name, retire):
    lite.add_cases(write("cases.csv", "id,critical\na,yes\nb,no\n"))
    lite.ingest(write_scores("main", a=0.9, b=0.2), write_scores("pr", a=0.8, b=0.9))
    lite.promote("main")
    lite.gate("pr")
    lite.retire_cases("a") if retire else make_not_critical(lite)
    lite.ingest(write_scores(name, b=0.91, **({} if retire else {"a": 0.8})))
    assert lite.gate(name).passed
    with refused("passes only because"):
        lite.promote(name)


def test_a_widened_allow_list_or_a_flipped_direction_needs_a_reason(lite):
    header = "id,allowedDocumentIds,contextDocumentIds,score\n"
    lite.ingest(write("main.csv", header + "a,x,x,1\n"), write("pr.csv", header + "a,x,y,1\n"))
    lite.ingest(write("low.csv", header + "a,x,x,0\n"))
    lite.promote("main")
    assert [lite.gate(name).passed for name in ("pr", "low")] == [False, False]
    lite.add_cases(write("edit.csv", "id,allowedDocumentIds\na,x|y\n"))
    lite.ingest(write("any.csv", "id,score\na,1\n"), lower_is_better=["score"])
    for name in ("pr", "low"):
        assert lite.gate(name).passed
        with refused("passes only because"):
            lite.promote(name)


def test_a_real_fix_needs_no_reason_whatever_else_was_loosened(book, blocked):
    make_not_critical(book)
    book.ingest(write_scores("pr", a=0.9, b=0.9, c=0.5))
    passed = book.gate("pr")
    promotion = book.promote("pr")
    assert (promotion.waiver, promotion.decision_id) == (False, passed.decision_id)
    assert f"promoted on pass {passed.decision_id}" in flat(book.trend()).replace("; ", " ")


def test_a_block_under_a_trial_policy_needs_no_waiver_after_upkeep(lite):
    lite.ingest(write_scores("main", a=0.5, b=0.5), write_scores("pr", a=0.6, b=0.5))
    lite.promote("main")
    assert not lite.gate("pr", policy=write_gate(kind='"limit"', min=0.9)).passed
    lite.retire_cases("b")
    lite.gate("pr")
    assert not lite.promote("pr").waiver


def test_a_first_baseline_that_is_mostly_errors_needs_a_reason(book):
    book.ingest(write("main.csv", "id,score,error\na,,boom\nb,,boom\nc,1,\n"))
    with refused("2 of its 3 cases failed", "--reason"):
        book.promote("main")
    assert book.promote("main", reason="it is all we have").waiver


def test_listings_tell_an_override_from_a_plain_pass(book, blocked):
    assert book.gate("pr", thresholds={"critical-cases-hold": 0.5}).passed
    override = "critical-cases-hold.max_drop=0.5 (was 0)"
    assert book.decisions()[-1].overrides == book.trend().runs[-1].overrides == [override]
    for text in (flat(book.decisions()), flat(book.trend()), flat(book.dashboard(), "html")):
        assert "overridden:" in text


def test_a_later_block_against_another_baseline_is_not_what_a_promotion_rests_on(lite):
    lite.ingest(*(write_scores(n, a=s) for n, s in (("main", 0.5), ("best", 1), ("pr", 0.6))))
    lite.promote("main")
    passed = lite.gate("pr")
    lite.promote("pr")
    lite.gate("pr", baseline="best")
    assert f"BLOCK against best; promoted on pass {passed.decision_id}" in flat(
        lite.trend(), "markdown"
    )


def test_a_row_has_the_digits_that_show_why_it_blocked(lite):
    lite.ingest(write_scores("pr", a=0.799999))
    decision = lite.gate("pr", policy=write_gate(kind='"limit"', min=0.8))
    assert "0.799999 >= 0.8" in flat(decision)
    assert decision.cases[0].violations[0].text.startswith("score is 0.799999;")
    assert all("0.799999" in flat(decision, form) for form in ("markdown", "junit", "html"))


def test_one_cause_is_said_once(lite):
    header, ones = "id,critical," + ",".join(f"m{n}" for n in range(8)), ",1" * 8
    lite.ingest(write("main.csv", f"{header}\na,yes{ones}\nb,no{ones}\n"))
    lite.ingest(
        write("pr.csv", f"{header}\na,yes{ones}\nb,no{ones}\nnew,yes{ones}\n"), add_cases=True
    )
    decision = lite.gate("pr", baseline="main")
    assert len(decision.blocking_gate_ids) == 16
    page = flat(decision, "markdown")
    assert page.count("| BLOCK |") == page.count("it is critical") == 1
    assert "mean-holds:m0 and 15 more" in page
    assert "(1 critical unpaired)" in page


def test_cases_a_policy_and_runs_reach_the_only_suite(book, db):
    Ledger(db, suite="support").ingest(write_scores("main", a=0.9, b=0.1))
    assert book.add_cases(write("edit.csv", "id,critical\na,yes\n")).suite == "support"
    assert book.ingest(write("p.toml", 'extends = ["default"]')).suite == "support"
    assert book.ingest(write_scores("pr", a=0.8, b=0.9)).suite == "support"
    decision = book.gate("pr", baseline="main")
    assert not decision.passed
    assert "suite support" in flat(decision)
    assert book.add_cases(write("new.csv", "id\nz\n")).suite == "support"
    assert book.ingest(write_scores("other", x=1)).suite == "default"


def test_among_several_suites_a_write_must_name_one(lite):
    for suite, case in (("support", "a"), ("sales", "b")):
        Ledger("ledger.db", suite=suite).ingest(write_scores(suite, **{case: 1}))
    with refused("several suites", "--suite"):
        lite.ingest(write("p.toml", 'extends = ["default"]'))
    with refused("several suites", "--suite"):
        lite.add_cases(write("new.csv", "id\nz\n"))
    assert lite.add_cases(write("edit.csv", "id,critical\nb,yes\n")).suite == "sales"


def test_the_demos_suite_takes_no_new_cases_and_no_unnamed_policy(lite):
    lite.demo()
    with refused("only demo", "--suite"):
        lite.ingest(write("p.toml", 'extends = ["default"]'))
    assert lite.add_cases(write("new.csv", "id\nz\n")).suite == "default"


def test_a_fixture_is_refused_where_it_would_replace_other_work(book, db):
    book.ingest(write_scores("main", a=1))
    before = contents(db)
    for attempt in (book.check, book.ingest):
        with refused("holds other work", "retire a", "--suite"):
            attempt(EXAMPLE)
    assert contents(db) == before


def test_an_edited_fixture_just_works(lite):
    lite.check(EXAMPLE)
    edited = EXAMPLE.read_text(encoding="utf-8").replace("refund-deadline", "refund-window")
    lite.check(write("edited.json", edited))
    assert "refund-window" in [case.id for case in lite.cases().cases]


LABELS = (
    "id,score,label,critical\na,.9,1,no\nb,.8,0,yes\nc,.7,1,no\nd,.6,1,no\ne,.4,0,no\nf,.5,1,no\n"
)


def test_a_fit_that_loses_rows_needs_an_option(book, cli):
    write("labels.csv", LABELS + "g,,0,no\n")
    with refused("1 row with no score (g)", "--partial"):
        book.calibrate("labels.csv")
    assert "The fit leaves out 1 row" in " ".join(
        cli.json("calibrate", "labels.csv", "--partial")["warnings"]
    )


def test_errors_on_critical_examples_are_counted(lite):
    assert lite.calibrate(write("labels.csv", LABELS)).critical_error_ids == ["b"]
    lite.ingest(write_scores("main", x=1), write_scores("pr", x=1))
    policy = write_gate(kind='"acceptance"', calibration='"labels"')
    decision = lite.gate("pr", baseline="main", policy=policy)
    assert "Calibration labels: It gets 1 critical example wrong: b." in decision.warnings


def test_a_dry_run_claims_nothing(cli):
    done = cli("calibrate", write("labels.csv", LABELS), "--dry-run")
    assert ("stored as" in done.out, "calibration =" in done.out) == (False, False)
    assert "nothing was stored" in done.out


def test_users_facts_do_not_mix_with_the_ledgers(lite):
    facts = {"incomplete": "false", "changedInputs": "none", "extends": "main@1"}
    lite.ingest(write_scores("main", a=1), write_scores("pr", a=1), facts=facts)
    assert lite.run("pr").facts == {f"user.{name}": value for name, value in facts.items()}
    assert not [w for w in lite.gate("pr", baseline="main").warnings if w.startswith("Run ")]


def test_an_extension_keeps_the_graders_reasons(book):
    book.ingest(write("pr.csv", "id,answer,recall,route\na,No.,1,faq\n"))
    book.ingest(
        write("judge.csv", "id,judge,judge_reason,route\na,0,It is curt,faq\n"), extend="pr"
    )
    (item,) = book.run("pr").results[0].evidence
    assert (item.metric, item.kind, item.text) == ("judge", "judge_reason", "It is curt")


def test_retiring_another_case_does_not_hide_a_loosened_policy(lite):
    lite.ingest(write_scores("main", a=0.9, b=0.5), write_scores("pr", a=0.1, b=0.5))
    lite.promote("main")
    lite.gate("pr")
    lite.retire_cases("b")
    lite.ingest(write_gate(kind='"gain"', min=-1), write_scores("pr", a=0.1))
    assert lite.gate("pr").passed
    with refused("passes only because", "mean-holds"):
        lite.promote("pr")


def test_a_retired_case_that_the_fix_outweighs_needs_no_reason(lite):
    lite.ingest(write_scores("main", a=0.9, b=0.5), write_scores("pr", a=0.1, b=0.49))
    lite.promote("main")
    lite.gate("pr")
    lite.retire_cases("b")
    lite.ingest(write_scores("pr", a=1))
    lite.gate("pr")
    assert not lite.promote("pr").waiver


def test_a_block_is_spent_once_a_promotion_has_followed_it(book, blocked):
    book.promote("pr", reason="accepted")
    book.retire_cases("a")
    book.ingest(write_scores("pr", b=0.9, c=0.5))
    book.gate("pr")
    assert not book.promote("pr").waiver
