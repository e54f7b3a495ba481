from django.contrib import messages
from django.dispatch import Signal
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from socialeval.common.errors import UserError
from socialeval.models.ratings import Sheet
from socialeval.models.rounds import Round
from socialeval.models.studies import Participant, Study
from socialeval.protocols.rating.forms import Entries, InvalidEntry
from socialeval.ratings import annotation
from socialeval.ratings.assignment import NoSheet, closed_because, next_sheet, open_rounds, rater_for
from socialeval.web.access import Request, annotator, researches
from socialeval.web.annotate.pages import finished_page, form_page, saved_page
from socialeval.web.once import repeatable
from socialeval.web.turn_pages import turn_asked_for

# Sent with `request`, `round`, `participant` and `outcome`: None before a sheet is handed out, and the
# NoSheet if there is none. A receiver that returns an address sends the annotator there instead.
asking_for_work = Signal()


@annotator
@never_cache
def home(request: Request, study: Study) -> HttpResponse:
    person = study.participant(request.user)
    rounds = open_rounds(study, person).select_related("rubric")
    context = {
        "rounds": [(round, annotation.work_done(person, round)) for round in rounds],
        "researches": researches(request.user, study),
    }
    return render(request, "annotate/home.html", context)


@annotator
@never_cache
def next_up(request: Request, study: Study, round: int) -> HttpResponse:
    chosen, person = get_object_or_404(study.rounds, id=round), study.participant(request.user)
    if elsewhere := _redirect_from_signal(request, chosen, person, None):
        return redirect(elsewhere)
    outcome = next_sheet(chosen, person)
    if isinstance(outcome, Sheet):
        return redirect("sheet", study.slug, outcome.id)
    if elsewhere := _redirect_from_signal(request, chosen, person, outcome):
        return redirect(elsewhere)
    context = {
        "round": chosen,
        "outcome": outcome,
        "closed_because": closed_because(chosen, rater_for(person)),
        "work": annotation.work_done(person, chosen),
        "last": annotation.last_submitted(chosen, person),
    }
    return render(request, "annotate/no_sheet.html", context)


def _redirect_from_signal(
    request: Request, round: Round, person: Participant, outcome: NoSheet | None
) -> str:
    replies = asking_for_work.send(None, request=request, round=round, participant=person, outcome=outcome)
    return next((str(address) for _, address in replies if address), "")


def _own_sheet(request: Request, study: Study, sheet: int) -> Sheet:
    own = annotation.sheets_of(study.participant(request.user))
    return get_object_or_404(own.select_related("episode", "rubric", "round", "rater__participant"), id=sheet)


def _posted(request: Request) -> tuple[int, Entries, float, annotation.Edits | None, int]:
    def whole(name: str, default: int) -> int:
        text = request.POST.get(name, "")
        return int(text) if text.isdecimal() and len(text) < 10 else default

    changed, seen = request.POST.get("changed"), request.POST.get("revision", "")
    edits = None if changed is None else annotation.Edits(changed.split(), seen)
    return (
        whole("step", -1),
        dict(request.POST.lists()),
        whole("active", 0),
        edits,
        turn_asked_for(request.POST),
    )


def _redirect_to_next(study: Study, sheet: Sheet) -> HttpResponse:
    route = "round-checks" if sheet.purpose == Sheet.Purpose.REFERENCE else "annotate-next"
    return redirect(route, study.slug, annotation.round_of(sheet).id)


@annotator
@never_cache
def sheet(request: Request, study: Study, sheet: int) -> HttpResponse:
    own = _own_sheet(request, study, sheet)
    refusal = annotation.refusal(own)
    if own.is_excluded:
        messages.info(request, refusal)
    if own.is_excluded or (refusal and own.status != Sheet.Status.DONE):
        return _redirect_to_next(study, own)
    form = annotation.load_form(own)
    if request.method == "POST":
        return _submit(request, study, form)
    if refusal:
        return render(request, "annotate/finished.html", finished_page(form, turn_asked_for(request.GET)))
    annotation.resume(own)
    page = form_page(form, turn_asked_for(request.GET), from_start="from-start" in request.GET)
    return render(request, "annotate/sheet.html", {**page, "sees_results": researches(request.user, study)})


def _submit(request: Request, study: Study, form: annotation.SheetForm) -> HttpResponse:
    own, correcting = form.sheet, form.sheet.status == Sheet.Status.DONE
    try:
        annotation.submit(form, *_posted(request))
    except (InvalidEntry, annotation.ChangedElsewhere) as error:
        # The first field that is refused is the first unanswered, where a long sheet opens by itself.
        at = 0 if isinstance(error, InvalidEntry) else turn_asked_for(request.POST)
        context = {**form_page(form, at), "error": error}
        return render(request, "annotate/sheet.html", context, status=422)
    except annotation.StaleForm as error:
        messages.warning(request, str(error))
        return redirect("sheet", study.slug, own.id)
    if form.locked or own.purpose == Sheet.Purpose.TRAINING:
        return redirect("sheet", study.slug, own.id)
    if correcting:
        messages.success(request, "Your correction is saved.")
    round, person = annotation.round_of(own), own.rater.participant
    # Straight to the next sheet where there is one, which saves a request while the annotator waits.
    if (
        person
        and own.purpose != Sheet.Purpose.REFERENCE
        and not _redirect_from_signal(request, round, person, None)
    ):
        following = next_sheet(round, person)
        if isinstance(following, Sheet):
            return redirect("sheet", study.slug, following.id)
    return _redirect_to_next(study, own)


@annotator
@repeatable
@require_POST
def save(request: Request, study: Study, sheet: int) -> HttpResponse:
    """A page that names its changes gets the merged draft back."""
    own = _own_sheet(request, study, sheet)
    form = annotation.load_form(own)
    try:
        annotation.save_draft(form, *_posted(request))
    except annotation.StaleForm as error:
        return HttpResponse(f"{error} Reload the page.", "text/plain; charset=utf-8", status=409)
    if "changed" not in request.POST:
        return HttpResponse(status=204)
    paused = annotation.round_of(own).paused and own.purpose != Sheet.Purpose.REFERENCE
    page = saved_page(form, turn_asked_for(request.POST))
    return JsonResponse({**page, "revision": annotation.revision(own), "paused": paused})


@annotator
@require_POST
def leave(request: Request, study: Study, sheet: int) -> HttpResponse:
    own = _own_sheet(request, study, sheet)
    try:
        annotation.discard_correction(annotation.load_form(own), _posted(request)[0])
    except annotation.StaleForm as error:
        messages.warning(request, str(error))
    return _redirect_to_next(study, own)


@annotator
@require_POST
def skip(request: Request, study: Study, sheet: int) -> HttpResponse:
    own = _own_sheet(request, study, sheet)
    try:
        annotation.skip(own, request.POST.get("reason", ""))
    except UserError as error:
        messages.error(request, str(error))
    return redirect("sheet", study.slug, own.id)


@annotator
@require_POST
def flag(request: Request, study: Study, sheet: int) -> HttpResponse:
    own = _own_sheet(request, study, sheet)
    annotation.flag(own, request.POST.get("note", ""))
    at = turn_asked_for(request.POST)
    return redirect(reverse("sheet", args=[study.slug, own.id], query={"at": at} if at else None))
