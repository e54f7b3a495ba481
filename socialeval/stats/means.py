"""Means, rates and their differences."""

import numpy as np

from socialeval.stats.arrays import TOLERANCE, Floats, Labels, Values, complete, divide
from socialeval.stats.bootstrap import Bootstrap
from socialeval.stats.estimate import Estimate
from socialeval.stats.rare import allowing_for_rarity, at_least_wilson, effective_size

NO_VALUES = "there are no values"


def mean(values: Values, clusters: Labels | None = None) -> Estimate:
    return ratio(values, np.ones(len(values)), clusters)


def share(flags: Values, clusters: Labels | None = None, *, weights: Values | None = None) -> Estimate:
    """The share of true (or 1) flags, from 0 to 1. A flag may be a fraction, such as a mean over raters."""
    labels, (values, sizes) = complete(clusters, flags, np.ones(len(flags)) if weights is None else weights)
    if not len(labels):
        return Estimate.undefined(NO_VALUES)
    draws = Bootstrap(labels)
    found = draws.estimate(divide(*draws.totals(values * sizes, sizes)))
    return at_least_wilson(found, effective_size(values, sizes))


def hit_rate(hits: Floats, cases: Floats, clusters: Labels, undefined: str) -> Estimate:
    """The share of the cases that are hits, such as a precision. Only items with a case count as evidence."""
    if not (used := cases > TOLERANCE).any():
        return Estimate.undefined(undefined)
    return share(hits[used] / cases[used], np.asarray(clusters)[used], weights=cases[used])


def ratio(numerators: Values, denominators: Values, clusters: Labels | None = None) -> Estimate:
    """One total over another, such as words per turn from each episode's words and turns."""
    labels, (top, bottom) = complete(clusters, numerators, denominators)
    if not len(labels):
        return Estimate.undefined(NO_VALUES)
    draws = Bootstrap(labels)
    found = draws.estimate(divide(*draws.totals(top, bottom)), "there is nothing to divide by")
    return allowing_for_rarity(found, top[bottom != 0] / bottom[bottom != 0])


def paired_difference(first: Values, second: Values, clusters: Labels | None = None) -> Estimate:
    """The mean of first minus second, over the positions that have both."""
    labels, (a, b) = complete(clusters, first, second)
    if not len(labels):
        return Estimate.undefined("no item has both values")
    return mean(a - b, labels)


def bias(first: Floats, second: Floats, clusters: Labels, span: float) -> Estimate:
    """How far one rater lies above another, on a scale whose ends are `span` apart."""
    return paired_difference(first, second, clusters).cut(-span, span)


def mean_error(first: Floats, second: Floats, clusters: Labels, span: float) -> Estimate:
    """The mean distance between two raters, on a scale whose ends are `span` apart."""
    return mean(np.abs(first - second), clusters).within(0, np.inf).cut(0, span)


def ratio_difference(
    first_numerators: Values,
    first_denominators: Values,
    second_numerators: Values,
    second_denominators: Values,
    clusters: Labels | None = None,
) -> Estimate:
    """The first rate minus the second, where each position holds a matched pair of counts."""
    labels, columns = complete(
        clusters, first_numerators, first_denominators, second_numerators, second_denominators
    )
    if not len(labels):
        return Estimate.undefined("no item has both values")
    draws = Bootstrap(labels)
    a, of_a, b, of_b = draws.totals(*columns)
    return draws.estimate(divide(a, of_a) - divide(b, of_b), "there is nothing to divide by")


def difference(first: Values, first_clusters: Labels, second: Values, second_clusters: Labels) -> Estimate:
    """The first group's mean minus the second's. A scenario that both played is drawn for both at once."""
    a_labels, (a,) = complete(first_clusters, first)
    b_labels, (b,) = complete(second_clusters, second)
    if not len(a) or not len(b):
        return Estimate.undefined("one of the two groups has no values", len(a) + len(b))
    draws = Bootstrap(np.concatenate([a_labels, b_labels]))
    values = np.concatenate([a, b])
    in_a = np.arange(len(values)) < len(a)
    sum_a, n_a, sum_b, n_b = draws.totals(values * in_a, in_a, values * ~in_a, ~in_a)
    smaller = min(draws.clusters_among(in_a), draws.clusters_among(~in_a))
    return draws.estimate(divide(sum_a, n_a) - divide(sum_b, n_b), clusters=smaller)
