"""However a blocked candidate's file is damaged, it passes only if what is left is no worse."""

import csv
import json
import random
import shutil
from collections import defaultdict
from fractions import Fraction

import pytest

from ledger import Ledger, LedgerError
from tests.support import write_rows

CASES = {
    "a": {"critical": True},
    "b": {"allowedDocumentIds": ["x"]},
    "c": {"requiredMode": "abstain"},
    "d": {},
}
FAULTS = "mean", "critical", "context", "citation", "answered", "error"


def sound_rows(metrics, trials):
    return [
        {
            "id": case,
            "trial": trial,
            **dict.fromkeys(metrics, 0.8),
            "responseMode": flags.get("requiredMode", "answer"),
            "contextDocumentIds": ["x"],
            "citationDocumentIds": ["x"],
            "error": None,
        }
        for case, flags in CASES.items()
        for trial in range(1, trials + 1)
    ]


def worsen(rows, metrics, rng):
    """Plants one fault, in one trial of one case."""
    fault, trial = rng.choice(FAULTS), rng.choice(rows)["trial"]
    at = {row["id"]: row for row in rows if row["trial"] == trial}
    case, fields = {
        "mean": ("d", {metrics[0]: 0.1}),
        "critical": ("a", {metrics[0]: 0.7}),
        "context": ("b", {"contextDocumentIds": ["x", "y"]}),
        "citation": ("b", {"citationDocumentIds": ["y"]}),
        "answered": ("c", {"responseMode": "answer"}),
        "error": ("d", {"error": "boom", **dict.fromkeys(metrics)}),
    }[fault]
    at[case] |= fields
    if fault == "critical":
        at["d"][metrics[0]] = 1
    return at[case], next(iter(fields))


def damage(rows, faulty, field, rng):
    """Half of the time it aims at the faulty row or column."""
    column = field if rng.random() < 0.5 else rng.choice(sorted(rows[0]))
    row = faulty if rng.random() < 0.5 else rng.choice(rows)
    some = rng.choice([rows, [row], [r for r in rows if rng.random() < 0.5 or r is row]])
    how = rng.choice(["drop", "rename", "rows", "case", "trial", "blank", "text", "add", "scale"])
    if how in ("rows", "case", "trial"):
        key = {"rows": id, "case": lambda r: r.get("id"), "trial": lambda r: r.get("trial")}[how]
        gone = [r for r in some if how == "rows" or key(r) == key(row)]
        return [r for r in rows if not any(r is other for other in gone)] or rows
    name = rng.choice(["score", "bonus", f"{column}_v2", f"new_{column}"])
    text, factor = rng.choice(["{} pts", "~{}", "good", "N/A", "-"]), rng.choice([5, 10, 100])
    for one in rows if how in ("rename", "add", "scale") else some:
        is_number = isinstance(one.get(column), float)
        if how == "drop":
            one.pop(column, None)
        elif how == "rename" and column in one:
            one[f"{column}_v2"] = one.pop(column)
        elif how == "blank":
            one[column] = None
        elif how == "text" and is_number:
            one[column] = text.format(one[column])
        elif how == "add":
            one.setdefault(name, 1.0)
        elif how == "scale" and is_number:
            one[column] *= factor
    return rows


def is_complete_and_no_worse(rows, metrics, trials):
    """Written from the manual, without the ledger's code. The baseline has 0.8 everywhere."""
    by_case = defaultdict(list)
    for row in rows:
        by_case[row.get("id")].append(row)
    counts = sorted(map(len, by_case.values()))
    # Fewer trials than the baseline are sound if all have as many; extra ones for a few are too.
    enough = counts[0] == counts[-1] or (counts[0] >= trials and counts[0] == counts[1])
    if by_case.keys() != CASES.keys() or not enough or any(row.get("error") for row in rows):
        return False
    for metric in ["score"] if "score" in metrics else metrics:
        if not all(isinstance(row.get(metric), int | float) and row[metric] <= 1 for row in rows):
            return False
        means = {
            case: sum(Fraction(str(row[metric])) for row in own) / len(own)
            for case, own in by_case.items()
        }
        if min(means["a"], sum(means.values()) / len(means)) < Fraction("0.8"):
            return False
    lists = (
        row.get(f"{part}DocumentIds") for row in by_case["b"] for part in ("context", "citation")
    )
    declined = all(row.get("responseMode") == "abstain" for row in by_case["c"])
    return declined and all(ids == ["x"] for ids in lists)


def as_file(rows, rng):
    if rng.random() < 0.5:
        return write_rows("pr.jsonl", *rows)
    with open("pr.csv", "w", newline="") as file:  # noqa: PTH123
        writer = csv.DictWriter(file, list({key: None for row in rows for key in row}))
        writer.writeheader()
        for row in rows:
            writer.writerow(
                {k: json.dumps(v) if isinstance(v, list) else v for k, v in row.items()}
            )
    return "pr.csv"


def verdict(rows, rng):
    """As a hard-pressed team gets it, with every flag that lets a file in."""
    shutil.copy("main.db", "try.db")
    book = Ledger("try.db")
    try:
        book.ingest(as_file(rows, rng), partial=True, add_cases=True)
        return book.gate("pr", baseline="main", detail=0).decision
    except LedgerError:
        return None


@pytest.mark.parametrize("seed", range(8))
def test_damage_never_earns_a_pass(seed):
    rng = random.Random(seed)
    metrics = [["score", "tone"], ["faithfulness", "recall"]][seed % 2]
    trials = [3, 1, 2, 3][seed // 2 % 4]
    main = Ledger("main.db")
    main.add_cases(write_rows("cases.jsonl", *({"id": case} | f for case, f in CASES.items())))
    main.ingest(write_rows("main.jsonl", *sound_rows(metrics, trials)))
    assert verdict(sound_rows(metrics, trials), rng) == "PASS"
    seen = set()
    for attempt in range(15):
        rows = sound_rows(metrics, trials)
        faulty, field = worsen(rows, metrics, rng)
        assert attempt or verdict(rows, rng) == "BLOCK"
        for _ in range(rng.choice([1, 1, 2, 3])):
            rows = damage(rows, faulty, field, rng)
        seen.add(got := verdict(rows, rng))
        assert got != "PASS" or is_complete_and_no_worse(rows, metrics, trials), rows
    assert "BLOCK" in seen
