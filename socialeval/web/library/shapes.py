"""An item's fields as a tree, read from its JSON schema. Forms and the item's page both follow it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import BaseModel

Schema = Mapping[str, Any]
Names = Mapping[str, Mapping[str, str]]
LONGEST_LINE = 200


@dataclass(frozen=True)
class Shape:
    # A JSON schema type, or "optional", which is edited as a list of at most one entry.
    type: str
    title: str
    help: str = ""
    default: Any = None
    # Labels by value.
    choices: Mapping[str, str] | None = None
    one_line: bool = False
    fields: Mapping[str, "Shape"] = field(default_factory=dict)
    entry: "Shape | None" = None
    fewest: int = 0
    most: int | None = None

    def filled(self, value: Any = None) -> Any:
        """The value as a form holds it, with a default or a blank for whatever it lacks."""
        value = self.default if value is None else value
        if self.type == "object":
            given = value if isinstance(value, dict) else {}
            return {name: shape.filled(given.get(name)) for name, shape in self.fields.items()}
        if self.entry and self.type == "optional":
            return [] if value is None else [self.entry.filled(value)]
        if self.entry:
            entries = value if isinstance(value, list) else [None] * self.fewest
            return [self.entry.filled(entry) for entry in entries]
        return bool(value) if self.type == "boolean" else "" if value is None else str(value)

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
        """A form's value as pydantic takes it."""
        if self.type == "object":
            return {name: shape.plain(value[name]) for name, shape in self.fields.items()}
        if self.entry:
            entries = [self.entry.plain(entry) for entry in value]
            return next(iter(entries), None) if self.type == "optional" else entries
        return value


def shape_of(model: type[BaseModel], names: Names) -> Shape:
    """`names` gives the choices of fields that refer to other items."""
    root = model.model_json_schema()

    def read(schema: Schema, title: str = "") -> Shape:
        if "$ref" in schema:
            target = root["$defs"][schema["$ref"].rpartition("/")[2]]
            # A class's docstring is written for programmers.
            schema = {**target, "description": "", **schema}
        title = title or schema.get("title", "")
        shape = Shape(
            schema.get("type", "optional"), title, schema.get("description", ""), schema.get("default")
        )
        if "anyOf" in schema:
            present = next(option for option in schema["anyOf"] if option.get("type") != "null")
            return replace(shape, entry=read(present, title), most=1)
        if shape.type == "array":
            entry = read(schema["items"], title)
            return replace(shape, entry=entry, fewest=schema.get("minItems", 0), most=schema.get("maxItems"))
        if shape.type == "object":
            return replace(shape, fields={name: read(own) for name, own in schema["properties"].items()})
        one_line = schema.get("maxLength", LONGEST_LINE + 1) <= LONGEST_LINE
        return replace(shape, choices=_choices(schema, names), one_line=one_line)

    return read(root)


def _choices(schema: Schema, names: Names) -> Mapping[str, str] | None:
    if "refers_to" in schema:
        return dict(sorted(names[schema["refers_to"]].items(), key=lambda named: named[1].casefold()))
    if "enum" not in schema:
        return None
    labels = schema.get("labels", {})
    return {str(v): labels.get(v) or str(v).replace("_", " ").capitalize() or "None" for v in schema["enum"]}


@dataclass(frozen=True, slots=True)
class Shown:
    label: str
    text: str = ""
    parts: tuple["Shown", ...] = ()


def shown(shape: Shape, value: Any, label: str = "") -> Shown:
    """A filled value for reading, without what is empty."""
    label = label or shape.title
    if shape.entry and shape.type == "optional":
        return shown(shape.entry, value[0], label) if value else Shown(label)
    if shape.entry:
        parts = [shown(shape.entry, entry, str(number)) for number, entry in enumerate(value, 1)]
    elif shape.type == "object":
        parts = [shown(own, value[name]) for name, own in shape.fields.items()]
    elif shape.type == "boolean":
        return Shown(label, "Yes" if value else "")
    else:
        return Shown(label, value and (shape.choices or {}).get(value, value))
    return Shown(label, parts=tuple(part for part in parts if part.text or part.parts))
