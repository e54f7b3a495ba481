"""SOTOPIA-hard: a model with a person, a person with that model, and a person with a person."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from socialeval import stats
from socialeval.protocols.charts import Interval, intervals
from socialeval.protocols.comparison import Cell, Measure, Observation, differences, verdict
from socialeval.protocols.results import HUMAN, Results
from socialeval.protocols.sections import Column, Dashboard, Row, Section, behind_link, choose, figure
from socialeval.protocols.sotopia.briefing import HARD, UNOFFICIAL_HARD
from socialeval.protocols.sotopia.published import beside_hard_set
from socialeval.protocols.sotopia.rubric import RUBRIC
from socialeval.protocols.sotopia.seat_scores import BOUNDS, NAME, TITLES, SeatScore, seat_scores
from socialeval.protocols.state import State

SETS = {HARD: "The paper’s hard set", UNOFFICIAL_HARD: "Bundled or own hard scenarios"}
SCOPES = {"hard": "The hard seats", "both": "Both seats of the hard scenarios", "all": "Every episode"}
NOTES = (
    "Each row scores the player named first. Words per turn counts spoken turns only, in rated and "
    "unrated episodes alike; a word is whatever stands between spaces.",
)


class Pairing(NamedTuple):
    player: str
    partner: str

    def __str__(self) -> str:
        return " with ".join("a person" if name == HUMAN else name for name in self)


Groups = dict[Pairing, Sequence[SeatScore]]


def build(results: Results, filters: Mapping[str, str]) -> list[Section]:
    scores = seat_scores(results, filters, people_first=True)
    played = {score.episode.tags["set"] for score in scores.seats if "set" in score.episode.tags}
    sets = sorted(played, key=lambda name: (name != HARD, name != UNOFFICIAL_HARD, name))
    named = choose(filters, "set", "Set", {name: SETS.get(name, name) for name in sets})
    scope = choose(filters, "seats", "Seats", SCOPES)
    menus = [scores.scale, scores.rater, scope, *([named] if len(sets) > 1 else [])]
    groups = _groups([score for score in scores.seats if _counts(score, named.chosen, scope.chosen)])
    missing = _groups([score for score in scores.missing if _counts(score, named.chosen, scope.chosen)])
    if not groups and not missing:
        advice = "No episode of the hard set has been played. Run or recruit with the set “hard”."
        return [Section("pairings", "SOTOPIA-hard", advice, filters=menus)]

    behind = {
        "protocol": NAME,
        "rubric": RUBRIC.key,
        "scale": scores.scale.chosen,
        "rater": scores.rater.chosen,
    }
    behind |= {} if scope.chosen == "all" else {"tag_set": named.chosen}
    behind |= {"seats_tag": "set_seats"} if scope.chosen == "hard" else {}
    states = results.states({score.episode.id for group in groups.values() for score in group})
    bounds = BOUNDS[scores.scale.chosen]
    marks, rows = [], []
    for pairing in groups | missing:
        group = groups.get(pairing, ())
        mean = stats.mean(*_values(group)).within(*bounds)
        link = behind_link(**behind, **pairing._asdict())
        marks.append(Interval(str(pairing), mean, link=link))
        counts = {"seats": len(group), "n": mean.n, "missing": len(missing.get(pairing, ()))}
        rows.append(
            {
                **pairing._asdict(),
                **counts,
                **figure("mean", mean, link),
                **figure("words", _words(group, states)),
            }
        )
    rated = [f"{mark.label} {mark.estimate}" for mark in marks if mark.estimate.value is not None]
    more = f"; and {len(rated) - 3} more below" if len(rated) > 3 else ""
    sentence = (
        f"On {scores.wording}: {'; '.join(rated[:3])}{more}." if rated else "These seats are not rated yet."
    )
    if named.chosen != HARD or scope.chosen == "all":
        sentence += " These episodes are not the paper's hard set."
    title = TITLES[scores.scale.chosen]
    columns = [
        Column("player", "Player"),
        Column("partner", "Partner"),
        Column("seats", "Played"),
        Column("n", "Rated"),
        *([Column("missing", "Failed, silent or unrated")] if missing else []),
        Column("mean", title),
        Column("words", "Words per turn", 1),
    ]
    chart = intervals(marks, title, domain=bounds)
    return [
        Section("pairings", "SOTOPIA-hard", sentence, columns, rows, chart, NOTES, menus),
        _differences(groups, missing, bounds),
        *beside_hard_set(results, {str(name): own for name, own in groups.items()}, scores.rater.chosen),
    ]


def _counts(score: SeatScore, name: str, scope: str) -> bool:
    tags = score.episode.tags
    if scope == "all":
        return True
    return tags.get("set") == name and (
        scope == "both" or score.seat.key in tags.get("set_seats", "").split(",")
    )


def _groups(scores: Sequence[SeatScore]) -> Groups:
    """In the paper's order, followed by models with models."""
    groups = defaultdict(list)
    for score in scores:
        if score.seat.player:
            groups[Pairing(score.seat.player, score.partner.player or "unknown")].append(score)
    order = sorted(
        groups, key=lambda p: (HUMAN not in p, p.player == HUMAN, p.partner == HUMAN == p.player, p)
    )
    return {pairing: groups[pairing] for pairing in order}


def _values(group: Sequence[SeatScore]) -> tuple[list[float | None], list[str]]:
    return [score.value for score in group], [score.episode.scenario for score in group]


def _words(group: Sequence[SeatScore], states: Mapping[int, State]) -> stats.Estimate:
    spoken = [
        [t.text for t in states[score.episode.id].turns if t.speaker == score.seat.key and t.kind == "speak"]
        for score in group
    ]
    words = [sum(len(text.split()) for text in texts) for texts in spoken]
    return stats.ratio(words, [len(texts) for texts in spoken], _values(group)[1]).within(0, float("inf"))


def _differences(groups: Groups, missing: Groups, bounds: tuple[float, float]) -> Section:
    people = Pairing(HUMAN, HUMAN)
    # The partner is varied on purpose here, so it is no part of a cell.
    observations = [
        Observation(str(pairing), Cell(score.episode.scenario, score.seat.key), score.value)
        for found in (groups, missing)
        for pairing, group in found.items()
        for score in group
        if score.value is not None or found is missing
    ]
    measure = Measure(observations, bounds)
    pairs = [
        (measure, str(first), str(second))
        for model in sorted({name for pairing in groups if HUMAN in pairing for name in pairing} - {HUMAN})
        for modelled, personal in [(Pairing(model, HUMAN), Pairing(HUMAN, model))]
        for first, second in ((personal, modelled), (people, modelled), (people, personal))
        if first in groups and second in groups
    ]
    if not pairs:
        advice = "This needs episodes in which a person played with a model."
        return Section("differences", "People against models", advice)
    gaps = differences(pairs)
    marks = [Interval(f"{gap.first} − {gap.second}", gap.estimate) for gap in gaps if gap.comparable]
    rows: list[Row] = [
        {"first": gap.first, "second": gap.second, "n": gap.estimate.n, **figure("difference", gap.estimate)}
        | {"verdict": verdict(gap), "cells": gap.cells, "left_out": gap.left_out}
        for gap in gaps
    ]
    sentence = f"Clear differences: {sum(gap.clear for gap in gaps)} of {len(gaps)}."
    if not marks:
        sentence = "These pairings have no shared cell: they were rated in different scenarios or seats."
    return Section(
        "differences",
        "People against models",
        sentence,
        [
            Column("first", "First"),
            Column("second", "Second"),
            Column("n", "Rated"),
            Column("cells", "Shared cells"),
            Column("left_out", "Left out"),
            Column("difference", "First minus second"),
            Column("verdict", "The first is"),
        ],
        rows,
        intervals(marks, "Difference", reference=0),
        [
            "A cell is a scenario and a seat, and a difference is over the cells that both pairings have. "
            "The 95% intervals hold all at once. A difference is clear only if it stays so when each failed, "
            "silent or unrated seat takes the value that is worst for it."
        ],
    )


DASHBOARD = Dashboard(
    "sotopia-hard", "SOTOPIA-hard", build, "People and models in the hard seats, side by side."
)
