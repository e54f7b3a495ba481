"""How many more episodes to annotate."""

import math
from collections.abc import Mapping

import numpy as np

from socialeval import stats
from socialeval.common.wording import counted
from socialeval.protocols.sections import Cell, Column, Filter, Section, choose, figure
from socialeval.reports.agreement.figures import SIDES
from socialeval.reports.agreement.sections import SUBJECT, subject
from socialeval.reports.data.dataset import Dataset
from socialeval.reports.trust.selection import select
from socialeval.stats.planning import episodes_needed

ASSUMES = (
    "The plan assumes that new episodes are like those so far, with as many annotators each, and that they "
    "bring new scenarios at the same rate. More episodes of the same scenarios narrow an interval less."
)
NEEDS = {"width": "Width now", "episodes": "Episodes so far", "more": "More to annotate"}
NEEDS |= {"scenarios_needed": "Scenarios in all"}


def plan(dataset: Dataset, filters: Mapping[str, str]) -> list[Section]:
    selection = select(dataset, filters)
    width = _widths(filters, "width", "Width for r", [0.2, 0.05, 0.1, 0.15, 0.3, 0.4])
    share = _widths(filters, "bias_width", "Width for bias, as a share of the scale", [0.1, 0.02, 0.05, 0.2])
    correlations, biases = [], []
    for items, judge in selection.pairs():
        if items.is_unordered:
            continue
        scores, people = items.judges[judge], items.people.mean
        episodes = len(np.unique(items.episode[items.compared(judge)]))
        pearson = stats.correlation(scores, people, items.cluster, names=SIDES)
        needs = _needs(pearson, episodes, float(width.chosen), correlation=True)
        correlations.append(subject(items, judge) | figure("pearson", pearson) | needs)
        bias = stats.mean(scores - people, items.cluster)
        target = float(share.chosen) * (items.scale.high - items.scale.low)
        needs = _needs(bias, episodes, target, correlation=False)
        biases.append(subject(items, judge) | figure("bias", bias) | needs)
    if not correlations:
        return [
            Section(
                "plan", "How much more to annotate", selection.why_empty(dataset), filters=selection.menus
            )
        ]
    needed = [Column(key, title) for key, title in NEEDS.items()]
    return [
        Section(
            "plan",
            "For the correlation",
            _sentence(correlations, f"an interval of r no wider than {width.chosen}"),
            [*SUBJECT, Column("pearson", "Pearson"), *needed],
            correlations,
            notes=[*selection.notes, ASSUMES],
            filters=[*selection.menus, width, share],
        ),
        Section(
            "bias",
            "For the judge's bias",
            _sentence(biases, f"an interval no wider than {float(share.chosen):.0%} of the scale"),
            [*SUBJECT, Column("bias", "Bias"), *needed],
            biases,
        ),
    ]


def _widths(filters: Mapping[str, str], key: str, title: str, usual: list[float]) -> Filter:
    """The first usual width is the default. The address may ask for any other."""
    asked = filters.get(key, "")
    options = {str(width) for width in usual}
    try:
        if 0 < float(asked) <= 2:
            options.add(asked)
    except ValueError:
        asked = ""
    chosen = {key: asked if asked in options else str(usual[0])}
    return choose(chosen, key, title, {option: option for option in sorted(options, key=float)})


def _needs(found: stats.Estimate, episodes: int, width: float, *, correlation: bool) -> dict[str, Cell]:
    total = episodes_needed(found, episodes, width, correlation=correlation)
    doubt = "a rough guess, since the figure so far carries a warning" if found.warnings else None
    return {
        "width": None if found.low is None or found.high is None else found.high - found.low,
        "target_width": width,
        "episodes": episodes,
        "more": None if total is None else total - episodes,
        "more_note": "there is no interval to plan from, or the width is out of reach"
        if total is None
        else doubt,
        "scenarios_needed": None if total is None else math.ceil(found.clusters * total / episodes),
    }


def _sentence(rows: list[dict[str, Cell]], goal: str) -> str:
    firm = [row for row in rows if not row["more_note"]]
    more = [int(row["more"] or 0) for row in firm or rows if row["more"] is not None]
    if not more:
        return "There is too little data to plan from. Annotate episodes from ten or more scenarios first."
    scales = "every scale" if len(more) == len(rows) else "every scale that has enough to plan from"
    most = max(int(row["more"] or 0) for row in rows)
    rough = f" By a rough guess, the others need up to {most:,}." if most > max(more) else ""
    if not max(more):
        return f"There is already {goal} on {scales}.{rough}"
    return f"Annotate about {counted(max(more), 'more episode')} for {goal} on {scales}.{rough}"
