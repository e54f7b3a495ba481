"""Agreement on scores that move turn by turn. Two rising curves always correlate, so look at their steps."""

from dataclasses import dataclass

import numpy as np

from socialeval.stats.arrays import DECIMALS, Floats, Ints
from socialeval.stats.correlations import correlation
from socialeval.stats.estimate import Estimate
from socialeval.stats.means import mean, share


@dataclass(frozen=True)
class Trajectories:
    changes: Estimate
    # The share of steps on which both rise, both fall or both stay.
    direction: Estimate
    final: Estimate
    final_error: Estimate


def compare_trajectories(judge: Floats, people: Floats, series: Ints, clusters: Ints) -> Trajectories:
    """Items come series by series, in order of turn. Only turns that both sides rated are used."""
    both = np.isfinite(judge) & np.isfinite(people)
    judge, people, series, clusters = judge[both], people[both], series[both], clusters[both]
    step = series[1:] == series[:-1]
    last = np.append(~step, True)[: len(series)]
    judge_steps, people_steps = (np.round(np.diff(side)[step], DECIMALS) for side in (judge, people))
    stepped = clusters[1:][step]
    finals = ("the judge's final score", "people's final score")
    return Trajectories(
        correlation(judge_steps, people_steps, stepped, names=("the judge's change", "people's change")),
        share(np.sign(judge_steps) == np.sign(people_steps), stepped),
        correlation(judge[last], people[last], clusters[last], names=finals),
        mean(np.abs(judge - people)[last], clusters[last]).within(0, np.inf),
    )
