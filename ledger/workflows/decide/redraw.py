"""Gates a run against itself, on trials drawn at random from its own."""

from random import Random

from msgspec.structs import replace

from ledger.gates.decide import decide
from ledger.gates.resolve import resolve
from ledger.model.assessment import Assessment
from ledger.model.metrics import Declared
from ledger.model.policy import Policy
from ledger.model.rows import Comparison, Outline, RunRows, Stored


def settled_draw(
    own: Comparison, policy: Policy, declared: Declared, rng: Random
) -> tuple[Assessment, int]:
    """The verdict once no trial is wanted, and how many questions the candidate was asked.

    The baseline has as many trials as the run. The candidate starts with one of each case.
    """
    counts = {case.id: len(t) for case, t in zip(own.cases, own.candidate.outlines, strict=True)}
    baseline = _drawn(own.candidate, [rng.choices(range(n), k=n) for n in counts.values()])
    picks: dict[str, list[int]] = {case: [] for case in counts}
    wanted = dict.fromkeys(counts, 1)
    while True:
        for case, more in wanted.items():
            picks[case] += rng.choices(range(counts[case]), k=more)
        rows = replace(own, candidate=_drawn(own.candidate, [*picks.values()]), baseline=baseline)
        assessment = decide(rows, resolve(policy, rows, declared))
        if not (wanted := assessment.retest):
            return assessment, sum(map(len, picks.values()))


def _drawn(rows: RunRows, picks: list[list[int]]) -> RunRows:
    """The run with, for each case, the trials at these positions."""
    shared: dict[tuple[Outline, ...], tuple[Outline, ...]] = {}
    drawn = (tuple(own[at] for at in ats) for own, ats in zip(rows.outlines, picks, strict=True))
    outlines = [shared.setdefault(trials, trials) for trials in drawn]
    scores = {name: list(map(_picked, column, picks)) for name, column in rows.scores.items()}
    return replace(rows, outlines=outlines, distinct=[*shared], scores=scores, trial_numbers=None)


def _picked(stored: Stored, picks: list[int]) -> Stored:
    values = stored if isinstance(stored, tuple) else (stored,)
    return (
        None if stored is None else tuple(values[at] if at < len(values) else None for at in picks)
    )
