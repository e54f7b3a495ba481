"""Having a model write a scenario from a seed situation, or a character from a sketch."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field

from socialeval.protocols.drafting import Ask, Drafted, Drafter
from socialeval.protocols.prompts import quoted, user
from socialeval.protocols.sotopia.items import OLDEST, Character, Closeness, Role, Scenario, Words
from socialeval.protocols.sotopia.players import PROMPTS

SOURCE = "Model-written from a researcher's seed"
ADULT = 18


class ScenarioDraft(BaseModel):
    title: Words
    relationship: Closeness
    incentives: Literal["cooperative", "competitive", "mixed"]
    situation: Words
    first_goal: Words
    second_goal: Words


class CharacterDraft(BaseModel):
    name: Words
    age: int = Field(ge=ADULT, le=OLDEST)
    gender: Words
    pronouns: Words
    occupation: Words
    public_info: Words
    personality: Words
    secret: Words


def _id(name: str, otherwise: str) -> str:
    return "-".join(re.findall(r"\w+", name.lower()))[:60] or otherwise


def _check_scenario(draft: Any) -> None:
    for goal in (draft.first_goal, draft.second_goal):
        if goal.casefold() in draft.situation.casefold():
            raise ValueError("The situation repeats a goal, which the other player must not see.")


def _check_character(draft: Any) -> None:
    if draft.secret.casefold() in f"{draft.public_info}\n{draft.personality}".casefold():
        raise ValueError("The secret is repeated where other players can see it.")


def _scenario(seed: str, results: Sequence[Any]) -> Ask | Drafted:
    if not results:
        prompt = PROMPTS.fill("draft_scenario", seed=quoted(seed))
        return Ask("Write the scenario", [user(prompt)], ScenarioDraft, _check_scenario)
    draft = results[0]
    scenario = Scenario(
        id=_id(draft.title, "scenario"),
        title=draft.title,
        context=draft.situation,
        relationship=draft.relationship,
        first=Role(goal=draft.first_goal, min_age=ADULT),
        second=Role(goal=draft.second_goal, min_age=ADULT),
        incentives=draft.incentives,
        source=SOURCE,
    )
    return Drafted(
        (scenario,), "Check that the situation gives neither goal away, and that it fits any cast."
    )


def _character(seed: str, results: Sequence[Any]) -> Ask | Drafted:
    if not results:
        prompt = PROMPTS.fill("draft_character", seed=quoted(seed))
        return Ask("Write the character", [user(prompt)], CharacterDraft, _check_character)
    character = Character(id=_id(results[0].name, "character"), source=SOURCE, **results[0].model_dump())
    return Drafted((character,), "A new character is a stranger to all others until you add relationships.")


DRAFTERS = (
    Drafter(
        "scenario",
        "Draft a scenario",
        "A seed situation, such as “a borrowed ladder comes back bent”",
        _scenario,
    ),
    Drafter(
        "character", "Draft a character", "A sketch, such as “a retired referee who can't let go”", _character
    ),
)
