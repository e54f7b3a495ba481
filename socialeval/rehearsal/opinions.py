"""Made-up ratings. Raters share a hidden value for each slot and add their own noise, so they correlate."""

from random import Random

from socialeval.protocols.forms import NONE, Field
from socialeval.protocols.rubrics import Answer, Rubric, Scale, Slot

RATIONALE = "Simulated for a rehearsal."
NOISE = 0.13
# The share of turns that get a given label.
RARE = 0.12


def _level(episode: str, slot: Slot, rater: str) -> float:
    """From 0 to 1."""
    shared = Random(f"{episode} {slot}").random()
    return min(max(shared + Random(f"{episode} {slot} {rater}").gauss(0, NOISE), 0), 1)


def _value(scale: Scale, level: float) -> float:
    if scale.kind in ("yes_no", "multi_label"):
        return int(level < (RARE if "turn" in scale.per else 0.5))
    value = scale.low + level * (scale.high - scale.low)
    return value if scale.kind == "numeric" else round(value)


def answers(rubric: Rubric, episode: str, slots: list[Slot], rater: str) -> list[Answer]:
    scales = {scale.key: scale for scale in rubric.stored_scales}
    return [
        Answer(slot, _value(scales[slot.scale], _level(episode, slot, rater)), RATIONALE) for slot in slots
    ]


def entries(field: Field, episode: str, rater: str) -> list[tuple[str, str]]:
    """What a browser would post for one question of the annotator's form."""
    scale = field.question.scale
    values = [_value(scale, _level(episode, slot, rater)) for slot in field.question.slots]
    if not scale.labels:
        return [(field.name, str(values[0])), (field.reason_name(), RATIONALE)]
    chosen = [position for position, value in enumerate(values) if value]
    reasons = [(field.reason_name(position), RATIONALE) for position in chosen]
    return [(field.name, value) for value in [*map(str, chosen)] or [NONE]] + reasons
