"""Gates that know noise: pass, fail, or ask again."""

import csv
import json
from fractions import Fraction
from pathlib import Path
from random import Random

import pytest

from ledger import Ledger, render
from tests.gates.simulated import SYSTEMS, Team
from tests.support import refused, tamper, write, write_gate

# The first case is critical. Each string is a case's trials.
BASELINE = ["11111", "10101", "01110", "11011", *["11111"] * 36]


def rows(trials, scale=1, metric="score"):
    return [
        {"id": f"c{case:02}", "trial": number, metric: int(digit) * scale}
        for case, digits in enumerate(trials)
        for number, digit in enumerate(digits, 1)
    ]


def start(book, baseline=BASELINE, policy='extends = ["noisy"]', **settings):
    book.ingest(rows(baseline, **settings), write("policy.toml", policy), name="main")
    book.add_cases([{"id": "c00", "critical": True}])
    book.promote("main")


def once(**changed):
    return [changed.get(f"c{case:02}", "1") for case in range(len(BASELINE))]


def wanted(decision):
    return {one.case_id: one.trials for one in decision.retest}


def test_a_flake_clears_and_a_break_fails(book):
    start(book)
    for name in ("flake", "broken"):
        book.ingest(rows(once(c00="0")), name=name)
        decision = book.gate(name)
        assert (decision.decision, decision.undecided, wanted(decision)) == (
            "BLOCK",
            True,
            {"c00": 2},
        )
    book.ingest(rows(["11"]), repeat="flake")
    assert (book.gate("flake").passed, book.promote("flake").waiver) == (True, False)
    book.ingest(rows(["00"]), repeat="broken")
    assert wanted(book.gate("broken", baseline="main")) == {"c00": 2}
    book.ingest(rows(["00"]), repeat="broken")
    decision = book.gate("broken", baseline="main")
    assert (decision.passed, decision.undecided, decision.retest) == (False, False, [])
    assert decision.cases[0].violations[0].text == "score passed 5 of 5 before, 0 of 5 now"
    assert [one.undecided for one in book.decisions()] == [True, True, False, True, False]
    assert {one.outcome for one in book.replay()} == {"identical"}


def test_undecided_reads_so_in_every_format_and_exits_2(lite, cli):
    start(lite)
    lite.ingest(rows(once(c00="0")), name="pr")
    for form in ("table", "markdown", "json", "csv", "junit", "html"):
        done = cli("gate", "pr", "--format", form, "--retest", f"again.{form}")
        assert (done.code, "undecided" in done.out[:1200].lower() or form == "html") == (2, True)
    assert "UNDECIDED: pr" in done.out
    assert "UNDECIDED  UNDECIDED" in cli("replay", "--all").out
    assert "broke" not in cli("gate", "pr").out
    assert "UNDECIDED" in repr(lite.decision("latest")) + cli("decisions").out
    assert list(csv.reader(Path("again.csv").read_text().splitlines())) == [
        ["caseId", "trials"],
        ["c00", "2"],
    ]
    cli("show", "decision", "latest", "--retest", "again.jsonl")
    assert json.loads(Path("again.jsonl").read_text()) == {"caseId": "c00", "trials": 2}
    with refused("it is undecided"):
        lite.promote("pr")


@pytest.mark.parametrize("scale", [1, 100, 0.01])
def test_a_mean_is_asked_in_whole_rounds_on_any_scale(lite, scale):
    start(lite, scale=scale)
    lost = once(c10="0", c11="0", c12="0", c13="0")
    lite.ingest(rows(lost, scale), name="pr")
    assert wanted(lite.gate("pr")) == {f"c{case:02}": 1 for case in range(40)}
    # Asking only the cases that fell changes nothing, however well they do.
    lite.ingest(rows([*[""] * 10, *["111"] * 4], scale), repeat="pr")
    decision = lite.gate("pr")
    assert decision.gates[0].observed == pytest.approx(-3 / 40 * scale)
    assert len(decision.retest) == 36


@pytest.mark.parametrize("baseline_trials", [1, 3])
def test_with_no_noise_it_is_as_strict_as_default(lite, baseline_trials):
    start(lite, ["1" * baseline_trials] * 200)
    lower = ["1"] * 199 + ["0"]
    lite.ingest(rows(["1"] * 200), name="same")
    assert lite.gate("same").passed
    lite.ingest(rows(lower), name="pr")
    assert lite.gate("pr").undecided
    lite.ingest(rows(lower), repeat="pr")
    decision = lite.gate("pr")
    assert (decision.blocking_gate_ids, decision.retest) == (["mean-holds:score"], [])
    assert "no case varies" in decision.gates[0].notes[0]
    assert any("under three trials" in w for w in decision.warnings) == (baseline_trials == 1)


@pytest.mark.parametrize(
    "fault",
    [
        {"error": "boom"},
        {"contextDocumentIds": ["secret"]},
        {"responseMode": "answer"},
        {"retrieved": [{"id": "x", "metadata": {"tenant_id": "other"}}]},
    ],
)
@pytest.mark.parametrize("presets", [["rag", "noisy"], ["noisy", "rag"]])
def test_a_leak_a_missed_abstention_and_an_error_are_never_noise(lite, fault, presets):
    case = {"id": "c00", "allowedDocumentIds": ["x"], "requiredMode": "abstain", "tenant_id": "a"}
    sound = {"responseMode": "abstain", "retrieved": [{"id": "x", "metadata": {"tenant_id": "a"}}]}
    lite.add_cases([case | {"critical": True}, {"id": "c01"}])
    lite.ingest(write("policy.toml", f"extends = {json.dumps(presets)}"))
    lite.ingest([row | sound for row in rows(["11111", "10111"])], name="main")
    trials = [row | sound for row in rows(["11111", "11111"])]
    lite.ingest(trials, name="same")
    lite.ingest([trials[0] | fault, *trials[1:]], name="pr")
    assert lite.gate("same", baseline="main").passed
    decision = lite.gate("pr", baseline="main")
    assert (decision.passed, decision.retest) == (False, [])


def test_families_that_collapse_do_not_widen_their_own_tolerance(lite):
    start(lite)
    lite.add_cases([{"id": f"c{case:02}", "family": f"f{case // 10}"} for case in range(40)])
    lite.ingest(rows([*BASELINE[:30], *["00000"] * 10]), name="pr")
    assert lite.gate("pr").blocking_gate_ids == ["mean-holds:score"]


def test_noise_that_a_family_shares_counts_once(lite):
    def run(first_family):
        return rows([*[first_family] * 10, *["11111"] * 30])

    lite.add_cases([{"id": f"c{case:02}", "family": f"f{case // 10}"} for case in range(40)])
    lite.ingest(run("11011"), write("policy.toml", 'extends = ["noisy"]'), name="main")
    lite.ingest(run("10010"), name="pr")
    assert lite.gate("pr", baseline="main").passed


@pytest.mark.parametrize("presets", [["rag", "noisy"], ["noisy", "rag"], ["default", "rag"]])
def test_presets_hold_critical_cases_on_given_and_computed_scores_in_any_order(lite, presets):
    def run(score, answer):
        return [
            {"id": case, "trial": n, "score": score if case == "a" else 1 - score, "answer": text}
            for case, text in (("a", answer), ("b", "yes"))
            for n in range(1, 6)
        ]

    lite.add_cases([{"id": "a", "critical": True, "expectedKeywords": ["yes"]}, {"id": "b"}])
    lite.ingest(run(1, "yes"), write("policy.toml", f"extends = {presets}"), name="main")
    lite.ingest(run(0, "no"), name="pr")
    held = {f"critical-cases-hold:{metric}" for metric in ("score", "keyword_coverage")}
    assert held <= set(lite.gate("pr", baseline="main").blocking_gate_ids)


@pytest.mark.parametrize("trials", ["77777", "7707777777", "777770", "7777799999"])
def test_no_outlier_and_no_later_trial_excuses_a_break(lite, trials):
    start(lite, ["99999", *["55555"] * 39])
    lite.ingest(rows([trials[:2], *["66"] * 39]), name="pr")
    lite.ingest(rows([trials[2:]]), repeat="pr")
    decision = lite.gate("pr")
    assert (decision.blocking_gate_ids, decision.retest) == (["critical-cases-hold:score"], [])


def test_trials_outside_whole_rounds_count_against_a_run(lite):
    start(lite)
    lite.ingest(rows(once()), name="pr")
    lite.ingest(rows(["", *["0000"] * 39]), repeat="pr")
    assert not lite.gate("pr").passed
    assert not lite.gate("pr", policy=write_gate(kind='"limit"', min=0.9, noise="true")).passed


def test_a_limit_of_zero_holds_in_every_trial(lite):
    lite.ingest(rows(["0"] * 40, metric="leaks"), name="pr")
    lite.ingest(rows(["01"], metric="leaks"), repeat="pr")
    policy = write_gate(kind='"limit"', metric='"leaks"', max=0, noise="true")
    decision = lite.gate("pr", policy=policy)
    assert (decision.passed, decision.retest) == (False, [])


@pytest.mark.parametrize("kind", ["gain", "regressions"])
def test_a_case_that_stays_unmeasured_is_not_asked_for_ever(lite, kind):
    start(lite)
    policy = write_gate(kind=f'"{kind}"', unmeasured='"exclude"', noise="true")
    lite.ingest(rows(once(c10="0", c11="0", c12="0")), name="pr")
    for _ in range(10):
        if asked := wanted(lite.gate("pr", policy=policy)):
            scores = {"c10": None, "c11": 1, "c12": 0}
            more = [{"id": c, "score": scores.get(c, 1)} for c in asked for _ in range(asked[c])]
            lite.ingest(more, repeat="pr")
    assert not lite.gate("pr", policy=policy).undecided


def test_a_floor_that_is_missed_by_noise_is_measured_again(lite):
    policy = write_gate(kind='"limit"', min=0.95, noise="true")
    lite.ingest(rows(once(c01="0", c02="0", c03="0")), name="pr")
    assert len(lite.gate("pr", policy=policy).retest) == 40
    lite.ingest(rows(once()), repeat="pr")
    assert lite.gate("pr", policy=policy).passed
    lite.ingest(rows(["000"] * 10 + ["101"] + ["111"] * 29), name="low")
    assert lite.gate("low", policy=policy).gates[0].status == "fail"


def test_noise_does_not_mix_with_other_allowances(lite):
    with refused("noise = true is for a mean"):
        lite.ingest(write_gate(kind='"gain"', noise="true", confidence=0.9))


def test_default_names_noisy_only_where_a_block_may_be_noise(lite):
    start(lite, policy='extends = ["default"]')
    lite.ingest(rows(once(c00="0")), name="flake")
    lite.ingest(rows(["0"] * 40), name="collapse")
    assert ["noisy" in " ".join(lite.gate(n).warnings) for n in ("flake", "collapse")] == [
        True,
        False,
    ]


def level(mean):
    """Scores with a standard deviation of 1.4 about this mean, on a scale 9 wide."""
    spread = [-2, -1, 0, 1, 2]
    return [
        {
            "id": f"c{case:02}",
            "trial": n + 1,
            "score": round(mean + case % 6 + spread[(n + case) % 5], 2),
        }
        for case in range(40)
        for n in range(5)
    ]


def test_small_losses_cannot_add_up_and_a_waiver_accepts_the_new_level(book, db):
    book.ingest(level(5), write("policy.toml", 'extends = ["noisy"]'), name="r0")
    book.promote("r0")
    for number, mean in enumerate([6, 5.85, 5.7], 1):
        book.ingest(level(mean), name=f"r{number}")
        assert book.gate(f"r{number}").passed
        book.promote(f"r{number}")
    book.ingest(level(5.55), name="r4")
    decision = book.gate("r4")
    (drift,) = (gate for gate in decision.gates if gate.status == "fail")
    assert (drift.id, drift.observed) == ("no-drift:score", pytest.approx(-0.45))
    assert "since r1@1" in render(decision)

    book.ingest(level(4), repeat="r1")
    assert book.gate("r4").decision_id == decision.decision_id

    book.export_bundle("one.jsonl", decision_id=decision.decision_id)
    (copy := Ledger("copy.db")).import_bundle("one.jsonl")
    assert ([run.name for run in copy.runs()], copy.replay()[0].outcome) == (
        ["r1", "r3", "r4"],
        "identical",
    )

    book.promote("r4", reason="a cheaper model")
    book.ingest(level(5.5), name="r5")
    assert book.gate("r5").passed
    assert {one.outcome for one in book.replay()} == {"identical"}
    tamper(db, "DELETE FROM decision_anchor")
    assert "older runs" in book.verify().problems[0].detail


@pytest.mark.parametrize("system", SYSTEMS)
def test_on_a_made_up_system_it_passes_the_unchanged_and_blocks_the_broken(system):
    teams = [Team(Random(seed), system, cases=100) for seed in range(10)]
    assert sum(team.release(team.levels)[0] for team in teams) >= 9
    assert sum(team.release(team.broken())[0] for team in teams) <= 1
    assert sum(team.release(team.lowered(0.12))[0] for team in teams) <= 1


def test_noise_names_the_flaky_cases_and_what_they_do_to_a_policy(lite, cli):
    start(lite, ["11011", *BASELINE[1:]], policy='extends = ["default"]')
    report = lite.noise("main")
    assert [case.case_id for case in report.flaky] == ["c01", "c02", "c00", "c03"]
    assert report.flaky[0].scores == [1, 0, 1, 0, 1]
    assert report.metrics["score"].spread ** 2 == pytest.approx(float(Fraction(1, 40)))
    assert report.self_block_rate > 0.3 > 0.05 > report.noisy_block_rate
    assert "4 of 40 cases vary" in render(report, text=False)
    lite.ingest(rows(once()), name="single")
    assert "--repeat single" in cli("noise", "single").err


def test_noise_covers_every_gated_score_and_refuses_a_run_with_none(lite):
    lite.ingest(rows(["123", "222"], 100, "latency_ms"), name="main")
    with refused("has no score that the policy default gates"):
        lite.noise("main")
    policy = write_gate(kind='"limit"', metric='"latency_ms"', max=500)
    assert [case.case_id for case in lite.noise("main", policy=policy).flaky] == ["c00"]
