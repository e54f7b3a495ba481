"""Behaviour rates by who wrote the turn, in the episodes of any protocol: people against models."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from socialeval import stats
from socialeval.common.wording import listed
from socialeval.common.words import count_words
from socialeval.protocols import charts
from socialeval.protocols.cocoeval.labels import Labelling, Marks, labelling, why_unlabelled
from socialeval.protocols.cocoeval.rates import finding, rate, rate_chart
from socialeval.protocols.cocoeval.rules import LIVE
from socialeval.protocols.cocoeval.verdicts import MODEL, PEOPLE, TOGETHER, Gap, rate_gaps
from socialeval.protocols.comparison import Cell as Held
from socialeval.protocols.comparison import Measure, Observation, assignment_menu
from socialeval.protocols.comparison.sentences import RANDOM
from socialeval.protocols.registry import stored_protocol
from socialeval.protocols.results import HUMAN, EpisodeResult, Results
from socialeval.protocols.sections import Cell, Column, Dashboard, Filter, Section, choose, figure
from socialeval.stats import Estimate

TITLE = "Behaviours per 100 turns"
COLUMNS = [
    Column("player", "Player"),
    Column("behaviour", "Behaviour"),
    Column("rate", "Rate", 1),
    Column("n", "Turns"),
    Column("words_per_turn", "Words per turn", 1),
]
AGAINST_PEOPLE = [
    Column("human_rate", "People", 1),
    Column("human_n", "People's turns"),
    Column("human_words_per_turn", "People's words", 1),
    Column("difference", "Difference", 1),
    Column("verdict", "Verdict"),
]


class Authored(NamedTuple):
    episode: int
    turn: int
    scenario: str
    player: str
    role: str
    words: int


class Lost(NamedTuple):
    """A player's part in an episode that failed, or whose sheet failed or was skipped."""

    episode: int
    scenario: str
    player: str
    turns: int


def _build(results: Results, filters: Mapping[str, str]) -> list[Section]:
    # Continuations without a person have real references, and a dashboard that pairs them.
    episodes = {e.id: e for e in results.episodes() if e.protocol != "cocoeval" or e.condition == LIVE}
    if not (found := labelling(results, filters, episodes)):
        which = " for episodes of another protocol, or continuations that a person joined"
        advice = why_unlabelled(results, episodes, which)
        if not episodes:
            advice = (
                "This report needs episodes of another protocol, or continuations that a person joined, and "
                "none counts in results yet. A run's continuations are in "
                "“Behaviours: simulated against real”."
            )
        return [Section("rates", TITLE, advice)]
    labelled = [episodes[episode] for episode in sorted(found.episodes)]
    names = sorted({e.protocol for e in labelled})
    protocol = choose(filters, "protocol", "Protocol", {name: stored_protocol(name).title for name in names})
    turns = _authored(results, [e for e in labelled if e.protocol == protocol.chosen])
    # Turns in different roles, such as a mediator's and a party's, are not comparable.
    roles = sorted(
        {t.role for t in turns}, key=lambda r: (all(t.player != HUMAN for t in turns if t.role == r), r)
    )
    role = choose(filters, "role", "Role", {name: name.capitalize() for name in roles})
    chosen_by = {"protocol": protocol.chosen}
    if protocol.chosen == "cocoeval":
        chosen_by["condition"] = LIVE
    menus = [*found.menus, protocol]
    if len(roles) > 1:
        chosen_by["role"] = role.chosen
        menus.append(role)
    if not turns:
        unknown = "The labelled episodes don't name their players. Import them with a player for each seat."
        return [Section("rates", TITLE, unknown, filters=menus)]
    turns = [turn for turn in turns if turn.role == role.chosen]
    unrated = results.missing.unrated(found.rater, found.rubric) - found.episodes
    missing = [e for e in episodes.values() if e.id in unrated]
    missing += [e for e in results.missing.failed if e.protocol != "cocoeval" or e.condition == LIVE]
    lost = _lost(results, [e for e in missing if e.protocol == protocol.chosen], role.chosen)
    return [_rates(turns, lost, found, chosen_by, menus, assignment_menu(filters))]


def _authors(episode: EpisodeResult) -> dict[str, str]:
    """By seat. One that nobody held was written by the tested one."""
    writer = next((seat.player for seat in episode.seats if seat.tested), "")
    voiced = writer if episode.protocol == "cocoeval" else ""
    return {seat.key: voiced if seat.kind == "nobody" else seat.player for seat in episode.seats}


def _lost(results: Results, episodes: Sequence[EpisodeResult], role: str) -> list[Lost]:
    states = results.states(e.id for e in episodes)
    found = []
    for episode in episodes:
        state, authors = states[episode.id], _authors(episode)
        players = {s.key: authors[s.key] for s in state.setup.seats if s.role == role and authors.get(s.key)}
        turns = Counter(players.get(turn.speaker) for turn in state.turns)
        found += [Lost(episode.id, episode.scenario, p, turns[p]) for p in sorted(set(players.values()))]
    return found


def _authored(results: Results, episodes: Sequence[EpisodeResult]) -> list[Authored]:
    """The turns whose author is known."""
    states = results.states(e.id for e in episodes)
    found = []
    for episode in episodes:
        players = _authors(episode)
        roles = {seat.key: seat.role for seat in states[episode.id].setup.seats}
        found += [
            Authored(
                episode.id,
                turn.turn,
                episode.scenario,
                players[turn.speaker],
                roles[turn.speaker],
                count_words(turn.text),
            )
            for turn in states[episode.id].turns
            if players.get(turn.speaker)
        ]
    return found


def _rates(
    turns: list[Authored],
    lost: list[Lost],
    found: Labelling,
    chosen_by: dict[str, str],
    menus: list[Filter],
    assignment: Filter,
) -> Section:
    players = sorted({turn.player for turn in turns}, key=lambda player: (player != HUMAN, player))
    models = [player for player in players if player != HUMAN]
    rows: dict[str, list[dict[str, Cell]]] = {player: [] for player in models or players}
    verdicts: dict[str, dict[str, str | None]] = defaultdict(dict)
    marks = []
    missing = Counter(each.player for each in lost)
    words = {player: fmean(turn.words for turn in turns if turn.player == player) for player in players}
    measures = {(m, key): _measure(turns, lost, own, m) for m in models for key, own in found.marks.items()}
    apart = rate_gaps(measures, random=bool(assignment.chosen)) if HUMAN in players else {}
    alone = Gap(Estimate.undefined("it takes both a person's turns and a model's"))
    for label in found.labels:
        values, scenarios = defaultdict(list), defaultdict(list)
        for turn in turns:
            if (value := found.marks[label.key].get(turn.episode, {}).get(turn.turn)) is not None:
                values[turn.player].append(value)
                scenarios[turn.player].append(turn.scenario)
        counts = {player: (sum(values[player]), len(values[player])) for player in players}
        rates = {p: rate(stats.mean(values[p], scenarios[p]), counts[p]) for p in players}
        links = {player: found.link(label, **chosen_by, player=player) for player in players}
        marks += [charts.Interval(label.title, rates[player], player, links[player]) for player in players]
        human = rates.get(HUMAN, Estimate.undefined("no person's turn is labelled"))
        for player, own in rows.items():
            difference, verdict = apart.get((player, label.key), alone)
            verdicts[player][label.title] = verdict
            own.append(
                {"player": player, "rater": found.rater, "scale": label.key, "behaviour": label.title}
                | {"n": rates[player].n, "human_n": human.n, "verdict": verdict, "missing": missing[player]}
                | {"words_per_turn": words[player], "human_words_per_turn": words.get(HUMAN)}
                | figure("rate", rates[player], links[player])
                | figure("human_rate", human, links.get(HUMAN, ""))
                | figure("difference", difference, links[player])
            )
    sentence = " ".join(filter(None, (finding(*own) for own in verdicts.items()))) or (
        "There is no verdict yet: it needs labelled turns by people and by a model, "
        "in two or more scenarios that both played."
    )
    notes = [
        f"Each turn counts for the player who wrote it, as labelled by {found.rater_title}. Turns whose "
        "player is unknown are left out. Intervals are 95% and resample scenarios. Longer turns have "
        "more room for a behaviour.",
        TOGETHER,
    ]
    if missing:
        counts_by_player = listed(f"{count:,} of {player}" for player, count in missing.items())
        notes.append(f"Episodes that failed, or whose sheet failed or was skipped: {counts_by_player}.")
    if unmatched := _unmatched(turns, models):
        notes += [RANDOM] if assignment.chosen else unmatched
    menus = [*menus, assignment] if unmatched or assignment.chosen else menus
    table = [row for own in rows.values() for row in own]
    columns = [*COLUMNS, *(AGAINST_PEOPLE if models and HUMAN in players else [])]
    return Section("rates", TITLE, sentence, columns, table, rate_chart(marks), notes, menus)


def _measure(turns: list[Authored], lost: list[Lost], marks: Marks, model: str) -> Measure:
    """People and a model never hold one seat against the same partner, so a cell is just the scenario."""
    values = defaultdict(list)
    for turn in turns:
        value = marks.get(turn.episode, {}).get(turn.turn)
        if value is not None and turn.player in (model, HUMAN):
            values[MODEL if turn.player == model else PEOPLE, turn.scenario, turn.episode].append(value)
    observations = [
        Observation(player, Held(scenario), sum(own), episode, len(own))
        for (player, scenario, episode), own in values.items()
    ]
    # A failed episode was cut short, so it weighs at least what a labelled one does.
    usual = fmean(each.denominator for each in observations) if observations else 1
    sides = {model: MODEL, HUMAN: PEOPLE}
    observations += [
        Observation(sides[each.player], Held(each.scenario), None, each.episode, max(each.turns, usual))
        for each in lost
        if each.player in sides
    ]
    return Measure(observations, (0, 1))


def _unmatched(turns: list[Authored], models: list[str]) -> list[str]:
    played = defaultdict(set)
    for turn in turns:
        played[turn.player].add(turn.scenario)
    people = played[HUMAN]
    return [
        f"People and {model} share {len(people & played[model])} of their {len(people | played[model])} "
        "scenarios. A difference is over the shared ones, and with none it gives no verdict."
        for model in models
        if people and people != played[model]
    ]


DASHBOARD = Dashboard(
    "behaviours-by-player",
    "Behaviours: people against models",
    _build,
    "Rates by who wrote the turn, in any protocol.",
    any_protocol=True,
)
