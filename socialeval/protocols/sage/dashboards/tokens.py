"""Final emotion against how much the supporter generated."""

from collections.abc import Mapping

from socialeval import stats
from socialeval.protocols import charts
from socialeval.protocols.results import Results
from socialeval.protocols.sage.dashboards.talks import (
    DIALOGUES,
    FINAL,
    PLAYER,
    behind,
    by_player,
    comparable,
    final_emotion,
    mean_final,
    no_dialogues,
    scenarios,
    scored_talks,
)
from socialeval.protocols.sections import Column, Row, Section, figure

TITLE = "Final emotion against tokens"


def build(results: Results, filters: Mapping[str, str]) -> list[Section]:
    talks, menus = comparable(scored_talks(results), filters)
    if not talks:
        return no_dialogues("tokens", TITLE)
    counted = [talk for talk in talks if talk.supporter.tokens is not None]
    rows, points = [], []
    for player, own in by_player(counted).items():
        counts = [talk.supporter.tokens or 0 for talk in own]
        tokens, final, link = stats.mean(counts, scenarios(own)), final_emotion(own), behind(own)
        row: Row = {"player": player, "n": len(own), **figure(FINAL.key, final, link)}
        rows.append({**row, **figure("tokens", tokens.within(0, max(counts)), link)})
        x = sum(counts) / len(counts)
        points.append(charts.Point(x, mean_final(own), "", player, link, final.low, final.high))
    notes = ["Tokens are those that the endpoint reported for the supporter, with any hidden reasoning."]
    if unknown := len(talks) - len(counted):
        notes.append(
            f"Left out for want of a token count: {unknown:,} of {len(talks):,} dialogues. People's "
            "dialogues and the released result files have none."
        )
    section = Section(
        "tokens",
        TITLE,
        _verdict(points),
        [PLAYER, DIALOGUES, FINAL, Column("tokens", "Tokens per dialogue", 0)],
        rows,
        charts.scatter(points, "Supporter's tokens per dialogue", "Final emotion", named=True),
        notes,
        menus,
    )
    return [section]


def _verdict(points: list[charts.Point]) -> str:
    if not points:
        return "None of these dialogues has a token count. Run a model as the supporter to get some."
    best, briefest = points[0], min(points, key=lambda point: point.x)
    sentence = f"{best.label} reaches {best.y:.2f} with {best.x:,.0f} tokens a dialogue."
    if briefest is best:
        return sentence
    return f"{sentence} The briefest, {briefest.label}, reaches {briefest.y:.2f} with {briefest.x:,.0f}."
