from django.contrib import messages
from django.db.models import Count, Max, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from socialeval.models.episodes import Episode
from socialeval.models.ratings import Rater, Sheet
from socialeval.models.studies import Study
from socialeval.runs.connections import has_models
from socialeval.runs.stored_episodes import retry_judge, start_judging
from socialeval.web.access import Request, researcher
from socialeval.web.judges.forms import JudgingForm


@researcher
def judges(request: Request, study: Study) -> HttpResponse:
    episodes = Episode.objects.countable().filter(study=study)
    only = request.GET.get("episode", "")
    episode = get_object_or_404(episodes, id=only) if only.isdecimal() else None
    form = JudgingForm(request.POST or None, study, episode)
    form.initial["rubric"] = request.GET.get("rubric")
    if form.is_valid():
        budget = {name: form.cleaned_data[name] for name in ("concurrency", "cap")}
        try:
            return redirect("run", study.slug, start_judging(study, form.wanted(), **budget).id)
        except ValueError as error:
            form.add_error(None, str(error))
    failed, waiting = Q(status=Sheet.Status.FAILED), Q(status=Sheet.Status.OPEN)
    tallies = (
        Sheet.objects.filter(rater__study=study, rater__kind=Rater.Kind.JUDGE)
        .values("rater", "rubric")
        .annotate(
            total=Count("id"),
            done=Count("id", filter=Q(status=Sheet.Status.DONE)),
            failed=Count("id", filter=failed),
            cause=Max("error", filter=failed),
            waits_in=Max("run", filter=waiting),
        )
        .order_by("rater__name", "rubric")
    )
    raters, rubrics = study.raters.filter(kind=Rater.Kind.JUDGE).in_bulk(), study.rubrics.in_bulk()
    context = {
        "form": form,
        "episodes": episodes.count(),
        "has_models": has_models(),
        "rows": [(raters[tally["rater"]], rubrics[tally["rubric"]], tally) for tally in tallies],
        "waiting": any(tally["waits_in"] for tally in tallies),
    }
    return render(request, "judges/judges.html", context)


@researcher
@require_POST
def retry(request: Request, study: Study, rater: int, rubric: int) -> HttpResponse:
    judge = get_object_or_404(study.raters.exclude(model=""), id=rater)
    try:
        run = retry_judge(judge, get_object_or_404(study.rubrics, id=rubric))
    except ValueError as error:
        messages.error(request, str(error))
        return redirect("judges", study.slug)
    return redirect("run", study.slug, run.id)
