"""Closing decisions as scores for the leaderboard, and as a report of their own."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any, NamedTuple

from socialeval.common.wording import counted
from socialeval.protocols.results import DECISIONS, EpisodeResult, Results, Score, SeatResult
from socialeval.protocols.roleplay.items import Decision
from socialeval.protocols.roleplay.rubric import NAME
from socialeval.protocols.roleplay.rules import DECISION, rules_of
from socialeval.protocols.sections import Column, Dashboard, Row, Section, behind_link


class Decided(NamedTuple):
    episode: EpisodeResult
    title: str
    seat: SeatResult
    decision: Decision
    # None if there is none on record, as after a dropout or a withdrawal.
    answer: Any


def _decided(results: Results) -> Iterator[Decided]:
    episodes = results.episodes(NAME)
    states = results.states(episode.id for episode in episodes)
    for episode in episodes:
        state = states[episode.id]
        if decision := rules_of(state.setup).decision:
            answers = {e.speaker: e.data.get("answer") for e in state.events if e.kind == DECISION}
            for seat in episode.seats:
                yield Decided(episode, state.setup.title, seat, decision, answers.get(seat.key))


def scores(results: Results) -> Iterator[Score]:
    for episode, _, seat, decision, answer in _decided(results):
        if seat.tested and seat.player:
            bounds = (0, 1) if decision.kind == "vote" else (decision.low, decision.high)
            for scale, value in _values(decision, answer).items():
                yield Score(
                    episode.id,
                    seat.key,
                    seat.player,
                    DECISIONS,
                    scale,
                    value,
                    bounds,
                    decision.lower_is_better,
                )


def failed_by_scale(results: Results) -> dict[str, set[int]]:
    failed = defaultdict(set)
    states = results.states(episode.id for episode in results.missing.failed if episode.protocol == NAME)
    for episode, state in states.items():
        if decision := rules_of(state.setup).decision:
            for scale in _values(decision, None):
                failed[scale].add(episode)
    return failed


def _values(decision: Decision, answer: Any) -> dict[str, float | None]:
    """By scale. A scale's name holds its range and direction, so that unlike numbers are never pooled."""
    if decision.kind == "number":
        ends = (decision.high, decision.low) if decision.lower_is_better else (decision.low, decision.high)
        return {f"{decision.score} ({ends[0]} to {ends[1]})": answer}
    scored = {"best option": decision.best} if decision.best else {f"“{o}”": o for o in decision.options}
    return {
        f"{decision.score}: {name}": None if answer is None else float(answer == option)
        for name, option in scored.items()
    }


def _report(results: Results, filters: Mapping[str, str]) -> list[Section]:
    groups: dict[tuple[str, ...], list[Decided]] = defaultdict(list)
    for each in _decided(results):
        asked = each.episode.scenario, each.decision.model_dump_json()
        groups[each.title, *asked, each.seat.key, each.seat.name, each.seat.player].append(each)
    if not groups:
        advice = "No finished role-play has a closing decision yet. Run or play a scenario that has one."
        return [Section("decisions", "Closing decisions", advice)]
    episodes = {each.episode.id for group in groups.values() for each in group}
    columns = [
        Column("scenario", "Scenario"),
        Column("role", "Role"),
        Column("player", "Player"),
        Column("n", "n"),
        Column("answers", "Answers"),
        Column("score", "Score"),
        Column("unanswered", "No answer"),
    ]
    notes = [
        "The score is the mean of a number, or the share of votes for the best option.",
        "Partners' seats are listed too. The leaderboard and Compare have the tested seats, with intervals, "
        f"under the rater “{DECISIONS}”.",
    ]
    sentence = f"What each role decided in private, in {counted(len(episodes), 'episode')}."
    rows = [_row(groups[key]) for key in sorted(groups)]
    return [Section("decisions", "Closing decisions", sentence, columns, rows, notes=notes)]


def _row(group: list[Decided]) -> Row:
    episode, title, seat, decision, _ = group[0]
    answers = [each.answer for each in group if each.answer is not None]
    scored = answers if decision.kind == "number" else [a == decision.best for a in answers if decision.best]
    return {
        "scenario": title,
        "role": seat.name,
        "player": seat.player,
        "n": len(answers),
        "n_link": behind_link(protocol=NAME, scenario=episode.scenario),
        "answers": ", ".join(f"{answer} ({times})" for answer, times in Counter(answers).most_common()),
        "score": fmean(scored) if scored else None,
        "unanswered": len(group) - len(answers),
    }


DASHBOARD = Dashboard(
    "decisions", "Closing decisions", _report, "What each role voted or answered in private."
)
