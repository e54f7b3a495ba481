"""A judge's yes/no labels against people's."""

from dataclasses import dataclass

import numpy as np

from socialeval.stats.arrays import DECIMALS, TOLERANCE, Floats, Labels, Mask, Values, complete, divide
from socialeval.stats.bootstrap import Bootstrap
from socialeval.stats.correlations import rarity_warnings
from socialeval.stats.estimate import Estimate
from socialeval.stats.means import hit_rate, share
from socialeval.stats.reliability import NO_VARIATION


@dataclass(frozen=True)
class Confusion:
    """The judge against each annotator in turn. Each item weighs 1, so a count may hold parts of items."""

    both: float
    judge_only: float
    people_only: float
    neither: float
    # Items on which people, or the judge's repeats, split evenly.
    split: int
    prevalence: Estimate
    precision: Estimate
    recall: Estimate
    f1: Estimate
    specificity: Estimate
    # Between the judge and an annotator, as two raters.
    alpha: Estimate


def _parts(judge: Floats, people: Floats) -> dict[str, Floats]:
    return {
        "both": judge * people,
        "judge_only": judge * (1 - people),
        "people_only": (1 - judge) * people,
        "neither": (1 - judge) * (1 - people),
    }


def outcomes(judge: Floats, people: Floats) -> dict[str, Mask]:
    """Which items add to each count of a `Confusion`, given each side's share of yes."""
    even = (np.abs(judge - 0.5) < TOLERANCE) | (np.abs(people - 0.5) < TOLERANCE)
    adding = {key: part > TOLERANCE for key, part in _parts(judge, people).items()}
    return adding | {"split": even & np.isfinite(judge + people)}


def confusion(judge: Values, people: Values, clusters: Labels | None = None) -> Confusion:
    """Each side's value is its share of yes on the item. Some item must have both."""
    labels, (by_judge, by_people) = complete(clusters, judge, people)
    both, judge_only, people_only, neither = _parts(by_judge, by_people).values()
    errors = judge_only + people_only

    draws = Bootstrap(labels)
    yes, no, differing = draws.totals(2 * both + errors, 2 * neither + errors, errors)
    alpha = draws.estimate(1 - divide((yes + no - 1) * differing, yes * no), NO_VARIATION).within(-1, 1)
    return Confusion(
        both=_count(both),
        judge_only=_count(judge_only),
        people_only=_count(people_only),
        neither=_count(neither),
        split=int(outcomes(by_judge, by_people)["split"].sum()),
        prevalence=share(by_people, labels),
        precision=hit_rate(both, by_judge, labels, "the judge never said yes"),
        recall=hit_rate(both, by_people, labels, "people never said yes"),
        f1=hit_rate(both, both + errors / 2, labels, "neither the judge nor people ever said yes"),
        specificity=hit_rate(neither, 1 - by_people, labels, "people never said no"),
        alpha=alpha.warned(*rarity_warnings((by_judge + by_people) / 2, "the rating")),
    )


def _count(parts: Floats) -> float:
    total = round(float(parts.sum()), DECIMALS)
    return int(total) if total.is_integer() else total
