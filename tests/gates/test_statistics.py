import itertools
from fractions import Fraction

import pytest
from scipy import stats

from ledger.gates.statistics import Clusters, percentile, sign_test, t_quantile
from ledger.model.numbers import UNIT
from tests.support import write_gate, write_scores


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 7, 30, 299, 300, 301, 499, 25_000])
@pytest.mark.parametrize("probability", [0.75, 0.8, 0.975, 0.99995])
def test_students_t_equals_scipys(probability, freedom):
    assert t_quantile(probability, freedom) == pytest.approx(
        stats.t.ppf(probability, freedom), rel=1e-9
    )


@pytest.mark.parametrize(
    ("up", "down"), [(6, 2), (0, 8), (5, 5), (38, 63), (990, 1010), (49_700, 50_300)]
)
def test_the_sign_test_equals_scipys(up, down):
    assert sign_test(up, down) == pytest.approx(stats.binomtest(up, up + down).pvalue, rel=1e-8)


def test_the_variance_is_clustered():
    # The mean is 2, so the clusters' residuals are 0, -2 and 2: 3/2 · 8 / 4².
    spread = Clusters("xwxyz").spread([0, 2, 3, 4], [d * UNIT for d in (1, 3, 0, 4)])
    assert (spread.variance, spread.clusters, spread.largest_cluster) == (Fraction(3, 4), 3, 2)
    assert Clusters("xx").spread([0, 1], [1, 2]) is None


def test_percentiles_are_nearest_rank():
    values = list(range(1, 21))
    assert [percentile(values, Fraction(p)) for p in (0, 50, 95, 96, 100)] == [1, 10, 19, 20, 20]


@pytest.mark.parametrize("n", [25, 50, 100, 200])
def test_the_interval_covers_rare_changes_of_pass_or_fail(n):
    """By exact enumeration of how many cases gain and how many lose."""
    clusters, t, limits = Clusters(list(map(str, range(n)))), t_quantile(0.975, n - 1), {}
    most = min(n, 15 + n // 6)
    for gains, losses in itertools.product(range(most + 1), repeat=2):
        if (ties := n - gains - losses) >= 0:
            deltas = [UNIT] * gains + [-UNIT] * losses + [0] * ties
            values = [UNIT] * gains + [0] * losses + [UNIT] * ties
            half = t * clusters.spread(range(n), deltas, values).variance ** 0.5
            limits[gains, losses, ties] = (gains - losses) / n - half, (gains - losses) / n + half
    for gain, loss in itertools.product([0, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1], repeat=2):
        covering = [k for k, (low, high) in limits.items() if low <= gain - loss <= high]
        chances = stats.multinomial.pmf(covering, n, [gain, loss, 1 - gain - loss])
        assert chances.sum() >= 0.93, (gain, loss)


def test_ties_prove_nothing_and_twenty_changes_keep_the_plain_interval(lite):
    lite.ingest(*(write_scores(name, **{f"c{n}": 1 for n in range(25)}) for name in "ab"))
    decision = lite.gate("b", baseline="a", policy=write_gate(kind='"gain"', confidence=0.95))
    # Two more cases, one each way: 2.0639 * sqrt(2) / 25.
    assert not decision.passed
    assert decision.gates[0].interval == pytest.approx((-0.11675, 0.11675), abs=1e-5)
    deltas, clusters = [UNIT] * 20 + [0] * 30, Clusters(list(map(str, range(50))))
    assert clusters.spread(range(50), deltas, deltas) == clusters.spread(range(50), deltas)
