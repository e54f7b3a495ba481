"""The tasks that a run would play with given options."""

from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from socialeval.models.studies import Study
from socialeval.protocols.interface import PlayableProtocol
from socialeval.protocols.tasks import Options
from socialeval.runs.options import BadOption, option_fields, read_options
from socialeval.web.access import Request, researcher
from socialeval.web.library.previews import panes, sample
from socialeval.web.library.shelves import Shelf
from socialeval.web.runs.forms import _option_field

TASKS_A_PAGE = 25


class OptionsForm(forms.Form):
    def __init__(self, protocol: PlayableProtocol, query: Any) -> None:
        super().__init__(query if "option-seed" in query else None, prefix="option")
        self._protocol = protocol
        self.fields.update({option.key: _option_field(option) for option in option_fields(protocol)})

    def options(self) -> Options | None:
        if not self.is_bound:
            return self._protocol.options()
        try:
            return read_options(self._protocol, self.cleaned_data) if self.is_valid() else None
        except BadOption as error:
            self.add_error(error.key or None, error.problem)
            return None


@researcher
def tasks(request: Request, study: Study, protocol: str) -> HttpResponse:
    shelf = Shelf.at(study, protocol)
    form = OptionsForm(shelf.protocol, request.GET)
    context: dict[str, Any] = {"shelf": shelf, "tab": "tasks", "form": form}
    if options := form.options():
        found = sample(shelf.protocol, shelf.library, options)
        task = found.chosen(request.GET["task"]) if "task" in request.GET else None
        context |= {
            "sample": found,
            "scenarios": len({task.scenario for task in found.tasks}),
            "page": Paginator(found.tasks, TASKS_A_PAGE).get_page(request.GET.get("page")),
            "task": task,
            "panes": panes(shelf.protocol, task),
        }
    return render(request, "library/task.html" if context.get("task") else "library/tasks.html", context)
