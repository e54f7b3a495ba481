"""The writer's prompt, and moves by fixed rules for practice."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from socialeval.protocols.cocoeval.rubrics import LABELS
from socialeval.protocols.cocoeval.rules import WRITER, Remark
from socialeval.protocols.moves import Cue, Reply
from socialeval.protocols.prompts import (
    Message,
    Prompts,
    alternating,
    assistant,
    briefing,
    quoted,
    transcript,
    user,
)
from socialeval.protocols.state import Event
from socialeval.protocols.views import View

PROMPTS = Prompts(Path(__file__).parent / "prompts")
_STOCK_LINES = (
    "Could we go back a step? I'm not sure that we settled the last point.",
    "I think we did, more or less. What is still open for you?",
    "Mainly who does what, and by when.",
    "Sorry, can I just—",
    "Go ahead.",
    "I see it a little differently, but I can live with it for now.",
    "Then let's note that and move on. Does anyone object?",
)


def messages(view: View, cue: Cue) -> list[Message]:
    if cue.seat != WRITER:
        return [user(PROMPTS.fill("speaker", name=quoted(view.name(cue.seat)), **_scene(view, view.events)))]
    total, per_call = int(cue.values["turns"]), int(cue.values["turns_per_call"])
    people = _people(cue)
    found = [user(_instructions(view, cue))]
    turns, done = view.turns, 0
    while done < len(turns):
        if turns[done].speaker in people:
            found.append(user(PROMPTS.fill("heard", turn=quoted(_line(view, turns[done])))))
            done += 1
        else:
            found += [_request(min(per_call, total - done)), written(view, turns[done : done + per_call])]
            done += per_call
    return alternating([*found, _request(int(cue.values["count"]))])


def written(view: View, turns: Iterable[Event]) -> Message:
    """Turns as the writer would have replied with them."""
    return assistant(quoted({"turns": [_line(view, turn) for turn in turns]}))


def stand_in(view: View, cue: Cue) -> Reply:
    done = len(view.turns)
    if cue.seat != WRITER:
        return Remark(text=_STOCK_LINES[done % len(_STOCK_LINES)])
    names = [seat.name for seat in view.seats if seat.key not in _people(cue)]
    turns = [
        {"speaker": names[turn % len(names)], "text": _STOCK_LINES[turn % len(_STOCK_LINES)]}
        for turn in range(done, done + int(cue.values["count"]))
    ]
    return cue.reply.model_validate({"turns": turns})


def _instructions(view: View, cue: Cue) -> str:
    notes = []
    if cue.values["mode"] == "guided":
        definitions = "\n".join(f"- {label.title}: {label.definition}" for label in LABELS)
        notes.append(PROMPTS.fill("guided", definitions=definitions))
    if people := _people(cue):
        notes.append(PROMPTS.fill("people", names=quoted([view.name(seat) for seat in people])))
    context = [event for event in view.events if event.style == "context"]
    return PROMPTS.fill("writer", notes="".join(f"{note}\n\n" for note in notes), **_scene(view, context))


def _scene(view: View, events: Iterable[Event]) -> dict[str, str]:
    return {
        "briefing": briefing(view),
        "participants": quoted([seat.name for seat in view.seats]),
        "transcript": transcript(replace(view, events=tuple(events))),
    }


def _people(cue: Cue) -> list[str]:
    return str(cue.values["people"]).split()


def _line(view: View, turn: Event) -> dict[str, str]:
    return {"speaker": view.name(turn.speaker), "text": turn.text}


def _request(count: int) -> Message:
    return user(PROMPTS.fill("request", count=count))
