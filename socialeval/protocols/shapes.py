"""A pydantic model's fields as a tree, from which the forms for moves, items and options are built."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

Schema = Mapping[str, Any]
# By kind of item, the headings by id.
Names = Mapping[str, Mapping[str, str]]
LONGEST_LINE = 200


class Choice(NamedTuple):
    value: Any
    label: str


@dataclass(frozen=True)
class Shape:
    # "optional" is its entry or nothing. "json" is whatever has no control, such as a dict or a union.
    type: Literal["string", "integer", "number", "boolean", "array", "object", "optional", "json"]
    title: str
    help: str = ""
    default: Any = None
    # By the text that a form posts for each.
    choices: Mapping[str, Choice] | None = None
    # The author's wording for some values, by their text.
    labels: Mapping[str, str] = field(default_factory=dict)
    model_only: bool = False
    one_line: bool = False
    # A number's bounds.
    low: float | None = None
    high: float | None = None
    step: float | None = None
    fields: Mapping[str, "Shape"] = field(default_factory=dict)
    entry: "Shape | None" = None
    fewest: int = 0
    most: int | None = None
    # The item's list whose entries this list names.
    names_in: str = ""
    # What one entry of this list is called.
    each_called: str = ""

    @property
    def present(self) -> "Shape":
        """The shape of the value when there is one."""
        return self.entry if self.entry and self.type == "optional" else self

    def filled(self, value: Any = None) -> Any:
        """A JSON value as a form holds it, with a default or a blank for whatever it lacks."""
        value = self.default if value is None else value
        if self.type == "object":
            given = value if isinstance(value, dict) else {}
            return {name: shape.filled(given.get(name)) for name, shape in self.fields.items()}
        if self.entry and self.type == "optional":
            return [] if value is None else [self.entry.filled(value)]
        if self.entry:
            entries = value if isinstance(value, list) else [None] * self.fewest
            return [self.entry.filled(entry) for entry in entries]
        if self.type == "boolean":
            return bool(value)
        if value is None:
            return ""
        return json.dumps(value, ensure_ascii=False) if self.type == "json" else str(value)

    def posted(self, data: Mapping[str, Any], path: str) -> Any:
        """The value in a posted form. Each entry of a list is marked by a field `PATH:entry`."""
        if self.type == "object":
            return {name: shape.posted(data, f"{path}.{name}") for name, shape in self.fields.items()}
        if self.entry:
            entries: list[Any] = []
            while f"{path}.{len(entries)}:entry" in data:
                entries.append(self.entry.posted(data, f"{path}.{len(entries)}"))
            return entries
        return path in data if self.type == "boolean" else data.get(path, "").replace("\r\n", "\n")

    def plain(self, value: Any) -> Any:
        """A form's value as pydantic takes it. What makes no sense is left for pydantic to refuse."""
        if self.type == "object":
            return {name: shape.plain(value[name]) for name, shape in self.fields.items()}
        if self.entry:
            entries = [self.entry.plain(entry) for entry in value]
            return next(iter(entries), None) if self.type == "optional" else entries
        if self.choices and value in self.choices:
            return self.choices[value].value
        return read_json(value) if self.type == "json" else value


def read_json(text: str) -> Any:
    """Other text stays as it is, since a union may allow it."""
    try:
        return json.loads(text or "null")
    except (ValueError, RecursionError):
        return text


def shape_of(model: type[BaseModel], names: Names | None = None) -> Shape:
    """`names` gives the choices of fields that refer to other items."""
    root = model.model_json_schema()

    def read(schema: Schema, title: str, within: tuple[str, ...]) -> Shape:
        if reference := schema.get("$ref"):
            # A model that contains itself would make an endless form.
            target = {} if reference in within else root["$defs"][reference.rpartition("/")[2]]
            # A class's docstring is written for programmers.
            schema, within = {**target, "description": "", **schema}, (*within, reference)
        shape = Shape(
            "json",
            title,
            schema.get("description", ""),
            schema.get("default"),
            labels=schema.get("labels", {}),
            model_only=bool(schema.get("model_only")),
            names_in=schema.get("names_in", ""),
            each_called=schema.get("each_called", ""),
        )
        # These are written on the field, but concern each of its entries.
        handed_down = {key: schema[key] for key in ("labels", "refers_to") if key in schema}
        kind = schema.get("type")
        present = [option for option in schema.get("anyOf", ()) if option.get("type") != "null"]
        if len(present) < len(schema.get("anyOf", ())):
            entry = present[0] if len(present) == 1 else {"anyOf": present}
            return replace(
                shape, type="optional", entry=read({**entry, **handed_down}, title, within), most=1
            )
        if kind == "array" and "items" in schema:
            each = read({**schema["items"], **handed_down}, title, within)
            fewest, most = schema.get("minItems", 0), schema.get("maxItems")
            return replace(shape, type="array", entry=each, fewest=fewest, most=most)
        if kind == "object" and "properties" in schema:
            fields = {
                name: read(own, own.get("title") or _words(name), within)
                for name, own in schema["properties"].items()
            }
            return replace(shape, type="object", fields=fields)
        if (choices := _choices(schema, names)) is not None:
            return replace(shape, type="integer" if kind == "integer" else "string", choices=choices)
        if kind in ("integer", "number"):
            low, high = _bounds(schema)
            return replace(shape, type=kind, low=low, high=high, step=schema.get("multipleOf"))
        if kind in ("string", "boolean"):
            return replace(shape, type=kind, one_line=schema.get("maxLength", math.inf) <= LONGEST_LINE)
        return shape

    return read(root, root.get("title", model.__name__), ())


def _choices(schema: Schema, names: Names | None) -> dict[str, Choice] | None:
    if "refers_to" in schema and names is not None:
        named = sorted(names[schema["refers_to"]].items(), key=lambda pair: pair[1].casefold())
        none = [("", "None")] if schema.get("default") == "" else []
        return {key: Choice(key, heading) for key, heading in [*none, *named]}
    if "enum" not in schema and "const" not in schema:
        return None
    values = schema["enum"] if "enum" in schema else [schema["const"]]
    texts = {"" if value is None else str(value): value for value in values}
    labels = schema.get("labels", {})
    return {text: Choice(value, labels.get(text) or _words(text) or "None") for text, value in texts.items()}


def _bounds(schema: Schema) -> tuple[float | None, float | None]:
    """Inclusive. For a whole number they are the first and last value allowed."""
    low, high = schema.get("minimum"), schema.get("maximum")
    if schema["type"] == "number":
        return low, high
    step = int(schema.get("multipleOf", 1)) or 1
    if "exclusiveMinimum" in schema:
        low = math.floor(schema["exclusiveMinimum"]) + 1
    if "exclusiveMaximum" in schema:
        high = math.ceil(schema["exclusiveMaximum"]) - 1
    return (
        None if low is None else -int(-low // step) * step,
        None if high is None else int(high // step) * step,
    )


def _words(name: str) -> str:
    return name.replace("_", " ").capitalize() if name.islower() else name
