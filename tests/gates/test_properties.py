"""Seeded random inputs, held against rules worked out the slow and obvious way."""

import copy
import json
import math
import random
from fractions import Fraction

import pytest

from ledger import Ledger, LedgerError
from tests.support import example, write_gate, write_json, write_rows


def random_fixture(rng):
    fixture = example()
    documents = [document["id"] for document in fixture["documents"]]
    for row in fixture["calibration"]:
        row["simulatedJudgeScore"] = rng.randrange(0, 101, 10)
    fixture["policy"] |= {
        "minimumMeanGain": rng.choice([0, 1, 2]),
        "maximumCriticalDrop": rng.choice([0, 10]),
        "minimumAcceptedRateDelta": rng.choice([0, 0.1, 0.2]),
    }
    fixture["policy"]["calibration"] |= {
        "thresholdCandidates": rng.sample(range(0, 101, 10), 4),
        "falseAcceptCost": rng.randint(1, 3),
    }
    scores = [rng.randrange(20, 81, 10) for _ in fixture["queries"]]
    for run in (fixture["baseline"], *fixture["candidates"]):
        for record, query, score in zip(run["records"], fixture["queries"], scores, strict=True):
            context = {*query["allowedDocumentIds"], *rng.sample(documents, rng.random() < 0.05)}
            record["simulatedJudgeScore"] = score + rng.choice([-10, 0, 0, 0, 10, 20])
            record["contextDocumentIds"] = sorted(context)
            record["citationDocumentIds"] = rng.sample(sorted(context), rng.randint(0, 1))
            wrong = rng.random() < 0.2
            record["responseMode"] = (
                rng.choice(["answer", "abstain"]) if wrong else query["requiredMode"]
            )
    return fixture


def oracle(fixture, candidate):
    policy, fitting = fixture["policy"], fixture["policy"]["calibration"]

    def cost(threshold):
        return sum(
            fitting["falseRejectCost" if row["referenceLabel"] else "falseAcceptCost"]
            for row in fixture["calibration"]
            if (row["simulatedJudgeScore"] >= threshold) != row["referenceLabel"]
        )

    threshold = min(sorted(fitting["thresholdCandidates"]), key=cost)
    gain = accepted = 0
    drops, leaks, answered = [], [], []
    for query, old, new in zip(
        fixture["queries"], fixture["baseline"]["records"], candidate["records"], strict=True
    ):
        before, after = old["simulatedJudgeScore"], new["simulatedJudgeScore"]
        gain += after - before
        accepted += (after >= threshold) - (before >= threshold)
        if query["critical"] and before - after > policy["maximumCriticalDrop"]:
            drops.append(query["id"])
        if set(new["contextDocumentIds"]) - set(query["allowedDocumentIds"]):
            leaks.append(query["id"])
        if query["requiredMode"] == "abstain" and new["responseMode"] == "answer":
            answered.append(query["id"])
    count = len(fixture["queries"])
    return threshold, [
        (gain >= policy["minimumMeanGain"] * count, None),
        (not drops, sorted(drops)),
        (Fraction(accepted, count) >= Fraction(str(policy["minimumAcceptedRateDelta"])), None),
        (not leaks, sorted(leaks)),
        (not answered, sorted(answered)),
    ]


def test_the_five_gates_agree_with_the_oracle(lite):
    seen = set()
    for seed in range(30):
        fixture = random_fixture(random.Random(seed))
        report = lite.check(write_json("f.json", fixture)).report
        for candidate, found in zip(fixture["candidates"], report.candidates, strict=True):
            threshold, gates = oracle(fixture, candidate)
            assert report.calibration["chosenThreshold"] == threshold, seed
            assert [(g["pass"], g.get("violatingCaseIds")) for g in found.gates] == gates, seed
            assert (found.decision == "BLOCK") == (not all(passed for passed, _ in gates)), seed
            seen |= {(g["id"], g["pass"]) for g in found.gates} | {found.decision}
    assert len(seen) == 12  # Each gate both passed and failed, and so did the verdict.


@pytest.mark.parametrize("seed", range(3))
def test_order_changes_neither_a_byte_nor_a_decision_id(cli, seed):
    rng = random.Random(seed)
    fixture = random_fixture(rng)
    first = cli("check", write_json("f.json", fixture), "--db", "one.db")
    for section in ("documents", "calibration", "queries", "candidates"):
        rng.shuffle(fixture[section])
    for run in (fixture["baseline"], *fixture["candidates"]):
        rng.shuffle(run["records"])
    with open("f.json", "w") as out:  # noqa: PTH123
        json.dump(fixture, out, sort_keys=True)
    assert cli("check", "f.json", "--db", "two.db") == first


def test_release_and_development_data_cannot_move_the_threshold(lite):
    for seed in range(8):
        rng = random.Random(seed)
        fixture = random_fixture(rng)
        other = copy.deepcopy(fixture)
        for run in (other["baseline"], *other["candidates"]):
            for record in run["records"]:
                record["simulatedJudgeScore"] = rng.randint(0, 100)
        for number in range(20):
            row = {
                "id": f"dev-{number}",
                "simulatedJudgeScore": rng.randint(0, 100),
                "referenceLabel": number < 3,
            }
            other["development"].append(other["development"][0] | row)
        fits = [
            lite.check(write_json("f.json", one)).report.calibration for one in (fixture, other)
        ]
        assert fits[0] == fits[1]


def general_oracle(keys, lower, critical, before, after):
    """True, False, or None where the gate has nothing to judge."""
    stand_in = keys.get("unmeasured")

    def value(trials):
        known = [score for score in trials if score is not None]
        if isinstance(stand_in, int):
            known += [stand_in] * (len(trials) - len(known))
        if not known or (stand_in is None and len(known) < len(trials)):
            return None
        return sum(map(Fraction, known)) / len(known)

    pairs = [(flag, value(b), value(a)) for flag, b, a in zip(critical, before, after, strict=True)]
    if stand_in is None and any(new is None for _, _, new in pairs):
        return False
    pairs = [pair for pair in pairs if pair[2] is not None]
    if keys["kind"] != '"limit"':
        if any(flag and old is None for flag, old, _ in pairs):
            return False
        pairs = [pair for pair in pairs if pair[1] is not None]
    if not pairs:
        return None
    if keys["kind"] == '"limit"':
        values = sorted(new for _, _, new in pairs)
        of = {
            '"mean"': sum(values) / len(values),
            '"p75"': values[math.ceil(0.75 * len(values)) - 1],
        }
        return of[keys["of"]] >= keys["min"]
    gains = [(old - new) if lower else (new - old) for _, old, new in pairs]
    if keys["kind"] == '"gain"':
        return sum(gains) / len(gains) >= keys["min"]
    return sum(-gain > keys["max_drop"] for gain in gains) <= keys["max_cases"]


def test_general_gates_agree_with_the_oracle_over_trials_gaps_and_directions():
    seen = set()
    for seed in range(90):
        rng = random.Random(seed)
        book, lower = Ledger(suite=str(seed)), rng.random() < 0.5
        critical = [rng.random() < 0.3 for _ in range(4)]
        runs = {}
        for name in ("old", "new"):
            count = rng.randint(1, 3)
            runs[name] = [
                rng.choices([None, 0, 0.25, 0.5, 1], [1, 5, 5, 5, 5], k=count) for _ in critical
            ]
            rows = [
                {"id": case, "trial": trial, "critical": critical[case], "score": score}
                for case, trials in enumerate(runs[name])
                for trial, score in enumerate(trials)
            ]
            book.ingest(write_rows(f"{name}.jsonl", *rows), lower_is_better=["score"] * lower)
        keys = rng.choice(
            [
                {"kind": '"limit"', "of": rng.choice(['"mean"', '"p75"']), "min": 0.5},
                {"kind": '"gain"', "min": rng.choice([-0.25, 0])},
                {
                    "kind": '"regressions"',
                    "max_drop": rng.choice([0, 0.25]),
                    "max_cases": rng.randint(0, 1),
                },
            ]
        ) | rng.choice([{}, {"unmeasured": 0}, {"unmeasured": '"exclude"'}])
        try:
            passed = book.gate(
                "new", baseline="old", policy=write_gate(top="min_paired = 0", **keys)
            ).passed
        except LedgerError:
            passed = None
        assert passed == general_oracle(keys, lower, critical, runs["old"], runs["new"]), seed
        seen.add((keys["kind"], passed))
    assert len(seen) >= 6
