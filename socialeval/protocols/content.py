"""What a protocol's library holds: scenarios, characters, and whatever else its tasks are made from."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

from pydantic import Field, JsonValue

from socialeval.common.errors import UserError
from socialeval.common.paths import FIXTURES
from socialeval.protocols.state import Frozen


class Item(Frozen):
    """Validated content. The editor's form and a drafting model's schema follow from its fields."""

    id: str = Field(min_length=1, max_length=200)

    @property
    def heading(self) -> str:
        return self.id

    @property
    def summary(self) -> str:
        return ""


ItemT = TypeVar("ItemT", bound=Item)


def refers_to(kind: str) -> dict[str, JsonValue]:
    """The `json_schema_extra` of a field that holds another item's id. The editor offers a menu for it."""
    return {"refers_to": kind}


def each_called(title: str) -> dict[str, JsonValue]:
    """For a list. The editor then says "Role 2" and "Add role"."""
    return {"each_called": title}


def names_in(field: str) -> dict[str, JsonValue]:
    """For a list that holds the `name` of some entries of the item's `field`. It gets tick boxes."""
    return {"names_in": field}


@dataclass(frozen=True, slots=True)
class Kind:
    """One kind of item. A protocol's first kind is its scenarios, and has the key "scenario"."""

    key: str
    title: str
    plural: str
    item: type[Item]


class Library:
    def __init__(self, items: Iterable[Item] = ()) -> None:
        """A later item replaces an earlier one of its type and id."""
        self._items: dict[type[Item], dict[str, Item]] = {}
        for item in items:
            self.add(item)

    def add(self, item: Item) -> None:
        self._items.setdefault(type(item), {})[item.id] = item

    def remove(self, item_type: type[Item], key: str) -> None:
        self._items.get(item_type, {}).pop(key, None)

    def of(self, item_type: type[ItemT]) -> Mapping[str, ItemT]:
        return self._items.get(item_type, {})  # type: ignore[return-value]


def bundled(protocol: str, kind: Kind) -> tuple[Item, ...]:
    """The items in socialeval's own `fixtures/<protocol>`."""
    return items_in(FIXTURES / protocol, kind)


@cache
def items_in(folder: Path, kind: Kind) -> tuple[Item, ...]:
    """The items in `<folder>/<kind>/*.json`. A file holds one item or a list of them."""
    items: list[Item] = []
    for path in sorted((folder / kind.key).glob("*.json")):
        try:
            found = json.loads(path.read_bytes())
            items += map(kind.item.model_validate, found if isinstance(found, list) else [found])
        except ValueError as error:
            raise UserError(f"{path}: {error}") from error
    return tuple(items)
