import json

from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.db.models import Count, Q
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from socialeval.common.digests import digest
from socialeval.formats.documents import Document
from socialeval.formats.errors import FormatError
from socialeval.models.ratings import Sheet
from socialeval.models.studies import Study
from socialeval.protocols.rubrics import InvalidRubric, Rubric, parse_rubric
from socialeval.ratings import rubrics as stored
from socialeval.ratings.seat_names import seat_warnings
from socialeval.web.access import Request, researcher
from socialeval.web.downloads import attachment
from socialeval.web.in_use import rubrics_by_use
from socialeval.web.rubrics.forms import Editor
from socialeval.web.rubrics.preview import preview


def _asked_for(request: Request, study: Study) -> Rubric:
    """The current wording of the query's `key`, its `version`, or with `revised` the protocol's later one."""
    key, version = request.GET.get("key", ""), request.GET.get("version", "")
    known = stored.study_rubrics(study)
    if key not in known:
        raise Http404
    if version.isdecimal() and len(version) < 19:
        return get_object_or_404(study.rubrics, key=key, version=version).wording
    return stored.revised_rubrics().get(key, known[key]) if "revised" in request.GET else known[key]


def _saved(request: Request, study: Study, wording: Rubric) -> HttpResponse:
    version = stored.save_rubric(study, wording).version
    messages.success(request, f"Saved as version {version}." if version > 1 else "Saved.")
    return redirect(reverse("rubric", args=[study.slug], query={"key": wording.key}))


@researcher
def rubrics(request: Request, study: Study) -> HttpResponse:
    problem = ""
    if isinstance(file := request.FILES.get("file"), UploadedFile):
        try:
            return _import(request, study, Document(file.name or "file", file.read()))
        except FormatError as error:
            problem = str(error)
    own, built_in = stored.own_rubrics(study), stored.built_in_rubrics()
    shown, others = rubrics_by_use(study, [rubric for key, rubric in built_in.items() if key not in own])
    groups = {"This study's": own.values(), "Built in": shown}
    return render(request, "rubrics/rubrics.html", {"groups": groups, "others": others, "problem": problem})


def _import(request: Request, study: Study, document: Document) -> HttpResponse:
    records = list(document.records())
    if len(records) != 1:
        raise FormatError(document.name, "a rubric file holds one JSON object. The Import page takes several")
    try:
        return _saved(request, study, parse_rubric(records[0].data))
    except InvalidRubric as error:
        raise FormatError(document.name, error.problem, field=error.field) from None


@researcher
def show(request: Request, study: Study) -> HttpResponse:
    wording = _asked_for(request, study)
    versions = study.rubrics.filter(key=wording.key).order_by("-version")
    in_use = versions.count() > stored.unused_versions(study, wording.key).count()
    context = {
        "rubric": wording,
        "current": stored.find_rubric(study, wording.key),
        "revised": stored.revised_rubrics().get(wording.key),
        "preview": preview(study, wording),
        "seat_warnings": seat_warnings(study, wording),
        "versions": versions.annotate(done=Count("sheets", filter=Q(sheets__status=Sheet.Status.DONE))),
        "deletable": not in_use and wording.key in stored.own_rubrics(study),
    }
    return render(request, "rubrics/show.html", context)


@researcher
def new(request: Request, study: Study) -> HttpResponse:
    """With a `key`, it starts as a copy."""
    base = _asked_for(request, study) if "key" in request.GET else None
    return _work(request, study, Editor(request.POST or None, base, stored.study_rubrics(study)))


@researcher
def edit(request: Request, study: Study) -> HttpResponse:
    base = _asked_for(request, study)
    if base.questionnaire and study.questionnaires.filter(key=base.key).exists():
        return redirect(reverse("edit-questionnaire", args=[study.slug], query={"key": base.key}))
    current = digest(stored.rubric_body(stored.find_rubric(study, base.key)))
    return _work(request, study, Editor(request.POST or None, base, None), current)


def _work(request: Request, study: Study, editor: Editor, current: str = "") -> HttpResponse:
    action, wording = request.POST.get("action"), None
    revision, overtaken = request.POST.get("revision", current), False
    if action == "add":
        editor.add_scale()
    elif request.POST and (wording := editor.wording()) and action == "save":
        if revision == current:
            return _saved(request, study, wording)
        revision, overtaken = current, True
    context = {
        "revision": revision,
        "overtaken": overtaken,
        "editor": editor,
        "added": action == "add",
        "refused": request.POST and action != "add" and not wording,
        "previewed": wording,
        "preview": wording and preview(study, wording),
        "seat_warnings": wording and seat_warnings(study, wording),
    }
    return render(request, "rubrics/edit.html", context)


@researcher
def download(request: Request, study: Study) -> HttpResponse:
    wording = _asked_for(request, study)
    text = json.dumps(stored.rubric_body(wording), ensure_ascii=False, indent=2) + "\n"
    name = f"{slugify(wording.key) or 'rubric'}.json"
    return HttpResponse(text, content_type="application/json", headers=attachment(name))


@researcher
@require_POST
def delete(request: Request, study: Study) -> HttpResponse:
    stored.unused_versions(study, _asked_for(request, study).key).delete()
    return redirect("rubrics", study.slug)
