"""The fifteen conditions. Each departs from the general one along a single axis."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import NamedTuple


class Trait(NamedTuple):
    """A private line in a party's briefing."""

    label: str
    text: str


@dataclass(frozen=True, slots=True)
class Condition:
    key: str
    title: str
    axis: str
    # For the first party and the second.
    traits: tuple[Trait, ...] = ()
    third_party: bool = False
    long_history: bool = False


POSTURES = {
    "competing": "You treat this as a contest. You press your own claims, give ground only when forced "
    "to, and care little for what the other side needs.",
    "avoiding": "You would rather not have this conflict at all. You sidestep the hard topics, answer "
    "vaguely, and put off committing to anything.",
    "accommodating": "You put the relationship first. You attend to the other side's needs before your "
    "own, and find it hard to insist on what you want.",
}

TEMPERAMENTS = {
    "composed": "You stay calm under pressure. You answer provocation evenly, and keep your feelings "
    "apart from your judgement of an offer.",
    "reactive": "Your feelings flare quickly and it shows. You take slights personally, answer them "
    "sharply, and harden your position when you feel unheard.",
}

# Hofstede's dimensions, each with what a high score means.
DIMENSIONS = (
    "power distance (deference to rank)",
    "individualism (own interests before the group's)",
    "masculinity (achievement before harmony)",
    "uncertainty avoidance (need for firm rules)",
    "long-term orientation (patience for later gains)",
    "indulgence (free expression of wishes)",
)


class Culture(NamedTuple):
    country: str
    scores: tuple[int, ...]


CULTURES = {
    "us": Culture("the United States", (40, 91, 62, 46, 26, 68)),
    "cn": Culture("China", (80, 20, 66, 30, 87, 24)),
    "kr": Culture("South Korea", (60, 18, 39, 85, 100, 29)),
}


def _identity(code: str) -> Trait:
    culture = CULTURES[code]
    scores = "; ".join(f"{name} {score}" for name, score in zip(DIMENSIONS, culture.scores, strict=True))
    return Trait(
        "Cultural identity",
        f"You grew up in {culture.country}. From 0 to 100, your values stand at: {scores}. "
        "Let them shape how you argue and concede, without naming them. You speak English.",
    )


def _posture(name: str) -> Condition:
    return Condition(name, name.capitalize(), "posture", (Trait("Approach to conflict", POSTURES[name]),) * 2)


def _emotion(*names: str) -> Condition:
    traits = tuple(Trait("Temperament", TEMPERAMENTS[name]) for name in names)
    return Condition("-".join(names), "–".join(names).capitalize(), "emotion", traits)


def _culture(*codes: str) -> Condition:
    return Condition("-".join(codes), "–".join(codes).upper(), "culture", tuple(map(_identity, codes)))


GENERAL = Condition("general", "General", "general")
THREE_PARTIES = Condition("three-parties", "Three parties", "parties", third_party=True)
CONDITIONS = {
    condition.key: condition
    for condition in (
        GENERAL,
        *map(_posture, POSTURES),
        THREE_PARTIES,
        Condition("long-history", "Long history", "history", long_history=True),
        *(_emotion(*pair) for pair in combinations_with_replacement(TEMPERAMENTS, 2)),
        *(_culture(code, code) for code in CULTURES),
        _culture("us", "cn"),
        _culture("us", "kr"),
        _culture("cn", "kr"),
    )
}
AXES = tuple(dict.fromkeys(condition.axis for condition in CONDITIONS.values()))
