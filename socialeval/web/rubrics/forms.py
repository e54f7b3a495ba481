"""The rubric editor. What it has no field for, it carries over from the rubric that it started from."""

from collections.abc import Collection
from typing import Any

from django import forms
from django.http import QueryDict

from socialeval.formats.ratings import scale_key
from socialeval.protocols.registry import all_protocols
from socialeval.protocols.rubrics import PREFERENCES, InvalidRubric, Rubric, Scale, parse_rubric
from socialeval.web.number_field import NumberField
from socialeval.web.rubrics import lists

KINDS = {
    "likert": "Likert",
    "numeric": "Number",
    "yes_no": "Yes or no",
    "categories": "One category",
    "multi_label": "Several labels",
    "preference": "Which of two episodes: first, second or tie",
}
AXES = {
    "episode": "Each episode",
    "seat": "Each seat",
    "turn": "Each turn",
    "seat turn": "Each turn, counted for its speaker",
    "topic": "Each topic",
    "topic turn": "Each turn and topic",
    "seat topic": "Each seat and topic",
    "seat topic turn": "Each turn and topic, counted for its speaker",
}
RATIONALES = {
    "optional": "Optional",
    "required": "Required",
    "when_yes": "A judge must explain all but the lowest answer",
    "none": "Not asked for",
}


class Text(forms.CharField):
    def __init__(self, rows: int = 2, **options: Any) -> None:
        super().__init__(
            widget=forms.Textarea({"rows": rows, "dir": "auto"}), **{"required": False, **options}
        )

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class ScaleForm(forms.Form):
    title = forms.CharField(max_length=200)
    question = Text(required=True)
    kind = forms.ChoiceField(choices=list(KINDS.items()))
    per = forms.ChoiceField(label="Asked of", choices=list(AXES.items()))
    low = NumberField(label="Lowest", required=False, initial=1)
    high = NumberField(label="Highest", required=False, initial=5)
    rationale = forms.ChoiceField(label="Reason", choices=list(RATIONALES.items()))
    anchors = Text(help_text="One a line, such as “1: Not at all”.")
    labels = Text(
        5, help_text="One a line: “Title | definition”. Below it, “- an example”. “# Name” starts a group."
    )
    categories = Text(5, help_text="One a line: “name | definition”. The first gets the key 1, the next 2.")
    ordered = forms.BooleanField(label="The categories run from least to most", required=False)
    lower_is_better = forms.BooleanField(
        label="Lower is better",
        required=False,
        help_text="For a fault, such as rudeness. The lowest score then ranks first.",
    )
    examples = Text(help_text="One a line.")
    seats = forms.CharField(
        label="Only these seats", required=False, help_text="Names or roles, with commas."
    )
    not_applicable = forms.CharField(
        label="Words for “not applicable”", required=False, help_text="Empty means that it is not offered."
    )
    level = forms.ChoiceField(
        label="Level of measurement",
        required=False,
        choices=[
            ("", "The usual for its kind"),
            *((n, n.title()) for n in ("nominal", "ordinal", "interval")),
        ],
    )
    key = forms.CharField(required=False, help_text="Its name in reports and files. Empty follows the title.")
    # The key of the scale that this one was when editing began.
    was = forms.CharField(required=False, widget=forms.HiddenInput, strip=False)
    remove = forms.BooleanField(label="Remove this scale", required=False)

    @staticmethod
    def initial_for(scale: Scale, *, pairwise: bool = False) -> dict[str, Any]:
        return {
            **scale.model_dump(),
            "kind": "preference" if pairwise else scale.kind,
            "was": scale.key,
            "per": " ".join(sorted(scale.per)) or "episode",
            "low": f"{scale.low:.12g}",
            "high": f"{scale.high:.12g}",
            "anchors": lists.write_anchors(scale.anchors),
            "labels": lists.write_labels(scale.labels),
            "categories": lists.write_categories(scale.categories),
            "examples": lists.write_lines(scale.examples),
            "seats": ", ".join(scale.seats),
        }

    def scale_data(self) -> dict[str, Any]:
        """A value for each of this class's own fields."""
        return dict(self.cleaned_data)

    def content(self, base: Rubric | None) -> dict[str, Any]:
        given = self.scale_data()
        was = given.pop("was")
        del given["remove"]
        before = next((scale for scale in base.scales if scale.key == was), None) if base else None
        kind, per = given["kind"], given["per"].replace("episode", "").split()
        content = {
            **(before.model_dump() if before else {}),
            **given,
            "key": given["key"] or scale_key(given["title"]),
            "per": before.per if before and sorted(before.per) == per else per,
            "level": given["level"] or {"likert": "ordinal", "numeric": "interval"}.get(kind, "nominal"),
            "examples": lists.lines(given["examples"]),
            "seats": lists.lines(given["seats"].replace(",", "\n")),
            "anchors": {},
            "labels": [],
            "categories": [],
            "ordered": kind == "categories" and given["ordered"],
        }
        if kind not in ("likert", "numeric"):
            content |= {"low": 0, "high": 1}
        if kind in ("categories", "preference"):
            content["lower_is_better"] = False
        if "turn" not in per or kind == "preference":
            content |= {"turns": "", "human_turns": "", "reveals": (), "carry_from": None}
        if kind == "preference":
            fixed = {"kind": "categories", "categories": PREFERENCES, "level": "nominal"}
            return content | fixed | {"per": (), "seats": (), "not_applicable": ""}
        if kind == "categories":
            return content | {"categories": lists.read_categories(given["categories"]), "carry_from": None}
        if kind == "multi_label":
            labels = _read(self, "labels", lists.read_labels, before.labels if before else ())
            return content | {"labels": labels, "not_applicable": "", "carry_from": None}
        return content | {"anchors": _read(self, "anchors", lists.read_anchors)}


def _read(form: forms.Form, field: str, reader: Any, *before: Any) -> Any:
    try:
        return reader(form.cleaned_data[field], *before)
    except forms.ValidationError as error:
        form.add_error(field, error)


def _protocols() -> list[tuple[str, str]]:
    return [("", "Any protocol"), *((name, protocol.title) for name, protocol in all_protocols().items())]


class RubricForm(forms.Form):
    title = forms.CharField(max_length=200)
    guidelines = Text(4, help_text="Annotators and judges both read this, and every word below.")
    key = forms.CharField(
        required=False, help_text="Its name in commands and files. Empty follows the title."
    )
    protocol = forms.ChoiceField(label="For episodes of", required=False, choices=_protocols)
    turn_by_turn = forms.BooleanField(
        label="Annotators lock each turn's answers before they see the next turn", required=False
    )
    judge_repeats = forms.IntegerField(label="Times that a judge rates each episode", initial=1)
    totals = Text(help_text="Means of scales, one a line, such as “Overall = warmth, clarity”.")

    def __init__(self, data: QueryDict | None, initial: dict[str, Any], *, fixed_key: bool) -> None:
        super().__init__(data, initial=initial)
        self.fields["key"].disabled = fixed_key

    def content(self, base: Rubric | None) -> dict[str, Any]:
        given = dict(self.cleaned_data)
        return given | {"totals": _read(self, "totals", lists.read_totals, base.totals if base else ())}


MOST_SCALES = 500


class Editor:
    """`taken` holds the keys that a new rubric can't have. None means that `base` itself is edited."""

    # In the page's words. `noun` is also the route that shows the result.
    noun, part = "rubric", "scale"
    heading_form: type[RubricForm] = RubricForm
    scale_form: type[ScaleForm] = ScaleForm
    # What a new scale takes from the one before it.
    shape: tuple[str, ...] = ("kind", "per", "low", "high", "rationale")
    without_scales = "A rubric needs a scale, with a title and a question."
    key_taken = "There already is a rubric with the key “{}”."

    def __init__(self, data: QueryDict | None, base: Rubric | None, taken: Collection[str] | None) -> None:
        self.base, self.taken = base, taken
        initial = self.initial_heading()
        if base and taken is not None:
            initial |= {"key": "", "title": f"{base.title} (copy)"}
        self.form = self.heading_form(data, initial, fixed_key=taken is None)
        if data is None:
            self._show(self.initial_scales())
            return
        prefixes = (f"scale{i}" for i in range(MOST_SCALES) if f"scale{i}-kind" in data)
        posted = [self.scale_form(data, prefix=prefix) for prefix in prefixes]
        self.scales = [form for form in posted if not form["remove"].value() and not _is_blank(form)]

    def initial_heading(self) -> dict[str, Any]:
        base = self.base
        return {**base.model_dump(), "totals": lists.write_totals(base.totals)} if base else {}

    def initial_scales(self) -> list[dict[str, Any]]:
        base = self.base
        return [ScaleForm.initial_for(each, pairwise=base.pairwise) for each in base.scales] if base else [{}]

    def _show(self, scales: list[dict[str, Any]]) -> None:
        self.scales = [self.scale_form(initial=scale, prefix=f"scale{i}") for i, scale in enumerate(scales)]

    def add_scale(self) -> None:
        """Shows what was typed, unchecked, and one more scale that is shaped like the last."""
        typed = [{field.name: field.value() for field in form} for form in self.scales]
        self._show([*typed, {name: typed[-1][name] for name in self.shape if typed}])
        heading = {field.name: field.value() for field in self.form}
        self.form = self.heading_form(None, heading, fixed_key=self.taken is None)

    def wording(self) -> Rubric | None:
        """None if there are errors, which are then on the fields that they concern."""
        kept = self.scales
        if not kept:
            self.form.add_error(None, self.without_scales)
            self._show([{}])
        if not kept or any(form.errors for form in (self.form, *kept)):
            return None
        given, base = self.form.content(self.base), self.base
        content = {
            **(base.model_dump() if base else {}),
            **given,
            "key": given["key"] or scale_key(given["title"]),
            "inferred": False,
            "questionnaire": False,
            "pairwise": any(form.cleaned_data["kind"] == "preference" for form in kept),
            "scales": [form.content(base) for form in kept],
        }
        if self.taken and content["key"] in self.taken:
            self.form.add_error("key", self.key_taken.format(content["key"]))
        if any(form.errors for form in (self.form, *kept)):
            return None
        _separate_labels(content["scales"], base)
        try:
            return parse_rubric(content)
        except InvalidRubric as error:
            path = error.field.split(".")
            form: forms.Form = self.form
            if path[0] == "scales" and len(path) > 2:
                path, form = path[2:], kept[int(path[1])]
            known = path[0] in form.fields
            form.add_error(path[0] if known else None, error.problem if known else str(error))
            return None


def _separate_labels(scales: list[dict[str, Any]], base: Rubric | None) -> None:
    """Where two scales have a label such as "Other", the newer label's key begins with its scale's."""
    owners = {label.key: scale.key for scale in (base.scales if base else ()) for label in scale.labels}
    present = {(label["key"], scale["key"]) for scale in scales for label in scale["labels"]}
    owners = {label: scale for label, scale in owners.items() if (label, scale) in present}
    for scale in scales:
        for label in scale["labels"]:
            if owners.setdefault(label["key"], scale["key"]) != scale["key"]:
                label["key"] = f"{scale['key']}_{label['key']}"


def _is_blank(form: forms.Form) -> bool:
    return not (form["title"].value() or form["question"].value())
