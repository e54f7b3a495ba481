import numpy as np
import pytest
import scipy.stats

from socialeval.stats import correlation

METHODS = {
    "pearson": scipy.stats.pearsonr,
    "spearman": scipy.stats.spearmanr,
    "kendall": scipy.stats.kendalltau,
}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("decimals", [0, 1, 6])
def test_values_match_scipy_with_and_without_ties(method, decimals):
    rng = np.random.default_rng(decimals)
    x = rng.normal(size=1200).round(decimals)
    y = (x + rng.normal(size=1200)).round(decimals)
    found = correlation(x, y, np.arange(1200) % 40, method)
    assert found.value == pytest.approx(METHODS[method](x, y).statistic)
    assert found.value - 0.1 < found.low < found.value < found.high < found.value + 0.1


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("x", "y", "reason"),
    [
        ([1, None], [None, 2], "no item has both"),
        ([1, 2], [1, 2], "3 or more"),
        ([0.1 + 0.2, 0.3, 0.3], [1, 2, 3], "first series is the same"),
    ],
)
def test_an_undefined_correlation_says_why(method, x, y, reason):
    found = correlation(x, y, method=method)
    assert found.value is None
    assert reason in found.reason


def test_a_correlation_that_rests_on_one_exception_warns():
    found = correlation([0] * 55 + [-4], [0] * 54 + [-1, -3], names=("the judge's score", "people's"))
    assert "rests on 1 item where the judge's score is not its usual value" in found.warnings


def test_three_items_in_perfect_order_get_no_interval():
    found = correlation([1, 2, 3], [2, 5, 9], method="spearman")
    assert (found.value, found.low) == (pytest.approx(1), None)
    assert "by chance" in found.reason
