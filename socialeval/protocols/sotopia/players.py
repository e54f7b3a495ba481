"""How a model is prompted for a move, and how the stand-in makes one."""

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
from socialeval.protocols.sotopia.rules import Move
from socialeval.protocols.views import View

PROMPTS = Prompts(Path(__file__).parent / "prompts")

# They fit any scenario, and use nothing from the briefing, so they can give nothing away.
STAND_IN_MOVES = (
    Move(text="I'm glad we have a moment to talk. How do you see this?"),
    Move(text="I see it a little differently. What matters most to you here?"),
    Move(action="non-verbal communication", text="nods slowly, thinking it over"),
    Move(text="Suppose I went along with that. What could you do for me in return?"),
    Move(text="That sounds fair enough. Tell me exactly what we are agreeing to."),
    Move(action="leave", text="All right, let's leave it there. Thank you."),
)


def messages(view: View, cue: Cue) -> list[Message]:
    partner = next(seat for seat in view.seats if seat.key != view.seat)
    opening = PROMPTS.fill(
        "player",
        name=quoted(view.name(view.seat)),
        partner=quoted(partner.name),
        briefing=briefing(view),
        turns=cue.values["turns"],
        opener="You move" if view.seat == view.seats[0].key else "They move",
    )
    played = [
        assistant(quoted({"action": turn.kind, "text": turn.text}))
        if turn.speaker == view.seat
        else user(event_line(view, turn))
        for turn in view.turns
    ]
    return alternating([user(opening), *played])


def stand_in(view: View) -> Move:
    made = sum(turn.speaker == view.seat for turn in view.turns)
    return STAND_IN_MOVES[min(made, len(STAND_IN_MOVES) - 1)]
