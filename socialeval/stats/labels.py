"""A judge's yes/no labels against people's."""

from dataclasses import dataclass

import numpy as np

from socialeval.stats.arrays import TOLERANCE, Floats, Labels, Mask, Values, complete, factorize
from socialeval.stats.estimate import Estimate
from socialeval.stats.means import ratio, share
from socialeval.stats.panel import Panel
from socialeval.stats.reliability import alpha


@dataclass(frozen=True)
class Confusion:
    both: int
    judge_only: int
    people_only: int
    neither: int
    # Items on which people, or the judge's repeats, split evenly. They are in none of the four counts.
    split: int
    prevalence: Estimate
    precision: Estimate
    recall: Estimate
    f1: Estimate
    specificity: Estimate
    # Between the judge and people's majority, as if they were two raters.
    alpha: Estimate


def outcomes(judge: Floats, people: Floats) -> dict[str, Mask]:
    """Which items fall in each count of a `Confusion`, given each side's share of yes."""
    judge_yes, judge_no = judge > 0.5 + TOLERANCE, judge < 0.5 - TOLERANCE
    people_yes, people_no = people > 0.5 + TOLERANCE, people < 0.5 - TOLERANCE
    decided = (judge_yes | judge_no) & (people_yes | people_no)
    return {
        "both": judge_yes & people_yes,
        "judge_only": judge_yes & people_no,
        "people_only": judge_no & people_yes,
        "neither": judge_no & people_no,
        "split": np.isfinite(judge) & np.isfinite(people) & ~decided,
    }


def confusion(judge: Values, people: Values, clusters: Labels | None = None) -> Confusion:
    """Each side's value is its share of yes on the item, and the majority decides."""
    labels, columns = complete(clusters, judge, people)
    both, judge_only, people_only, neither, split = outcomes(*columns).values()

    def rate(hits: Mask, among: Mask, reason: str) -> Estimate:
        return share(hits[among], labels[among]) if among.any() else Estimate.undefined(reason)

    f1 = Estimate.undefined("neither the judge nor people ever said yes")
    if (errors := judge_only | people_only).any() or both.any():
        f1 = ratio(2.0 * both[~split], (2.0 * both + errors)[~split], labels[~split]).within(0, 1)
    decided = np.flatnonzero(~split)
    answers = np.concatenate([(both | judge_only)[decided], (both | people_only)[decided]]).astype(float)
    sides = Panel(
        "nominal", factorize(labels)[0], np.tile(decided, 2), np.repeat([0, 1], len(decided)), answers
    )
    return Confusion(
        both=int(both.sum()),
        judge_only=int(judge_only.sum()),
        people_only=int(people_only.sum()),
        neither=int(neither.sum()),
        split=int(split.sum()),
        prevalence=rate(both | people_only, ~split, "no item has a majority on both sides"),
        precision=rate(both, both | judge_only, "the judge never said yes"),
        recall=rate(both, both | people_only, "people never said yes"),
        f1=f1,
        specificity=rate(neither, neither | judge_only, "people never said no"),
        alpha=alpha(sides),
    )
