"""What a protocol's dashboards read: a study's finished, countable episodes and their ratings."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from typing import Literal, NamedTuple, Protocol, TypeVar

from socialeval.protocols.rating.values import one_value_each, standing_values, unordered_scales
from socialeval.protocols.rubrics import Answer, Rubric, Scale, Slot
from socialeval.protocols.state import State

# The player of every seat that a person holds.
HUMAN = "human"
# The names under which people's ratings are pooled: annotators', and players' ratings of their own state.
HUMANS = "humans"
SELF_REPORTS = "self-reports"
# Players' ratings of the other seats.
PARTNER_REPORTS = "partner-reports"
PLAYER_POOLS = {"self": SELF_REPORTS, "partner": PARTNER_REPORTS}
# In a rater's place, for scores that come from what the players decided.
DECISIONS = "decisions"
# A simulator is a model that rates in the course of play; "self" and "partner" are people who played.
RaterKind = Literal["human", "judge", "simulator", "self", "partner"]

T = TypeVar("T")


def rated_by(rater: str) -> str:
    """Where scores come from, as it follows a scale's title."""
    return {
        SELF_REPORTS: "as rated by the players themselves",
        PARTNER_REPORTS: "as rated by the other players",
        DECISIONS: "from the players' own decisions",
    }.get(rater, f"as rated by {rater}")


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
    # The name of the prompt version that it was played under, or "" if that is unknown.
    prompts: str = ""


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


class Setting(NamedTuple):
    """Digests of what an episode was played under. They are equal where it was the same."""

    # The briefing and the topics.
    wording: str = ""
    # The setup's rules, such as a turn limit.
    options: str = ""
    prompts: str = ""


class Asked(NamedTuple):
    """How a model was asked, by the calls on record."""

    # Pairs of the model's id as it was requested, and as the endpoint reported it.
    models: frozenset[tuple[str, str]]
    # None is a call that gave no temperature.
    temperatures: frozenset[float | None] = frozenset()
    # It had a system prompt or instructions of its own, or read the seats in reverse.
    altered: bool = False
    # A judge's prompts, each as "method@version".
    prompts: frozenset[str] = frozenset()


class Missing(NamedTuple):
    """What was meant to have a score and has none."""

    # Episodes in which a model gave no usable move. They are not among the results' episodes.
    failed: Sequence[EpisodeResult] = ()
    # The episode and key of each seat that never moved.
    unmoved: Set[tuple[int, str]] = frozenset()
    # By rubric key and rater (or HUMANS), the episodes with a sheet that failed or was skipped.
    sheets: Mapping[tuple[str, str], Set[int]] = {}

    def unrated(self, rater: str, rubric: str = "") -> set[int]:
        """The episodes with such a sheet by this rater, under this rubric or else under any."""
        own = (found for (key, name), found in self.sheets.items() if name == rater and rubric in ("", key))
        return set().union(*own)


class Results(Protocol):
    @property
    def settings(self) -> Mapping[int, Setting]:
        """By episode id, for failed episodes too."""

    @property
    def players_asked(self) -> Mapping[tuple[int, str], Asked]:
        """By episode id and seat key."""

    @property
    def judges_asked(self) -> Mapping[tuple[int, str], Asked]:
        """By episode id and the judge's name."""

    @property
    def missing(self) -> Missing: ...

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
    # A numerator and a denominator, where a player's figure is the ratio of their totals, not a mean.
    ratio: tuple[float, float] | None = None


def per_rater(ratings: Iterable[RatingResult], rubric: Rubric | None = None) -> list[RatingResult]:
    """One value for each item and rater, as the agreement report has it. "Not applicable" is left out.

    Repeats are averaged. Given the `rubric`, values are first carried forward where it says so, and the
    commonest of unordered categories stands for them.
    """
    scales = rubric.stored_scales if rubric else []
    if any(scale.carry_from is not None for scale in scales):
        ratings = _carried_forward(ratings, scales)
    return _combined([r._replace(repeat=1) for r in ratings if r.value is not None], scales)


def pooled(ratings: Iterable[RatingResult], rubric: Rubric | None = None) -> list[RatingResult]:
    """Like `per_rater`, with people then combined in the same way, under HUMANS or in PLAYER_POOLS."""
    pools = {"human": HUMANS, **PLAYER_POOLS}
    renamed = [r._replace(rater=pools.get(r.rater_kind, r.rater)) for r in per_rater(ratings, rubric)]
    return _combined(renamed, rubric.stored_scales if rubric else [])


def _carried_forward(ratings: Iterable[RatingResult], scales: Sequence[Scale]) -> Iterator[RatingResult]:
    sheets = defaultdict(list)
    for r in ratings:
        sheet = r.episode, r.rater, r.rater_kind, r.repeat
        sheets[sheet].append(Answer(Slot(r.scale, r.seat, r.turn, r.topic), r.value))
    for sheet, answers in sheets.items():
        for slot, value in standing_values(scales, answers).items():
            yield RatingResult(*sheet, *slot, value)


def _combined(ratings: Sequence[RatingResult], scales: Sequence[Scale]) -> list[RatingResult]:
    """One for all the ratings that differ only in their value."""
    groups = defaultdict(list)
    for rating in ratings:
        groups[rating._replace(value=None)].append(rating.value)
    unordered = unordered_scales(scales, ((rating.scale, rating.value) for rating in ratings))
    values = one_value_each(groups, lambda item: item.scale in unordered)
    return [item._replace(value=value) for item, value in values.items()]


def grouped(things: Iterable[T], key: Callable[[T], str]) -> dict[str, list[T]]:
    """In the order in which the keys first occur."""
    groups = defaultdict(list)
    for thing in things:
        groups[key(thing)].append(thing)
    return dict(groups)
