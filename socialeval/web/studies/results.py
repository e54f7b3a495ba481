"""The results and spending that a study's overview leads with."""

from django.http import HttpResponse
from django.shortcuts import render

from socialeval.crowd.pay import ledger, total_owed
from socialeval.models.studies import Study
from socialeval.protocols.sections import Section
from socialeval.reports.catalog import open_dataset, remembered_for
from socialeval.reports.headlines import trust_in_judges, who_leads
from socialeval.runs.budgets import budget_of, cap_text, dollars, study_cost
from socialeval.runs.connections import unpriced_models
from socialeval.web.access import Request, researcher


def _results(study: Study) -> tuple[list[Section], Section]:
    dataset = open_dataset(study, {})
    return who_leads(dataset), trust_in_judges(dataset)


@researcher
def headlines(request: Request, study: Study) -> HttpResponse:
    # Asked first, so that a run which ends during the reading still brings one more refresh.
    changing = study.runs.active().exists()
    budget = budget_of(study.id)
    leads, trust = remembered_for(study, "headlines", lambda: _results(study))
    context = {
        "changing": changing,
        "leads": leads,
        "trust": trust,
        "spent": dollars(study_cost(budget)),
        "budget": budget.cap and cap_text(budget.cap),
        "unpriced": unpriced_models(study),
        "pay": [(each, total_owed(ledger(each))) for each in study.recruitments.exclude(workers=None)],
    }
    return render(request, "studies/results.html", context)
