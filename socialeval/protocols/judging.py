"""How a judge is asked to fill a sheet."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from socialeval.protocols.prompts import Message
from socialeval.protocols.rubrics import Answer, Rubric
from socialeval.protocols.views import View


@dataclass(frozen=True, slots=True)
class JudgeCall:
    messages: list[Message]
    reply: type[BaseModel]
    # Turns a reply into answers, or raises ValueError to have the judge asked again.
    read: Callable[[Any], list[Answer]]


@dataclass(frozen=True, slots=True)
class JudgeMethod:
    """One way to judge. Together its calls answer every slot of the sheet."""

    key: str
    title: str
    # Changes when the prompts do, which makes a new rater.
    version: str
    # The last argument is the researcher's added instructions.
    calls: Callable[[Rubric, View, str], list[JudgeCall]]
