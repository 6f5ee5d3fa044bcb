"""A PASS needs evidence: quality judged, on enough of the same cases and trials, on one scale."""

import re

import pytest

from ledger import LedgerError, render
from tests.support import contents, refused, write, write_gate, write_rows, write_scores


def gated(book, before, after, **options):
    """Gates one CSV text, whose lines are separated by ` / `, against another."""
    for name, text in (("main", before), ("pr", after)):
        book.ingest(write(f"{name}.csv", text.replace(" / ", "\n") + "\n"), add_cases=True)
    return book.gate("pr", baseline="main", **options)


def scores(*values, metric="score"):
    return " / ".join([f"id,{metric}", *(f"c{n},{value}" for n, value in enumerate(values))])


def default_with(line):
    return write("policy.toml", f'extends = ["default"]\n{line}\n')


def advice(book, before, after):
    """The refusal, and the policy that it suggests."""
    with pytest.raises(LedgerError) as caught:
        gated(book, before, after)
    return str(caught.value), default_with(re.search(r"put `(.+?)`", str(caught.value))[1])


@pytest.mark.parametrize(
    ("run", "policy", "needs"),
    [
        ("id,note / a,x", "default", "a quality metric"),
        ("id,elapsedMs / a,5", "default", "a quality metric"),
        ("id,allowedDocumentIds,contextDocumentIds / a,x,x", "default", "a quality metric"),
        ("id,recall,elapsedMs / a,0,5", "rag", "source_hit"),
        ("id,score / a,1", "performance", "elapsed_ms"),
    ],
)
def test_there_is_no_verdict_where_nothing_that_the_policy_is_for_was_judged(
    book, db, run, policy, needs
):
    with refused("no verdict", "none of what the policy is for", needs):
        gated(book, run, run, policy=policy)
    assert not contents(db)["decision"]


def test_a_fault_blocks_even_where_no_quality_was_judged(lite):
    decision = gated(lite, "id,error / a, / b,", "id,error / a,boom / b,")
    assert decision.blocking_gate_ids == ["no-errors"]


def test_a_policy_of_errors_alone_can_pass_and_says_what_it_covers(lite):
    policy = write_gate(kind='"limit"', metric='"error"', max=0)
    decision = gated(lite, "id,note / a,x", "id,note / a,x", policy=policy)
    assert decision.passed
    assert decision.coverage.summary.startswith("Covers no quality metric, on 1 case.")


def test_signals_do_not_stand_in_for_a_score_that_the_baseline_lacks(lite):
    with refused("none of what the policy is for", "score"):
        gated(lite, "id,responseMode / a,answer", "id,responseMode,score / a,answer,0")


def errored(count, of):
    rows = (f"c{n},,boom" if n < count else f"c{n},1," for n in range(of))
    return " / ".join(["id,score,error", *rows])


def test_one_paired_case_in_a_hundred_gives_no_verdict_unless_the_policy_says_so(book):
    candidate = scores(*[0] * 99, 1)
    message, policy = advice(book, errored(99, 100), candidate)
    assert "mean-holds:score could judge only 1 of 100 cases, and the policy needs 50%" in message
    assert book.gate("pr", baseline="main", policy=policy).passed


@pytest.mark.parametrize(("failed", "passes"), [(3, True), (5, True), (6, False)])
def test_half_of_the_cases_must_be_paired(lite, failed, passes):
    if passes:
        covered = gated(lite, errored(failed, 10), scores(*[1] * 10)).coverage.metrics["score"]
        assert (covered.judged, covered.cases) == (10 - failed, 10)
    else:
        with refused("only 4 of 10"):
            gated(lite, errored(failed, 10), scores(*[1] * 10))


def test_reworded_cases_count_as_unpaired(lite):
    with refused("only 1 of 3"):
        gated(
            lite,
            "id,question,score / a,A?,1 / b,B?,1 / c,C?,1",
            "id,question,score / a,A?,1 / b,Why B?,0 / c,Why C?,0",
        )


def test_a_limit_on_every_case_does_not_make_up_for_a_thin_comparison(lite):
    policy = default_with('[[gate]]\nid = "floor"\nkind = "limit"\nmin = 0')
    with refused("only 1 of 4"):
        gated(lite, errored(3, 4), scores(0, 0, 0, 1), policy=policy)


def test_excluding_most_cases_gives_no_verdict(lite):
    policy = write_gate(kind='"limit"', min=0.5, unmeasured='"exclude"')
    with refused("only 1 of 3"):
        gated(lite, scores(1, 1, 1), scores(1, "", ""), policy=policy)


def test_a_metric_that_one_run_lacks_never_displaces_those_that_both_have(lite):
    policy = default_with('[[gate]]\nid = "fast"\nkind = "gain"\nmetric = "elapsed_ms"')
    decision = gated(
        lite,
        "id,faithfulness,elapsedMs / a,0.9,5",
        "id,faithfulness,score,elapsedMs / a,0.1,0.1,5",
        policy=policy,
    )
    assert decision.blocking_gate_ids == ["mean-holds:faithfulness"]
    back = lite.gate("main", baseline="pr")
    assert back.blocking_gate_ids == ["mean-holds:score"]
    assert back.coverage.lacking == ["score"]


def test_a_new_metric_does_not_block_a_critical_case(lite):
    assert gated(lite, "id,critical,recall / a,yes,1", "id,recall,tone / a,1,0.5").passed


def test_a_new_critical_case_with_only_a_new_metric_still_blocks(lite):
    lite.ingest(write_rows("main.jsonl", {"id": "a", "recall": 1}))
    new = {"id": "b", "critical": True, "expectedKeywords": ["fee"], "answer": "no"}
    lite.ingest(write_rows("pr.jsonl", {"id": "a", "recall": 1}, new), add_cases=True)
    decision = lite.gate(
        "pr", baseline="main", policy=default_with('optional_metrics = ["recall"]')
    )
    assert "critical-cases-hold:keyword_coverage" in decision.blocking_gate_ids


CITING = "id,allowedDocumentIds,contextDocumentIds,responseMode,score,citationDocumentIds"


@pytest.mark.parametrize(
    ("after", "unmeasured"),
    [
        ("id,contextDocumentIds,responseMode,score / a,x,answer,1 / b,x,answer,1", ["a", "b"]),
        (f"{CITING} / a,x,x,answer,1,x / b,x,x,answer,1,", ["b"]),
        (f"{CITING} / a,x,x,answer,1,x / b,x,x,answer,1,[]", []),
        (f"{CITING} / a,x,x,answer,1,x / b,x,x,abstain,1,", []),
    ],
)
def test_citations_that_the_baseline_recorded_must_be_recorded(lite, after, unmeasured):
    decision = gated(lite, f"{CITING} / a,x,x,answer,1,x / b,x,x,answer,1,x", after)
    (acl,) = (gate for gate in decision.gates if gate.kind == "acl")
    assert (acl.unmeasured_case_ids, decision.passed) == (unmeasured, not unmeasured)


def trials(**numbers):
    rows = (f"{case},{trial},1" for case, own in numbers.items() for trial in own)
    return " / ".join(["id,trial,score", *rows])


@pytest.mark.parametrize(
    ("before", "after", "short"),
    [
        (trials(a="123", b="123", c="123"), trials(a="123", b="123", c="3"), ["c"]),
        (trials(a="1", b="1"), trials(a="123", b="3"), ["b"]),
        (trials(a="1", b="1", c="1"), trials(a="123", b="123", c="12"), ["c"]),
        (trials(a="123", b="123", c="123"), trials(a="123", b="12", c="12"), ["b", "c"]),
        (trials(a="123", b="123", c="123"), trials(a="1", b="1", c="1"), []),
        (trials(a="123", b="123", c="123"), trials(a="2", b="2", c="2"), []),
        (trials(a="1", b="1", c="1"), trials(a="123", b="1", c="1"), []),
        (trials(a="123", b="123", c="1"), trials(a="123", b="123", c="1"), []),
        (trials(a="123", b="123", c="123"), trials(a="1", b="2", c="3"), ["b", "c"]),
        (trials(a="12", b="34", c="56"), trials(a="12", b="34", c="56"), []),
    ],
)
def test_a_case_that_lacks_trials_is_unmeasured(book, before, after, short):
    decision = gated(book, before, after)
    assert (decision.coverage.missing_trial_case_ids, decision.passed) == (short, not short)
    assert decision.gates[0].unmeasured_case_ids == short
    assert ("that the other cases have" in render(decision)) == bool(short)
    assert book.replay()[0].outcome == "identical"


@pytest.mark.parametrize(("unmeasured", "now"), [('"exclude"', "0"), ("1", "0.2")])
def test_an_unmeasured_trial_is_excused_and_the_rest_are_judged(lite, unmeasured, now):
    rows = [f"{case},{trial}" for case in "ab" for trial in range(1, 6)]
    before = " / ".join(["id,trial,score", *(f"{row},1" for row in rows)])
    values = [0, 0, 0, 0, "", *[1] * 5]
    after = " / ".join(["id,trial,score", *map("{},{}".format, rows, values)])
    decision = gated(
        lite, before, after, policy=write_gate(kind='"regressions"', unmeasured=unmeasured)
    )
    assert decision.gates[0].violating_case_ids == ["a"]
    assert decision.cases[0].violations[0].text.startswith(f"score went from 1 to {now};")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (scores(0.9, 0.95), scores(12, 8)),
        (scores(12, 8), scores(0.9, 0.95)),
        (scores(-1.2, 0.9), scores(10, 20)),
        (scores(1, 0, 1), scores(2, 1, 3)),
        (scores(0.9, 0.9, 0.9), scores(0.1, 0.1, 85)),
        (scores(4, 5, 5), scores(40, 20, 60)),
        (scores(12, 30, metric="wer"), scores(0.4, 0.5, metric="wer")),
    ],
)
def test_a_changed_scale_gives_no_verdict_until_the_policy_names_one(lite, before, after):
    message, policy = advice(lite, before, after)
    assert "seems to have changed" in message
    assert lite.gate("pr", baseline="main", policy=policy).decision_id


def test_seconds_in_place_of_milliseconds_give_no_verdict(lite):
    with refused("scale of elapsed_ms"):
        gated(lite, "id,elapsedMs / a,1200", "id,elapsedMs / a,3.5", policy="performance")


@pytest.mark.parametrize(
    ("before", "after", "passes"),
    [
        (scores(0.05, 0.1), scores(0.95, 1), True),
        (scores(0, 0), scores(70, 90), True),
        (scores(1, 1), scores(4, 5), True),
        (scores(1, 2), scores(9, 10), True),
        (scores(8, 9), scores(11, 14), True),
        (scores(15, 20), scores(95, 100), True),
        (scores(0.9, 0.95), scores(0.95, 1.000001), True),
        (scores(4, 7, metric="violations"), scores(0, 1, metric="violations"), True),
        (scores(9, 8), scores(0, 1), False),
        (scores(90, 80), scores(5, 8), False),
    ],
)
def test_a_large_honest_change_gets_its_verdict(lite, before, after, passes):
    assert gated(lite, before, after).passed is passes


def test_a_value_outside_a_declared_scale_gives_no_verdict(lite):
    with refused("score is 4 to 7 in the candidate", "scale of 1 to 5"):
        gated(lite, scores(4, 4), scores(4, 7), policy=default_with("scale = { Score = [1, 5] }"))


@pytest.mark.parametrize(
    "line",
    ["scale = 5", "scale = { score = [5, 1] }", "min_paired = 50", "scale = { scroe = [0, 1] }"],
)
def test_a_bad_coverage_setting_is_refused(lite, line):
    with refused("policy", line.split()[0]):
        gated(lite, scores(1), scores(1), policy=default_with(line))


@pytest.mark.parametrize("after", [0.1, 0.9])
def test_a_metric_that_goes_either_way_gives_no_verdict_until_it_is_declared(lite, after):
    with refused("toxicity moved", "--lower-is-better toxicity"):
        gated(lite, scores(0.5, metric="toxicity"), scores(after, metric="toxicity"))
    lite.ingest("pr.csv", lower_is_better=["toxicity"])
    assert lite.gate("pr", baseline="main").passed is (after < 0.5)


def test_a_decision_says_where_higher_is_only_assumed_better(lite):
    run = "id,recall,zorp / a,1,1"
    assert "for zorp; higher is assumed" in " ".join(gated(lite, run, run).disclosures)
    lite.ingest("pr.csv", higher_is_better=["zorp"])
    assert "assumed" not in " ".join(lite.gate("pr", baseline="main").disclosures)


def test_a_doubtful_metric_does_not_hide_a_block_on_another(lite):
    decision = gated(lite, "id,recall,toxicity / a,1,0.1", "id,recall,toxicity / a,0,0.9")
    assert decision.blocking_gate_ids == ["mean-holds:recall"]


ABSTAINING = "id,requiredMode,responseMode,faithfulness / a,answer,answer,1 / b,abstain"


@pytest.mark.parametrize(
    ("before", "after", "passes"),
    [
        ("abstain,", "abstain,", True),
        ("answer,0.2", "abstain,", True),
        ("abstain,1", "abstain,", False),
    ],
)
def test_a_blank_score_does_not_apply_to_a_case_that_rightly_abstained(lite, before, after, passes):
    assert gated(lite, f"{ABSTAINING},{before}", f"{ABSTAINING},{after}").passed is passes


def test_a_block_on_blanks_in_both_runs_names_the_key_that_excuses_only_those(lite):
    blocked = gated(lite, scores(1, "", "", ""), scores(1, "", "", ""))
    policy = default_with(re.search(r"put `(.+?)`", " ".join(blocked.gates[0].notes))[1])
    assert lite.gate("pr", baseline="main", policy=policy).passed
    lost = gated(lite, scores(1, 1, "", ""), scores(1, "", "", ""), policy=policy)
    assert (lost.gates[0].unmeasured_case_ids, lost.gates[0].notes[1:]) == (["c1"], [])


def test_a_where_value_that_no_case_has_is_an_error(lite):
    run = "id,tags,score / a,lang=en,1 / b,lang=de,1"
    with refused("no release case has lang 'german'", "de, en"):
        gated(lite, run, run, policy=write_gate(kind='"gain"', where='{ lang = ["en", "german"] }'))
    roles = write_gate(kind='"gain"', where='{ role = ["replay", "holdout"] }')
    assert lite.gate("pr", baseline="main", policy=roles).passed


@pytest.mark.parametrize("form", ["table", "markdown", "json", "csv", "junit", "html"])
@pytest.mark.parametrize("text", [True, False])
def test_every_format_opens_with_the_coverage_and_what_the_mean_hides(lite, form, text):
    header = "id,role,critical,score"
    decision = gated(
        lite,
        f"{header},tone / a,replay,no,0.1,1 / h,holdout,no,0.9,1 / z,replay,yes,0,1",
        f"{header} / a,replay,no,1 / h,holdout,no,0.1 / z,replay,yes,0",
    )
    assert decision.passed
    page = render(decision, form, text=text).rpartition("<body")[2]
    opening = " ".join(" ".join(page.splitlines()[:16]).split())
    for phrase in (
        "Covers score (0 to 1; baseline 0 to 0.9) on 3 of 3 cases",
        "Trials a case: candidate 1, baseline 1",
        "lacks what the baseline recorded: tone",
        "holdout cases score went from 0.9 to 0.1",
        "at 0 in both runs, so that no drop can show: z",
    ):
        assert phrase in opening


def test_a_policy_can_cap_how_often_the_holdout_is_judged(book):
    book.add_cases(write("cases.csv", "id,role\na,replay\nh,holdout\n"))
    book.ingest(*(write_scores(name, a=1, h=1) for name in ("main", "r1", "r2", "r3")))
    book.ingest(default_with("max_holdout_uses = 2"))
    book.promote("main")
    assert [book.gate(name).passed for name in ("r1", "r2", "r1")] == [True] * 3
    with refused("judged 2 times", "max_holdout_uses = 2"):
        book.gate("r3")
    assert not book.promote("r2").waiver
    book.add_cases(write("cases.csv", "id,role\nh,replay\nnew,holdout\n"))
    book.ingest(write_scores("r4", a=1, h=1, new=1))
    assert "judged 1 time," in " ".join(book.gate("r4").disclosures)


def test_one_trial_off_the_scale_cannot_hide_in_a_mean_or_beside_a_blank(lite):
    before = "id,trial,score / a,1,0.9 / a,2,0.9 / b,1,0.9 / b,2,0.9"
    policy = write_gate(kind='"gain"', unmeasured='"exclude"')
    with refused("scale of score", "0.5 to 12"):
        gated(lite, before, "id,trial,score / a,1,12 / a,2, / b,1,0.5 / b,2,0.5", policy=policy)
    with refused("outside the policy's scale"):
        after = "id,trial,score / a,1,0 / a,2,1.9 / b,1,1 / b,2,1"
        gated(lite, before, after, policy=default_with("scale = { score = [0, 1] }"))


def test_a_gated_slice_cannot_go_unjudged_in_silence(lite):
    before = "id,tags,score / a,lang=de, / b,lang=de, / c,lang=en,1 / d,lang=en,1 / e,lang=en,1"
    after = "id,score / a,0 / b,0 / c,1 / d,1 / e,1"
    gate = '[[gate]]\nid = "g"\nkind = "gain"\nif_empty = "skip"\n'
    decision = gated(lite, before, after, policy=default_with(gate + 'per = "lang"'))
    assert decision.coverage.alerts == ["No case could be judged in these groups: de in g:score."]
    with refused("g:score could judge only 0 of 2"):
        gated(lite, before, after, policy=default_with(gate + 'where = { lang = "de" }'))


def test_a_pass_on_signals_alone_says_so_first(lite):
    run = "id,responseMode / a,answer"
    assert "No score was judged" in gated(lite, run, run).coverage.alerts[0]


@pytest.mark.parametrize(("column", "value"), [("tenant", "acme"), ("expectedRoute", "faq")])
def test_a_scorers_metric_that_neither_run_can_measure_is_named_and_does_not_block(
    lite, column, value
):
    run = f"id,{column},recall / a,{value},1"
    decision = gated(lite, run, run)
    assert decision.passed
    assert "neither run records what they need" in decision.coverage.alerts[0]
