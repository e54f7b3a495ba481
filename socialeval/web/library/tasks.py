"""The tasks that a run would play with given options."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from socialeval.models.studies import Study
from socialeval.web.access import Request, researcher
from socialeval.web.library.previews import panes, sample
from socialeval.web.library.shelves import Shelf
from socialeval.web.options import OptionsForm

TASKS_A_PAGE = 25


@researcher
def tasks(request: Request, study: Study, protocol: str) -> HttpResponse:
    shelf = Shelf.at(study, protocol)
    form = OptionsForm.in_address(shelf.protocol, request.GET)
    context: dict[str, Any] = {"shelf": shelf, "tab": "tasks", "form": form}
    if form.is_valid() or not form.is_bound:
        found = sample(
            shelf.protocol, shelf.library, form.chosen if form.is_bound else shelf.protocol.options()
        )
        task = found.chosen(request.GET["task"]) if "task" in request.GET else None
        context |= {
            "sample": found,
            "scenarios": len({task.scenario for task in found.tasks}),
            "page": Paginator(found.tasks, TASKS_A_PAGE).get_page(request.GET.get("page")),
            "task": task,
            "panes": panes(shelf.protocol, task),
        }
    return render(request, "library/task.html" if context.get("task") else "library/tasks.html", context)
