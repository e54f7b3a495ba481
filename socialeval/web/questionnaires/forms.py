"""The rubric editor, with what a questionnaire adds to it."""

from collections.abc import Collection, Iterable
from typing import Any

from django import forms
from django.http import QueryDict

from socialeval.common.errors import UserError
from socialeval.protocols.rating.questionnaires import GROUPS, WHEN, Question, Questionnaire, are_comparable
from socialeval.protocols.rubrics import Rubric, Scale
from socialeval.web.rubrics.forms import KINDS, Editor, RubricForm, ScaleForm

ABOUT = {
    "episode": "The conversation as a whole",
    "self": "The player’s own seat",
    "others": "Each other seat",
    "everyone": "Every seat, their own too",
}
QUESTION_KINDS = {**{key: title for key, title in KINDS.items() if key != "preference"}, "text": "Free text"}


class QuestionnaireForm(RubricForm):
    when = forms.ChoiceField(label="When it is asked", choices=list(WHEN.items()), initial="episode")
    groups = forms.MultipleChoiceField(
        label="Who is asked",
        choices=list(GROUPS.items()),
        initial=["guests", "workers"],
        widget=forms.CheckboxSelectMultiple,
    )

    def __init__(self, data: QueryDict | None, initial: dict[str, Any], *, fixed_key: bool) -> None:
        super().__init__(data, initial, fixed_key=fixed_key)
        for name in ("turn_by_turn", "judge_repeats", "totals"):
            del self.fields[name]
        self.fields["guidelines"].label, self.fields["guidelines"].help_text = "Introduction", ""
        self.fields["title"].help_text = "Those who answer see it."
        # Answers about a person and about an episode can't be versions of each other.
        self.fields["when"].disabled = fixed_key

    def clean(self) -> None:
        if self.cleaned_data.get("when") == "episode" and "annotators" in self.cleaned_data.get("groups", ()):
            self.add_error("groups", "Annotators play no episode. Ask them before a visit or at its end.")

    def content(self, base: Rubric | None) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in ("key", "title", "guidelines", "protocol")}


class QuestionForm(ScaleForm):
    kind = forms.ChoiceField(choices=list(QUESTION_KINDS.items()))
    about = forms.ChoiceField(choices=list(ABOUT.items()))
    optional = forms.BooleanField(label="It may be left blank", required=False)
    expected = forms.CharField(
        label="Right answer, for an attention check",
        required=False,
        help_text="Any other answer is flagged for you, and turns nobody away. Put “;” between labels.",
    )
    compared_with = forms.CharField(
        label="Also compare with judges’ scale",
        required=False,
        help_text="The key of a scale with the same range in another rubric, such as “goal”.",
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for name in ("lower_is_better", "per", "rationale", "examples"):
            del self.fields[name]
        self.fields["title"].help_text = "Its name in reports. Those who answer see only the question."
        self.fields["categories"].help_text = "One a line: “name”, or “name | explanation”."
        self.fields["labels"].help_text = "One a line: “title”, or “title | explanation”."
        self.fields["remove"].label = "Remove this question"

    def scale_data(self) -> dict[str, Any]:
        given = {name: value for name, value in self.cleaned_data.items() if name in ScaleForm.base_fields}
        per = "episode" if self.cleaned_data["about"] == "episode" else "seat"
        given |= {"per": per, "rationale": "optional", "examples": ""}
        if given["kind"] == "text":
            given |= {"kind": "yes_no", "anchors": "", "not_applicable": ""}
        return given if per == "seat" else given | {"seats": ""}

    def as_question(self, scale: Scale, others: Iterable[Rubric]) -> Question:
        """Errors go on the fields that they concern."""
        given = self.cleaned_data
        own = {name: given[name] for name in ("about", "optional", "expected", "compared_with")}
        if given["kind"] == "text":
            scale = Scale(**scale.model_dump(include={"key", "title", "question", "per", "seats"}))
        question = Question(scale=scale, free_text=given["kind"] == "text", **own)
        if question.expected:
            try:
                question.right_answer()
            except UserError as error:
                self.add_error("expected", f"Nobody could give this answer. {error}")
        if not question.is_rating or scale.labels:
            return question.model_copy(update={"compared_with": ""})
        named = [s for rubric in others for s in rubric.stored_scales if s.key == question.compared_with]
        [stored] = Rubric(key="one", title="", scales=(scale,)).stored_scales
        if question.compared_with and not any(are_comparable(stored, other) for other in named):
            differs = "That scale has another range or kind, or is asked of other things."
            self.add_error("compared_with", differs if named else "No rubric has a scale with this key.")
        return question


class QuestionnaireEditor(Editor):
    noun, part = "questionnaire", "question"
    heading_form, scale_form = QuestionnaireForm, QuestionForm
    shape = ("kind", "about", "low", "high")
    without_scales = "A questionnaire needs a question, with a title."
    key_taken = "A rubric or a questionnaire already has the key “{}”."

    def __init__(
        self, data: QueryDict | None, start: Questionnaire | None, taken: Collection[str] | None
    ) -> None:
        self.start = start
        scales = tuple(question.scale for question in start.questions) if start else ()
        base = Rubric(key=start.key, title=start.title, scales=scales) if start else None
        super().__init__(data, base, taken)

    def initial_heading(self) -> dict[str, Any]:
        return {**self.start.model_dump(), "guidelines": self.start.introduction} if self.start else {}

    def initial_scales(self) -> list[dict[str, Any]]:
        return [
            question.model_dump()
            | ScaleForm.initial_for(question.scale)
            | ({"kind": "text", "level": "", "low": 1, "high": 5} if question.free_text else {})
            for question in (self.start.questions if self.start else ())
        ] or [{}]

    def questionnaire(self, others: Collection[Rubric]) -> Questionnaire | None:
        """None if there are errors. `others` are the rubrics whose scales a question may be compared with."""
        if self.form["when"].value() != "episode":
            for form in self.scales:
                if form.is_valid():
                    form.cleaned_data |= {"about": "episode", "compared_with": ""}
        if (rubric := self.wording()) is None:
            return None
        others = [other for other in others if other.key != rubric.key]
        questions = tuple(
            form.as_question(scale, others)
            for form, scale in zip(self.scales, rubric.scales, strict=True)
            if isinstance(form, QuestionForm)
        )
        if any(form.errors for form in self.scales):
            return None
        return Questionnaire(
            key=rubric.key,
            title=rubric.title,
            introduction=rubric.guidelines,
            when=self.form.cleaned_data["when"],
            groups=self.form.cleaned_data["groups"],
            protocol=rubric.protocol,
            questions=questions,
        )
