"""Agreement on categories. Values are codes, which are only ever counted and matched."""

from dataclasses import dataclass

import numpy as np

from socialeval.stats.arrays import TOLERANCE, Floats, divide, is_constant, sums_by, value_codes
from socialeval.stats.bootstrap import Bootstrap
from socialeval.stats.estimate import Estimate
from socialeval.stats.means import hit_rate, share
from socialeval.stats.panel import Panel
from socialeval.stats.reliability import NO_OVERLAP, NO_VARIATION

ONE_CATEGORY = "both sides always give the same category"


@dataclass(frozen=True)
class CategoryScores:
    """How well a judge finds one category."""

    precision: Estimate
    recall: Estimate
    f1: Estimate


@dataclass(frozen=True)
class CategoryAgreement:
    """A judge against each annotator in turn. Each item weighs 1, divided among the people who rated it."""

    accuracy: Estimate
    kappa: Estimate
    # With squared distances between codes, which means something only if the categories are ordered.
    weighted_kappa: Estimate
    macro_f1: Estimate
    # The codes that either side used, ascending. They index the rest.
    codes: list[float]
    by_category: list[CategoryScores]
    # People's category is the row, and the judge's is the column.
    confusion: Floats


def pair_agreement(panel: Panel) -> Estimate:
    """How often two people give an item the same category, each item weighing 1."""
    panel = panel.shared()
    if not len(panel.item):
        return Estimate.undefined(NO_OVERLAP)
    rated = panel.raters_per_item > 0
    agreeing = sums_by(panel.item, _agreeing(panel), len(panel.cluster))
    return share(agreeing[rated].round(9), panel.cluster[rated])


def fleiss_kappa(panel: Panel) -> Estimate:
    """On the items that two or more people rated, which must all have the same number of raters."""
    panel = panel.shared()
    if not len(panel.item):
        return Estimate.undefined(NO_OVERLAP)
    raters, draws = panel.raters_per_item[panel.item], Bootstrap(panel.cluster[panel.item])
    if raters.min() < raters.max():
        reason = f"it needs the same number of people on every item, and there are {raters.min()} to "
        return Estimate.undefined(f"{reason}{raters.max()}", panel.rated_items, draws.clusters)
    if is_constant(panel.value):
        return Estimate.undefined(NO_VARIATION, panel.rated_items, draws.clusters)
    agreeing, items, ratings = draws.totals(_agreeing(panel), 1 / raters, np.ones(len(raters)))
    chance = ((draws.counts(*value_codes(panel.value)) / ratings) ** 2).sum(axis=0)
    return draws.estimate(_kappa(agreeing / items, chance), NO_VARIATION, n=panel.rated_items).within(-1, 1)


def matched(panel: Panel, judge: Floats) -> Floats:
    """For each item the share of people who chose as the judge did. NaN unless both sides rated it."""
    same = sums_by(panel.item, panel.value == judge[panel.item], len(panel.cluster))
    return np.where(np.isfinite(judge), divide(same, panel.raters_per_item), np.nan)


def judge_agreement(panel: Panel, judge: Floats) -> CategoryAgreement | None:
    """None if no item was rated by both."""
    panel = panel.among(np.isfinite(judge))
    if not len(panel.item):
        return None
    codes, both = np.unique(np.concatenate([panel.value, judge[panel.item]]), return_inverse=True)
    (human, judged), size = np.split(both, 2), len(codes)
    weight, n = 1 / panel.raters_per_item[panel.item], panel.rated_items
    draws = Bootstrap(panel.cluster[panel.item])
    by_people, by_judge, hits = (
        np.array([draws.totals(weight * (side == code) * counts)[0] for code in range(size)])
        for side, counts in ((human, 1), (judged, 1), (human, human == judged))
    )
    total = by_people.sum(axis=0)
    kappa = _kappa(hits.sum(axis=0) / total, (by_people * by_judge).sum(axis=0) / total**2)
    distance = np.subtract.outer(codes, codes) ** 2
    expected = (by_people * (distance @ by_judge)).sum(axis=0) / total
    weighted = 1 - divide(draws.totals(weight * distance[human, judged])[0], expected)
    f1 = divide(2 * hits, by_people + by_judge)
    return CategoryAgreement(
        accuracy=share(matched(panel, judge), panel.cluster),
        kappa=draws.estimate(kappa, ONE_CATEGORY, n=n).within(-1, 1),
        weighted_kappa=draws.estimate(weighted, ONE_CATEGORY, n=n).within(-1, 1),
        macro_f1=draws.estimate(np.nanmean(f1, axis=0), n=n).within(0, 1),
        codes=codes.tolist(),
        by_category=[_category_scores(panel, judge, code) for code in codes],
        confusion=sums_by(human * size + judged, weight, size * size).reshape(size, size),
    )


def _category_scores(panel: Panel, judge: Floats, code: float) -> CategoryScores:
    rated = panel.raters_per_item > 0
    by_people = sums_by(panel.item, panel.value == code, len(rated))[rated] / panel.raters_per_item[rated]
    by_judge = (judge[rated] == code).astype(float)
    both, clusters = by_people * by_judge, panel.cluster[rated]
    return CategoryScores(
        precision=hit_rate(both, by_judge, clusters, "the judge never gave it"),
        recall=hit_rate(both, by_people, clusters, "people never gave it"),
        f1=hit_rate(both, (by_people + by_judge) / 2, clusters, "nobody gave it"),
    )


def _agreeing(panel: Panel) -> Floats:
    """For each rating, its part of its item's share of agreeing pairs."""
    raters = panel.raters_per_item[panel.item]
    return divide(panel.matches(panel.value) - 1, raters * (raters - 1))


def _kappa(observed: Floats, chance: Floats) -> Floats:
    return divide(observed - chance, np.where(1 - chance > TOLERANCE, 1 - chance, 0))
