"""The reducers of gates with `noise = true`, which may leave a gate undecided and ask for trials.

docs/noise.md has the method. Like every reducer, a released one never changes.
"""

from collections.abc import Sequence
from fractions import Fraction

from msgspec.structs import replace

from ledger.gates import reducers
from ledger.gates.noise import Trials, case_variance, exceeds, mean, sum_of_squares
from ledger.gates.reducers import Ruling, Slice
from ledger.gates.statistics import Quantiles
from ledger.model.assessment import Noise
from ledger.model.numbers import UNIT, to_units
from ledger.model.policy import Gate
from ledger.model.record import Record

# A round asks every case once. After the last one a mean is decided either way.
MOST_ROUNDS = 5
# The chance of failing an unchanged mean in an early round, and in the last. Like the chances for
# a case, they are shared among the decision's tests.
_MEAN_EARLY, MEAN_LAST = Fraction(1, 200), Fraction(1, 40)
# In shares of the metric's scale: the loss that a pass may show, and the one it must rule out.
SMALL_LOSS, LARGE_LOSS = Fraction(1, 40), Fraction(1, 20)

# A case that dropped is asked up to each of these counts in turn. It can clear from the first,
# and fail from the second.
_CHECKS = 3, 5, 10
_CLEARS = Fraction(8, 5)  # Standard errors: just enough for one miss in three after five passes.
_CASE_EARLY, _CASE_LAST, _FEWEST_CASES = Fraction(1, 750), Fraction(3, 100), 20


class Repeats(Record, frozen=True):
    """A slice's measured trials, in the order in which they were made."""

    before: Sequence[Trials]
    after: Sequence[Trials]
    # Over the whole suite, in units: the variance within a case, and the width of the scale.
    pooled: Fraction | None
    scale: int
    # How many such tests the decision makes. They share its chance of a false block.
    tests: int


class MeanNoise(Record, frozen=True):
    """The variance that repeats show in a mean over cases, and its degrees of freedom."""

    variance: Fraction
    freedom: int

    def is_exceeded(self, change: Fraction, chance: Fraction, quantiles: Quantiles) -> bool:
        return exceeds(change, quantiles.at(1 - chance, self.freedom), self.variance)


def mean_noise(
    before: Sequence[Trials], after: Sequence[Trials], *, paired: bool
) -> MeanNoise | None:
    """Of the mean change or, unless `paired`, of the candidate's mean. None with no repeats."""
    total, squares, known = Fraction(0), Fraction(0), 0
    for then, now in zip(before, after, strict=True):
        sides = [side for side in (then, now) if side]
        if not (freedom := sum(len(side) - 1 for side in sides)):
            continue
        known += 1
        if any(min(side) < max(side) for side in sides):
            weight = sum(Fraction(1, len(side)) for side in (sides if paired else [now]))
            part = sum(map(sum_of_squares, sides), Fraction(0)) / freedom * weight
            total, squares = total + part, squares + part * part / freedom
    if not known:
        return None
    # Satterthwaite's degrees of freedom, which are few where only a few cases vary.
    return MeanNoise(total / known / len(after), max(int(total * total / (squares or 1)), 1))


def whole_rounds(repeats: Repeats) -> tuple[list[Trials], list[Trials]]:
    """Without the extra trials of single cases: asking again just those that fell would flatter."""
    rounds = min(map(len, repeats.after))
    usual = sorted(map(len, repeats.before))[(len(repeats.before) - 1) // 2]
    return [own[: usual or None] for own in repeats.before], [own[:rounds] for own in repeats.after]


def _another_round(cases: Slice, repeats: Repeats, rounds: int) -> dict[str, int]:
    return {
        case: 1 for case, own in zip(cases.ids, repeats.after, strict=True) if len(own) == rounds
    }


def gain(gate: Gate, cases: Slice, repeats: Repeats) -> Ruling:
    """The paired mean holds, but for a small loss that noise explains."""
    before, after = whole_rounds(repeats)
    rounds, quantiles = len(after[0]), cases.quantiles
    cases = replace(cases, before=list(map(mean, before)), after=list(map(mean, after)))
    gains = cases.gains()
    change = Fraction(sum(gains), len(gains))
    margin = change + cases.rounding() * UNIT - to_units(gate.min or 0)
    spread = cases.clusters.spread(cases.positions, gains)
    between = MeanNoise(spread.variance * UNIT**2, spread.clusters - 1) if spread else None
    noise = mean_noise(before, after, paired=True)
    # The spread between cases also shows a candidate's own noise in its first round, and noise that
    # the cases of a family share. To fail, a loss must then exceed that too.
    is_clustered = spread is not None and spread.largest_cluster > 1
    needs_both = rounds == 1 or (is_clustered and noise is not None and noise.variance > 0)
    tests = [one for one in (noise, between if needs_both else None) if one]

    def is_real_loss(chance: Fraction) -> bool:
        beyond = (one.is_exceeded(margin, chance / repeats.tests, quantiles) for one in tests)
        return margin < 0 and bool(tests) and all(beyond)

    small, large = (share * repeats.scale for share in (SMALL_LOSS, LARGE_LOSS))
    known = noise or between
    is_explained = margin >= 0 or (
        noise is not None and not noise.is_exceeded(margin, MEAN_LAST / repeats.tests, quantiles)
    )
    is_bounded = known is None or known.is_exceeded(margin + large, Fraction(1, 20), quantiles)
    retest: dict[str, int] = {}
    # Against an older run any small loss passes: the baseline's own gate holds the last step.
    if margin > -small and (gate.anchor or (is_explained and is_bounded)):
        passed = True
    elif rounds >= MOST_ROUNDS:
        passed = not is_real_loss(MEAN_LAST)
    else:
        is_settled = is_real_loss(_MEAN_EARLY) and (rounds > 1 or between is not None)
        passed, retest = False, {} if is_settled else _another_round(cases, repeats, rounds)
    breaking = [] if passed or retest else cases.ids_where([one <= -1 for one in gains])
    reach = None
    if noise:
        t = quantiles.at(1 - MEAN_LAST / repeats.tests, noise.freedom)
        reach = t * t * noise.variance / UNIT**2
    seen = Noise(rounds, max(map(len, before)), reach)
    return Ruling(passed, change / UNIT, breaking, spread, retest=retest, noise=seen)


def limit(gate: Gate, cases: Slice, repeats: Repeats) -> Ruling:
    """The mean is within bounds. One that misses by what may be noise is measured again."""
    before, after = whole_rounds(repeats)
    rounds, ruling = len(after[0]), reducers.limit(gate, replace(cases, after=[*map(mean, after)]))
    ruling = replace(ruling, noise=Noise(rounds))
    if ruling.passed or rounds >= MOST_ROUNDS:
        return ruling
    bounds = (Fraction(bound) for bound in (gate.min, gate.max) if bound is not None)
    miss = min(abs(ruling.observed - bound) for bound in bounds) * UNIT
    noise = mean_noise(before, after, paired=False)
    # A baseline with no noise says nothing yet about the candidate's.
    is_known = noise is not None and (rounds > 1 or noise.variance > 0)
    if noise and is_known and noise.is_exceeded(miss, _MEAN_EARLY / repeats.tests, cases.quantiles):
        return ruling
    return replace(ruling, breaking=(), retest=_another_round(cases, repeats, rounds))


def regressions(gate: Gate, cases: Slice, repeats: Repeats) -> Ruling:
    """At most `max_cases` cases worsen by more than `max_drop`, and by more than noise."""
    tests = repeats.tests * max(len(cases.ids), _FEWEST_CASES)
    broken, retest = [], {}
    for case, change, before, after in zip(
        cases.ids, cases.gains(), repeats.before, repeats.after, strict=True
    ):
        drop, asked = Fraction(-change - to_units(gate.max_drop or 0)), len(after)
        if drop < 1:
            continue
        variance = case_variance(before, after, repeats.pooled)
        chance = (_CASE_LAST if asked >= _CHECKS[-1] else _CASE_EARLY) / tests
        if asked >= _CHECKS[1] and exceeds(
            drop, cases.quantiles.at(1 - chance, asked + len(before)), variance
        ):
            broken.append(case)
        elif asked < _CHECKS[0] or (asked < _CHECKS[-1] and exceeds(drop, _CLEARS, variance)):
            retest[case] = next(count for count in _CHECKS if count > asked) - asked
    allowed, observed = gate.max_cases or 0, Fraction(len(broken))
    if len(broken) + len(retest) <= allowed or len(broken) > allowed:
        return Ruling(len(broken) <= allowed, observed, broken)
    return Ruling(False, observed, [*broken, *retest], retest=retest)
