"""A trend's intervals, and its marks where the level changed."""

import random
from statistics import mean

import pytest
from scipy import stats

from ledger import render
from tests.support import write_rows, write_scores


def ingest(book, name, scores, **options):
    book.ingest(write_scores(name, **{f"c{n}": s for n, s in enumerate(scores)}), **options)


def marks(trend, metric="score"):
    changes = {point.run: point.metrics[metric].level_change for point in trend.runs}
    return [(run, change.previous, change.improved) for run, change in changes.items() if change]


def test_a_mean_has_students_interval(lite):
    scores = [40 + n * n % 23 for n in range(30)]
    ingest(lite, "r", scores)
    expected = stats.t.interval(0.95, 29, mean(scores), stats.sem(scores))
    assert lite.trend().runs[0].metrics["score"].interval == pytest.approx(expected)


@pytest.mark.parametrize("passed", [0, 3, 100, 199, 200])
def test_a_pass_rate_has_about_wilsons_interval_even_where_all_pass(lite, passed):
    ingest(lite, "r", [1] * passed + [0] * (200 - passed))
    expected = stats.binomtest(passed, 200).proportion_ci(method="wilson")
    low, high = lite.trend().runs[0].metrics["score"].interval
    assert (low, high) == pytest.approx(tuple(expected), abs=0.001)
    assert 0 <= low < high <= 1


def test_cases_of_one_family_count_as_one(lite):
    lite.add_cases(write_rows("c.jsonl", *({"id": f"c{n}", "family": "f"} for n in range(9))))
    ingest(lite, "r1", [1] * 9)
    ingest(lite, "r2", [0] * 9)
    assert lite.trend().runs[1].metrics["score"].interval is None
    assert marks(lite.trend()) == []


def test_a_slow_decline_is_marked_though_no_single_step_would_be(lite):
    chance = random.Random(1)
    levels = [chance.uniform(40, 90) for _ in range(100)]
    for number in range(12):
        ingest(lite, f"r{number}", [level - 0.3 * number + chance.gauss(0, 4) for level in levels])
    (run, previous, improved), *_ = marks(lite.trend())
    assert (previous, improved) == ("r0", False)
    assert int(run[1:]) > 2


def test_an_unchanged_system_is_left_unmarked(lite):
    chance = random.Random(1)
    rates = [chance.random() for _ in range(100)]
    for number in range(15):
        ingest(lite, f"r{number}", [int(chance.random() < rate) for rate in rates])
    assert marks(lite.trend()) == []


def step_down_and_up(book):
    for name, failing in {"r1": 0, "r2": 1, "r3": 30, "r4": 31, "r5": 0}.items():
        ingest(book, name, [0] * failing + [1] * (60 - failing))
    return book


def test_a_step_is_marked_once_and_starts_a_new_level(book):
    trend = step_down_and_up(book).trend()
    assert marks(trend) == marks(book.dashboard()) == [("r3", "r1", False), ("r5", "r3", True)]
    assert marks(book.trend(last=2)) == [("r5", "r4", True)]
    change = trend.runs[2].metrics["score"].level_change
    expected = stats.ttest_1samp([-1] * 30 + [0] * 30, 0).confidence_interval()
    assert (change.change, change.interval) == (-0.5, pytest.approx(tuple(expected)))


def test_every_format_has_the_mark(lite, cli):
    step_down_and_up(lite)
    for form in ("table", "markdown"):
        out = cli("trend", "--format", form).out
        assert "▼ 0.5 ±0.13" in out
        assert "r3: score fell by 0.5 ±0.13 since r1, which is worse" in out
    assert cli.json("trend")["runs"][2]["metrics"]["score"]["levelChange"]["previous"] == "r1"
    assert '""previous"": ""r1""' in cli("trend", "--format", "csv").out
    assert "r3: fell by 0.5 ±0.13 since r1" in render(lite.dashboard(), "html", text=False)


def test_a_rise_is_worse_where_lower_is_better(lite):
    for name, slower in {"r1": 0, "r2": 500}.items():
        rows = ({"id": f"c{n}", "elapsedMs": 100 + n + slower} for n in range(30))
        lite.ingest(write_rows(f"{name}.jsonl", *rows))
    assert marks(lite.trend(metrics=["elapsed_ms"]), "elapsed_ms") == [("r2", "r1", False)]


def test_a_new_judge_starts_a_level_without_a_mark(lite):
    ingest(lite, "r1", [1] * 30)
    ingest(lite, "r2", [0] * 30, facts={"judgeVersion": "v2"})
    ingest(lite, "r3", [1] * 30, facts={"judgeVersion": "v2"})
    assert marks(lite.trend()) == [("r3", "r2", True)]


def test_reworded_cases_are_not_paired(lite):
    def ask(question):
        cases = ({"id": f"c{n}", "question": f"{question} {n}"} for n in range(30))
        lite.add_cases(write_rows("c.jsonl", *cases))

    ask("Easy")
    ingest(lite, "r1", [1] * 30)
    ask("Hard")
    ingest(lite, "r2", [0] * 30)
    ingest(lite, "r3", [1] * 30)
    assert marks(lite.trend()) == [("r3", "r2", True)]


def test_a_run_that_measured_nothing_leaves_the_level_as_it_was(lite):
    for name, score in {"r1": 1, "r2": None, "r3": 0}.items():
        ingest(lite, name, [score] * 30)
    assert marks(lite.trend()) == [("r3", "r1", False)]
