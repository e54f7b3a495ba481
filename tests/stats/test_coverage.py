import numpy as np
import pytest

from socialeval import stats
from socialeval.stats.ppi import Sample, corrected_mean
from tests.stats.simulation import CORRELATION, MEAN, simulate

STUDIES = 1000


def coverage(figure, truth):
    rng = np.random.default_rng(1)
    found = [figure(simulate(rng)) for _ in range(STUDIES)]
    return np.mean([estimate.low <= truth <= estimate.high for estimate in found])


@pytest.mark.parametrize(
    ("figure", "truth"),
    [
        (lambda s: stats.mean(s.people, s.scenario), MEAN),
        (lambda s: stats.correlation(s.judge, s.people, s.scenario), CORRELATION),
        (lambda s: corrected_mean(Sample(s.judge, s.sampled, s.scenario)).estimate, MEAN),
    ],
    ids=["mean", "correlation", "ppi"],
)
def test_intervals_cover_the_truth_on_clustered_data(figure, truth):
    covered = coverage(figure, truth)
    print(f"coverage {covered:.1%}")
    assert 0.93 <= covered <= 0.97


def test_the_simulation_is_clustered_enough_to_defeat_naive_intervals():
    covered = coverage(lambda s: stats.mean(s.people), MEAN)
    print(f"coverage {covered:.1%}")
    assert covered < 0.8
