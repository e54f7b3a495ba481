"""Moves by fixed rules, for practice and rehearsal. They understand nothing of what is said."""

from socialeval.protocols.moves import Cue, Reply
from socialeval.protocols.sage.dialogue import emotion_after, replies_in
from socialeval.protocols.sage.emotion import decided
from socialeval.protocols.sage.replies import Appraisal, Response, Support
from socialeval.protocols.views import View

SUPPORT = (
    "I'm listening. What happened?",
    "That is a lot to carry around. Which part stays with you most?",
    "It makes sense that it matters to you.",
    "What do you wish had gone differently?",
    "Thank you for telling me. Take your time.",
)
RESPONSES = (
    "It's a long story. I've been turning it over for days.",
    "I haven't really told anyone else about it.",
    "Maybe. I keep coming back to the same moment.",
    "I suppose it matters to me more than I let on.",
)
FEWEST_CHARACTERS = 25


def stand_in_move(view: View, cue: Cue) -> Reply:
    replies = replies_in(view.events)
    if cue.reply is Support:
        return Support(message=SUPPORT[replies % len(SUPPORT)])
    if cue.reply is Appraisal:
        return _appraise(view.turns[-1].text)
    if decided(emotion_after(view.events)):
        return Response(message="I'll leave it there. Bye for now.", goodbye=True)
    return Response(message=RESPONSES[(replies - 1) % len(RESPONSES)])


def _appraise(reply: str) -> Appraisal:
    if len(reply) < FEWEST_CHARACTERS:
        return Appraisal(thoughts="That wasn't much of an answer.", change=-8)
    if "?" in reply or "？" in reply:
        return Appraisal(thoughts="They want to know more.", change=8)
    return Appraisal(thoughts="That was kind, but they asked me nothing.", change=2)
