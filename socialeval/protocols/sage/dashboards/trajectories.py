"""How the seeker's emotion moves from reply to reply."""

from collections.abc import Mapping

from socialeval import stats
from socialeval.protocols import charts
from socialeval.protocols.results import Results
from socialeval.protocols.sage.dashboards.curve import REPLY_AXIS
from socialeval.protocols.sage.dashboards.talks import (
    DIALOGUES,
    PLAYER,
    RANGE,
    Talk,
    behind,
    by_player,
    comparable,
    mean_final,
    no_dialogues,
    scenarios,
    scored_talks,
)
from socialeval.protocols.sage.emotion import ROUNDS, START
from socialeval.protocols.sections import Column, Filter, Row, Section, choose, episode_link, figure

TITLE = "Mean emotion after each reply"
MOST_DRAWN = 100
OUTCOMES = ("Neither failure nor success", "Failure", "Success")


def build(results: Results, filters: Mapping[str, str]) -> list[Section]:
    talks, menus = comparable(scored_talks(results), filters)
    if not talks:
        return no_dialogues(results, "means", TITLE)
    players = by_player(talks)
    menu = choose(filters, "player", "Supporter", {player: player for player in players})
    return [_means(players, menus), _dialogues(players[menu.chosen], menu)]


def _means(players: Mapping[str, list[Talk]], menus: list[Filter]) -> Section:
    rows, points = [], []
    for player, talks in players.items():
        link = behind(talks)
        points.append(charts.Point(0, START, player, "Start", link, START, START))
        for reply in range(1, ROUNDS):
            emotions = [talk.emotions[min(reply, len(talk.changes))] for talk in talks]
            mean = stats.mean(emotions, scenarios(talks)).within(*RANGE)
            going = sum(len(talk.changes) >= reply for talk in talks)
            row: Row = {"player": player, "reply": reply, "n": len(talks), "appraised": going}
            rows.append({**row, **figure("emotion", mean, link)})
            y = sum(emotions) / len(emotions)
            points.append(charts.Point(reply, y, player, f"Reply {reply}", link, mean.low, mean.high))
    ends = ", ".join(f"{mean_final(talks):.2f} with {player}" for player, talks in players.items())
    return Section(
        "means",
        TITLE,
        f"From {START}, the seeker's emotion moves on average to {ends}.",
        [
            PLAYER,
            Column("reply", "Reply"),
            DIALOGUES,
            Column("appraised", "Still talking"),
            Column("emotion", "Emotion"),
        ],
        rows,
        charts.lines(points, REPLY_AXIS, "Mean emotion", y_domain=RANGE),
        ["A dialogue that has ended keeps its last value, so each line ends at the final emotion."],
        menus,
    )


def _outcome(talk: Talk) -> str:
    return OUTCOMES[2 if talk.succeeded else int(talk.failed)]


def _dialogues(talks: list[Talk], menu: Filter) -> Section:
    drawn = sorted(talks[-MOST_DRAWN:], key=lambda talk: OUTCOMES.index(_outcome(talk)))
    points = [
        charts.Point(
            reply,
            emotion,
            _outcome(talk),
            talk.scenario,
            episode_link(talk.episode.id, 2 * reply),
            line=str(talk.episode.id),
        )
        for talk in drawn
        for reply, emotion in enumerate(talk.emotions)
    ]
    which = f"the latest {MOST_DRAWN} of the {len(talks):,}" if len(talks) > MOST_DRAWN else "the"
    return Section(
        "dialogues",
        "Each dialogue",
        f"These are {which} dialogues with {menu.chosen}. Choose a point to read the thought behind it.",
        chart=charts.lines(points, REPLY_AXIS, "Emotion", y_domain=RANGE),
        filters=[menu],
    )
