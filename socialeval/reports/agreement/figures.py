"""Every figure that compares one judge with people on one scale."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import get_args

import numpy as np

from socialeval import stats
from socialeval.reports.data.items import RatedItems
from socialeval.stats import Estimate, means
from socialeval.stats.categories import CategoryAgreement, fleiss_kappa, judge_agreement, pair_agreement
from socialeval.stats.correlations import Method
from socialeval.stats.held_out import AltTest, HeldOut, alt_test, constant_judge, leave_one_out
from socialeval.stats.labels import Confusion, confusion
from socialeval.stats.reliability import alpha, randolph_kappa

SIDES = ("the judge's score", "people's mean")
NO_JUDGE = "no judge has rated this scale"
NO_OVERLAP = "no item was rated by both the judge and a person"
UNORDERED = "categories are never averaged or correlated"
TOO_MANY = "with so many judges and annotators, this is computed once the judge is chosen alone"
# Setting every judge beside every annotator takes a second for some thousands of such pairs.
MOST_PAIRS, FEWEST_JUDGES = 5000, 10


@dataclass(frozen=True)
class Comparison:
    items: RatedItems
    judge: str | None
    # Items rated by both sides or, without a judge, by people. Then their scenarios and their annotators.
    n: int
    scenarios: int
    annotators: int
    alpha: Estimate
    kappa: Estimate
    pearson: Estimate
    spearman: Estimate
    kendall: Estimate
    bias: Estimate
    mae: Estimate
    held_out: HeldOut
    alt_test: AltTest
    # The same test of a judge that always gives one answer. If that passes, the test shows nothing.
    constant_test: AltTest
    confusion: Confusion | None
    # These three are for scales of categories.
    categories: CategoryAgreement | None
    fleiss_kappa: Estimate
    pair_agreement: Estimate

    @property
    def tracking(self) -> Estimate:
        """The figure that says whether the judge tracks people: Pearson's r, or kappa for categories."""
        return self.categories.kappa if self.categories else self.pearson


def busiest_judges(scales: Iterable[RatedItems], most: int) -> set[str]:
    """Those with most ratings."""
    coverage: Counter[str] = Counter()
    for items in scales:
        coverage.update({name: int(np.isfinite(values).sum()) for name, values in items.judges.items()})
    return {name for name, _ in coverage.most_common(most)}


def compare(items: RatedItems, epsilon: float, *, unlimited: bool = False) -> Iterator[Comparison]:
    """A comparison for each judge, or one without a judge."""
    most = max(MOST_PAIRS // max(len(np.unique(items.raw.rater)), 1), FEWEST_JUDGES)
    tested = {None, *(items.judges if unlimited else busiest_judges([items], most))}
    among_people = alpha(items.raw)
    kappa = randolph_kappa(items.raw, items.scale.low, items.scale.high)
    if items.is_label or items.is_unordered:
        kappa = Estimate.undefined("the scale has no range to cut into bins")
    fleiss = pairs = Estimate.undefined("the scale has no categories")
    if items.is_unordered:
        fleiss, pairs = fleiss_kappa(items.raw), pair_agreement(items.raw)
    judges: list[str | None] = [*items.judges] or [None]
    for judge in judges:
        used = items.people.raters_per_item > 0 if judge is None else items.compared(judge)
        pearson, spearman, kendall, bias, mae = _closeness(items, judge)
        if judge in tested:
            held_out, (test, constant_test) = _held_out(items, judge), _alt_tests(items, judge, epsilon)
        else:
            held_out = HeldOut(*[Estimate.undefined(TOO_MANY)] * 3)
            test = constant_test = AltTest(None, None, reason=TOO_MANY)
        yield Comparison(
            items=items,
            judge=judge,
            n=int(used.sum()),
            scenarios=len(np.unique(items.cluster[used])),
            annotators=len(np.unique(items.people.among(used).rater)),
            alpha=among_people,
            kappa=kappa,
            pearson=pearson,
            spearman=spearman,
            kendall=kendall,
            bias=bias,
            mae=mae,
            held_out=held_out,
            alt_test=test,
            constant_test=constant_test,
            confusion=_confusion(items, judge) if judge and items.is_label and used.any() else None,
            categories=judge_agreement(items.people, items.judges[judge])
            if judge and items.is_unordered
            else None,
            fleiss_kappa=fleiss,
            pair_agreement=pairs,
        )


def _closeness(items: RatedItems, judge: str | None) -> list[Estimate]:
    if judge is None:
        return [Estimate.undefined(NO_JUDGE)] * 5
    if not items.compared(judge).any():
        return [Estimate.undefined(NO_OVERLAP)] * 5
    if items.is_unordered:
        return [Estimate.undefined(UNORDERED)] * 5
    scores, people = items.judges[judge], items.people.mean
    span = items.scale.high - items.scale.low
    return [
        *(stats.correlation(scores, people, items.cluster, how, names=SIDES) for how in get_args(Method)),
        means.bias(scores, people, items.cluster, span),
        means.mean_error(scores, people, items.cluster, span),
    ]


def _held_out(items: RatedItems, judge: str | None) -> HeldOut:
    if items.is_unordered:
        return HeldOut(*[Estimate.undefined(UNORDERED)] * 3)
    if judge is None:
        return HeldOut(leave_one_out(items.raw, None).human, *[Estimate.undefined(NO_JUDGE)] * 2)
    return leave_one_out(items.raw, items.judges[judge])


def _alt_tests(items: RatedItems, judge: str | None, epsilon: float) -> tuple[AltTest, AltTest]:
    if judge is None:
        return AltTest(None, None, reason=NO_JUDGE), AltTest(None, None, reason=NO_JUDGE)
    test = alt_test(items.raw, items.judges[judge], epsilon)
    if test.winning_rate is None:
        return test, test
    return test, alt_test(items.raw, constant_judge(items.raw, items.judges[judge]), epsilon)


def _confusion(items: RatedItems, judge: str) -> Confusion:
    return confusion(*items.shares_of_yes(judge), items.cluster)
