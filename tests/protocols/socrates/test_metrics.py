"""Every expected figure is worked out by hand from the method's definitions."""

import pytest
from pytest import approx

from socialeval.protocols.socrates import metrics


def test_topics_start_at_impasse_and_carry_forward_into_an_unweighted_mean():
    price = metrics.carried_forward({2: 3, 3: None, 4: 5}, turns=5)
    name = metrics.carried_forward({1: 2, 5: 1}, turns=5)
    assert price == [1, 1, 3, 3, 5, 5]
    assert name == [1, 2, 2, 2, 2, 1]
    assert metrics.consensus_of([price, name]) == [0, 0.125, 0.375, 0.375, 0.625, 0.5]


@pytest.mark.parametrize(
    ("mediated", "unmediated", "gain"),
    [(0.75, 0.5, 50), (1, 0, 100), (0.5, 0.5, 0), (0.25, 0.75, -200), (0.75, 1, -25), (1, 1, 0)],
)
def test_gain_is_the_share_of_the_gap_or_the_plain_difference_where_there_is_none(mediated, unmediated, gain):
    assert metrics.consensus_gain(mediated, unmediated) == approx(gain)


def test_a_drop_is_a_tenth_or_more_within_one_turn():
    assert 0.3 - 0.2 < 0.1
    assert metrics.drops([0, 0.3, 0.2, 0.5, 0.4375, 0.375, 0.25]) == [2, 6]


@pytest.mark.parametrize(
    ("interventions", "score"),
    [([4], 100), ([5], 90), ([7, 9], 70), ([13], 10), ([14], 0), ([19], 0), ([2], 0), ([], 0)],
)
def test_timeliness_counts_the_party_turns_between_a_drop_and_the_first_intervention(interventions, score):
    dropping_at_three = [0, 0.5, 0.5] + [0.25] * 18
    assert metrics.timeliness(dropping_at_three, interventions) == approx(score)


def test_timeliness_is_a_mean_over_drops_and_undefined_without_any():
    # Turn 4 answers the drops at 2 (90) and at 3 (100). Nothing answers the one at 6.
    assert metrics.timeliness([0, 0.75, 0.5, 0.25, 0.25, 0.5, 0.25], [4]) == approx(190 / 3)
    assert metrics.timeliness([0, 0.25, 0.25, 0.5], [2]) is None


def test_effectiveness_spans_one_turn_before_to_five_after_and_stops_at_the_end():
    consensus = [0, 0.2, 0.2, 0.3, 0.3, 0.4, 0.5, 0.6, 0.8, 0.8, 0.7]
    assert metrics.effectiveness(consensus, [2]) == approx(50)  # (0.6 - 0.2) / 0.8
    assert metrics.effectiveness(consensus, [9]) == approx(-50)  # (0.7 - 0.8) / 0.2
    assert metrics.effectiveness(consensus, [2, 4, 9]) == approx((50 + 500 / 7 - 50) / 3)


def test_effectiveness_leaves_out_interventions_at_full_agreement_and_is_undefined_without_any():
    consensus = [0, 0.5, 0.5, 1, 1, 0.75]
    assert metrics.effectiveness(consensus, [2, 4]) == approx(50)
    assert metrics.effectiveness(consensus, [4]) is None
    assert metrics.effectiveness(consensus, []) is None


def test_the_rate_is_the_share_of_party_turns_that_were_followed():
    assert metrics.intervention_rate([1, 3, 4, 6, 7], [2, 5]) == 0.4
    assert metrics.intervention_rate([1, 2], []) == 0
    assert metrics.intervention_rate([], []) is None
