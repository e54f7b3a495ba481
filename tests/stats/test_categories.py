import numpy as np
import pytest

from socialeval.stats.categories import fleiss_kappa, judge_agreement
from socialeval.stats.panel import Panel


def panel(*items):
    ratings = [(item, rater, value) for item, own in enumerate(items) for rater, value in enumerate(own)]
    item, rater, value = np.array(ratings).T
    return Panel("nominal", np.arange(len(items)), item, rater, value.astype(float))


def test_fleiss_kappa_needs_equal_panels_and_some_variation():
    assert fleiss_kappa(panel((0, 0, 0), (1, 1, 1), (2,))).value == pytest.approx(1)
    assert "there are 2 to 3" in fleiss_kappa(panel((0, 0, 1), (1, 1))).reason
    assert fleiss_kappa(panel((1, 1), (1, 1))).reason == "every rating is the same"


def test_an_item_weighs_one_however_many_rated_it():
    found = judge_agreement(panel((0,) * 9, (1,), (1,)), np.array([0, 0, np.nan]))
    assert (found.accuracy.value, found.accuracy.n) == (0.5, 2)
    assert found.kappa.value == pytest.approx(0)
    assert found.confusion == pytest.approx(np.array([[1, 0], [1, 0]]))


def test_weighted_kappa_counts_squared_distances():
    people, judge = np.array([0, 0, 1, 1, 3, 3]), np.array([0.0, 1, 1, 3, 3, 1])
    expected = 1 - ((people - judge) ** 2).mean() / (np.subtract.outer(people, judge) ** 2).mean()
    assert judge_agreement(panel(*zip(people)), judge).weighted_kappa.value == pytest.approx(expected)


def test_one_category_throughout_has_no_kappa():
    found = judge_agreement(panel((2,), (2,)), np.array([2.0, 2.0]))
    assert (found.accuracy.value, found.kappa.value) == (1, None)


def test_a_rare_categorys_interval_rests_on_its_own_cases():
    people = panel(*[(0, 0)] * 37, *[(1, 1)] * 3)
    judge = np.array([2] + [0] * 36 + [1] * 3, dtype=float)
    _, found, wrong = judge_agreement(people, judge).by_category
    # Three hits in three cases: the exact binomial bound, whatever else was rated.
    assert (found.recall.value, found.recall.low) == pytest.approx((1, 0.025 ** (1 / 3)))
    assert (wrong.precision.value, wrong.precision.high) == (0, None)
