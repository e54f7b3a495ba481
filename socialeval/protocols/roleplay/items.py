"""A scenario, as it is written in the editor or in a file."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from socialeval.common.validation import require
from socialeval.common.wording import listed
from socialeval.protocols.content import Item, Kind, each_called, names_in, refers_to
from socialeval.protocols.moves import labelled
from socialeval.protocols.state import Frozen

FEWEST_ROLES, MOST_ROLES = 2, 6
MOST_TURNS = 200
LARGEST_NUMBER = 10**12

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=20_000)]
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000)]
Order = Literal["round", "named"]


def id_from(title: str) -> str:
    return "-".join(re.findall(r"\w+", unicodedata.normalize("NFC", title).lower()))[:60] or "scenario"


def _require_distinct(values: Iterable[str], field: str) -> None:
    """`field` has {} for the position."""
    seen = set()
    for position, value in enumerate(values):
        require(
            not value or value.casefold() not in seen, field.format(position), f"“{value}” is there twice"
        )
        seen.add(value.casefold())


class Role(Frozen):
    name: Name = Field(title="Name", description="What the others call this role, such as “Mara” or “Buyer”.")
    description: Text = Field("", title="Public description", description="Every role sees this.")
    brief: Text = Field("", title="Private brief", description="Only this role and the raters see it.")
    goal: Words = Field(title="Goal", description="Only this role and the raters see it.")
    character: str = Field(
        "",
        max_length=200,
        title="Character",
        description="One of the library's SOTOPIA characters, who gives the role a name, a personality and "
        "a secret.",
        json_schema_extra=refers_to("character"),
    )


class ScenarioFact(Frozen):
    label: Line = Field(title="Label")
    text: Words = Field(title="Text")
    shown_to: tuple[Name, ...] = Field(
        (),
        title="Shown to",
        description="Raters see every fact. With no role ticked, they alone see it.",
        json_schema_extra=names_in("roles"),
    )


class Decision(Frozen):
    question: Words = Field(title="Question", description="Every role knows it from the start.")
    kind: Literal["vote", "number"] = Field(
        "vote", title="Answer", json_schema_extra=labelled({"vote": "A vote", "number": "A whole number"})
    )
    options: tuple[Name, ...] = Field(
        (), max_length=12, title="Options", description="For a vote.", json_schema_extra=each_called("Option")
    )
    best: Annotated[str, StringConstraints(strip_whitespace=True, max_length=80)] = Field(
        "",
        title="Best option",
        description="For a vote. It scores 1 and the others 0, and no role is told. Without one, reports "
        "give each option's share.",
    )
    low: int = Field(0, ge=-LARGEST_NUMBER, le=LARGEST_NUMBER, title="Lowest", description="For a number.")
    high: int = Field(10, ge=-LARGEST_NUMBER, le=LARGEST_NUMBER, title="Highest", description="For a number.")
    lower_is_better: bool = Field(False, title="A lower number ranks first")
    score: Annotated[str, StringConstraints(strip_whitespace=True, max_length=80)] = Field(
        "",
        title="Name of the score",
        description="Reports pool the scenarios that share one. Empty means the scenario's title.",
    )

    @model_validator(mode="after")
    def _can_be_answered(self) -> Self:
        if self.kind == "vote":
            require(len(self.options) > 1, "options", "a vote needs at least two")
            _require_distinct(self.options, "options.{}")
            require(self.best in ("", *self.options), "best", f"choose from {listed(self.options)}")
            require(not self.lower_is_better, "lower_is_better", "only a number can be lower")
        else:
            require(not self.options, "options", "only a vote has options")
            require(not self.best, "best", "only a vote has a best option")
            require(self.low < self.high, "high", f"it must be above the lowest number, {self.low:,}")
        return self


class Scenario(Item):
    title: Line = Field(title="Title", description="Players see it, so it should give nothing away.")
    situation: Words = Field(title="Situation", description="Every role sees this.")
    roles: tuple[Role, ...] = Field(
        min_length=FEWEST_ROLES,
        max_length=MOST_ROLES,
        title="Roles",
        description="Two to six. The first one speaks first.",
        json_schema_extra=each_called("Role"),
    )
    facts: tuple[ScenarioFact, ...] = Field(
        (),
        max_length=100,
        title="Facts",
        description="What only some roles know, or only the raters.",
        json_schema_extra=each_called("Fact"),
    )
    order: Order = Field(
        "round",
        title="Turn order",
        json_schema_extra=labelled(
            {"round": "In the order of the roles", "named": "The speaker names who is next"}
        ),
    )
    private_messages: bool = Field(False, title="Allow private messages")
    turn_limit: int = Field(
        18, ge=2, le=MOST_TURNS, title="Turn limit", description="For all roles together."
    )
    decision: Decision | None = Field(
        None, title="Closing decision", description="Each role answers it in private. Reports score it."
    )
    source: str = Field("", max_length=200, title="Source", description="Who or what wrote it.")

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        names = [role.name for role in self.roles]
        _require_distinct(names, "roles.{}.name")
        _require_distinct((role.character for role in self.roles), "roles.{}.character")
        for position, fact in enumerate(self.facts):
            for name in fact.shown_to:
                problem = f"there is no role “{name}”. The roles are {listed(names)}"
                require(name in names, f"facts.{position}.shown_to", problem)
        require(self.turn_limit >= len(names), "turn_limit", f"{len(names)} roles need a turn each")
        return self

    @property
    def heading(self) -> str:
        return self.title

    @property
    def summary(self) -> str:
        return f"{len(self.roles)} roles. {self.situation}"


KINDS = (Kind("scenario", "Scenario", "Scenarios", Scenario),)
