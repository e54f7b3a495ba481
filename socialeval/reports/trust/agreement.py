"""A study's agreement report: that of a rating table, with filters, links and a scatter plot."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from socialeval import stats
from socialeval.protocols import charts
from socialeval.protocols.results import HUMANS
from socialeval.protocols.sections import Column, Section, choose, episode_link, figure
from socialeval.reports.agreement.figures import SIDES, Comparison, compare
from socialeval.reports.agreement.sections import INTERVALS, SUBJECT, agreement_sections, subject
from socialeval.reports.data.attribution import credited_seats
from socialeval.reports.data.dataset import Dataset
from socialeval.reports.data.items import RatedItems
from socialeval.reports.preferences.agreement import with_preferences
from socialeval.reports.preferences.report import pairs_link
from socialeval.reports.preferences.sections import with_order
from socialeval.reports.trust.players import against_players
from socialeval.reports.trust.selection import SelectedItems, select
from socialeval.stats import means
from socialeval.stats.arrays import Mask
from socialeval.stats.held_out import EPSILONS

ANNOTATORS = {"experts": "Experts", "skilled": "Skilled", "crowd": "Crowd workers"}
PLAYERS = {"model": "Played by a model", "person": "Played by a person", "nobody": "Player unknown"}
SEATS = {"model": "models' play", "person": "participants' play"}
MOST_POINTS = 400
# As a share of the scale's range. Equal scores would otherwise hide each other, and their links.
JITTER = 0.012


def agreement(dataset: Dataset, filters: Mapping[str, str]) -> list[Section]:
    selection, paired = with_preferences(dataset, filters, select(dataset, filters))
    annotators = choose(filters, "annotators", "Annotators are", ANNOTATORS)
    epsilon = EPSILONS[annotators.chosen]
    found = [each for items in selection.scales for each in compare(items, epsilon)]
    found += [each for question in paired for each in compare(question.items, epsilon)]
    players = against_players(dataset, selection)
    if players and not any(each.items.people.raters_per_item.any() for each in found):
        notes = [*players[0].notes, *selection.notes, "No annotator has rated these scales."]
        return [replace(players[0], filters=selection.menus, notes=notes)]
    if not found:
        return [Section("agreement", "Does the judge track people?", selection.why_empty(dataset))]

    def link(each: Comparison, outcome: str) -> str:
        if question := next((question for question in paired if question.items is each.items), None):
            whose = {"judge": each.judge} if each.judge else {"rater": HUMANS}
            return pairs_link(question, **whose, **selection.narrowing)
        return selection.link(each.items, each.judge, outcome)

    verdicts, *others = agreement_sections(found, epsilon, link)
    others = with_order(others, paired, pairs_link)
    headline = verdicts.sentence if selection.pairs() or paired else selection.why_empty(dataset)
    verdicts = replace(
        verdicts,
        sentence=" ".join([headline, *selection.notes]),
        filters=[*selection.menus, annotators],
    )
    plottable = [pair for pair in selection.pairs() if pair[0].scale.level != "nominal"]
    scatter = [_scatter(dataset, selection, *plottable[0])] if plottable else []
    first, *others = (replace(section, notes=[*selection.notes, *section.notes]) for section in others)
    return [verdicts, first, *players, *_by_who_played(dataset, selection), *scatter, *others]


def _by_who_played(dataset: Dataset, selection: SelectedItems) -> list[Section]:
    """Absent unless both people's and models' play was rated."""
    if not any(seat.kind == "person" for episode in dataset.episodes() for seat in episode.seats):
        return []
    rows = []
    for items in selection.scales:
        if items.is_unordered or not items.judges:
            continue
        seats = credited_seats(dataset, items)
        sides = {
            "model": np.array([seat.is_machine for seat in seats], bool),
            "person": np.array([seat.kind == "person" for seat in seats], bool),
        }
        for judge in (name for name in items.judges if items.compared(name).any()):
            row = subject(items, judge)
            for kind, played in sides.items():
                pearson, bias = _closeness(items, judge, played)
                link = f"{selection.link(items, judge)}&played={kind}"
                row |= {f"{kind}_n": bias.n} | figure(f"{kind}_pearson", pearson, link)
                row |= figure(f"{kind}_bias", bias)
            rows.append(row)
    if not all(any(row[f"{kind}_n"] for row in rows) for kind in SEATS):
        return []
    titles = {"n": "n", "pearson": "r", "bias": "Bias"}
    columns = [Column(f"{kind}_{key}", f"{titles[key]}, {SEATS[kind]}") for kind in SEATS for key in titles]
    return [
        Section(
            "played",
            "Agreement, by who played",
            "A judge that tracks annotators on models' play may not do so on participants' play.",
            [*SUBJECT, *columns],
            rows,
            notes=[*selection.notes, f"r is Pearson's. Bias is judge minus human. {INTERVALS}"],
        )
    ]


def _closeness(items: RatedItems, judge: str, among: Mask) -> tuple[stats.Estimate, stats.Estimate]:
    """Pearson's r and the bias."""
    scores, people, clusters = items.judges[judge][among], items.people.mean[among], items.cluster[among]
    bias = means.bias(scores, people, clusters, items.scale.high - items.scale.low)
    return stats.correlation(scores, people, clusters, names=SIDES), bias


def _scatter(dataset: Dataset, selection: SelectedItems, items: RatedItems, judge: str) -> Section:
    scores, people, compared = items.judges[judge], items.people.mean, items.compared(judge)
    seats = credited_seats(dataset, items)
    kinds = np.array([seat.kind for seat in seats])
    rows = []
    for kind, title in PLAYERS.items():
        if (own := compared & (kinds == kind)).any():
            pearson, bias = _closeness(items, judge, own)
            row = subject(items, judge, played=title, n=bias.n, scenarios=bias.clusters)
            link = f"{selection.link(items, judge)}&played={kind}"
            rows.append(row | figure("pearson", pearson, link) | figure("bias", bias))

    rng = np.random.default_rng(0)
    shown = np.sort(rng.permutation(np.flatnonzero(compared))[:MOST_POINTS]).tolist()
    low, high = items.scale.low, items.scale.high
    nudges = (rng.uniform(-JITTER, JITTER, (len(shown), 2)) * (high - low)).tolist()
    points = [
        charts.Point(
            round(float(people[i]) + dx, 3),
            round(float(scores[i]) + dy, 3),
            PLAYERS.get(seats[i].kind, ""),
            f"{seats[i].player or 'Unknown player'}: people {people[i]:.3g}, judge {scores[i]:.3g}",
            episode_link(int(dataset.ids[items.episode[i]]), int(items.turn[i])),
        )
        for i, (dx, dy) in zip(shown, nudges, strict=True)
    ]
    notes = ["Points are moved slightly so that equal ones show. Choose a scale or a judge above to plot it."]
    if compared.sum() > MOST_POINTS:
        notes.append(f"The plot shows {MOST_POINTS} items drawn at random. The table rests on them all.")
    titles = {
        "played": "Played by",
        "n": "n",
        "scenarios": "Scenarios",
        "pearson": "Pearson",
        "bias": "Bias",
    }
    return Section(
        "scatter",
        f"{items.scale.title}: {judge} against people",
        "Each point is an item, and opens its episode. Above the line, the judge scored higher than people.",
        [Column(key, title) for key, title in titles.items()],
        rows,
        charts.scatter(points, "People's mean", judge, diagonal=(low, high)),
        notes=notes,
    )
