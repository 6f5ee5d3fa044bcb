"""Drops within noise, flaky cases, and runs that were given further trials."""

import csv
import io
import random
from statistics import stdev

import pytest

from ledger import render
from tests.support import write_rows

PASSES, FAILS, FLAKES = [1] * 5, [0] * 5, [1, 1, 1, 0, 1]


def write_trials(name, metric="score", **trials):
    rows = (
        {"id": case, "trial": number, metric: value}
        for case, values in trials.items()
        for number, value in enumerate(values, 1)
    )
    return write_rows(f"{name}.jsonl", *rows)


def squeezed(text):
    return " ".join(text.split())


def four_runs(book):
    for name, flaky, broken, once in (
        ("r1", PASSES, PASSES, [1]),
        ("r2", FLAKES, FAILS, [0]),
        ("r3", PASSES, FAILS, [0]),
        ("r4", FLAKES, FLAKES, [0]),
    ):
        book.ingest(write_trials(name, flaky=flaky, broken=broken, once=once))
    return book


def test_a_drop_has_its_trials_and_spread_and_says_whether_it_is_noise(book):
    found = four_runs(book).regressions(run="r2")
    assert [(r.case_id, r.before_trials, r.after_trials, r.within_noise) for r in found] == [
        ("broken", 5, 5, False),
        ("flaky", 5, 5, True),
        ("once", 1, 1, None),
    ]
    assert [r.before_spread for r in found] == [0, 0, None]
    assert found[1].after_spread == pytest.approx(stdev(FLAKES))
    assert "flaky r2 score 1 0.8 ±0.45 -0.2 5 → 5 within" in squeezed(render(found))
    assert [row["withinNoise"] for row in csv.DictReader(io.StringIO(render(found, "csv")))] == [
        "false",
        "true",
        "",
    ]


def test_one_option_leaves_noise_out_everywhere(lite, cli):
    four_runs(lite)
    assert [r["caseId"] for r in cli.json("regressions", "--beyond-noise")] == ["broken", "once"]
    assert len(cli.json("regressions", "--rank", "--beyond-noise")) == 2
    assert cli.json("history", "flaky")["timesRegressed"] == 2
    assert cli.json("history", "flaky", "--beyond-noise")["timesRegressed"] == 0
    for option, expected in (((), (3, 1)), (("--beyond-noise",), (2, 0))):
        point = cli.json("trend", *option)["runs"][1]
        assert (point["regressed"], point["withinNoise"]) == expected
    assert "2 of 3 cases regressed at least once, leaving" in cli("dashboard", "--beyond-noise").out


def test_the_ranking_puts_the_flaky_last_however_often_they_fall(lite):
    ranked = four_runs(lite).rank_regressions()
    assert [(r.case_id, r.regressions, r.kind) for r in ranked] == [
        ("broken", 1, "broken"),
        ("once", 1, None),
        ("flaky", 2, "flaky"),
    ]
    page = render(ranked)
    assert page.index("Broken:") < page.index("broken") < page.index("Flaky:") < page.index("flaky")


def test_noise_needs_no_recovery_and_a_break_recovers_to_within_noise(lite):
    flaky, broken = four_runs(lite).history("flaky"), lite.history("broken")
    assert [run.within_noise for run in flaky.runs] == [None, True, None, True]
    assert (flaky.times_within_noise, flaky.regressed_since) == (2, None)
    assert "It is flaky: it fell in 2 runs, but only within noise." in render(flaky)
    assert "5 0.8 ±0.45 (-0.2) fell within noise" in squeezed(render(flaky))
    assert (broken.regressed_since, broken.recovered_in) == (None, "r4")


def test_one_more_failed_trial_is_no_recovery(lite):
    for name, trials in {"r1": [1] * 9 + [0], "r2": [0] * 10, "r3": [0]}.items():
        lite.ingest(write_trials(name, a=trials))
    assert lite.history("a").regressed_since == "r2"


def test_a_drop_within_noise_does_not_hide_that_a_case_is_still_broken(lite):
    for name, trials in {"r1": [1] * 9, "r2": [0] * 8 + [1], "r3": [0] * 9}.items():
        lite.ingest(write_trials(name, a=trials))
    (case,) = lite.dashboard().cases
    assert case.states == ["steady", "broke", "broken"]
    assert (case.times_regressed, case.times_within_noise) == (2, 1)


def test_earlier_releases_are_no_repeats(lite):
    for number in range(6):
        lite.ingest(write_trials(f"r{number}", a=[number % 2]))
    assert [r.within_noise for r in lite.regressions(beyond_noise=True)] == [None, None]
    for result in (lite.regressions(), lite.rank_regressions(), lite.history("a"), lite.trend()):
        assert not any(word in render(result) for word in ("noise", "trials", "±"))


def test_errors_are_never_noise(lite):
    lite.ingest(write_trials("r1", "status", a=["ok"] * 4 + ["error"]))
    lite.ingest(write_trials("r2", "status", a=["ok"] * 3 + ["error"] * 2))
    (found,) = lite.regressions(metrics=["error"], beyond_noise=True)
    assert (found.after, found.within_noise) == (0.4, False)


def test_history_weighs_the_other_cases_noise_though_it_follows_one(book):
    others = {f"other{n}": [1, 0, 1, 0, 1] for n in range(3)}
    book.ingest(write_trials("calm", a=PASSES, **dict.fromkeys(others, PASSES)))
    book.ingest(write_trials("wild", a=PASSES, **others))
    for parent in ("calm", "wild"):
        book.ingest(write_trials(f"after-{parent}", a=[0.9] * 5, **others), parent=parent)
    assert [run.within_noise for run in book.history("a").runs[2:]] == [False, True]


def test_history_weighs_the_other_cases_noise_in_a_signal_too(lite):
    answers, wavers = ["answer"] * 3, ["answer", "abstain", "answer"]
    for name, others in {"calm": answers, "wild": wavers}.items():
        lite.ingest(write_trials(name, "responseMode", a=answers, b=others, c=others))
        after = write_trials(f"after-{name}", "responseMode", a=["abstain"], b=others, c=others)
        lite.ingest(after, parent=name)
    chosen = {"metrics": ["unexpected_abstention"]}
    told = [run.within_noise for run in lite.history("a", **chosen).runs if run.regressed]
    listed = [r.within_noise for r in lite.regressions(**chosen) if r.case_id == "a"]
    assert told == listed == [False, True]


def test_history_regressions_and_the_dashboard_agree(lite):
    chance = random.Random(3)
    for number in range(8):
        rates = {case: chance.choice([0, 0.5, 0.9, 1]) for case in "abcdef"}
        trials = {
            case: [int(chance.random() < rate) for _ in range(chance.choice([1, 3, 8]))]
            for case, rate in rates.items()
        }
        lite.ingest(write_trials(f"r{number}", **trials))
    listed = {(r.case_id, r.run): r.within_noise for r in lite.regressions()}
    assert {True, False} <= {*listed.values()}
    for case in lite.dashboard().cases:
        history = lite.history(case.case_id)
        assert case.regressed_since == history.regressed_since
        assert case.times_within_noise == history.times_within_noise
        for state, entry in zip(case.states, history.runs, strict=True):
            assert entry.within_noise is listed.get((case.case_id, entry.run))
            assert (state == "broke") == (entry.regressed and not entry.within_noise)


def test_a_run_with_further_trials_is_one_point(book):
    book.ingest(write_trials("main", a=[1], b=[1]), date="2026-01-01")
    book.promote("main")
    book.ingest(write_trials("pr", a=[0], b=[1]), date="2026-01-02")
    blocked = book.gate("pr").decision_id
    book.ingest(write_trials("more", a=[1] * 4), repeat="pr")
    book.ingest(write_trials("more", a=[1] * 4, b=[1] * 4), repeat="main")
    main, pr = book.trend().runs
    assert (main.run, main.date[:10], main.promotion) == ("main@2", "2026-01-01", "first")
    assert (pr.run, pr.parent, pr.decision_id) == ("pr@2", "main@2", blocked)
    assert (pr.fewest_trials, pr.most_trials) == (1, 5)
    entries = book.history("a").runs
    assert [(run.trials, run.scores["score"]) for run in entries] == [(5, 1), (5, 0.8)]
    assert entries[1].blocked[0].decision_id == blocked
    assert [(r.run, r.after) for r in book.regressions(run="pr@1")] == [("pr@2", 0.8)]
    charted = book.dashboard(last=1)
    assert [one.decision_id for one in charted.decisions] == [blocked]
    assert list(charted.cases[0].blocked) == ["pr@2"]


def undecided_run(book):
    book.add_cases(write_rows("c.jsonl", {"id": "a", "critical": True}, {"id": "b"}))
    book.ingest(write_trials("main", a=PASSES, b=FLAKES))
    book.promote("main")
    book.ingest(write_trials("pr", a=[0], b=[1]))
    return book.gate("pr", policy="noisy")


def test_an_undecided_verdict_reads_as_one_until_it_is_settled(book):
    undecided = undecided_run(book).decision_id
    point = book.trend().runs[-1]
    assert (point.decision, point.undecided) == ("BLOCK", True)
    assert "UNDECIDED against main" in squeezed(render(book.trend()))
    assert f"undecided {undecided}" in squeezed(render(book.history("a")))
    book.ingest(write_trials("more", a=[0] * 9, b=[1] * 4), repeat="pr")
    settled = book.gate("pr", policy="noisy").decision_id
    assert not book.trend().runs[-1].undecided
    page = squeezed(render(book.history("a")))
    assert f"blocked {settled}" in page
    assert undecided not in page
