"""How the figures were computed."""

from socialeval.common.wording import counted, listed
from socialeval.models.studies import Study
from socialeval.reports.data.sources import ReportSource
from socialeval.reports.splits import judges_edited_before_split
from socialeval.stats.bootstrap import DRAWS


def statistics_paragraph(study: Study) -> str:
    text = (
        "Each rater's repeats were averaged first, then the annotators of each item. Intervals are 95% "
        f"cluster-bootstrap intervals from {DRAWS:,} seeded resamples of scenarios, with a t correction, on "
        "Fisher's z for correlations."
    )
    rated = study.rubrics.exclude(sheets=None)
    if any(scale.categories for rubric in rated for scale in rubric.wording.scales):
        text += (
            " Categories were not averaged: a rater's commonest answer stood for their repeats, and judges "
            "were compared with each annotator by accuracy, Cohen's kappa and F1, each item weighing 1."
        )
    source = ReportSource(study)
    if source.preferences().exists():
        text += (
            " In preferences a tie was half a win each way, and each pair weighed 1. Strengths are "
            "Bradley-Terry maximum-likelihood estimates in log-odds, centred on zero. Where a judge answered "
            "in both orders and its answers differed, the pair counted as a tie."
        )
    tuning, edited = source.tuning(), judges_edited_before_split(source)
    early = listed(edited)
    if tuning is None:
        return f"{text} The wording of {early} was edited, with no scenarios set aside." if edited else text
    if edited:
        return (
            f"{text} Agreement leaves out {counted(len(tuning), 'scenario')} set aside for tuning judges, "
            f"but the wording of {early} was edited before that split, and may fit the others too."
        )
    return (
        f"{text} Agreement and corrected scores are reported on held-out scenarios; {len(tuning):,} were set "
        "aside for tuning judges before any judge's wording was edited."
    )
