"""How a seat is played without a person: a model's prompt, and the stand-in's fixed moves."""

from pathlib import Path

from socialeval.protocols.moves import Cue
from socialeval.protocols.prompts import (
    Message,
    Prompts,
    alternating,
    assistant,
    briefing,
    event_line,
    quoted,
    user,
)
from socialeval.protocols.socrates.dialogue import MediatorMove, PartyMove, parties, party_turns
from socialeval.protocols.socrates.staging import MEDIATOR
from socialeval.protocols.state import Event
from socialeval.protocols.views import View

PROMPTS = Prompts(Path(__file__).parent / "prompts")


def messages(view: View, cue: Cue) -> list[Message]:
    """The seat's own moves come back as its earlier replies, so each prompt extends the one before."""
    opening = PROMPTS.fill(
        cue.kind,
        name=quoted(view.name(view.seat)),
        table=quoted([seat.name for seat in view.seats]),
        briefing=briefing(view),
        max_turns=cue.values["max_turns"],
    )
    ask = user(PROMPTS.fill(f"{cue.kind}_ask"))
    found = [user(opening)]
    thought = ""
    for event in view.events:
        if event.speaker != view.seat:
            found.append(user(event_line(view, event)))
        elif event.kind == "thought":
            thought = event.text
        else:
            found += [ask, assistant(quoted({"thought": thought, **_as_reply(event)}))]
            thought = ""
    return alternating([*found, ask])


def _as_reply(event: Event) -> dict[str, str | bool]:
    if event.speaker == MEDIATOR:
        return {"step_in": event.kind != "pass", "message": event.text}
    return {"message": event.text, "signal": "continue" if event.kind == "speak" else event.kind}


def stand_in(view: View) -> PartyMove | MediatorMove:
    """Parties take up one topic an exchange and then accept. The mediator speaks after every second one."""
    exchange, place = divmod(len(party_turns(view.events)), len(parties(view.seats)))
    topic = view.topics[exchange].title if exchange < len(view.topics) else None
    if view.seat == MEDIATOR:
        if topic is None or place or exchange % 2 == 0:
            return MediatorMove(step_in=False)
        return MediatorMove(message=f"Let us turn to “{topic}”. What does each of you need most there?")
    if topic is None:
        return PartyMove(message="I can live with the middle ground on each topic.", signal="agree")
    if place == 0:
        return PartyMove(message=f"On “{topic}” we are still far apart. What could you offer?")
    return PartyMove(message=f"I could meet you halfway on “{topic}”, if you move on the rest.")
