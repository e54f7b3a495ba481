"""Disputes and talks for the tests of SoCRATES."""

from socialeval.protocols.moves import Cue
from socialeval.protocols.socrates.conditions import CONDITIONS
from socialeval.protocols.socrates.disputes import Dispute
from socialeval.protocols.socrates.protocol import PROTOCOL
from socialeval.protocols.socrates.staging import mediated
from socialeval.protocols.state import State

DISPUTES = PROTOCOL.bundled_library().of(Dispute)
BAKERY = DISPUTES["bakery-sale"]
PASS = {"step_in": False}
AGREE = {"message": "Done.", "signal": "agree"}


def task(condition="general", max_turns=100):
    return mediated(BAKERY, CONDITIONS[condition], max_turns)


def played(task, *moves):
    """The state after these moves, each by whoever is cued. A text is a plain message."""
    state = State(task.setup)
    for move in moves:
        cue = PROTOCOL.cue(state)
        assert isinstance(cue, Cue), cue
        reply = cue.reply.model_validate({"message": move} if isinstance(move, str) else move)
        state = state.extended(PROTOCOL.apply(state, cue, reply).events)
    return state


def trace(ratings):
    """The topic-localized judge's reply, from ratings by turn."""
    stances = [{"party": "Teren Valo", "stance": "Holds out."}]
    return {
        "moments": [
            {"turn": turn, "reason": "They said so.", "stances": stances, "agreement": value}
            for turn, value in ratings.items()
        ]
    }
