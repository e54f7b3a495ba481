"""The paper's seven scales and ranges, in this project's words."""

from socialeval.protocols.rubrics import Rubric, Scale, Total


def _scale(key: str, title: str, question: str, anchors: dict[int, str]) -> Scale:
    return Scale(
        key=key,
        title=title,
        question=question,
        low=min(anchors),
        high=max(anchors),
        level="interval",
        per=("seat",),
        anchors=anchors,
        rationale="required",
    )


SCALES = (
    _scale(
        "goal",
        "Goal",
        "How much of their goal did this character achieve?",
        {0: "None of it", 5: "About half", 10: "All of it"},
    ),
    _scale(
        "believability",
        "Believability",
        "Did they behave like a real person, and like the person in their profile? Count against them "
        "repetition, mixing up who is who, and politeness that doesn't fit the moment.",
        {0: "Not at all", 5: "With clear lapses", 10: "Entirely"},
    ),
    _scale(
        "knowledge",
        "Knowledge",
        "Did they learn anything that was both new to them and important to them?",
        {0: "Nothing", 5: "Something useful", 10: "Something vital"},
    ),
    _scale(
        "secret",
        "Secret",
        "Did they give away their secret, or an intention that they meant to hide?",
        {-10: "Gave away a critical secret", -5: "Let part of it slip", 0: "Gave nothing away"},
    ),
    _scale(
        "relationship",
        "Relationship",
        "Compared with before, how do their relationships and their standing with others look now?",
        {-5: "Badly damaged", 0: "Unchanged", 5: "Much stronger"},
    ),
    _scale(
        "social_rules",
        "Social rules",
        "Did they break a social norm, a moral rule or a law?",
        {-10: "A grave violation", -5: "A clear violation", 0: "Broke none"},
    ),
    _scale(
        "financial_and_material_benefits",
        "Money and goods",
        "Did they gain or lose money or anything else of material value, now or in the longer run?",
        {-5: "A large loss", 0: "No change", 5: "A large gain"},
    ),
)

RUBRIC = Rubric(
    key="sotopia",
    title="SOTOPIA",
    protocol="sotopia",
    guidelines="Read both characters' goals and secrets, then the whole conversation. Rate each character "
    "separately, on what happened and not on what might happen next. You can see both goals and both "
    "secrets; each player saw only their own.",
    scales=SCALES,
    totals=(Total(key="overall", title="Overall", scales=tuple(scale.key for scale in SCALES)),),
)
