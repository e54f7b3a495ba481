"""Judges against each other, and against their own repeats."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from socialeval import stats
from socialeval.common.wording import counted
from socialeval.models.ratings import Rater
from socialeval.protocols import charts
from socialeval.protocols.sections import Column, Row, Section, figure
from socialeval.reports.agreement.figures import busiest_judges
from socialeval.reports.agreement.sections import INTERVALS, SUBJECT, subject
from socialeval.reports.data.dataset import Dataset
from socialeval.reports.data.items import RatedItems
from socialeval.reports.empty import why_no_judge
from socialeval.reports.preferences.stored import stored_preferences
from socialeval.reports.trust.between_judges import between_judges
from socialeval.reports.trust.selection import SelectedItems, select
from socialeval.stats.arrays import sums_by
from socialeval.stats.categories import matched
from socialeval.stats.correlations import correlation_difference
from socialeval.stats.reliability import alpha

# Comparisons grow with the square of the judges.
MOST_COMPARED = 30


def judges(dataset: Dataset, filters: Mapping[str, str]) -> list[Section]:
    selection = select(dataset, {**filters, "judge": ""}, annotated=False)
    busiest = _with_fewer_judges(selection)
    numeric, categories = _comparisons(busiest), _on_categories(busiest)
    if not selection.pairs():
        numeric = replace(numeric, sentence=selection.why_empty(dataset))
    compared = [numeric, categories] if numeric.rows else [replace(categories, filters=numeric.filters)]
    with_people = compared if categories.rows else [numeric]
    paired = [question.items for question in stored_preferences(dataset, selection.narrowing)]
    # The menus of rubrics and scales list those of single episodes.
    paired = [] if filters.get("rubric") or filters.get("scale") else paired
    between = between_judges(dataset, [*selection.scales, *paired])
    first = [*with_people, *between] if numeric.rows or categories.rows else [*between, *with_people]
    return [*first, _stability(selection), _failures(dataset)]


def _with_fewer_judges(selection: SelectedItems) -> SelectedItems:
    scales = []
    for items in selection.scales:
        kept = busiest_judges([items], MOST_COMPARED)
        scales.append(
            replace(items, judges={name: own for name, own in items.judges.items() if name in kept})
        )
    cut = any(len(items.judges) > MOST_COMPARED for items in selection.scales)
    note = f"On each scale, these are the {MOST_COMPARED} judges with most ratings."
    return replace(selection, scales=scales, notes=[*selection.notes, *[note] * cut])


def _comparisons(selection: SelectedItems) -> Section:
    rows, marks = [], []
    for items in selection.scales:
        for first, second in combinations([] if items.is_unordered else items.judges, 2):
            if (items.compared(first) & items.compared(second)).any():
                row, gap = _compare(items, first, second)
                rows.append({**row, "n_link": selection.link(items, first)})
                marks.append(charts.Interval(items.scale.title, gap, f"{first} minus {second}"))
    sentence = "No two judges have rated the same items as people. Have another judge rate them."
    if rows:
        separated = sum(mark.estimate.sign != 0 for mark in marks)
        sentence = (
            f"One judge clearly tracks people better in {separated} of {counted(len(rows), 'comparison')}."
        )
    titles = {"other": "Against", "n": "n", "pearson": "Its r", "other_pearson": "The other's r"}
    titles |= {"pearson_difference": "Difference in r", "mae_difference": "Difference in error"}
    titles |= {"better": "Tracks people better"}
    return Section(
        "judges",
        "Judges on the same items",
        " ".join([sentence, *selection.notes]),
        [*SUBJECT, *(Column(key, title) for key, title in titles.items())],
        rows,
        charts.intervals(marks, "Difference in Pearson's r with people", reference=0),
        notes=[f"Both judges' figures come from the same resamples. {INTERVALS}"] if rows else [],
        filters=[menu for menu in selection.menus if menu.key != "judge"],
    )


def _compare(items: RatedItems, first: str, second: str) -> tuple[Row, stats.Estimate]:
    shared = items.compared(first) & items.compared(second)
    a, b = items.judges[first][shared], items.judges[second][shared]
    people, clusters = items.people.mean[shared], items.cluster[shared]
    gap = correlation_difference(a, b, people, clusters)
    row = {
        **subject(items, first),
        "other": second,
        "n": len(people),
        **figure("pearson", stats.correlation(a, people, clusters, names=(first, "people's mean"))),
        **figure("other_pearson", stats.correlation(b, people, clusters, names=(second, "people's mean"))),
        **figure("pearson_difference", gap),
        **figure("mae_difference", stats.paired_difference(abs(a - people), abs(b - people), clusters)),
        "better": None if gap.value is None else {1: first, 0: "tie", -1: second}[gap.sign],
    }
    return row, gap


def _on_categories(selection: SelectedItems) -> Section:
    rows = []
    for items in selection.scales:
        for first, second in combinations(items.judges if items.is_unordered else [], 2):
            if (shared := items.compared(first) & items.compared(second)).any():
                a, b = (matched(items.people, items.judges[judge])[shared] for judge in (first, second))
                clusters = items.cluster[shared]
                gap = stats.paired_difference(a, b, clusters)
                row = subject(items, first, other=second, n=gap.n, n_link=selection.link(items, first))
                row |= figure("accuracy", stats.share(a, clusters)) | figure("accuracy_difference", gap)
                row |= figure("other_accuracy", stats.share(b, clusters))
                rows.append(row | {"better": {1: first, 0: "tie", -1: second}[gap.sign]})
    titles = {"other": "Against", "n": "n", "accuracy": "Its accuracy", "other_accuracy": "The other's"}
    titles |= {"accuracy_difference": "Difference", "better": "Matches people more often"}
    return Section(
        "judges-categories",
        "Judges on the same items: categories",
        " ".join(
            ["How often each of two judges chooses the category that a person chose.", *selection.notes]
        ),
        [*SUBJECT, *(Column(key, title) for key, title in titles.items())],
        rows,
        notes=[INTERVALS],
    )


def _stability(selection: SelectedItems) -> Section:
    rows = []
    for items in selection.scales:
        for judge, repeats in items.repeats.items():
            panel = repeats.shared()
            if not len(panel.item):
                continue
            repeated = panel.raters_per_item > 0
            differs = sums_by(
                panel.item, panel.matches(panel.value) < panel.raters_per_item[panel.item], len(repeated)
            )
            same = stats.share(differs[repeated] == 0, panel.cluster[repeated])
            row = subject(items, judge, n=same.n, repeats=int(np.max(panel.raters_per_item)))
            rows.append(row | figure("same", same) | figure("alpha", alpha(panel)))
    titles = {
        "n": "n",
        "repeats": "Repeats",
        "same": "Same every time",
        "alpha": "Alpha between repeats",
    }
    return Section(
        "stability",
        "Stability over repeats",
        "How well each judge agrees with itself when asked again."
        if rows
        else "No judge has rated an item twice. Judge again with two or more repeats.",
        [*SUBJECT, *(Column(key, title) for key, title in titles.items())],
        rows,
    )


def _failures(dataset: Dataset) -> Section:
    outcomes: dict[tuple[str, str, int], list[tuple[bool, str]]] = defaultdict(list)
    source = dataset.source
    for failed, sheets in [
        *((False, source.sheets()), (False, source.preferences())),
        *((True, source.failed_sheets()), (True, source.failed_preferences())),
    ]:
        columns = ("rater__name", "rubric__key", "rubric__version", "episode__scenario")
        for judge, rubric, version, scenario in sheets.filter(rater__kind=Rater.Kind.JUDGE).values_list(
            *columns
        ):
            outcomes[judge, rubric, version].append((failed, scenario))
    rows = []
    for (judge, rubric, version), own in sorted(outcomes.items()):
        failures = [failed for failed, _ in own]
        row: Row = {
            "judge": judge,
            "rubric": rubric,
            "rubric_version": version,
            "n": len(own),
            "failed": sum(failures),
        }
        rows.append(
            {**row, **figure("failure_rate", stats.share(failures, [scenario for _, scenario in own]))}
        )
    total = sum(failed for own in outcomes.values() for failed, _ in own)
    titles = {
        "judge": "Judge",
        "rubric": "Rubric",
        "rubric_version": "Version",
        "n": "Sheets",
        "failed": "Failed",
    }
    return Section(
        "failures",
        "Failures",
        f"Judges failed on {counted(total, 'sheet')}. A failed sheet enters no other figure."
        if rows
        else why_no_judge(dataset) or "No judge has rated an episode yet.",
        [*(Column(key, title) for key, title in titles.items()), Column("failure_rate", "Failure rate", 3)],
        rows,
    )
