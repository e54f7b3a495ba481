from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers
from django_htmx.http import HttpResponseClientRefresh

from socialeval.background.sizes import small_study
from socialeval.common.errors import UserError
from socialeval.models.background import BackgroundJob
from socialeval.models.runs import Run
from socialeval.models.studies import Study
from socialeval.protocols.registry import get_playable, playable_protocols
from socialeval.runner.health import BATCH, has_celery_worker
from socialeval.runs import control, ending
from socialeval.runs.budgets import budget_of, cap_text, dollars, study_cost
from socialeval.runs.calls import requests_of
from socialeval.runs.companions import why_unpaired
from socialeval.runs.connections import has_models, unpriced_models
from socialeval.runs.estimates import estimate
from socialeval.runs.progress import (
    causes_of,
    in_flight,
    progress_of,
    progress_of_each,
    retry_reason,
    usage_of,
)
from socialeval.runs.review import cap_sentence, changes, warnings
from socialeval.web.access import Request, researcher
from socialeval.web.episodes.watching import seat_in_play, spoiled_by
from socialeval.web.jobs.following import begin, outcome
from socialeval.web.revisions import edit_form
from socialeval.web.runs.budget_forms import BudgetForm
from socialeval.web.runs.forms import RunForm

RUNS_A_PAGE = 25
CALLS_A_PAGE = 40


@researcher
@vary_on_headers("HX-Request")
def runs(request: Request, study: Study) -> HttpResponse:
    newest = study.runs.defer("skipped").order_by("-id")
    page = Paginator(newest, RUNS_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "rows": progress_of_each(list(page)),
        "working": any(run.is_active for run in page),
        # A protocol without a library has no tasks to run.
        "protocols": [protocol for protocol in playable_protocols().values() if protocol.kinds],
        "has_models": has_models(),
    }
    if request.htmx:
        return render(request, "runs/table.html", context)
    budget = budget_of(study.id)
    spending = {"spent": dollars(study_cost(budget)), "budget": budget.cap and cap_text(budget.cap)}
    return render(request, "runs/list.html", context | spending | {"unpriced": unpriced_models(study)})


@researcher
def new(request: Request, study: Study, protocol: str) -> HttpResponse:
    """The form is sent twice: to see what the run will take, and then to start it."""
    if protocol not in playable_protocols():
        raise Http404
    form = RunForm(
        request.POST if request.method == "POST" else None, study, get_playable(protocol), request.GET
    )
    wanted = form.wanted() if form.is_bound else None
    if wanted and request.POST.get("step") == "start":
        return redirect("run", study.slug, control.start_run(wanted).id)
    if wanted and request.POST.get("step") != "change":
        return render(request, "runs/review.html", {"form": form, **_review(control.as_resumed(wanted))})
    return render(request, "runs/new.html", {"form": form})


def _review(run: Run) -> dict[str, object]:
    earlier, expected = control.stored_run(run), estimate(run)
    return {
        "run": run,
        "estimate": expected,
        "earlier": earlier,
        "cap": cap_sentence(run, earlier),
        "changes": changes(earlier, run) if earlier else [],
        "warnings": warnings(run, earlier, [share.name for share in expected.shares], expected.cost),
    }


@researcher
@vary_on_headers("HX-Request")
def run_page(request: Request, study: Study, run: int) -> HttpResponse:
    found = get_object_or_404(study.runs, id=run)
    if not request.htmx:
        return _page(request, found, *edit_form(request, lambda data: BudgetForm.of(found, data)))
    # A page that shows a stopped run has the form to resume it, which a reload would empty.
    if found.is_active == ("stopped" in request.GET):
        return HttpResponseClientRefresh()
    return render(request, "runs/progress.html", _progress(found))


def _progress(run: Run) -> dict[str, object]:
    return {
        "run": run,
        "progress": progress_of(run),
        "causes": causes_of(run),
        "retry_reason": retry_reason(run),
        "finishing": 0 if run.is_active else in_flight(run),
        "unpaired": why_unpaired(run) if run.finished_at else "",
        "unattended": not has_celery_worker(BATCH),
    }


def _page(request: Request, run: Run, budget: BudgetForm, revision: str) -> HttpResponse:
    context = {"budget": budget, "revision": revision, "usage": usage_of(run), "kept": ending.why_kept(run)}
    return render(request, "runs/run.html", _progress(run) | context)


@researcher
@require_POST
def pause(request: Request, study: Study, run: int) -> HttpResponse:
    control.pause(get_object_or_404(study.runs, id=run), "A researcher paused it.")
    return redirect("run", study.slug, run)


@researcher
@require_POST
def resume(request: Request, study: Study, run: int) -> HttpResponse:
    found = get_object_or_404(study.runs, id=run)
    budget, revision = edit_form(request, lambda data: BudgetForm.of(found, data))
    if budget.is_valid():
        if "cap" in request.POST:
            found.cap = budget.cleaned_data["cap"]
        found.concurrency = budget.cleaned_data["concurrency"]
        try:
            if found.cancelled:
                raise UserError("The run has been cancelled.")
            control.resume(found, retry="retry" in request.POST)
        except UserError as error:
            budget.add_error(None, str(error))
        else:
            return redirect("run", study.slug, run)
    return _page(request, study.runs.get(id=run), budget, revision)


@researcher
@require_POST
def cancel(request: Request, study: Study, run: int) -> HttpResponse:
    ending.cancel(get_object_or_404(study.runs, id=run))
    return redirect("run", study.slug, run)


@researcher
@require_POST
def delete(request: Request, study: Study, run: int) -> HttpResponseBase:
    get_object_or_404(study.runs, id=run)
    back, small = reverse("run", args=[study.slug, run]), small_study(study)
    job = begin(request, "delete-run", f"Deleting run {run}", {"run": run}, back=back, small=small)
    return outcome(request, job)


def delete_run(job: BackgroundJob, run: int) -> dict[str, Any]:
    assert job.study
    if found := job.study.runs.filter(id=run).first():
        ending.delete_run(found)
    return {
        "messages": [("success", f"Run {run} is deleted.")],
        "next": reverse("runs", args=[job.study.slug]),
    }


@researcher
def episode_calls(request: Request, study: Study, episode: int) -> HttpResponse:
    found = get_object_or_404(study.episodes.defer("setup"), id=episode)
    if spoiled_by(found, request.user):
        return redirect("episode", study.slug, found.id)
    if seat_in_play(found, request.user):
        messages.warning(
            request, "The model calls would give the other seats away. They open when it is over."
        )
        return redirect("episode", study.slug, found.id)
    names = dict(found.seats.values_list("key", "name"))
    requests = list(requests_of(found.calls.select_related("sheet__rubric").order_by("id")))
    page = Paginator(requests, CALLS_A_PAGE).get_page(request.GET.get("page"))
    calls = [(one, names.get(one.call.seat, "")) for one in page]
    return render(request, "runs/calls.html", {"episode": found, "page": page, "calls": calls})
