from math import log2

import pytest

from tests.formats.tools.files import notes, scores
from tests.support import refused, write

QRELS = "# judged\n1 0 a#1 2\n1 0 b 1\n1 0 c 0\n2 0 a#1 0\n"


@pytest.fixture
def judged(lite):
    lite.add_cases(write("qrels", QRELS))
    return lite


def test_order_is_by_score_then_id_descending_whatever_the_ranks(book):
    book.add_cases(write("qrels", QRELS))
    run = "1 Q0 a#1 1 2.0 x\n1\tQ0\tb\t2\t2.0\tx\n2 Q0 b 1 1 x\n1 Q0 c 3 1e1 x\n9 Q0 b 1 1 x\n"
    done = book.ingest(write("r.txt", run))
    ndcg = (1 / log2(3) + 2 / log2(4)) / (2 + 1 / log2(3))
    assert scores(book, "r", "ndcg@5") == {"1": pytest.approx(ndcg), "2": 0}
    assert scores(book, "r", "reciprocal_rank") == {"1": 0.5, "2": 0}
    assert "1 topic left out as unjudged: 9" in notes(done)


def test_scores_tie_in_single_precision(judged):
    judged.ingest(write("r", "1 Q0 b 1 1.00000001 x\n1 Q0 c 2 1 x\n2 Q0 c 1 1e99 x"))
    assert scores(judged, "r", "reciprocal_rank")["1"] == 0.5


def test_the_level_and_cutoffs_can_be_set(judged):
    run = write("r", "1 Q0 b 1 2 x\n1 Q0 a#1 2 1 x\n2 Q0 c 1 1 x")
    judged.ingest(run, relevance_level=2, cutoffs=[1, 2])
    assert [scores(judged, "r", f"hit@{k}")["1"] for k in (1, 2)] == [0, 1]


def test_beir_judgments(lite):
    lite.add_cases(write("test.tsv", "query-id\tcorpus-id\tscore\nq\t文档\t1\n"))
    lite.ingest(write("r", "q Q0 文档 1 1 x"))
    assert scores(lite, "r", "hit@5") == {"q": 1}


@pytest.mark.parametrize(
    ("run", "cause"),
    [
        ("1 Q0 b 1 1 x", "incomplete: it lacks 1 release case: 2"),
        ("7 Q0 b 1 1 x", "judgments for none of its topics"),
        ("1 Q0 b 1 1 x\n1 Q0 b 2 0 x", "line 2: topic '1' lists 'b' twice"),
        ("1 Q0 b 1 1 x\n2 Q0 b 1 nan x", "line 2: the score must be a number"),
        ("1 Q0 b 1 1 x\n2 Q0 b", "TREC run: line 2: expected `topic Q0"),
        ("1 Q0 two words 1 1 x", "line 1: "),
        (QRELS, "use `ledger cases add`"),
    ],
)
def test_runs_that_cannot_be_used_say_why(judged, run, cause):
    with refused(cause):
        judged.ingest(write("r", run))


@pytest.mark.parametrize(
    ("qrels", "cause"),
    [
        ("1 0 a 1\n1 0 a 2", "line 2: topic '1' grades 'a' twice"),
        ("1 0 a 0.5", "whole number"),
        ("1 Q0 b 1 1 x", "use `ledger ingest`"),
    ],
)
def test_judgments_that_cannot_be_used_say_why(lite, qrels, cause):
    with refused(cause):
        lite.add_cases(write("qrels", qrels))


def test_fields_after_the_run_id_are_ignored(judged):
    done = judged.ingest(write("r", "1 Q0 c 1 1.0 my run\n1 Q0 b 2 2.0 my run 9\n2 Q0 c 1 1 x"))
    assert scores(judged, "r", "reciprocal_rank") == {"1": 1, "2": 0}
    assert "fields after the run id are ignored, on 2 lines" in notes(done)
