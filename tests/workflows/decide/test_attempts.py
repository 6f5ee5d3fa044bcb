"""What a decision says of added trials and of earlier attempts."""

import pytest

from tests.support import refused, write

CASES = [f"q{n}" for n in range(30)]


def rows(*failing):
    return [{"id": case, "score": int(case not in failing)} for case in CASES]


def told(decision):
    return "\n".join(decision.disclosures)


@pytest.fixture
def ledger(lite):
    lite.add_cases({"id": case, "critical": case == "q0"} for case in CASES)
    lite.ingest(rows(), name="main", facts={"commit": "abc"})
    lite.promote("main")
    return lite


def test_trials_added_to_either_side_are_disclosed(ledger):
    ledger.ingest(rows(), rows()[:2], repeat="main")
    ledger.ingest(rows(), rows()[:1], repeat="pr")
    text = told(ledger.gate("pr"))
    assert "promoted as main@1, and judged by no gate: 32 trials." in text
    assert "Added to the candidate since it was first stored: 1 trial." in text
    assert "leaves out the trials that were added to it in main@3" in told(
        ledger.gate("pr", baseline="main@1")
    )


def test_other_runs_of_the_commit_are_listed_with_their_verdicts(ledger):
    at_commit = {"facts": {"commit": "abc"}}
    ledger.ingest(rows("q0"), name="pr", **at_commit)
    blocked = ledger.gate("pr")
    ledger.ingest(rows("q1"), name="unseen", **at_commit)
    ledger.ingest(rows("q0"), name="elsewhere", facts={"commit": "def"})
    ledger.gate("elsewhere")
    ledger.ingest(rows(), name="pr", **at_commit)
    passed = ledger.gate("pr")
    assert (
        f"2 earlier attempts at commit abc: pr@1 (BLOCK, decision {blocked.decision_id}), "
        "unseen@1 (not gated)."
    ) in passed.disclosures
    ledger.ingest(rows("q2"), name="later", **at_commit)
    ledger.ingest(rows(), repeat="main")
    assert ledger.decision(passed.decision_id).disclosures == passed.disclosures
    assert "attempt" not in told(blocked)


def test_with_no_commit_the_names_blocked_revisions_are_listed(ledger):
    for failing in (["q0"], []):
        ledger.ingest(rows(*failing), name="pr")
        decision = ledger.gate("pr")
    assert "1 earlier attempt under this name: pr@1 (BLOCK" in told(decision)


def test_undecided_rounds_are_counted_and_a_settled_block_is_named(ledger):
    ledger.ingest(rows("q9"), rows("q8"), rows(), repeat="main")
    ledger.ingest(write("policy.toml", 'extends = ["noisy"]'))
    ledger.ingest(rows("q0"), name="pr", facts={"commit": "def"})
    rounds = 0
    while (blocked := ledger.gate("pr")).undecided:
        again = [one.case_id for one in blocked.retest for _ in range(one.trials)]
        ledger.ingest([{"id": q, "score": int(q != "q0")} for q in again], repeat="pr")
        rounds += 1
    assert f"This run was undecided {rounds} time" in told(blocked)
    assert "Earlier verdict" not in told(blocked)
    ledger.ingest([{"id": "q0", "score": 1}], repeat="pr")
    assert f"on this run, as {blocked.candidate}: BLOCK" in told(ledger.gate("pr"))
    ledger.ingest(rows("q0"), name="pr", facts={"commit": "def"})  # Its first file, once more.
    assert f"attempt at commit def: pr@{rounds + 2} (" in told(ledger.gate("pr"))


def test_the_rounds_of_one_verdict_are_one_use_of_the_holdout(lite):
    lite.add_cases({"id": q, "critical": q == "q0", "role": "holdout"} for q in CASES)
    lite.ingest(write("policy.toml", 'extends = ["noisy"]\nmax_holdout_uses = 1'))
    lite.ingest(rows("q9"), rows("q8"), rows(), repeat="main")
    lite.promote("main")
    lite.ingest(rows("q0"), name="pr")
    assert lite.gate("pr").undecided
    lite.ingest(rows(), rows(), repeat="pr")
    lite.ingest(rows("q1"), name="other")
    with refused("judged 1 time"):
        lite.gate("other")
    decision = lite.gate("pr")
    assert "judged 1 time, counting this one" in told(decision)
