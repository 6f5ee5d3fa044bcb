"""The reducers of gates with `noise = true`, which may leave a gate undecided and ask for trials.

docs/noise.md has the method. Like every reducer, a released one never changes.
"""

from collections.abc import Sequence
from fractions import Fraction
from statistics import median_high, median_low

from msgspec.structs import replace

from ledger.gates import reducers
from ledger.gates.noise import Trials, case_variance, exceeds, mean, sum_of_squares
from ledger.gates.reducers import Ruling, Slice
from ledger.gates.statistics import Quantiles
from ledger.gates.summary import pick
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
    # How often the candidate was asked each case, counting trials that were not measured.
    asked: Sequence[int]
    # Over the whole suite, in units: the variance within a case, and the width of the scale.
    pooled: Fraction | None
    scale: int
    # How many such tests the decision makes. They share its chance of a false block.
    tests: int

    @property
    def rounds(self) -> int:
        return min(self.asked)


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


def shared_noise(
    cases: Slice, before: Sequence[Trials], after: Sequence[Trials], *, paired: bool
) -> MeanNoise | None:
    """`mean_noise`, or more where the cases of a cluster rise and fall together between rounds."""
    own, groups = mean_noise(before, after, paired=paired), cases.clusters.groups(cases.positions)
    if own is None or len(groups) == len(after):
        return own

    def totals(side: Sequence[Trials]) -> list[Trials]:
        return [list(map(sum, zip(*pick(side, group), strict=False))) for group in groups]

    if shared := mean_noise(totals(before), totals(after), paired=paired):
        shared = replace(shared, variance=shared.variance * Fraction(len(groups), len(after)) ** 2)
    return shared if shared and shared.variance > own.variance else own


def whole_rounds(repeats: Repeats) -> tuple[Sequence[Trials], Sequence[Trials]]:
    """Without the extra trials of single cases: asking again just those that fell would flatter."""
    rounds = repeats.rounds
    usual = median_low(map(len, repeats.before))
    return [own[: usual or None] for own in repeats.before], [own[:rounds] for own in repeats.after]


def _another_round(cases: Slice, repeats: Repeats) -> dict[str, int]:
    rounds = repeats.rounds
    return {
        case: 1 for case, asked in zip(cases.ids, repeats.asked, strict=True) if asked == rounds
    }


def gain(gate: Gate, cases: Slice, repeats: Repeats) -> Ruling:
    """The paired mean holds, but for a small loss that noise explains."""
    rounds, quantiles, count = repeats.rounds, cases.quantiles, len(cases.ids)
    small, large = (share * repeats.scale for share in (SMALL_LOSS, LARGE_LOSS))
    before, after = whole_rounds(repeats)
    whole = replace(cases, before=list(map(mean, before)), after=list(map(mean, after)))
    gains = whole.gains()
    floor = to_units(gate.min or 0) - max(whole.rounding(), cases.rounding()) * UNIT
    # Trials outside whole rounds cannot help a run, but a loss that they show counts.
    if sum(cases.gains()) < min(sum(gains), (floor - small) * count):
        before, after, gains = repeats.before, repeats.after, cases.gains()
    change = Fraction(sum(gains), count)
    margin = change - floor
    spread = cases.clusters.spread(cases.positions, gains)
    between = MeanNoise(spread.variance * UNIT**2, spread.clusters - 1) if spread else None
    noise = shared_noise(cases, before, after, paired=True)
    # In the first round only the spread between cases shows the candidate's own noise.
    tests = [one for one in (noise, between if rounds == 1 else None) if one]

    def is_real_loss(chance: Fraction) -> bool:
        beyond = (one.is_exceeded(margin, chance / repeats.tests, quantiles) for one in tests)
        return margin < 0 and bool(tests) and all(beyond)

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
        passed = is_explained if noise is None else not is_real_loss(MEAN_LAST)
    else:
        is_settled = is_real_loss(_MEAN_EARLY) and (rounds > 1 or between is not None)
        passed, retest = False, {} if is_settled else _another_round(cases, repeats)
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
    rounds = repeats.rounds
    ruling = reducers.limit(gate, replace(cases, after=[*map(mean, after)]))
    if ruling.passed and not (of_all := reducers.limit(gate, cases)).passed:
        ruling, after = of_all, repeats.after
    ruling = replace(ruling, noise=Noise(rounds))
    if ruling.passed or rounds >= MOST_ROUNDS:
        return ruling
    bounds = (Fraction(bound) for bound in (gate.min, gate.max) if bound is not None)
    miss = min(abs(ruling.observed - bound) for bound in bounds) * UNIT
    noise = shared_noise(cases, before, after, paired=False)
    # A baseline with no noise says nothing yet about the candidate's.
    is_known = noise is not None and (rounds > 1 or noise.variance > 0)
    if noise and is_known and noise.is_exceeded(miss, _MEAN_EARLY / repeats.tests, cases.quantiles):
        return ruling
    return replace(ruling, breaking=(), retest=_another_round(cases, repeats))


def regressions(gate: Gate, cases: Slice, repeats: Repeats) -> Ruling:
    """At most `max_cases` cases worsen by more than `max_drop`, and by more than noise."""
    tests = repeats.tests * max(len(cases.ids), _FEWEST_CASES)
    sign, allowance = -1 if cases.lower_is_better else 1, to_units(gate.max_drop or 0)

    def is_beyond(before: Trials, after: Trials, t: Fraction) -> bool:
        """One very bad trial must not pass for noise, so t is also taken with its fall capped."""
        level = mean(before) - allowance
        lowest = int(2 * median_high(after) - level)
        for trials in after, [max(value, lowest) for value in after]:
            drop = level - mean(trials)
            if drop >= 1 and exceeds(drop, t, case_variance(before, trials, repeats.pooled)):
                return True
        return False

    def has_failed(before: Trials, after: Trials, asked: int) -> bool:
        chance = (_CASE_LAST if asked >= _CHECKS[-1] else _CASE_EARLY) / tests
        return is_beyond(before, after, cases.quantiles.at(1 - chance, len(after) + len(before)))

    broken, retest = [], {}
    for case, change, then, now, asked in zip(
        cases.ids, cases.gains(), repeats.before, repeats.after, repeats.asked, strict=True
    ):
        # What failed at a check stays failed, whatever trials are added after it.
        checks = [count for count in _CHECKS[1:] if count < asked]
        if -change - allowance < 1 and not checks:
            continue
        before, after = ([sign * value for value in side] for side in (then, now))
        checks += [asked] if asked >= _CHECKS[1] else []
        if any(has_failed(before, after[:count], count) for count in checks):
            broken.append(case)
        elif asked < _CHECKS[0] or (asked < _CHECKS[-1] and is_beyond(before, after, _CLEARS)):
            retest[case] = next(count for count in _CHECKS if count > asked) - asked
    allowed, observed = gate.max_cases or 0, Fraction(len(broken))
    if len(broken) + len(retest) <= allowed or len(broken) > allowed:
        return Ruling(len(broken) <= allowed, observed, broken)
    return Ruling(False, observed, [*broken, *retest], retest=retest)
