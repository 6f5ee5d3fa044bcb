"""How often `noisy` is wrong on made-up systems. Seeded, so every run gives the same figures."""

from collections import defaultdict
from random import Random
from statistics import mean

from tests.benchmarks.harness import Figure
from tests.gates.simulated import SYSTEMS, Team

SUITES, CHAINS = 100, 15
TARGETS = {
    "an unchanged system is blocked": 3,
    "a broken critical case passes": 3,
    "a loss of 5% passes": 10,
    "one of ten unchanged releases is blocked": 4,
    "ten losses of 0.5% all pass": 10,
    "further questions for an unchanged system": 30,
}
UNCHANGED, BREAK, DROP, STEADY, DRIFT, ASKED = TARGETS


def rates(suites, chains, faults=True, **settings):
    rng, seen = Random(1), defaultdict(list)
    for system in SYSTEMS:
        for _ in range(suites):
            team = Team(rng, system, **settings)
            passed, asked = team.release(team.levels)
            seen[UNCHANGED].append(not passed)
            seen[ASKED].append(asked - 1)
            if faults:
                seen[BREAK].append(team.release(team.broken())[0])
                seen[DROP].append(team.release(team.lowered(0.05))[0])
        for _ in range(chains):
            team = Team(rng, system, **settings)
            seen[STEADY] += [not team.release(team.levels, promote=True)[0] for _ in range(10)]
            team = Team(rng, system, **settings)
            steps = (team.release(team.lowered(n / 200), promote=True)[0] for n in range(1, 11))
            seen[DRIFT].append(all(steps))
    return seen


def measure(_):
    for about, targets, seen in (
        ("five baseline trials", TARGETS, rates(SUITES, CHAINS)),
        ("ten metrics", {UNCHANGED: 3}, rates(SUITES // 2, 0, faults=False, metrics=10)),
        ("one baseline trial", {}, rates(SUITES // 2, 0, trials=1)),
        ("the preset default", {}, rates(SUITES, 0, faults=False, policy="default")),
    ):
        for figure, values in seen.items():
            share = 100 * mean(values)
            detail = f"{share:.1f}% of {len(values)}"
            yield Figure(f"{about}: {figure}", share, targets.get(figure), "%", detail)
