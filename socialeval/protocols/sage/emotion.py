"""The seeker's emotion: its range, its bands and the ways in which a dialogue ends."""

from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from socialeval.protocols.moves import Ending

START = 40
HIGHEST = 100
FAILS_BELOW = 10
LARGEST_CHANGE = 10
# Replies of the supporter. The last one is not appraised.
ROUNDS = 10

SUCCESS = Ending("success", "The seeker felt much better, and said goodbye.")
FAILURE = Ending("failure", "The seeker no longer wanted to talk.")
GOODBYE = Ending("goodbye", "The seeker said goodbye.")
ROUND_LIMIT = Ending("round_limit", f"The chat reached its limit of {ROUNDS} replies.")


class Band(NamedTuple):
    name: str
    lowest: int
    mood: str


BANDS = (
    Band("S", HIGHEST, "You have what you came for. Thank them and say goodbye."),
    Band("A", 70, "You feel understood, and are warm and forthcoming."),
    Band("B", 40, "You are neither won over nor put off."),
    Band("C", FAILS_BELOW, "The talk is going badly, and you are curt, irritable or withdrawn."),
    Band("F", 0, "You have had enough. End the conversation."),
)


def band(emotion: int) -> Band:
    return next(band for band in BANDS if emotion >= band.lowest)


def moved(emotion: int, change: int) -> int:
    return min(HIGHEST, max(0, emotion + change))


def trajectory(changes: Iterable[int]) -> list[int]:
    """The emotion at the start and after each change."""
    return list(accumulate(changes, moved, initial=START))


def decided(emotion: int) -> Ending | None:
    if emotion >= HIGHEST:
        return SUCCESS
    return FAILURE if emotion < FAILS_BELOW else None
