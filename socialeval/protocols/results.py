"""What a protocol's dashboards read: a study's finished, countable episodes and their ratings."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import Literal, NamedTuple, Protocol, TypeVar

from socialeval.protocols.rubrics import Rubric
from socialeval.protocols.state import State

# The player of every seat that a person holds.
HUMAN = "human"
# The names under which people's ratings are pooled: annotators', and players' ratings of their own state.
HUMANS = "humans"
SELF_REPORTS = "self-reports"
# A simulator is a model that rates in the course of play; "self" is a person who does.
RaterKind = Literal["human", "judge", "simulator", "self"]

T = TypeVar("T")


class SeatResult(NamedTuple):
    key: str
    name: str
    # A model's name, or HUMAN.
    player: str
    kind: Literal["model", "person", "stand_in", "nobody"]
    tested: bool
    # Tokens that a model generated in this seat. None where they are unknown.
    tokens: int | None

    @property
    def is_machine(self) -> bool:
        """A stand-in reaches results only in a rehearsal, where it takes a model's place."""
        return self.kind in ("model", "stand_in")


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
    # Its id in files.
    key: str = ""


class RatingResult(NamedTuple):
    episode: int
    rater: str
    rater_kind: RaterKind
    repeat: int
    scale: str
    seat: str
    turn: int
    topic: str
    value: float | None


class Results(Protocol):
    @property
    def tuning(self) -> frozenset[str] | None:
        """The scenarios set aside for tuning judges, which no figure on a judge's agreement may rest on."""

    def episodes(self, protocol: str | None = None) -> Sequence[EpisodeResult]: ...

    def rubrics(self) -> Sequence[Rubric]:
        """The rubrics that have ratings."""

    def ratings(self, rubric: str) -> Sequence[RatingResult]:
        """The ratings on finished sheets of the rubric with this key, with its totals.

        Excluded raters and adjudicated values are left out. "Not applicable" is None, not carried forward.
        """

    def reasons(self, rubric: str) -> Mapping[RatingResult, str]:
        """The rationale of each of `ratings` that has one."""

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
    # The ends of the scale, at which intervals are cut off. A share has (0, 1).
    bounds: tuple[float, float] | None = None
    lower_is_better: bool = False


def pooled(ratings: Iterable[RatingResult]) -> list[RatingResult]:
    """One value for each item and judge, and one for people: repeats are averaged first, then people.

    People's values come under the rater HUMANS or SELF_REPORTS. "Not applicable" is left out.
    """
    pools = {"human": HUMANS, "self": SELF_REPORTS}
    items: dict[RatingResult, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for rating in ratings:
        if rating.value is not None:
            item = rating._replace(rater=pools.get(rating.rater_kind, rating.rater), repeat=1, value=None)
            items[item][rating.rater].append(rating.value)
    return [item._replace(value=fmean(map(fmean, raters.values()))) for item, raters in items.items()]


def grouped(things: Iterable[T], key: Callable[[T], str]) -> dict[str, list[T]]:
    """In the order in which the keys first occur."""
    groups = defaultdict(list)
    for thing in things:
        groups[key(thing)].append(thing)
    return dict(groups)
