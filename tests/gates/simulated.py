"""A team with a made-up noisy system, gated by the ledger's own rules with no database."""

from msgspec.structs import replace

from ledger.formats.policy import load_policy
from ledger.gates.decide import decide
from ledger.gates.resolve import resolve
from ledger.model.numbers import UNIT
from ledger.model.rows import Anchor, CaseRow, Comparison, Outline, RunRows
from ledger.model.runs import Contract, MetricUse, Run
from ledger.store.anchors import steps_back

OK = Outline("ok", None, False, None, None)
RUN = Run(1, 1, 1, None, "run", 1, "", Contract(), "")


def pass_or_fail(flaky):
    """Most cases always pass or always fail. This share of them passes only at times."""
    return (
        lambda rng: rng.random() if rng.random() < flaky else float(rng.random() < 0.7),
        lambda rng, level: int(rng.random() < level),
    )


# How each system draws a case's true level, from 0 to 1, and a trial's score at that level.
SYSTEMS = {
    "pass/fail, 10% flaky": pass_or_fail(0.1),
    "pass/fail, 30% flaky": pass_or_fail(0.3),
    "a judge from 0 to 10": (
        lambda rng: rng.uniform(0.5, 1),
        lambda rng, level: min(10, max(0, round(rng.gauss(10 * level, 1)))),
    ),
}


class Team:
    """One case in ten is critical. A fault is always in the first metric."""

    def __init__(self, rng, system, policy="noisy", cases=200, metrics=1, trials=5):
        self.rng, (level, self.score), self.trials = rng, SYSTEMS[system], trials
        self.policy = load_policy(policy).policy
        self.levels = {f"recall_{m}": [level(rng) for _ in range(cases)] for m in range(metrics)}
        sound = [at for at, level in enumerate(self.levels["recall_0"]) if level > 0.75]
        self.critical = sound[: cases // 10]
        self.cases = [
            CaseRow(str(at), "replay", str(at), at in self.critical, "answer", False, {})
            for at in range(cases)
        ]
        self.promoted = [self.asked(None, self.levels, dict.fromkeys(range(cases), trials))]

    def asked(self, rows, levels, wanted):
        scores = {m: list(rows.scores[m]) if rows else [()] * len(self.cases) for m in levels}
        for metric, column in scores.items():
            for at, count in wanted.items():
                level = levels[metric][at]
                column[at] += tuple(UNIT * self.score(self.rng, level) for _ in range(count))
        shared = {len(trials): (OK,) * len(trials) for trials in scores["recall_0"]}
        outlines = [shared[len(trials)] for trials in scores["recall_0"]]
        uses = dict.fromkeys(scores, MetricUse(expected=True))
        return RunRows(RUN, uses, outlines, list(shared.values()), scores)

    def release(self, levels, promote=False):
        """Whether it passed, and how many questions a case that took."""
        older = {
            str(n): Anchor(self.promoted[-1 - n], {}) for n in steps_back(len(self.promoted) - 1)
        }
        rows, wanted = None, dict.fromkeys(range(len(self.cases)), 1)
        while wanted:
            rows = self.asked(rows, levels, wanted)
            both = Comparison(self.cases, rows, self.promoted[-1], frozenset(), anchors=older)
            policy = resolve(self.policy, both, {})
            pinned = {gate.anchor: older[gate.anchor] for gate in policy.gates if gate.anchor}
            found = decide(replace(both, anchors=pinned), policy)
            wanted = {int(case): count for case, count in found.retest.items()}
        if promote and found.verdict == "PASS":
            more = dict.fromkeys(range(len(self.cases)), self.trials - 1)
            self.promoted.append(self.asked(rows, levels, more))
        return found.verdict == "PASS", sum(map(len, rows.outlines)) / len(self.cases)

    def broken(self):
        """One critical case now scores 0."""
        levels = list(self.levels["recall_0"])
        levels[self.rng.choice(self.critical)] = 0
        return self.levels | {"recall_0": levels}

    def lowered(self, share):
        """The mean is lower by this share of the scale, spread over the non-critical cases."""
        levels = self.levels["recall_0"]
        room = sum(level for at, level in enumerate(levels) if at not in self.critical)
        kept = 1 - share * len(levels) / room
        lower = [x if at in self.critical else x * kept for at, x in enumerate(levels)]
        return self.levels | {"recall_0": lower}
