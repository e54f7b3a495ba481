"""Setting up, launching and watching a recruitment."""

from collections import Counter
from dataclasses import dataclass

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers

from socialeval.common.storable import typed
from socialeval.crowd import dropouts, path, setup, summary
from socialeval.crowd.entry import entry_query
from socialeval.crowd.failures import model_failures, why_failing
from socialeval.crowd.flags import Flag, flags_by_worker
from socialeval.crowd.offers import counted_matches
from socialeval.crowd.presence import is_present, send_notice
from socialeval.crowd.spending import why_spent
from socialeval.models.crowd import Match, Place, Recruitment, Worker
from socialeval.models.studies import Study
from socialeval.protocols.registry import playable_protocols
from socialeval.web.access import Request, researcher
from socialeval.web.crowd.forms import RecruitmentForm
from socialeval.web.revisions import edit_form


@researcher
def index(request: Request, study: Study) -> HttpResponse:
    counted = study.recruitments.annotate(
        entered=Count("workers"), at_work=Count("workers", filter=Q(workers__outcome=""))
    )
    context = {"recruitments": counted.order_by("-id"), "protocols": playable_protocols().values()}
    return render(request, "crowd/index.html", context)


@researcher
def edit(request: Request, study: Study, recruitment: int | None = None) -> HttpResponse:
    if recruitment:
        found = get_object_or_404(study.recruitments, id=recruitment)
    elif protocol := playable_protocols().get(request.GET.get("protocol", "")):
        found = Recruitment(study=study, protocol=protocol.name, name=f"{protocol.title} with people")
    else:
        found = Recruitment(study=study, name="Annotation", round=study.rounds.last(), units_per_worker=3)
    # A new one has random codes in each request, which would pass for somebody else's change.
    form, revision = edit_form(
        request,
        lambda data: RecruitmentForm(data, found),
        lambda form: [*form, *(form.options or ())] if found.pk else [],
    )
    if form.is_bound and form.is_valid():
        return redirect("recruitment-launch", study.slug, form.store().id)
    return render(request, "crowd/edit.html", {"form": form, "revision": revision, "recruitment": found})


@researcher
@vary_on_headers("HX-Request")
def launch(request: Request, study: Study, recruitment: int) -> HttpResponse:
    found = get_object_or_404(study.recruitments, id=recruitment)
    if request.htmx or request.method == "POST":
        findings = setup.launch_problems(found)
        tones = {finding.tone for finding in findings}
        if request.htmx:
            context = {"recruitment": found, "findings": findings, "tones": tones}
            return render(request, "crowd/findings.html", context)
        if "error" not in tones:
            setup.launch(found.id)
            return redirect("recruitment", study.slug, found.id)
        messages.error(request, "It was not launched, because a check failed.")
    link = f"{reverse('enter', args=[found.token])}?{entry_query(found)}"
    return render(request, "crowd/launch.html", {"recruitment": found, "link": link})


@researcher
@require_POST
def pause(request: Request, study: Study, recruitment: int) -> HttpResponse:
    found = get_object_or_404(study.recruitments.exclude(status=Recruitment.Status.DRAFT), id=recruitment)
    if "resume" in request.POST and why_spent(found):
        messages.error(request, "Entry was not resumed. Raise the cap first.")
        return redirect("recruitment", study.slug, found.id)
    found.status = Recruitment.Status.OPEN if "resume" in request.POST else Recruitment.Status.PAUSED
    found.save(update_fields=["status"])
    return redirect("recruitment", study.slug, found.id)


@dataclass(frozen=True, slots=True)
class WorkerStatus:
    worker: Worker
    stage: path.Stage
    place: Place | None
    present: bool
    flags: list[Flag]


@researcher
def monitor(request: Request, study: Study, recruitment: int) -> HttpResponse:
    found = get_object_or_404(study.recruitments, id=recruitment)
    if found.status == Recruitment.Status.DRAFT:
        return redirect("recruitment-launch", study.slug, found.id)
    active = Place.objects.filter(match__recruitment=found, status__in=Place.ACTIVE).select_related("match")
    places, flags = {place.worker_id: place for place in active}, flags_by_worker(found)
    rows = [
        WorkerStatus(
            w, path.stage_of(w, places.get(w.id)), places.get(w.id), is_present(w), flags.get(w.id, [])
        )
        for w in found.workers.select_related("participant").order_by("left_at", "id")
    ]
    rows.sort(key=lambda row: (bool(row.worker.outcome), not row.flags))
    stages = Counter(row.stage for row in rows)
    context = {
        "recruitment": found,
        "rows": rows,
        "spent": why_spent(found),
        "failing": why_failing(found),
        "failures": model_failures(found).only("id", "error"),
        "stages": [(stage, stages[stage]) for stage in path.Stage if stages[stage]],
        "played": counted_matches(found).filter(status=Match.Status.PLAYED).count(),
    }
    return render(request, "crowd/monitor.html", context)


@researcher
def balance(request: Request, study: Study, recruitment: int) -> HttpResponse:
    found = get_object_or_404(study.recruitments, id=recruitment)
    context = {"recruitment": found, "cells": summary.cell_counts(found), "guessing": summary.guessing(found)}
    return render(request, "crowd/balance.html", context)


@researcher
def worker(request: Request, study: Study, recruitment: int, worker: int) -> HttpResponse:
    found = get_object_or_404(study.recruitments, id=recruitment)
    person = get_object_or_404(found.workers, id=worker)
    episodes = study.episodes.filter(match__places__worker=person, match__places__played=True)
    if request.method == "POST":
        text = typed(request.POST.get("text", "")).strip()[:1000]
        # The exclusion names the worker, so that reinstating them undoes no other exclusion.
        mark = f"{person.participant}: "
        match request.POST.get("do"):
            case "message":
                send_notice(person, text)
            case "remove":
                with path.locked(person):
                    dropouts.remove(person)
            case "exclude" if text:
                episodes.filter(excluded_because="").update(excluded_because=mark + text[:400])
            case "include":
                episodes.filter(excluded_because__startswith=mark).update(excluded_because="")
        return redirect(request.path)
    context = {
        "recruitment": found,
        "worker": person,
        "places": person.places.select_related("match__episode", "match__offer").order_by("id"),
        "flags": flags_by_worker(found).get(person.id, []),
        "excluded": episodes.filter(excluded_because__startswith=f"{person.participant}: ").first(),
        "has_played": episodes.exists(),
    }
    return render(request, "crowd/worker.html", context)
