"""The editor of any item: a control for each value, and buttons that add to and remove from lists."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django import forms
from django.utils.text import slugify
from pydantic import ValidationError

from socialeval.common.validation import field_errors
from socialeval.protocols.content import Item
from socialeval.protocols.shapes import Shape, shape_of
from socialeval.web.library.tabs import LibraryTab
from socialeval.web.library.ticks import Ticks

ROOT = "item"
ID = f"{ROOT}.id"
PROBLEMS = {
    "string_too_short": "Fill this in.",
    "literal_error": "Choose one.",
    "int_parsing": "Give a whole number.",
}


@dataclass
class FormPart:
    """A control, a record of parts, or a list of them."""

    path: str
    title: str
    shape: Shape
    control: forms.BoundField | None = None
    parts: list["FormPart"] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    @property
    def can_add(self) -> bool:
        return self.shape.most is None or len(self.parts) < self.shape.most

    @property
    def add_label(self) -> str:
        called = self.title if self.shape.type == "optional" else self.shape.each_called
        return f"Add {called.lower()}" if called else f"Add to {self.title}"

    @property
    def can_remove(self) -> bool:
        return len(self.parts) > self.shape.fewest


class Problem(NamedTuple):
    anchor: str
    title: str
    message: str


class ItemForm(forms.Form):
    """Django draws the controls; the item's own class decides what is valid."""

    def __init__(self, library_tab: LibraryTab, body: Any, posted: Any, *, key: str = "") -> None:
        """Starts from what was posted, or else from `body`. With `key` the id can't be changed."""
        super().__init__({})
        self._library_tab, self._key = library_tab, key
        self._shape = shape_of(library_tab.kind.item, library_tab.names)
        self._values = self._shape.posted(posted, ROOT) if posted else self._shape.filled(body)
        self._add, self._remove = posted.get("add-entry", ""), posted.get("remove-entry", "")
        self.wants_saving = bool(posted) and not (self._add or self._remove)
        self._ticks = Ticks(self._shape, self._values, ROOT)
        if posted:
            self._ticks.read_posted(posted, self._remove)
        else:
            self._ticks.read_names()
        self._parts: dict[str, FormPart] = {}
        self._focus = ""
        self.root = self._part(self._shape, self._values, ROOT, library_tab.kind.title)
        self.root.parts.remove(self._parts[ID])
        if not key:
            self.root.parts.append(self._parts[ID])
            self.fields[ID].help_text = "Its name in files and reports. Leave it empty to have one made."

    @property
    def has_own_id(self) -> bool:
        return bool(self._values["id"].strip())

    @property
    def problems(self) -> list[Problem]:
        """Every error below the top, since most of a long form is off the screen."""
        return [
            Problem(
                part.control.auto_id if part.control is not None else path, self._named(part), str(message)
            )
            for path, part in self._parts.items()
            for message in (part.errors if part.control is None else part.control.errors)
            if part is not self.root
        ]

    def _named(self, part: FormPart) -> str:
        """With the group that it stands in, since several may have a field of its title."""
        group = self._parts[part.path.rpartition(".")[0]]
        return part.title if group is self.root or group.shape.entry else f"{group.title}, {part.title}"

    def item(self) -> Item | None:
        """The valid item, or None with each error put beside its field."""
        values = self._shape.plain(self._ticks.with_names())
        values["id"] = self._key or values["id"].strip() or self._library_tab.kind.key
        if not self.is_valid():
            return None
        try:
            item = self._library_tab.kind.item.model_validate(values)
        except ValidationError as error:
            for each in field_errors(error):
                self._report(each.place, PROBLEMS.get(each.kind, each.message))
            return None
        if self._key or self.has_own_id:
            return item
        return item.model_copy(update={"id": slugify(item.heading, allow_unicode=True)[:60] or item.id})

    def _report(self, place: tuple[int | str, ...], message: str) -> None:
        part = self.root
        for step in place:
            part = part.parts[0] if part.shape.type == "optional" else part
            part = self._parts.get(f"{part.path}.{step}", part)
        message = message.removesuffix(".")
        message = f"{message[:1].upper()}{message[1:]}."
        if part.control is None:
            part.errors.append(message)
        else:
            self.add_error(part.path, message)

    def _part(self, shape: Shape, value: Any, path: str, title: str) -> FormPart:
        part = self._parts[path] = FormPart(path, title, shape)
        if shape.type == "object":
            part.parts = [self._part(s, value[n], f"{path}.{n}", s.title) for n, s in shape.fields.items()]
        elif shape.names_in:
            self.fields[path] = forms.MultipleChoiceField(
                label=title,
                help_text=shape.help,
                required=False,
                choices=self._ticks.choices(shape),
                widget=forms.CheckboxSelectMultiple({"class": "ticks"}),
            )
            self.data[path] = value  # type: ignore[index]
            part.control = self[path]
        elif entry := shape.entry:
            self._resize(entry, value, path)
            for index, own in enumerate(value):
                called = shape.each_called or f"{title},"
                numbered = title if shape.type == "optional" else f"{called} {index + 1}"
                part.parts.append(self._part(entry, own, f"{path}.{index}", numbered))
        else:
            self.fields[path] = _control(shape, value, title)
            self.data[path] = value  # type: ignore[index]
            part.control = self[path]
            if self._focus and f"{path}.".startswith(self._focus):
                self.fields[path].widget.attrs["autofocus"], self._focus = True, ""
        return part

    def _resize(self, entry: Shape, entries: list[Any], path: str) -> None:
        if self._add == path:
            self._focus = f"{path}.{len(entries)}."
            entries.append(entry.filled())
        elif self._remove.rpartition(".")[0] == path:
            entries[:] = [kept for index, kept in enumerate(entries) if f"{path}.{index}" != self._remove]


def _control(shape: Shape, value: Any, title: str) -> forms.Field:
    if shape.type == "boolean":
        return forms.BooleanField(label=title, help_text=shape.help, required=False)
    widget: forms.Widget
    if shape.choices is not None:
        unlisted = [] if value in shape.choices else [(value, f"{value} (missing)" if value else "Choose…")]
        widget = forms.Select(choices=[*unlisted, *((text, c.label) for text, c in shape.choices.items())])
    elif shape.type in ("integer", "number"):
        widget = forms.NumberInput({"step": "any"})
    elif shape.one_line and "\n" not in value:
        widget = forms.TextInput({"dir": "auto"})
    else:
        widget = forms.Textarea({"rows": min(12, 1 + len(value) // 80 + value.count("\n"))})
    help_text = f"{shape.help} Write it as JSON.".strip() if shape.type == "json" else shape.help
    return forms.CharField(label=title, help_text=help_text, required=False, widget=widget)
