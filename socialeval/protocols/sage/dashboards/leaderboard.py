"""Final emotion, successes and failures for each supporter, overall and by hidden intention."""

from collections.abc import Mapping, Sequence

from socialeval import stats
from socialeval.protocols import charts
from socialeval.protocols.results import Results, grouped
from socialeval.protocols.sage.dashboards.talks import (
    DIALOGUES,
    FINAL,
    PLAYER,
    RANGE,
    Talk,
    behind,
    by_player,
    comparable,
    final_emotion,
    mean_final,
    no_dialogues,
    scenarios,
    scored_talks,
)
from socialeval.protocols.sage.emotion import FAILS_BELOW, FAILURE, HIGHEST, START, SUCCESS
from socialeval.protocols.sage.profiles import INTENTIONS
from socialeval.protocols.sections import Cell, Column, Filter, Section, figure

TITLE = "By supporter"
COUNTS = (Column("successes", "Successes"), Column("failures", "Failures"))


def build(results: Results, filters: Mapping[str, str]) -> list[Section]:
    talks, menus = comparable(scored_talks(results), filters)
    if not talks:
        return no_dialogues("supporters", TITLE)
    return [_overall(by_player(talks), menus), _by_intention(talks)]


def _outcomes(talks: Sequence[Talk], final: stats.Estimate, **filters: str) -> dict[str, Cell]:
    return {
        "n": len(talks),
        **figure(FINAL.key, final, behind(talks, **filters)),
        "successes": sum(talk.succeeded for talk in talks),
        "successes_link": behind(talks, ending=SUCCESS.reason, **filters),
        "failures": sum(talk.failed for talk in talks),
        "failures_link": behind(talks, ending=FAILURE.reason, **filters),
    }


def _overall(players: Mapping[str, list[Talk]], menus: list[Filter]) -> Section:
    rows, marks = [], []
    for player, talks in players.items():
        final, clusters = final_emotion(talks), scenarios(talks)
        rows.append(
            {"player": player, "seeker": talks[0].seeker.player, **_outcomes(talks, final)}
            | figure("success", stats.share([talk.succeeded for talk in talks], clusters))
            | figure("failure", stats.share([talk.failed for talk in talks], clusters))
        )
        marks.append(charts.Interval(player, final, link=behind(talks)))
    notes = [
        f"Emotion starts at {START}, the dashed line. A success reaches {HIGHEST}, and a failure falls "
        f"below {FAILS_BELOW}. Intervals are 95%, and resample profiles.",
        "Scores compare only under one seeker and one set.",
    ]
    if len({frozenset(scenarios(talks)) for talks in players.values()}) > 1:
        notes.append("These supporters did not all meet the same profiles, which may explain a difference.")
    shares = (Column("success", "Success rate"), Column("failure", "Failure rate"))
    return Section(
        "supporters",
        TITLE,
        _verdict(players, marks[0].estimate),
        [PLAYER, Column("seeker", "Seeker"), DIALOGUES, FINAL, *COUNTS, *shares],
        rows,
        charts.intervals(marks, "Final emotion", domain=RANGE, reference=START),
        notes,
        menus,
    )


def _verdict(players: Mapping[str, list[Talk]], top: stats.Estimate) -> str:
    (best, ahead), *others = players.items()
    sentence = f"With {best} as the supporter, the seeker ends at {top} on average."
    if not others:
        return sentence
    second, next_best = others[0]
    lead = stats.difference(
        [talk.final for talk in ahead],
        scenarios(ahead),
        [talk.final for talk in next_best],
        scenarios(next_best),
    )
    doubt = "" if lead.sign else ", which these dialogues can't tell from no difference"
    return f"{sentence} It leads {second} by {lead}{doubt}."


def _by_intention(talks: Sequence[Talk]) -> Section:
    groups = grouped(talks, lambda talk: talk.episode.tags.get("intention", "other"))
    rows, marks = [], []
    for key in sorted(groups, key=lambda key: -mean_final(groups[key])):
        title = INTENTIONS.get(key, key)
        for player, own in by_player(groups[key]).items():
            final = final_emotion(own)
            rows.append({"intention": title, "player": player, **_outcomes(own, final, tag_intention=key)})
            marks.append(charts.Interval(title, final, player, behind(own, tag_intention=key)))
    first, last = marks[0].label, marks[-1].label
    return Section(
        "intentions",
        "By hidden intention",
        f"Seekers end highest with “{first}” as their hidden intention, and lowest with “{last}”."
        if first != last
        else f"Every dialogue so far has the hidden intention “{first}”.",
        [Column("intention", "Hidden intention"), PLAYER, DIALOGUES, FINAL, *COUNTS],
        rows,
        charts.intervals(marks, "Final emotion", domain=RANGE, reference=START),
    )
