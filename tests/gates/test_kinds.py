"""Each kind of gate and each option, on runs small enough to work out by hand."""

import pytest

from tests.support import refused, write, write_gate, write_rows, write_scores


@pytest.fixture
def gate(lite):
    """Gates `new` against `old`, where there is one, under a policy of one gate."""

    def decide(**keys):
        names = {run.name for run in lite.runs()}
        return lite.gate(
            "new", baseline="old" if "old" in names else None, policy=write_gate(**keys)
        )

    return decide


@pytest.fixture
def runs(lite):
    def ingest(old, new, **options):
        for name, values in (("old", old), ("new", new)):
            if values:
                lite.ingest(
                    write_scores(name, **{f"c{n}": v for n, v in enumerate(values)}), **options
                )

    return ingest


@pytest.mark.parametrize(
    ("of", "observed"), [("mean", 4), ("sum", 16), ("min", 1), ("max", 10), ("p50", 2), ("p95", 10)]
)
def test_a_limit_holds_up_to_its_bound_and_needs_no_baseline(runs, gate, of, observed):
    runs(None, [1, 2, 3, 10])
    assert (
        gate(kind='"limit"', of=f'"{of}"', min=observed, max=observed).gates[0].observed == observed
    )
    assert not gate(kind='"limit"', of=f'"{of}"', min=observed + 0.001).passed
    assert not gate(kind='"limit"', of=f'"{of}"', max=observed - 0.001).passed


def test_rounding_is_neither_a_regression_nor_a_shortfall(runs, gate, lite):
    runs([0.1 + 0.2, 1 / 3, 1 / 3, 1 / 3], [0.3, 1 / 3, 1 / 3, 1 / 3])
    assert lite.regressions() == []
    assert gate(kind='"limit"', of='"sum"', min=1.3).passed
    assert not gate(kind='"limit"', of='"sum"', min=1.300000001).passed


def test_a_rate_is_an_exact_count_against_the_decimal_as_written(runs, gate):
    runs([0] * 100, [1] * 7 + [0] * 93)
    for kind, key in (('"limit"', "min"), ('"gain"', "min"), ('"acceptance"', "min_delta")):
        more = {"threshold": 1} if key == "min_delta" else {}
        assert gate(kind=kind, **{key: "0.07"}, **more).passed
        assert not gate(kind=kind, **{key: "0.070000000001"}, **more).passed


def test_the_largest_scores_do_not_overflow(runs, gate):
    runs([-9e9, -9e9], [9e9, 9e9])
    assert gate(kind='"gain"').gates[0].observed == 18e9


def test_confidence_asks_the_worse_end_and_tolerating_noise_the_better(runs, gate):
    # The mean gain is 2, with a standard error of 1/√3 and t = 4.3027: -0.484 to 4.484.
    runs([0, 0, 0], [1, 2, 3])
    assert gate(kind='"gain"', min=-0.49, confidence=0.95).passed
    assert not gate(kind='"gain"', min=-0.48, confidence=0.95).passed
    assert gate(kind='"gain"', min=4.48, tolerate_noise="true").passed
    assert not gate(kind='"gain"', min=4.49, tolerate_noise="true").passed
    assert gate(kind='"gain"', min=4.48).gates[0].within_noise
    assert gate(kind='"gain"').metrics["score"].smallest_detectable_change == pytest.approx(
        3.0965, abs=1e-4
    )


def test_one_cluster_proves_nothing_and_excuses_nothing(runs, gate):
    runs([0], [1])
    assert not gate(kind='"gain"', confidence=0.95).passed
    assert not gate(kind='"gain"', min=2, tolerate_noise="true").passed


def test_regressions_allow_a_drop_and_a_budget(runs, gate):
    runs([1, 1, 1], [0.95, 0.9, 2])
    assert gate(kind='"regressions"').gates[0].violating_case_ids == ["c0", "c1"]
    assert gate(kind='"regressions"', max_drop=0.05).gates[0].violating_case_ids == ["c1"]
    assert gate(kind='"regressions"', max_drop=0.05, max_cases=1).passed


def test_a_direction_can_be_declared_anew_and_old_decisions_keep_theirs(runs, gate, lite):
    runs([1, 1], [2, 2], lower_is_better=["score"])
    decision = gate(kind='"gain"')
    assert (decision.decision, decision.gates[0].observed, decision.metrics["score"].regressed) == (
        "BLOCK",
        -1,
        2,
    )
    assert not lite.ingest("new.jsonl", higher_is_better=["Score"]).runs[0].stored
    assert gate(kind='"gain"').passed
    assert [(one.decision, one.outcome) for one in lite.replay()] == [
        ("BLOCK", "identical"),
        ("PASS", "identical"),
    ]


def test_errors_that_raise_the_mean_block(lite):
    write("main.csv", "id,score\na,1\nb,0.9\nc,0.5\n")
    write("pr.csv", "id,score,error\na,1,\nb,0.9,\nc,,judge timed out\n")
    lite.ingest("main.csv", "pr.csv")
    decision = lite.gate("pr", baseline="main")
    assert decision.blocking_gate_ids == ["mean-holds:score", "no-errors"]
    assert decision.gates[0].unmeasured_case_ids == ["c"]


def test_only_a_policy_can_excuse_the_unmeasured(runs, gate):
    runs(None, [1, 1, None])
    assert gate(kind='"limit"', min=0).gates[0].violating_case_ids == ["c2"]
    assert gate(kind='"limit"', min=0, unmeasured='"exclude"').gates[0].observed == 1
    assert gate(kind='"limit"', min=0, unmeasured=0.25).gates[0].observed == 0.75


def test_an_omitted_metric_is_unmeasured_unless_the_baseline_omits_it_too(lite, gate):
    write_rows("new.jsonl", {"id": "a", "f": 1, "g": 1}, {"id": "b", "g": 1}, {"id": "c", "g": 1})
    lite.ingest("new.jsonl")
    assert gate(kind='"limit"', metric='"f"', min=0).gates[0].unmeasured_case_ids == ["b", "c"]
    write_rows("old.jsonl", {"id": "a", "f": 1, "h": 1}, {"id": "b", "f": 1}, {"id": "c", "g": 1})
    lite.ingest("old.jsonl")
    assert gate(kind='"limit"', metric='"f"', min=0).gates[0].unmeasured_case_ids == ["b"]
    assert "mean-holds:h" in lite.gate("new", baseline="old").blocking_gate_ids


def test_a_case_that_the_baseline_cannot_speak_for_is_listed_and_fails_if_critical(
    runs, gate, lite
):
    runs([1, None], [1, 0])
    assert (gate(kind='"gain"').passed, gate(kind='"gain"').unpaired_case_ids) == (True, ["c1"])
    with refused("c1", "refuse"):
        gate(kind='"gain"', top='unpaired = "refuse"')
    lite.add_cases(write("cases.csv", "id,critical\nc1,yes\n"))
    assert gate(kind='"gain"').gates[0].unpaired_case_ids == ["c1"]


def test_a_baseline_that_speaks_for_nothing_gives_no_pass(runs, lite):
    runs([None, None], [0, 0])
    with refused("nothing could be compared"):
        lite.gate("new", baseline="old")


SLICED = """
    id,score,lang,topic,expectedRoute,role
    a,1,en,,faq,replay
    b,1,en,tax,,replay
    c,0,ZH,,faq,holdout
    d,1,,,,holdout
    e,0,en,,,development
"""


@pytest.mark.parametrize(
    ("where", "judged"),
    [
        ("{}", 4),
        ('{ lang = "zh" }', 1),
        ('{ Lang = ["en", "zh"], role = "replay" }', 2),
        ('{ role = "holdout-role" }', 2),
        ('{ id = ["a", "d"] }', 2),
        ('{ expected_route = "faq" }', 2),
        ('{ route = "faq", critical = false }', 2),
    ],
)
def test_where_picks_among_the_release_cases(lite, gate, where, judged):
    lite.ingest(write("new.csv", SLICED))
    assert gate(kind='"limit"', min=0, where=where).gates[0].judged == judged


def test_per_must_hold_in_every_group(lite, gate):
    lite.ingest(write("new.csv", SLICED))
    assert gate(kind='"limit"', min=0.7).passed
    (found,) = gate(kind='"limit"', min=0.7, per='["topic", "lang"]').gates
    assert [(group.name, group.passed) for group in found.groups] == [
        ("ZH", False),
        ("en", True),
        ("tax", True),
    ]
    assert (found.failing_groups, found.violating_case_ids, found.observed) == (["ZH"], ["c"], 0)
    assert "1 case in no group" in found.notes[0]


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ({"metric": '"scroe"'}, "did you mean 'score'"),
        ({"where": '{ langg = "en" }'}, "did you mean 'lang'"),
        ({"where": '{ lang = "fr" }'}, "matches its `where`"),
        ({"where": '{ id = ["x"] }'}, "no release case is 'x'"),
        ({"per": '"team"'}, "has the tag 'team'"),
    ],
)
def test_a_gate_with_nothing_to_judge_is_an_error_or_skipped_but_never_passed(
    lite, gate, keys, why
):
    lite.ingest(write("new.csv", SLICED))
    with refused(why):
        gate(kind='"limit"', min=0, **keys)
    with refused("nothing was judged"):
        gate(kind='"limit"', min=0, if_empty='"skip"', **keys)
    assert lite.decisions() == []
    other = '[[gate]]\nid = "other"\nkind = "limit"\nmin = 0'
    decision = gate(kind='"limit"', min=0, if_empty='"skip"', top=other, **keys)
    assert (decision.decision, decision.skipped_gate_ids, decision.gates[1].passed) == (
        "PASS",
        ["g"],
        None,
    )


def test_an_observed_gate_fails_without_blocking(runs, gate):
    runs([1], [0])
    decision = gate(
        kind='"gain"', blocking="false", top='[[gate]]\nid = "o"\nkind = "limit"\nmin = 0'
    )
    assert (decision.decision, decision.gates[1].passed) == ("PASS", False)


def test_the_acl_is_absolute_and_sees_context_and_invented_citations(book):
    def row(name, context, citations=(), **more):
        fields = {"contextDocumentIds": context, "citationDocumentIds": list(citations)}
        return {"id": name, "score": 1, "allowedDocumentIds": ["ok"]} | fields | more

    rows = [
        row("clean", ["ok"], ["ok"], retrieved=["secret", "ok"]),
        row("empty", []),
        row("uncited", ["ok", "secret"], ["ok"]),
        row("invented", ["ok"], ["secret"]),
        row("unrecorded", None),
        row("unlimited", ["secret"], allowedDocumentIds=None),
        row("nothing-allowed", ["ok"], allowedDocumentIds=[]),
    ]
    book.ingest(write_rows("old.jsonl", *rows), write_rows("new.jsonl", *rows))
    (acl,) = (gate for gate in book.gate("new", baseline="old").gates if gate.kind == "acl")
    assert acl.violating_case_ids == ["invented", "nothing-allowed", "uncited", "unrecorded"]
    assert acl.unmeasured_case_ids == ["unrecorded"]
    assert book.history("invented", metrics=["invalid_citation"]).runs[0].scores == {
        "invalid_citation": 1
    }


def test_every_trial_must_abstain_where_a_case_must(lite, gate):
    text = """
        id,trial,requiredMode,responseMode
        declined,1,abstain,abstain
        once,1,abstain,abstain
        once,2,abstain,answer
        once,3,abstain,
        silent,1,abstain,
        shy,1,answer,abstain
    """
    lite.ingest(write("new.csv", text))
    decision = gate(kind='"abstention"')
    assert decision.gates[0].violating_case_ids == ["once", "silent"]
    assert decision.unexpected_abstention_case_ids == ["shy"]
    assert gate(kind='"abstention"', unmeasured='"exclude"').gates[0].violating_case_ids == ["once"]


def test_the_default_metrics_leave_out_timings_costs_and_tokens(lite):
    header = "id,recall,token_f1,errorRate,latency_s,costUsd,total_tokens,elapsedMs\n"
    lite.ingest(
        write("old.csv", header + "a,1,1,1,1,1,1,1"), write("new.csv", header + "a,1,1,0,9,9,9,9")
    )
    decision = lite.gate("new", baseline="old")
    assert [name for name, metric in decision.metrics.items() if metric.is_default] == [
        "errorRate",
        "recall",
        "token_f1",
    ]
    assert decision.passed


def test_differing_contracts_are_compared_only_by_leave_of_the_policy(lite, gate):
    lite.ingest(write_scores("old", a=1), facts={"judge_version": "v1"})
    lite.ingest(write_scores("new", a=1), facts={"judgeVersion": "v2"})
    with refused("judgeVersion: v1 in 'old', but v2 in 'new'", "may_differ"):
        gate(kind='"gain"')
    decision = gate(kind='"gain"', top='may_differ = ["judgeVersion"]')
    assert "judgeVersion was v1 and is v2" in decision.disclosures[0]


def test_a_block_within_noise_says_what_would_tolerate_it(runs, cli):
    runs([1, 0, 1, 1, 0], [0, 1, 0, 1, 0])
    done = cli("gate", "new", "--baseline", "old")
    assert done.code == 2
    assert "within noise" in " ".join(done.out.split())
    assert "tolerate_noise" in done.out


def test_one_misspelled_value_in_a_list_cannot_leave_a_slice_out(lite):
    lite.ingest(write("run.csv", "id,team,score\na,billing,0\nb,search,1\n"))
    policy = write_gate(kind='"limit"', min=1, where='{ team = ["biling", "search"] }')
    with refused("no release case has team 'biling'", "billing"):
        lite.gate("run", policy=policy)


def test_an_override_takes_the_gate_id_that_reports_print(lite):
    lite.ingest(
        write("a.csv", "id,tone,recall\na,1,1\n"), write("b.csv", "id,tone,recall\na,0,0\n")
    )
    decision = lite.gate("b", baseline="a", thresholds={"mean-holds:tone": -1})
    assert decision.blocking_gate_ids == ["mean-holds:recall"]


def test_ingesting_the_same_results_again_does_not_hide_their_verdicts(lite):
    lite.ingest(write_scores("a", x=1), write_scores("b", x=0))
    blocked = lite.gate("b", baseline="a")
    lite.ingest("b.jsonl", facts={"try": "2"})
    again = lite.gate("b", baseline="a", thresholds={"mean-holds": -1})
    assert any(blocked.decision_id in line for line in again.disclosures)


def test_a_role_with_no_paired_case_has_no_means(lite):
    header = "id,role,score\n"
    main = write("main.csv", header + "a,replay,1\nb,replay,1\nc,holdout,\n")
    lite.ingest(main, write("pr.csv", header + "a,replay,1\nb,replay,1\nc,holdout,1\n"))
    holdout = lite.gate("pr", baseline="main").metrics["score"].by_role["holdout"]
    assert (holdout.count, holdout.mean_gain) == (0, None)
