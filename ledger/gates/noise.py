"""How much a case's score varies between trials, and whether a drop is more than that.

Noise is measured only on repeats of one system. An earlier release is no repeat: a case that was
fixed last month would look flaky, and its next break would be excused.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction

from ledger.gates.statistics import t_quantile

Trials = Sequence[int]


def mean(trials: Trials) -> Fraction:
    return Fraction(sum(trials), len(trials))


def sum_of_squares(trials: Trials) -> Fraction:
    """Of the trials' distances from their mean."""
    return Fraction(len(trials) * sum(x * x for x in trials) - sum(trials) ** 2, len(trials))


def pooled_variance(cases: Iterable[Trials]) -> Fraction | None:
    """The mean variance within a case; None where no case has two trials."""
    scaled, count = defaultdict[int, int](int), 0  # Whole numbers, by the number of trials.
    for trials in cases:
        if len(trials) > 1:
            scaled[len(trials)] += len(trials) * sum(x * x for x in trials) - sum(trials) ** 2
            count += 1
    if not count:
        return None
    return sum((Fraction(total, n * (n - 1)) for n, total in scaled.items()), Fraction(0)) / count


def case_variance(before: Trials, after: Trials, pooled: Fraction | None) -> Fraction:
    """The variance of one case's change in mean.

    A few trials that happen to agree prove little, so the suite's pooled variance counts as two
    more of them.
    """
    squares = sum_of_squares(before) + sum_of_squares(after) + 2 * (pooled or 0)
    return squares / (len(before) * len(after))


def exceeds(change: Fraction, t: Fraction, variance: Fraction) -> bool:
    """Whether the change's size is more than `t` standard errors."""
    return change * change > t * t * variance


def is_within_noise(before: Trials, after: Trials, pooled: Fraction | None) -> bool:
    """Whether chance gives such a change once in a hundred or more. Never, with no repeats."""
    if pooled is None and len(before) == len(after) == 1:
        return False
    t = Fraction(t_quantile(0.99, len(before) + len(after)))
    return not exceeds(mean(after) - mean(before), t, case_variance(before, after, pooled))
