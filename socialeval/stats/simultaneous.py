"""Intervals and p-values that hold for many differences at once, from draws that they share."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from socialeval.stats.arrays import TOLERANCE, Floats, divide
from socialeval.stats.bootstrap import DRAWS, MOST_BLOCKS, SEED
from socialeval.stats.estimate import Estimate

ALPHA = 0.05
POWER = 0.8
# On fewer scenarios, contrasts seem to vary together more than they do: with 30, 7% of studies of eight
# equal players made a false claim.
FEWEST_SCENARIOS = 50
# A t-test needs about z² / 2 more scenarios than a z-test, which is below this at any level in use.
MOST_ADDED_BY_T = 30


@dataclass(frozen=True)
class Contrast:
    """A difference as `Bootstrap.estimate` gives it, and the replicates that it was given."""

    estimate: Estimate
    replicates: Floats
    # Its replicates under the draws that the whole family shares, where those are others.
    shared: Callable[[], Floats] | None = None

    @property
    def degrees(self) -> int:
        return min(self.estimate.clusters, MOST_BLOCKS) - 1

    @cached_property
    def spread(self) -> float:
        return float(np.nanstd(self.replicates[1:], ddof=1))

    @property
    def error(self) -> float:
        return math.sqrt((self.degrees + 1) / self.degrees) * self.spread

    @cached_property
    def p(self) -> float | None:
        """Two-sided, for this difference alone. None where it has no interval."""
        from scipy.special import stdtr

        if self.estimate.value is None or self.estimate.low is None:
            return None
        if abs(self.estimate.value) < TOLERANCE:
            return 1.0
        if self.spread < TOLERANCE:
            # Every scenario shows the same gap, which a few can do by chance: this is the sign test.
            return 0.5**self.degrees
        return float(2 * stdtr(self.degrees, -abs(self.estimate.value) / self.error))


class Family:
    """Contrasts that are claimed together: the chance of any false claim among them is ALPHA.

    The 95% point of the largest studentised deviation is turned into a level for one contrast, so that
    each contrast keeps the t distribution of its own number of scenarios.
    """

    def __init__(self, contrasts: Sequence[Contrast]) -> None:
        tested = [each for each in contrasts if each.p is not None]
        varying = [each for each in tested if each.spread >= TOLERANCE]
        self._size = max(1, len(varying) + sum(each.spread < TOLERANCE and each.p != 1 for each in tested))
        self._smallest_p = _smallest_p_values(varying)
        # The draws are few, so the level is kept between Bonferroni's and that of a single contrast.
        self.level = float(np.clip(self._smallest_p[int(ALPHA * DRAWS) - 1], ALPHA / self._size, ALPHA))

    def interval(self, contrast: Contrast) -> Estimate:
        estimate = contrast.estimate
        if estimate.value is None or estimate.low is None or contrast.spread < TOLERANCE:
            return estimate
        margin = self._critical(contrast) * contrast.error
        return replace(estimate, low=estimate.value - margin, high=estimate.value + margin)

    def p_adjusted(self, contrast: Contrast) -> float | None:
        if (p := contrast.p) is None:
            return None
        as_small = (np.searchsorted(self._smallest_p, p, side="right") + 1) / (DRAWS + 1)
        return float(np.clip(as_small, p, min(1, p * self._size)))

    def sign(self, contrast: Contrast) -> int:
        """1 or -1 if the contrast is clearly above or below zero, else 0."""
        p = self.p_adjusted(contrast)
        return contrast.estimate.sign if p is not None and p < ALPHA else 0

    def growth_needed(self, contrast: Contrast) -> float | None:
        """How many times today's data would find a gap of the observed size, with a chance of POWER."""
        from scipy.special import nctdtr, ndtri, stdtrit

        if contrast.p in (None, 1) or not contrast.estimate.value:
            return None
        if contrast.spread < TOLERANCE:
            return math.ceil(1 - math.log2(self.level)) / contrast.estimate.clusters
        clusters = contrast.estimate.clusters
        effect = abs(contrast.estimate.value) / contrast.error / math.sqrt(clusters)
        # The normal distribution gives too few: on a handful of scenarios, t's critical value is far larger.
        least = max(2, math.ceil(((ndtri(1 - self.level / 2) + ndtri(POWER)) / effect) ** 2))
        for needed in range(least, least + MOST_ADDED_BY_T):
            critical = stdtrit(needed - 1.0, 1 - self.level / 2)
            if nctdtr(needed - 1.0, effect * math.sqrt(needed), critical) <= 1 - POWER:
                break
        return needed / clusters

    def _critical(self, contrast: Contrast) -> float:
        from scipy.special import stdtrit

        return float(stdtrit(contrast.degrees, 1 - self.level / 2))


def _smallest_p_values(contrasts: Sequence[Contrast]) -> Floats:
    """Sorted, the smallest p-value in each of many studies without a true difference.

    Such a study takes one draw for each scenario, so the contrasts vary together as they do in the draws,
    and each has a standard error of its own.
    """
    from scipy.special import stdtr

    size = FEWEST_SCENARIOS
    if not contrasts or any(each.estimate.clusters < size for each in contrasts):
        # These leave Bonferroni's correction.
        return np.zeros(DRAWS)
    picks = np.random.default_rng(SEED).integers(DRAWS, size=(size, DRAWS))
    largest = np.zeros(DRAWS)
    for each in contrasts:
        draws = (each.shared() if each.shared else each.replicates)[1:]
        studies = np.nan_to_num(draws - np.nanmean(draws))[picks]
        largest = np.fmax(largest, np.abs(divide(studies.mean(axis=0), studies.std(axis=0, ddof=1))))
    smallest: Floats = np.sort(2 * stdtr(size - 1, -math.sqrt(size) * largest))
    return smallest
