"""Ratings that share scenarios and episodes, with known true figures."""

from typing import NamedTuple

import numpy as np

MEAN = 5.0
# Variances: scenario 0.5, episode 0.5 and seat 0.5 are shared; people add 0.5, the judge 0.25 + 0.5.
CORRELATION = 1.5 / np.sqrt(2.0 * 2.25)


class Simulated(NamedTuple):
    scenario: np.ndarray
    people: np.ndarray
    judge: np.ndarray
    # People's scores on a random quarter of the episodes, and NaN elsewhere.
    sampled: np.ndarray


def simulate(rng, scenarios=30, episodes=5):
    scenario = np.repeat(np.arange(scenarios), episodes * 2)
    episode = np.repeat(np.arange(scenarios * episodes), 2)

    def noise(variance, by=None):
        by = np.arange(len(episode)) if by is None else by
        return rng.normal(0, np.sqrt(variance), by[-1] + 1)[by]

    quality = MEAN + noise(0.5, scenario) + noise(0.5, episode) + noise(0.5)
    people = quality + noise(0.5)
    judge = quality + 1 + noise(0.25, scenario) + noise(0.5)
    drawn = rng.permutation(episode[-1] + 1)[episode] < scenarios * episodes // 4
    return Simulated(scenario, people, judge, np.where(drawn, people, np.nan))
