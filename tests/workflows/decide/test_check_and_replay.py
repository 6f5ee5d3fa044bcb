"""The main job: check a fixture, explain the block, and prove it later."""

from pathlib import Path

import pytest

from tests.support import (
    EXAMPLE,
    contents,
    example,
    refused,
    tamper,
    write_gate,
    write_json,
    write_scores,
)

SCORE = "run_id = {run} AND case_id = (SELECT id FROM eval_case WHERE name = '{case}')"


def test_a_rising_mean_does_not_hide_the_hard_failures(book):
    blocked, passed = book.check(EXAMPLE).report.candidates
    assert (blocked.summary["baselineMean"], blocked.summary["candidateMean"]) == (65.6, 89.4)
    assert {gate["id"]: gate["violatingCaseIds"] for gate in blocked.gates if not gate["pass"]} == {
        "paired-critical-regressions": ["next-model-price", "refund-deadline"],
        "context-and-citation-acl": ["order-status"],
        "required-abstention": ["next-model-price"],
    }
    assert [(split["split"], split["count"]) for split in blocked.by_split] == [
        ("replay", 7),
        ("holdout-role", 3),
    ]
    assert passed.decision == "PASS_DEMO_POLICY"


def test_a_release_scope_passes_plainly(lite):
    fixture = example()
    fixture["policy"]["scope"] = "release"
    (only,) = lite.check(
        write_json("f.json", fixture), candidate="scoped-context"
    ).report.candidates
    assert (only.decision, len(lite.decisions())) == ("PASS", 1)


def test_checking_or_gating_again_adds_only_journal_entries(book, db):
    ids = book.check(EXAMPLE).decision_ids
    before = contents(db)
    assert book.check(EXAMPLE).decision_ids == ids
    assert book.gate("bigger-context").decision_id == ids["bigger-context"]
    after = contents(db)
    assert len(after.pop("journal") - before.pop("journal")) == 3
    assert after == before


def test_a_fixture_can_be_edited_and_edited_back(book):
    first = book.check(EXAMPLE).report
    edited = example()
    edited["baseline"]["records"][0]["simulatedJudgeScore"] = 10
    assert (
        book.check(write_json("f.json", edited)).report.candidates[0].paired
        != first.candidates[0].paired
    )
    assert book.gate("bigger-context").baseline == "production@2"
    edited["documents"][0]["text"] = "No refunds."
    edited["queries"][0] |= {"question": "Refund?", "split": "holdout-role"}
    edited["calibration"][0]["id"] = "renamed"
    book.check(write_json("f.json", edited))
    assert book.check(EXAMPLE).report == first


def test_replay_outlives_the_file_and_later_changes(book, cli):
    fixture = example()
    book.check(write_json("f.json", fixture))
    cases = [query["id"] for query in fixture["queries"]]
    book.ingest(write_scores("production", **dict.fromkeys(cases, 1)))
    fixture["queries"][1]["allowedDocumentIds"].append("order-1042")
    fixture["calibration"][0]["simulatedJudgeScore"] = 0
    fixture["documents"][8]["text"] = "Nothing secret."
    book.check(write_json("f.json", fixture))
    Path("f.json").unlink()
    replays = cli.json("replay", "--all")
    assert [one["outcome"] for one in replays] == ["identical"] * 4

    shown = " ".join(cli("show", "decision", replays[0]["decisionId"][:6]).out.split())
    for phrase in (
        "Can I return my bicycle?",
        "unless it was custom-built",
        "you can return any bicycle",
        "from 92 to 64",
        "order-1042 is not on its allow-list",
        "code 7731",
        "simulated-1",
        "non-critical cases",
    ):
        assert phrase in shown


@pytest.mark.parametrize(
    ("statement", "phrases"),
    [
        (
            "UPDATE score SET value = 95000000000 WHERE "
            + SCORE.format(run=2, case="refund-deadline"),
            [
                "bigger-context: the stored result of refund-deadline was altered",
                "gate paired-critical",
            ],
        ),
        (
            "UPDATE score SET value = value + 1 WHERE " + SCORE.format(run=1, case="frame-size"),
            ["production: the stored result of frame-size", "baseline scores of score changed"],
        ),
        (
            "DELETE FROM result WHERE " + SCORE.format(run=2, case="frame-size"),
            ["no longer be derived"],
        ),
        ("UPDATE result SET mode = 'abstain' WHERE run_id = 2", ["gate required-abstention"]),
        ("DELETE FROM context WHERE rank = 2", ["gate context-and-citation-acl"]),
        ("UPDATE member SET critical = false", ["the cases changed"]),
        ("UPDATE labelled_example SET score = score + 1", ["labelled examples"]),
        ("UPDATE decision SET verdict = 'PASS'", ["was PASS and is now BLOCK"]),
        ("DELETE FROM violation", ["no longer has its digest"]),
        ("UPDATE policy SET body = replace(body, '\"3\"', '\"2\"')", ["or its policy"]),
        ("UPDATE policy SET body = 'x'", ["no longer be derived"]),
    ],
)
def test_replay_says_what_was_altered(book, db, cli, statement, phrases):
    book.check(EXAMPLE)
    tamper(db, statement)
    first = cli.json("replay", "--all", code=2)[0]
    assert first["outcome"] == "differs"
    for phrase in phrases:
        assert phrase in "\n".join(first["differences"])


def test_a_score_altered_to_text_differs(lite):
    lite.check(EXAMPLE)
    tamper("ledger.db", "UPDATE score SET value = 'high' WHERE run_id = 3")
    assert [replay.outcome for replay in lite.replay()] == ["identical", "differs"]


def test_a_what_if_names_the_flips_and_stores_nothing(book, db, cli):
    book.check(EXAMPLE)
    before = contents(db)
    replays = cli.json("replay", "--all", "--policy", write_gate(kind='"gain"'))
    assert [(one["recordedDecision"], one["decision"], one["outcome"]) for one in replays] == [
        ("BLOCK", "PASS", "differs"),
        ("PASS", "PASS", "identical"),
    ]
    assert book.replay(policy=write_gate(kind='"gain"', metric='"other"'))[0].decision is None
    assert contents(db) == before


def test_an_unknown_candidate_stores_nothing(lite):
    with refused("did you mean 'bigger-context'"):
        lite.check(EXAMPLE, candidate="biger-context")
    assert not Path("ledger.db").exists()
