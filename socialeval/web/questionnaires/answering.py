"""The page on which a guest or a worker fills a questionnaire in."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from socialeval.crowd.presence import mark_seen
from socialeval.models.crowd import Worker
from socialeval.models.questionnaires import Response
from socialeval.protocols.rating.responses import LONGEST_ANSWER
from socialeval.ratings.responses import players_view, save_entries
from socialeval.web.access import Request, signed_in
from socialeval.web.once import repeatable
from socialeval.web.questionnaires.layout import lay_out

ALREADY_SENT = "You had already sent those answers, and the first ones stand."


def _own(request: Request, response: int) -> Response:
    own = Response.objects.filter(participant__user=request.user)
    return get_object_or_404(own.select_related("questionnaire__study", "participant"), id=response)


def _id(request: Request, name: str) -> int:
    given = request.GET.get(name) or request.POST.get(name, "")
    return int(given) if given.isdecimal() and len(given) < 10 else 0


def _onward(request: Request, response: Response, worker: Worker | None) -> str:
    """Back to the page that sent them here, which knows what comes next."""
    seats = response.participant.seats.order_by("id")
    seat = seats.filter(episode=_id(request, "room")).first() or seats.last()
    if worker:
        return reverse("work", query={"worker": worker.id})
    route = "room" if response.questionnaire.wording.when == "before" else "room-afterwards"
    return reverse(route, args=[seat.episode_id]) if seat else reverse("home")


def _entries(request: Request) -> dict[str, list[str]]:
    """A blank field counts only if it was changed on this page. Another tab may have filled it."""
    posted = {name: values for name, values in request.POST.lists() if any(map(str.strip, values))}
    return {name: [] for name in request.POST.get("changed", "").split()} | posted


@signed_in
@never_cache
def answer(request: Request, response: int) -> HttpResponse:
    own = _own(request, response)
    workers = own.participant.workers.order_by("id")
    worker = workers.filter(id=_id(request, "worker")).first()
    worker = worker or (None if _id(request, "room") else workers.last())
    if request.method == "POST":
        mark_seen(own.participant)
        if not save_entries(own, _entries(request), finish=True):
            messages.info(request, ALREADY_SENT)
        elif not own.done_at:
            # By a redirect, or Back would lead to the browser's offer to send the form again.
            query = request.GET.dict() | {"refused": "yes"} | ({"worker": str(worker.id)} if worker else {})
            return redirect(reverse("questions", args=[own.id], query=query))
        return redirect(_onward(request, own, worker))
    if own.done_at:
        return redirect(_onward(request, own, worker))
    request.study = own.questionnaire.study
    context = {
        "response": own,
        "questionnaire": own.questionnaire.wording,
        "shown": lay_out(own.fields),
        "refused": "refused" in request.GET and next((field for field in own.fields if field.problem), None),
        "view": own.episode and players_view(own.participant, own.episode),
        "longest": LONGEST_ANSWER,
        "worker": worker,
        "recruitment": worker and worker.recruitment,
    }
    return render(request, "questionnaires/answer.html", context)


@signed_in
@repeatable
@require_POST
def save(request: Request, response: int) -> HttpResponse:
    own = _own(request, response)
    # Somebody who is filling a long questionnaire in is not idle.
    mark_seen(own.participant)
    return HttpResponse(status=204 if save_entries(own, _entries(request)) else 409)
