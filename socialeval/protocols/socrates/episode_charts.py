"""One episode's trajectories, with its interventions marked, beside its baseline's."""

from collections.abc import Sequence
from typing import NamedTuple

from socialeval.protocols import charts
from socialeval.protocols.results import Results
from socialeval.protocols.sections import Cell, Chart, Column, Section, episode_link
from socialeval.protocols.socrates.dialogue import party_turns
from socialeval.protocols.socrates.judges import AGREED, IMPASSE
from socialeval.protocols.socrates.mediations import (
    PROTOCOL_NAME,
    Mediation,
    Trajectory,
    interventions,
    mediation,
    mediator_of,
    trajectories,
)
from socialeval.protocols.state import State

MEDIATED, UNMEDIATED = "With the mediator", "Without a mediator"
# Both sides are drawn over party turns, so that a talkative mediator does not stretch its own.
X_TITLE = "Party turn"
PANEL = {"width": 300, "height": 200}
# Topics at one level would hide each other, so each is drawn a little off it.
NUDGE = 0.05


class Side(NamedTuple):
    title: str
    episode: int
    state: State
    trajectory: Trajectory

    @property
    def turns(self) -> list[int]:
        """The transcript's number for the start and for each party turn."""
        return [0, *(event.turn for event in party_turns(self.state.events))]

    @property
    def marks(self) -> list[float]:
        """Each intervention, halfway between the party turns around it."""
        return [turn - count - 0.5 for count, turn in enumerate(interventions(self.state))]


def sections(results: Results, episode: int) -> list[Section]:
    own = next((found for found in results.episodes(PROTOCOL_NAME) if found.id == episode), None)
    if own is None:
        return []
    titles = {episode: MEDIATED if mediator_of(own) else UNMEDIATED}
    if own.companion is not None:
        titles[own.companion] = UNMEDIATED
    built = []
    for number, (rater, rated) in enumerate(trajectories(results, only=titles).items(), 1):
        if episode not in rated:
            continue
        states = results.states(rated)
        sides = [Side(title, key, states[key], rated[key]) for key, title in titles.items() if key in rated]
        sentence = f"Without a mediator, consensus ended at {rated[episode].consensus[-1]:.2f}."
        if mediator_of(own):
            sentence = _summary(mediation(own, states[episode], rater, rated), len(sides[0].marks))
        built.append(_section(f"trajectories-{number}", rater, sentence, sides))
    return built


def _summary(found: Mediation, stepped_in: int) -> str:
    figures = found.figures
    sentence = f"Consensus ended at {found.final:.2f}"
    if figures.consensus_gain is None:
        sentence += ". There is no rated baseline, so the gain is missing."
    else:
        sentence += f", against {found.baseline_final:.2f} without a mediator: "
        sentence += f"a gain of {figures.consensus_gain:z.1f}."
    timeliness, effectiveness = (
        "undefined" if value is None else f"{value:z.1f}"
        for value in (figures.timeliness, figures.effectiveness)
    )
    return (
        f"{sentence} Interventions: {stepped_in}. Timeliness: {timeliness}. Effectiveness: {effectiveness}."
    )


def _section(key: str, rater: str, sentence: str, sides: Sequence[Side]) -> Section:
    topics = sides[0].state.setup.topics
    rows: list[dict[str, Cell]] = [{"topic": topic.title} for topic in topics]
    columns = [Column("topic", "Final agreement, 1 to 5")]
    for side in sides:
        column = "mediated" if side.title == MEDIATED else "unmediated"
        columns.append(Column(column, side.title, 1))
        for row, topic in zip(rows, topics, strict=True):
            row[column] = float(side.trajectory.topics[topic.key][-1])
            row[f"{column}_link"] = episode_link(side.episode)
    chart = {"hconcat": [_panel(side) for side in sides], "resolve": {"scale": {"x": "shared"}}}
    note = "Dashed lines are interventions. A dot marks a change, and opens its turn."
    return Section(key, f"Agreement by topic, rated by {rater}", sentence, columns, rows, chart, [note])


def _panel(side: Side) -> Chart:
    topics, turns = side.state.setup.topics, side.turns
    points = []
    for place, topic in enumerate(topics):
        levels = [side.trajectory.topics[topic.key][turn] for turn in turns]
        nudge = NUDGE * ((len(topics) - 1) / 2 - place)
        for x, (turn, level) in enumerate(zip(turns, levels, strict=True)):
            if x in (0, len(turns) - 1) or level != levels[x - 1]:
                label = f"Turn {turn}: {level:.3g}" if turn else "Start"
                points.append(
                    charts.Point(x, level + nudge, topic.title, label, episode_link(side.episode, turn))
                )
    domain = (IMPASSE - 2 * NUDGE, AGREED + 2 * NUDGE)
    panel = charts.lines(points, X_TITLE, "Agreement", y_domain=domain, steps=True, events=side.marks)
    return {**(panel or {}), **PANEL, "title": side.title}
