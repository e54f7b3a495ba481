"""The site's areas, and the menu of a study that they add up to."""

from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Literal, get_args

Group = Literal["", "Collect", "Rate", "Results", "Study"]


@dataclass(frozen=True, slots=True)
class MenuItem:
    """An area lists these as `MENU` in its `urls.py`. The route takes the study's slug alone."""

    group: Group
    position: int
    label: str
    route: str


@cache
def areas() -> list[ModuleType]:
    folders = sorted(path.parent.name for path in Path(__file__).parent.glob("*/urls.py"))
    return [import_module(f"socialeval.web.{folder}.urls") for folder in folders]


@cache
def menu() -> list[MenuItem]:
    items: list[MenuItem] = [item for area in areas() for item in getattr(area, "MENU", ())]
    return sorted(items, key=lambda item: (get_args(Group).index(item.group), item.position))
