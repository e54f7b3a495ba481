"""Having a model draft library items, in steps that can be resumed from their stored results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from socialeval.protocols.content import Item
from socialeval.protocols.moves import Ending
from socialeval.protocols.prompts import Message
from socialeval.protocols.tasks import Task


@dataclass(frozen=True, slots=True)
class Ask:
    """Ask the model. The step's result is its reply."""

    title: str
    messages: list[Message]
    reply: type[BaseModel]
    # Raises ValueError to have the model asked again.
    check: Callable[[BaseModel], None] | None = None


@dataclass(frozen=True, slots=True)
class Trial:
    """Play a task with the model in every seat. The step's result is the ending."""

    title: str
    task: Task


@dataclass(frozen=True, slots=True)
class Drafted:
    """The finished items, for the researcher to review before they are used."""

    items: tuple[Item, ...]
    note: str = ""


@dataclass(frozen=True, slots=True)
class Drafter:
    key: str
    title: str
    # What the researcher is asked to write.
    seed_label: str
    # From the seed text and the results so far. Items' ids are made unique when they are stored.
    next_step: Callable[[str, Sequence[BaseModel | Ending]], Ask | Trial | Drafted]
