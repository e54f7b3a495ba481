"""A protocol's options as a form."""

from collections.abc import Sequence
from typing import Any, Self

from django import forms
from django.http import QueryDict
from django.utils.text import Truncator

from socialeval.protocols.content import Library
from socialeval.protocols.interface import PlayableProtocol
from socialeval.protocols.tasks import Options
from socialeval.runs.options import BadOption, OptionField, option_fields, read_options
from socialeval.web.number_field import NumberField


class OptionsForm(forms.Form):
    prefix = "option"
    # Set once the form is valid.
    chosen: Options

    def __init__(self, protocol: PlayableProtocol, data: Any, initial: dict[str, Any] | None = None) -> None:
        super().__init__(data)
        self.protocol = protocol
        for option in option_fields(protocol):
            self.fields[option.key] = _field(option, (initial or {}).get(option.key, option.default))

    @classmethod
    def in_address(cls, protocol: PlayableProtocol, query: QueryDict) -> Self:
        """Bound only if the address holds options. Every protocol has a seed."""
        return cls(protocol, query if f"{cls.prefix}-seed" in query else None)

    def offer_sets(self, library: Library) -> None:
        """So that nobody has to know the sets' names."""
        if sets := self.protocol.options.set_choices(library):
            field = self["set"]
            given = field.value() or ""
            field.field.widget = forms.Select(choices=list({**sets, given: sets.get(given, given)}.items()))
            field.help_text = ""

    def clean(self) -> None:
        try:
            given = self.cleaned_data
            changed = {
                o.key: given[o.key]
                for o in option_fields(self.protocol)
                if given.get(o.key, o.default) != o.default
            }
            self.chosen = read_options(self.protocol, given | self.protocol.options.implied(changed))
        except BadOption as error:
            self.add_error(error.key or None, error.problem)


def scenario_ticks(protocol: PlayableProtocol, library: Library, chosen: Sequence[str]) -> forms.Field:
    """So that nobody has to know the scenarios' ids."""
    scenarios = library.of(protocol.kinds[0].item) if protocol.kinds else {}
    return forms.MultipleChoiceField(
        label="Scenarios",
        choices=[(key, Truncator(scenario.heading).chars(160)) for key, scenario in scenarios.items()],
        initial=list(chosen),
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )


def _field(option: OptionField, initial: Any) -> forms.Field:
    shape, kind = option.shape, option.shape.present.type
    optional = shape.type == "optional"
    shared: dict[str, Any] = {"label": shape.title, "help_text": shape.help, "initial": initial}
    choices = [(choice, option.each.labels.get(choice, choice)) for choice in option.choices]
    if choices and option.is_list:
        ticks = forms.CheckboxSelectMultiple
        return forms.MultipleChoiceField(choices=choices, required=False, widget=ticks, **shared)
    if choices:
        choices = [("", "None"), *choices] if optional else choices
        return forms.ChoiceField(choices=choices, required="" not in dict(choices), **shared)
    if kind == "boolean":
        return (forms.NullBooleanField if optional else forms.BooleanField)(required=False, **shared)
    if kind in ("integer", "number"):
        return (forms.IntegerField if kind == "integer" else NumberField)(required=not optional, **shared)
    shared["initial"] = option.text(initial)
    return forms.CharField(required=False, **shared)
