"""What a protocol's dashboards read: a study's finished, countable episodes and their ratings."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

from socialeval.protocols.rubrics import Rubric
from socialeval.protocols.state import State


class SeatResult(NamedTuple):
    key: str
    name: str
    # A model's name, or "human".
    player: str
    kind: Literal["model", "person", "stand_in", "nobody"]
    tested: bool
    # Tokens that a model generated in this seat. None where they are unknown.
    tokens: int | None


class EpisodeResult(NamedTuple):
    id: int
    protocol: str
    scenario: str
    task: str
    condition: str
    tags: Mapping[str, str]
    seats: tuple[SeatResult, ...]
    ending: str
    turns: int
    # The companion's id. If that episode failed or has not ended, the results don't hold it.
    companion: int | None


class RatingResult(NamedTuple):
    episode: int
    rater: str
    # A simulator is a model that rates in the course of play; "self" is a person who does.
    rater_kind: Literal["human", "judge", "simulator", "self"]
    repeat: int
    scale: str
    seat: str
    turn: int
    topic: str
    value: float | None


class Results(Protocol):
    def episodes(self, protocol: str | None = None) -> Sequence[EpisodeResult]: ...

    def rubrics(self) -> Sequence[Rubric]:
        """The rubrics that have ratings."""

    def ratings(self, rubric: str) -> Sequence[RatingResult]:
        """The ratings on finished sheets of the rubric with this key, with its totals."""

    def states(self, episodes: Iterable[int]) -> Mapping[int, State]: ...


class Score(NamedTuple):
    """One observation for the leaderboard. None is undefined: it is counted, but not averaged."""

    episode: int
    seat: str
    player: str
    # "humans", or the name of a judge or simulator.
    rater: str
    scale: str
    value: float | None
