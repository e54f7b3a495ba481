"""One dialogue's emotion, with the thought behind each step."""

from collections.abc import Sequence

from socialeval.protocols import charts
from socialeval.protocols.sage.dialogue import SUPPORTER, number
from socialeval.protocols.sage.emotion import HIGHEST, ROUNDS, START
from socialeval.protocols.sections import Column, Row, Section
from socialeval.protocols.state import Event

REPLY_AXIS = "Supporter's reply"
EXCERPT = 140


def curve_sections(events: Sequence[Event]) -> list[Section]:
    rows: list[Row] = []
    points = [charts.Point(0, START, label="Start")]
    said = thought = ""
    for event in events:
        if event.speaker == SUPPORTER:
            said = event.text
        elif event.kind == "thought":
            thought = event.text
        elif event.kind == "emotion":
            step = {
                "reply": len(points),
                "change": number(event, "change"),
                "emotion": number(event, "emotion"),
            }
            rows.append({**step, "said": _excerpt(said), "thought": thought})
            points.append(charts.Point(step["reply"], step["emotion"], label=_excerpt(thought)))
    if not rows:
        return []
    titles = {
        "reply": "Reply",
        "said": "The supporter wrote",
        "thought": "The seeker thought",
        "change": "Change",
        "emotion": "Emotion",
    }
    curve = Section(
        "emotion",
        "How the seeker felt",
        f"The seeker's emotion went from {START} to {points[-1].y:g}, out of {HIGHEST}.",
        [Column(key, title) for key, title in titles.items()],
        rows,
        charts.lines(points, REPLY_AXIS, "Emotion", y_domain=(0, HIGHEST)),
        [f"The chat ends with reply {ROUNDS}, which the seeker does not appraise."]
        if len(points) == ROUNDS
        else [],
    )
    return [curve]


def _excerpt(text: str) -> str:
    return text if len(text) <= EXCERPT else f"{text[:EXCERPT].rstrip()}…"
