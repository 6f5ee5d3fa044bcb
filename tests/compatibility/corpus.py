"""Fills a ledger with a few hundred seeded decisions, through the public API alone.

The suites are small and untidy on purpose: scores sit on the gates' thresholds, and results are
blank, omitted, failed or repeated, so that any change to how a finding is derived moves one.
"""

import json
import random
from contextlib import suppress

from ledger import Ledger, LedgerError
from tests.support import write, write_rows

LEVELS = 0, 0.25, 1 / 3, 0.5, 0.5, 0.7, 0.75, 0.9, 1, 1
DOCUMENTS = "fees", "refunds", "parking", "payroll"
# Each suite, with the quality metrics that its runs record and how often a result is faulty.
SUITES = {
    "tidy": (["score"], 0),
    "gaps": (["score", "toxicity"], 0.12),
    "trials": (["score", "faithfulness"], 0.04),
    "metrics": (["faithfulness", "toxicity", "wer"], 0.04),
    "rag": (["faithfulness"], 0.05),
}
# Each of these suites ends with a run "next" that has passed and is not promoted yet.
WAITING = "waiting", "waiting-metrics", "waiting-rag"


def fill(db):
    for name, (metrics, faults) in SUITES.items():
        Story(Ledger(db, suite=name), name, metrics, faults).tell()
    Ledger(db, suite="demo").demo()
    audit(Ledger(db, suite="knowledge"))
    for name in WAITING:
        leave_a_pass_waiting(Ledger(db, suite=name), name)


class Story:
    """One suite's life: runs, edits to its cases, and decisions under random policies."""

    def __init__(self, book, name, metrics, faults):
        self.book, self.name, self.metrics, self.faults = book, name, metrics, faults
        self.rng = random.Random(name)
        self.cases = {case["id"]: case for case in map(self.case, range(12))}
        self.levels = {}

    def tell(self):
        book = self.book
        book.add_cases(write_rows("cases.jsonl", *self.cases.values()))
        labels = "score,label\n.9,1\n.8,0\n.75,1\n.7,1\n.5,1\n.5,0\n.4,0\n.25,0\n"
        book.calibrate(write("labels.csv", labels))
        book.calibrate("labels.csv", name="strict", thresholds=[0.5, 0.9], min_precision=0.9)
        self.run("r0")
        self.decide("r0", None, 5)
        book.promote("r0", reason="the first baseline")
        for number in range(1, 6):
            if number in (3, 4):
                self.edit_cases()
            self.run(f"r{number}", snapshot="kb-2" if number == 5 else "kb-1")
            self.decide(f"r{number}", f"r{self.rng.randrange(number)}", 9)
            if number == 2:
                book.promote("r2", reason="accepted for the launch")
        scores = ({"id": case, "tone": self.rng.choice(LEVELS)} for case in self.cases)
        with suppress(LedgerError):
            book.ingest(write_rows("tone.jsonl", *scores), extend="r4", partial=True)
        self.decide("r4", "r3", 3)
        book.redact(case_id="c1", reason="erasure request")
        book.redact(document_id="fees", reason="erasure request")
        self.decide("r4", "r2", 3)

    def case(self, number):
        rng, holdout = self.rng, number % 4 == 3
        case = {
            "id": "退款" if number == 7 else f"c{number}",
            "question": f"Question {number}?",
            "role": "holdout" if holdout else "replay",
            "familyId": f"h{number}" if holdout else f"f{number // 3}",
            "critical": number % 5 == 0,
            "requiredMode": "abstain" if number % 6 == 4 else "answer",
            "tags": {"lang": rng.choice(["en", "EN", "de", "zh"])},
        }
        if number % 3:
            case["tags"]["team"] = rng.choice(["web", "app"])
        if number % 2 == 0:
            case["allowedDocumentIds"] = list(DOCUMENTS[: 3 if number else 2])
        if self.name == "rag":
            case["tags"] |= {"tenant_id": "acme", "scenario_id": rng.choice(["rides", "billing"])}
            case["expectedKeywords"] = ["30 days", "receipt"]
            case["relevantDocumentIds"] = [rng.choice(DOCUMENTS[:3])]
            case["expectedRoute"] = rng.choice(["faq", "search"])
        return case

    def edit_cases(self):
        """Every kind of change that a decision discloses."""
        rng, cases = self.rng, self.cases
        new = self.case(len(cases) + rng.randrange(10, 90))
        a, b, c, d, e, gone = rng.sample(sorted(cases.keys() - {"c1"}), 6)
        cases[new["id"]] = new | {"familyId": new["id"]}
        cases[a]["question"] += " And why?"
        cases[b]["critical"] = not cases[b]["critical"]
        cases[c]["allowedDocumentIds"] = list(DOCUMENTS[: rng.choice([1, 4])])
        cases[d]["requiredMode"] = "abstain" if cases[d]["requiredMode"] == "answer" else "answer"
        cases[e] |= {"role": "holdout", "familyId": f"own-{e}"}
        cases[e]["tags"]["lang"] = "fr"
        del cases[gone]
        self.book.retire_cases(gone, reason="withdrawn")
        self.book.add_cases(write_rows("cases.jsonl", *cases.values()))

    def run(self, name, snapshot="kb-1"):
        rows = [
            self.result(case, trial)
            for case in self.cases.values()
            if not self.is_faulty(0.3)
            for trial in range(1, 1 + (self.rng.choice([2, 3, 3]) if self.name == "trials" else 1))
        ]
        self.book.ingest(
            write_rows(f"{name}.jsonl", *rows),
            partial=True,
            date=f"2026-01-0{int(name[1]) + 1}",
            facts={"knowledgeSnapshot": snapshot, "commit": name * 3},
            lower_is_better=["toxicity"] if "toxicity" in self.metrics else [],
            hashes_only=name == "r1" and self.name == "gaps",
        )

    def is_faulty(self, times=1):
        return self.rng.random() < self.faults * times

    def result(self, case, trial):
        rng = self.rng
        row = {"id": case["id"], "trial": trial, "elapsedMs": rng.choice([10, 20, 20, 45, 90])}
        for metric in self.metrics:
            place = case["id"], metric
            if place not in self.levels or rng.random() < 0.3:
                self.levels[place] = rng.choice(LEVELS)
            is_exempt = metric == "toxicity" and case["id"] == "c2"
            if not (is_exempt or self.is_faulty(0.5)):
                row[metric] = None if self.is_faulty(0.5) else self.levels[place]
        if self.is_faulty(0.5):
            return row | rng.choice([{"error": "the server failed"}, {"status": "timeout"}])
        if not self.is_faulty():
            row["responseMode"] = case["requiredMode"]
            if rng.random() < 0.08:
                row["responseMode"] = rng.choice(["answer", "abstain"])
        read = rng.sample(DOCUMENTS if rng.random() < 0.1 else DOCUMENTS[:2], 2)
        if self.name == "rag":
            row |= self.rag_fields(case, read)
        elif not self.is_faulty():
            row["contextDocumentIds"] = read
        if not self.is_faulty():
            row["citationDocumentIds"] = rng.choice([[], *[read[:1]] * 12, ["payroll"]])
        return row

    def rag_fields(self, case, read):
        rng = self.rng
        owner = {"tenant_id": "other" if rng.random() < 0.05 else "acme"}
        return {
            "answer": rng.choice(["Within 30 days, with a receipt.", "Within 30 days.", "No."]),
            "route": rng.choice(["faq", "search"]),
            "scenario_id": case["tags"]["scenario_id"],
            "retrieved": [{"id": name, "text": f"On {name}.", "metadata": owner} for name in read],
        }

    def decide(self, run, baseline, times):
        """A policy that gives no verdict stores nothing, and another is drawn."""
        rng, made = self.rng, 0
        presets = ["default", "rag" if self.name == "rag" else "performance"] if times > 5 else []
        for _ in range(times * 20):
            policy = presets.pop() if presets else self.policy()
            options = {"cluster_by": "lang"} if rng.random() < 0.1 else {}
            if policy == "policy.toml" and rng.random() < 0.1:
                options["thresholds"] = {"g0": 0.25}
            # Release 1 divides by zero, and stores nothing, where a role has no paired case.
            with suppress(LedgerError, ZeroDivisionError):
                self.book.gate(run, baseline=baseline, policy=policy, detail=0, **options)
                made += 1
            if made == times:
                return

    def policy(self):
        rng = self.rng
        top = {"may_differ": ["knowledgeSnapshot"]} if rng.random() < 0.5 else {}
        top |= {"cluster_by": "team"} if rng.random() < 0.2 else {}
        top |= {"unpaired": "refuse"} if rng.random() < 0.1 else {}
        top["gate"] = [{"id": f"g{n}"} | self.gate() for n in range(rng.choice([1, 1, 2, 3]))]
        lines = (f"{key} = {toml(value)}" for key, value in top.items())
        return write("policy.toml", "\n".join(lines))

    def gate(self):
        rng = self.rng
        kind = rng.choice(
            [*["limit", "gain"] * 2, "regressions", "acceptance", "acl", "abstention"]
        )
        others = ["elapsed_ms", "error", "cited", "unexpected_abstention", "invalid_citation"]
        metric = rng.choice([*self.metrics * 4, *others, "@default", "@scored"])
        required = {
            "limit": {rng.choice(["min", "max"]): 20 if metric == "elapsed_ms" else 0.5},
            "acceptance": rng.choice(
                [{"threshold": 0.5}, {"calibration": rng.choice(["labels", "strict"])}]
            ),
        }.get(kind, {})
        optional = {
            "limit": {"of": ["sum", "min", "max", "median", "p95", "p12.5"]},
            "gain": {"min": [-0.1, 0.05], "confidence": [0.6, 0.9], "tolerate_noise": [True]},
            "regressions": {"max_drop": [0.25, 0.5], "max_cases": [1, 3]},
            "acceptance": {"min_delta": [-0.25, 0.1]},
        }.get(kind, {})
        wheres = [{"critical": True}, {"role": "holdout"}, {"lang": ["en", "de"]}, {"route": "faq"}]
        common = {
            "where": [*wheres, {"id": ["c1", "c2"]}, {"requiredMode": "answer", "team": "web"}],
            "per": ["lang", ["team", "role"], "team", "family"],
            "blocking": [False],
            "unmeasured": ["exclude", "exclude", 0, 0.5],
            "if_empty": ["skip"],
        }
        gate = {"kind": kind} | ({} if kind in ("acl", "abstention") else {"metric": metric})
        for keys, chance in ((optional, 0.55), (common, 0.25)):
            gate |= {key: rng.choice(some) for key, some in keys.items() if rng.random() < chance}
        return gate | required


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)


def audit(book):
    rule = "A refund is paid within {} days of the request, to the card that was used."
    write("faq.csv", f'question,answer\nWhen is a refund paid?,"{rule.format(30)}"\n')
    write_rows("chunks.jsonl", {"id": "refunds", "text": rule.format(30)})
    book.audit("kb-1", chunks="chunks.jsonl", faq="faq.csv")
    book.promote("kb-1")
    write_rows("chunks.jsonl", {"id": "refunds", "text": rule.format(14)}, {"id": "x", "text": "?"})
    book.audit("kb-2", chunks="chunks.jsonl", faq="faq.csv")


def leave_a_pass_waiting(book, name):
    def row(case, level):
        if name != "waiting-rag":
            metrics = ["score"] if name == "waiting" else ["faithfulness", "recall"]
            return {"id": case, "critical": case == "a", **dict.fromkeys(metrics, level)}
        source = {"id": "refunds", "text": "30 days.", "metadata": {"tenant_id": "acme"}}
        return {"id": case, "answer": "Within 30 days.", "retrieved": [source], "elapsedMs": level}

    if name == "waiting-rag":
        expected = {"tenant_id": "acme", "expectedKeywords": ["30 days"], "critical": True}
        book.add_cases(write_rows("cases.jsonl", *({"id": case} | expected for case in "abc")))
        book.ingest(write("own.toml", 'extends = ["default", "rag"]'))
    for run, level in (("main", 0.5), ("next", 0.75)):
        book.ingest(write_rows(f"{run}.jsonl", *(row(case, level) for case in "abc")))
    book.promote("main")
    assert book.gate("next").passed
