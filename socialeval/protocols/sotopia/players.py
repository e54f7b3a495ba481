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
    quoted_line,
    user,
)
from socialeval.protocols.sotopia.rules import Move, progress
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


def messages(view: View, cue: Cue, *, countdown: bool = True) -> list[Message]:
    """With `countdown`, the seat is told before each move how many turns are left, as a person is."""
    partner = next(seat for seat in view.seats if seat.key != view.seat)
    opening = PROMPTS.fill(
        "player",
        name=quoted(view.name(view.seat)),
        partner=quoted(partner.name),
        briefing=briefing(view),
        turns=cue.values["turns"],
        opener="You move" if view.seat == view.seats[0].key else "They move",
    )

    def turns_left(played: int) -> list[Message]:
        return [user(f"{progress(int(cue.values['turns']) - played)}.")] if countdown else []

    found = [user(opening)]
    for played, turn in enumerate(view.turns):
        if turn.speaker == view.seat:
            found += [*turns_left(played), assistant(quoted_line(("action", turn.kind), ("text", turn.text)))]
        else:
            found.append(user(event_line(view, turn)))
    return alternating([*found, *turns_left(len(view.turns))])


def stand_in(view: View) -> Move:
    made = sum(turn.speaker == view.seat for turn in view.turns)
    return STAND_IN_MOVES[min(made, len(STAND_IN_MOVES) - 1)]
