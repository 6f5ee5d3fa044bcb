"""Results as Python shows them: reprs, notebook cells and rows for a data frame."""

import subprocess
import sys
from html.parser import HTMLParser

import pandas as pd
import polars as pl
import pytest

from ledger import to_rows
from tests.support import refused, write, write_gate

HOSTILE = "</td><style>*{color:red}</style><img src=x onerror=alert(1)>$a$\x1b[2J"


@pytest.fixture
def many(lite):
    """300 cases with long answers. The candidate breaks the critical case `q250`."""
    rows = [
        {"id": f"q{n:03}", "critical": n == 250, "score": 1, "answer": "word " * 200}
        for n in range(300)
    ]
    lite.ingest(rows, name="main")
    lite.ingest([row | {"score": 0.5} if row["critical"] else row for row in rows], name="pr")
    return lite


def test_a_failed_assert_gives_the_reason(many):
    write(
        "test_release.py",
        """
        from ledger import Ledger
        def test_release():
            decision = Ledger().gate("pr", baseline="main", detail="all")
            assert decision.passed
        """,
    )
    printed = subprocess.run(
        [sys.executable, "-m", "pytest"], capture_output=True, text=True
    ).stdout
    line = next(line for line in printed.splitlines() if "where False" in line)
    assert "BLOCK, pr against main: mean-holds:score observed -0.0017, required" in line
    assert "critical-cases-hold:score observed 1, required" in line
    assert "(q250)" in line
    assert "..." not in line
    assert len(printed) < 3_000


def test_many_reasons_and_long_names_still_fit_on_a_line(lite):
    name = "\x1b\n" + "x" * 400
    for run, score in (("main", 1), ("p" * 300, 0)):
        metrics = {f"recall_{n}": score for n in range(30)}
        lite.ingest([{"id": name, "critical": True, "scores": metrics}], name=run)
    text = repr(lite.gate("p" * 300, baseline="main"))
    assert len(text) <= 240
    assert text.isprintable()
    assert "mean-holds:recall_0 observed -1" in text
    assert "; also mean-holds:recall_1, " in text


def test_gates_whose_reasons_do_not_fit_are_still_named(lite):
    decision = lite.demo().blocked
    assert [name for name in decision.blocking_gate_ids if name not in repr(decision)] == []
    assert "(next-model-price, refund-deadline); also " in repr(decision)


@pytest.mark.parametrize(
    ("score", "said"),
    [(0.799999, "g observed 0.799999, required >= 0.8"), (None, "g is unmeasured on a")],
)
def test_the_reason_is_never_a_figure_that_meets_its_bound(lite, score, said):
    lite.ingest([{"id": "a", "score": score}, {"id": "b", "score": 0.799999}], name="r")
    policy = write_gate(kind='"limit"', metric='"score"', min=0.8)
    assert said in repr(lite.gate("r", policy=policy))


def test_other_results_are_short_and_small_ones_whole(many):
    assert repr(many.gate("main", baseline="pr")).endswith("PASS, main against pr: 300 cases>")
    assert "results=<300 items>" in repr(many.run("pr"))
    for result in (many.run("pr"), many.cases(), many.dashboard(), many.history("q250")):
        assert len(repr(result)) < 1_000
    assert "'score': 1" in repr(many.run("pr").results[0])


class Cell(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text, self.open = set(), set(), "", []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes |= dict(attrs).keys()
        self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.text += data


def test_in_a_notebook_text_stays_text_and_no_style_leaks(lite):
    for name, score in (("main", 1), ("<b>pr", 0)):
        row = {"id": HOSTILE, "question": HOSTILE, "answer": f"{HOSTILE}{score}", "critical": True}
        lite.ingest([row | {"scores": {HOSTILE[:40]: score}}], name=name)
    decision = lite.gate("<b>pr", baseline="main")
    allowed = "div p strong code ul li table thead tbody tr th td"
    for result in (decision, lite.run("<b>pr"), lite.cases(), lite.history(HOSTILE), lite.trend()):
        cell = Cell(result._repr_html_())
        assert cell.tags <= set(allowed.split())
        assert (cell.attributes, cell.open) == ({"class", "style"}, [])
        assert "<style>" in cell.text
        assert "\x1b" not in cell.text
    assert Cell(decision._repr_html_()).text.split()[:2] == ["BLOCK", "<b>pr"]
    assert decision.gates[0]._repr_html_() is None


def test_a_notebook_cell_is_small(many):
    assert "30 of 300 rows are shown" in many.cases()._repr_html_()
    assert len(many.gate("pr", baseline="main", detail="all")._repr_html_()) < 20_000


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_rows_make_a_frame_that_loses_nothing_late_in_the_run(many, frame):
    results = frame(to_rows(many.run("pr")))
    assert (len(results), results["scores.score"].sum()) == (300, 299.5)
    assert list(results["case_id"])[250] == "q250"
    changes = frame(to_rows(many.gate("pr", baseline="main", detail="all"), "scores"))
    assert changes["change"].sum() == -0.5


def test_scores_keep_unmeasured_apart_from_not_applicable(lite):
    lite.ingest(
        [{"id": "a", "scores": {"f1": 1, "em": None}}, {"id": "b", "scores": {"f1": 0.5}}], name="r"
    )
    run = lite.run("r")
    found = {(r["case_id"], r["metric"]): r["value"] for r in to_rows(run, "scores")}
    measured = {key: value for key, value in found.items() if key[1] != "error"}
    assert measured == {("a", "f1"): 1, ("a", "em"): None, ("b", "f1"): 0.5}
    assert {r["metric"]: r["mean"] for r in to_rows(run, "metrics")}["f1"] == 0.75
    assert len({tuple(row) for row in to_rows(run)}) == 1


def test_every_result_has_rows(many):
    decision = many.gate("pr", baseline="main")
    assert {r["id"] for r in to_rows(decision) if r["status"] == "fail"} == {
        *decision.blocking_gate_ids
    }
    assert {r["metric"]: r["regressed"] for r in to_rows(decision, "metrics")}["score"] == 1
    assert [(r["case_id"], r["after"]) for r in to_rows(many.regressions())] == [("q250", 0.5)]
    assert [r["scores.score"] for r in to_rows(many.history("q250"))] == [1, 0.5]
    assert to_rows(many.trend())[0]["metrics.score.mean"] == 1
    assert to_rows([]) == []
    assert many.add_cases(pd.DataFrame(to_rows(many.cases()))).unchanged == 300


def test_a_table_that_would_mislead_is_refused(many):
    decision = many.gate("pr", baseline="main")
    with refused("only 1 of its 300 cases", 'detail="all"'):
        to_rows(decision, "scores")
    with refused("no table 'score'", "'scores'"):
        to_rows(decision, "score")
