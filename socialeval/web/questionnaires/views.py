from django.contrib import messages
from django.db.models import Count
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from socialeval.common.digests import digest
from socialeval.common.errors import UserError
from socialeval.models.questionnaires import Questionnaire
from socialeval.models.studies import Study
from socialeval.protocols.rating.questionnaires import READY, WHEN
from socialeval.ratings import questionnaires as stored
from socialeval.ratings.rubrics import study_rubrics
from socialeval.ratings.seat_names import seat_warnings
from socialeval.web.access import Request, researcher
from socialeval.web.questionnaires.forms import QuestionnaireEditor
from socialeval.web.questionnaires.layout import example
from socialeval.web.questionnaires.summary import summarise


def _asked_for(request: Request, study: Study) -> Questionnaire:
    if found := stored.latest_questionnaires(study).get(request.GET.get("key", "")):
        return found
    raise Http404


def _to_page(study: Study, key: str) -> HttpResponse:
    return redirect(reverse("questionnaire", args=[study.slug], query={"key": key}))


@researcher
def index(request: Request, study: Study) -> HttpResponse:
    latest = stored.latest_questionnaires(study)
    # A rubric that was imported from another study's questionnaire may give way to the ready one.
    same_key = study_rubrics(study).get(READY.key)
    offered = READY.key not in latest and (same_key is None or same_key.questionnaire)
    if request.method == "POST":
        if offered:
            stored.save_questionnaire(study, READY)
            messages.success(request, "Players get it after each episode from now on.")
        return redirect("questionnaires", study.slug)
    done = stored.responses_in(study).exclude(done_at=None).order_by()
    counts = dict(done.values_list("questionnaire__key").annotate(Count("id")))
    ordered = sorted(latest.values(), key=lambda each: list(WHEN).index(each.wording.when))
    context = {"rows": [(each, counts.get(each.key, 0)) for each in ordered], "offered": offered}
    return render(request, "questionnaires/index.html", context)


@researcher
def show(request: Request, study: Study) -> HttpResponse:
    latest = _asked_for(request, study)
    if request.POST.get("do") == "delete":
        try:
            stored.delete_questionnaire(study, latest.key)
            return redirect("questionnaires", study.slug)
        except UserError as error:
            messages.error(request, str(error))
    elif request.method == "POST":
        stored.set_asked(latest, asked=request.POST.get("do") == "ask")
    if request.method == "POST":
        return _to_page(study, latest.key)
    versions = list(study.questionnaires.filter(key=latest.key).order_by("-version"))
    shown = next((each for each in versions if str(each.version) == request.GET.get("version")), latest)
    responses = list(shown.responses.select_related("participant").order_by("id"))
    done = [response for response in responses if response.done_at]
    answered = stored.responses_in(study).filter(questionnaire__key=latest.key).exclude(entries={})
    rubric = shown.wording.rubric
    context = {
        "latest": latest,
        "stored": shown,
        "versions": versions,
        "questionnaire": shown.wording,
        "shown": example(shown.wording),
        "seat_warnings": seat_warnings(study, rubric) if rubric else [],
        "done": len(done),
        "unfinished": len(responses) - len(done),
        "summaries": summarise(shown.wording, done),
        "flagged": [(response, field) for response in done for field in response.failed_checks],
        "deletable": not answered.exists(),
    }
    return render(request, "questionnaires/show.html", context)


@researcher
def new(request: Request, study: Study) -> HttpResponse:
    return _work(request, study, QuestionnaireEditor(request.POST or None, None, stored.taken_keys(study)))


@researcher
def edit(request: Request, study: Study) -> HttpResponse:
    latest = _asked_for(request, study)
    editor = QuestionnaireEditor(request.POST or None, latest.wording, None)
    return _work(request, study, editor, digest(latest.wording.model_dump(mode="json")))


def _work(request: Request, study: Study, editor: QuestionnaireEditor, current: str = "") -> HttpResponse:
    action, wording = request.POST.get("action"), None
    revision, overtaken = request.POST.get("revision", current), False
    if action == "add":
        editor.add_scale()
    elif (
        request.POST and (wording := editor.questionnaire(study_rubrics(study).values())) and action == "save"
    ):
        if revision == current:
            version = stored.save_questionnaire(study, wording).version
            messages.success(request, f"Saved as version {version}." if version > 1 else "Saved.")
            return _to_page(study, wording.key)
        revision, overtaken = current, True
    context = {
        "revision": revision,
        "overtaken": overtaken,
        "editor": editor,
        "added": action == "add",
        "refused": request.POST and action != "add" and not wording,
        "previewed": wording,
        "shown": wording and example(wording),
    }
    return render(request, "questionnaires/edit.html", context)
