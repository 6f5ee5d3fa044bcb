from decimal import Decimal

import pytest

from tests.support import refused, write, write_gate, write_scores

LABELS = "id,score,label\nk1,0.9,1\nk2,0.8,0\nk3,0.7,1\nk4,0.6,1\nk5,0.4,0\nk6,0.2,0\n"


def test_the_least_weighted_error_wins_and_ties_go_to_the_lowest(book):
    # At 0.6 one false accept costs 2; at 0.9 two false rejects cost 2.
    fit = book.calibrate(write("labels.csv", LABELS))
    assert [trial.weighted_error for trial in fit.candidates] == [6, 4, 2, 3, 4, 2]
    assert (fit.chosen_threshold, fit.residual_false_accept_ids, fit.residual_false_reject_ids) == (
        0.6,
        ["k2"],
        [],
    )
    assert (fit.auc, fit.kappa, fit.beats_rejecting_everything) == (7 / 9, 2 / 3, True)


def test_precision_is_null_when_nothing_is_accepted(lite):
    fit = lite.calibrate(write("labels.csv", LABELS), thresholds=[1])
    assert (fit.candidates[0].accept_precision, fit.beats_rejecting_everything) == (None, False)


def test_constraints_and_a_rows_own_cost_move_the_threshold(lite):
    write("labels.csv", LABELS)
    assert (
        lite.calibrate("labels.csv", max_false_accept_rate=Decimal("0.3")).chosen_threshold == 0.9
    )
    with refused("no threshold meets"):
        lite.calibrate("labels.csv", min_precision=1, min_recall=1)
    costly = LABELS.replace("label", "referenceLabel,false_accept_cost").replace(
        "0.8,0", "0.8,no,9"
    )
    assert lite.calibrate(write("costly.csv", costly)).chosen_threshold == 0.9


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        (LABELS.replace(",0\n", ",1\n"), "one class"),
        ("score,label\n1,1\n0,0\n", "too few labels"),
        (LABELS.replace("0.8,0", "0.8,"), "line 3, label"),
        ("id,score\na,1\n", "no column is 'label'"),
        (LABELS.replace("k1", "a"), "release cases"),
        (LABELS.replace("label", "label,familyId").replace("0.9,1", "0.9,1,a"), "release families"),
    ],
)
def test_unsound_labels_are_refused(lite, text, phrase):
    lite.ingest(write_scores("main", a=1))
    with refused("labels.csv", phrase):
        lite.calibrate(write("labels.csv", text))
    assert lite.cases().version == 1


def test_a_fit_is_used_only_where_a_policy_names_it_and_then_stays_pinned(book):
    book.ingest(
        write_scores("main", a=0.7), write_scores("pr", a=0.65), facts={"judgeVersion": "v1"}
    )
    policy = write_gate(kind='"acceptance"', calibration='"labels"')
    with refused("no calibration 'labels'"):
        book.gate("pr", baseline="main", policy=policy)
    book.calibrate(write("labels.csv", LABELS), judge_version="v1")
    book.ingest(policy)
    assert book.calibrate("labels.csv", thresholds=[0.7], judge_version="v1").name == "labels@2"
    assert book.gate("pr", baseline="main").passed
    assert not book.gate("pr", baseline="main", policy=policy).passed
    book.calibrate("labels.csv", judge_version="v2")
    with refused("fitted for judge 'v2'"):
        book.gate("pr", baseline="main", policy=policy)
    assert [replay.outcome for replay in book.replay()] == ["identical"] * 2


def test_calibration_cases_cannot_slip_into_a_release(lite):
    lite.calibrate(write("labels.csv", LABELS))
    with refused("calibration cases", "k1"):
        lite.ingest(write_scores("main", k1=1, a=1))
    lite.add_cases(write("cases.csv", "id,role\nk1,replay\n"))
    lite.ingest(write_scores("main", k1=1), write_scores("pr", k1=1))
    with refused("now release cases: k1"):
        lite.gate(
            "pr", baseline="main", policy=write_gate(kind='"acceptance"', calibration='"labels"')
        )


def test_the_judge_version_in_the_file_is_the_fits(lite):
    header, *rows = LABELS.splitlines()
    text = "\n".join([f"{header},judgeVersion", *(f"{row},v2" for row in rows)])
    assert lite.calibrate(write("labels.csv", text)).judge_version == "v2"
    with refused("--set says 'v1'"):
        lite.calibrate("labels.csv", judge_version="v1")
    with refused("one fit has one"):
        lite.calibrate(write("mixed.csv", text.replace("v2", "v3", 1)))
