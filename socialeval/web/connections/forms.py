from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from socialeval.models.connections import Connection
from socialeval.runs.connections import save_connection

_ESSENTIAL = ["name", "base_url", "model", "key_env", "input_price", "output_price"]
_ADVANCED = ["requests_per_minute", "concurrency", "max_tokens", "timeout", "parameters"]


class ConnectionForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Connection
        fields = _ESSENTIAL + _ADVANCED
        widgets = {"parameters": forms.Textarea({"rows": 2})}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Seats and raters know a model by its name.
        self.fields["name"].disabled = bool(self.instance.id)
        self.fields["base_url"].required = bool(self.instance.base_url) or not self.instance.id

    @property
    def essential(self) -> list[forms.BoundField]:
        return [self[name] for name in _ESSENTIAL]

    @property
    def advanced(self) -> list[forms.BoundField]:
        return [self[name] for name in _ADVANCED]

    def store(self) -> bool:
        try:
            if self.is_valid():
                save_connection(self.instance)
        except ValidationError as error:
            self.add_error(None, error)
        if "key_env" in self.errors:  # It may be the key itself, pasted by mistake, and must not be shown.
            self.data = {name: self.data[name] for name in self.data if name != "key_env"}
        return not self.errors
