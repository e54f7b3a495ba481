"""Rubrics: the one wording behind the judge's prompt and the annotator's form."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from socialeval.protocols.state import EVERYONE, RATERS, Audience, Frozen

Axis = Literal["seat", "turn", "topic"]
Level = Literal["nominal", "ordinal", "interval"]


class Label(Frozen):
    """One option of a multi-label scale. It is stored as a yes/no scale under its own key."""

    key: str
    title: str
    definition: str = ""
    group: str = ""
    examples: tuple[str, ...] = ()


class Scale(Frozen):
    key: str
    title: str
    question: str
    kind: Literal["likert", "numeric", "yes_no", "multi_label"] = "likert"
    low: float = 0
    high: float = 1
    level: Level = "ordinal"
    # No axis means one rating for the whole episode.
    per: tuple[Axis, ...] = ()
    anchors: dict[int, str] = {}
    examples: tuple[str, ...] = ()
    labels: tuple[Label, ...] = ()
    rationale: Literal["none", "optional", "required", "when_yes"] = "optional"
    # Keys, names or roles of the seats that are rated, or whose turns are. Empty means all.
    seats: tuple[str, ...] = ()
    # Only turns with this mark are rated.
    turns: str = ""
    # People rate only the turns that also carry this mark, and the last one.
    human_turns: str = ""
    # The words for "not applicable", which is stored as NULL. Empty means that it is not allowed.
    not_applicable: str = ""
    # If set, "not applicable" stands for the previous turn's value, and for this before the first.
    carry_from: float | None = None
    # If set, the scale is asked only once the turn's other answers are locked, and these groups'
    # events become visible for it.
    reveals: Audience = ()


class Total(Frozen):
    """The mean of some scales. It is computed on reading, and only where all of them are rated."""

    key: str
    title: str
    scales: tuple[str, ...]
    # Rescale the mean from the scales' range to 0-100.
    percent: bool = False


class Rubric(Frozen):
    key: str
    title: str
    guidelines: str = ""
    scales: tuple[Scale, ...]
    totals: tuple[Total, ...] = ()
    # The protocol whose episodes it fits. Empty means any episode.
    protocol: str = ""
    sees: Audience = (EVERYONE, RATERS)
    # Annotators can't read past the turn that they are rating, nor change a turn once they move on.
    turn_by_turn: bool = False
    judge_repeats: int = 1

    @property
    def stored_scales(self) -> list[Scale]:
        """The scales as ratings hold them: each label of a multi-label scale is a yes/no scale."""
        stored = []
        for scale in self.scales:
            if scale.kind != "multi_label":
                stored.append(scale)
            for label in scale.labels:
                own = {"key": label.key, "title": label.title, "question": label.definition}
                yes_no = {"kind": "yes_no", "low": 0, "high": 1, "level": "nominal", "labels": ()}
                stored.append(scale.model_copy(update={**own, **yes_no, "examples": label.examples}))
        return stored


class Slot(NamedTuple):
    """One thing to rate. Unused axes hold "" or 0."""

    scale: str
    seat: str = ""
    turn: int = 0
    topic: str = ""


@dataclass(frozen=True, slots=True)
class Answer:
    slot: Slot
    # None is the rater's "not applicable".
    value: float | None
    rationale: str = ""


class InvalidAnswer(ValueError):
    pass


def check_value(scale: Scale, value: float | None) -> None:
    if value is None:
        if not scale.not_applicable:
            raise InvalidAnswer(f"{scale.key} needs a value.")
    elif not scale.low <= value <= scale.high:
        raise InvalidAnswer(f"{scale.key} runs from {scale.low:g} to {scale.high:g}, but got {value:g}.")
    elif scale.kind != "numeric" and value != int(value):
        raise InvalidAnswer(f"{scale.key} takes whole numbers, but got {value:g}.")
