"""Do raters agree with each other?"""

from dataclasses import replace

import numpy as np

from socialeval.stats.arrays import TOLERANCE, Floats, divide, is_constant, midranks, sums_by, value_codes
from socialeval.stats.bootstrap import Bootstrap
from socialeval.stats.correlations import rarity_warnings
from socialeval.stats.estimate import Estimate
from socialeval.stats.panel import Panel

NO_OVERLAP = "no item was rated by two people"
NO_VARIATION = "every rating is the same"
BINS = 5


def alpha(panel: Panel) -> Estimate:
    """Krippendorff's alpha at the panel's level."""
    panel = panel.shared()
    if not len(panel.item):
        return Estimate.undefined(NO_OVERLAP)
    draws = Bootstrap(panel.cluster[panel.item])
    if is_constant(panel.value):
        return Estimate.undefined(NO_VARIATION, panel.rated_items, draws.clusters)
    replicates = _nominal(panel, draws) if panel.level == "nominal" else _metric(panel, draws)
    found = draws.estimate(replicates, NO_VARIATION, n=panel.rated_items).within(-1, 1)
    return found.warned(*rarity_warnings(panel.mean[panel.raters_per_item > 0], "the rating"))


def _nominal(panel: Panel, draws: Bootstrap) -> Floats:
    raters = panel.raters_per_item[panel.item]
    n, observed = draws.totals(np.ones(len(raters)), (raters - panel.matches(panel.value)) / (raters - 1))
    expected = n * n - (draws.counts(*value_codes(panel.value)) ** 2).sum(axis=0)
    return 1 - divide(observed * (n - 1), expected)


def _metric(panel: Panel, draws: Bootstrap) -> Floats:
    # Krippendorff's ordinal distance is the difference of midranks. Resamples keep the observed ranks.
    values = midranks(panel.value) if panel.level == "ordinal" else panel.value
    values = values - values.mean()
    raters = panel.raters_per_item[panel.item]
    item_mean = sums_by(panel.item, values, len(panel.cluster))[panel.item] / raters
    within = (values - item_mean) ** 2 * raters / (raters - 1)
    n, total, squares, observed = draws.totals(np.ones(len(values)), values, values**2, within)
    expected = n * squares - total**2
    return 1 - divide(observed * (n - 1), np.where(expected > TOLERANCE * n * squares, expected, 0))


def randolph_kappa(panel: Panel, low: float, high: float) -> Estimate:
    """Free-marginal kappa, with the scale's range cut into five equal bins."""
    panel = panel.shared()
    if not len(panel.item):
        return Estimate.undefined(NO_OVERLAP)
    if high - low < BINS - 1:
        return Estimate.undefined("the scale has too few points for five bins", panel.rated_items)
    bins = np.minimum(np.floor((panel.value - low) * BINS / (high - low) + TOLERANCE), BINS - 1)
    raters = panel.raters_per_item[panel.item]
    agreeing = (replace(panel, value=bins).matches(bins) - 1) / (raters * (raters - 1))
    draws = Bootstrap(panel.cluster[panel.item])
    agreement = divide(*draws.totals(agreeing, 1 / raters))
    return draws.estimate((agreement * BINS - 1) / (BINS - 1), n=panel.rated_items).within(-1, 1)
