"""The two things that are fixed once: snapshots, and the tuning split."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from socialeval.models.splits import Split
from socialeval.models.studies import NAME_LENGTH, Study
from socialeval.reports.snapshots import take_snapshot
from socialeval.reports.splits import fix_split, scenarios_of
from socialeval.web.access import Request, researcher


class SnapshotForm(forms.Form):
    name = forms.CharField(max_length=NAME_LENGTH, help_text="For example “submitted” or “camera-ready”.")


class SplitForm(forms.Form):
    percent = forms.IntegerField(
        label="Percent of scenarios for tuning",
        initial=30,
        min_value=5,
        max_value=95,
        help_text="The rest, and every scenario added later, are held out.",
    )


@researcher
def snapshots(request: Request, study: Study) -> HttpResponse:
    form = SnapshotForm(request.POST or None)
    if form.is_valid():
        try:
            taken = take_snapshot(study, form.cleaned_data["name"])
        except ValueError as error:
            form.add_error("name", str(error))
        else:
            messages.success(
                request, f"Froze the study as “{taken.name}”. Choose it under Data in any report."
            )
            return redirect("snapshots", study.slug)
    taken_so_far = study.snapshots.defer("methods").order_by("-id")
    return render(request, "reports/snapshots.html", {"form": form, "snapshots": taken_so_far})


@researcher
@require_POST
def delete_snapshot(request: Request, study: Study, snapshot: int) -> HttpResponse:
    get_object_or_404(study.snapshots, id=snapshot).delete()
    messages.success(request, "Deleted the snapshot. The study's data are untouched.")
    return redirect("snapshots", study.slug)


@researcher
def split(request: Request, study: Study) -> HttpResponse:
    form = SplitForm(request.POST or None)
    if form.is_valid():
        try:
            fix_split(study, form.cleaned_data["percent"])
        except ValueError as error:
            messages.error(request, str(error))
        return redirect("split", study.slug)
    fixed, scenarios = Split.objects.filter(study=study).first(), scenarios_of(study)
    context = {
        "form": form,
        "split": fixed,
        "scenarios": len(scenarios),
        "held_out": len(set(scenarios) - set(fixed.tuning if fixed else ())),
        "already_tuned": study.raters.exclude(instructions="").exists(),
    }
    return render(request, "reports/split.html", context)
