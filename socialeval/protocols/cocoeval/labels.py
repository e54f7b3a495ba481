"""The behaviour labels that a dashboard rests on: whose they are, and under which rubric."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from socialeval.protocols.cocoeval.rubrics import BEHAVIOURS
from socialeval.protocols.results import HUMANS, RatingResult, Results, pooled
from socialeval.protocols.rubrics import Label, Rubric
from socialeval.protocols.sections import Filter, behind_link, choose
from socialeval.protocols.unrated import lost_sheets

# By episode, then by turn: 1 or 0, or the share of annotators who gave the label.
Marks = dict[int, dict[int, float]]


@dataclass(frozen=True, slots=True)
class Labelling:
    """One rater's labels under one rubric, and the menus that choose them."""

    rubric: str
    rater: str
    labels: list[Label]
    marks: Mapping[str, Marks]
    menus: list[Filter]

    @property
    def rater_title(self) -> str:
        return rater_title(self.rater)

    @property
    def episodes(self) -> set[int]:
        return {episode for marks in self.marks.values() for episode in marks}

    def link(self, label: Label, **episodes: str) -> str:
        return behind_link(**episodes, rubric=self.rubric, scale=label.key, rater=self.rater, at_least=1)


def labelling(results: Results, filters: Mapping[str, str], episodes: Collection[int]) -> Labelling | None:
    """The chosen rater's labels, under the built-in or an edited rubric. None if there are none."""
    rubrics = {
        r.key: r for r in sorted(results.rubrics(), key=lambda r: r.key != BEHAVIOURS.key) if _labels(r)
    }
    ratings = {key: [r for r in results.ratings(key) if r.episode in episodes] for key in rubrics}
    rubric = choose(filters, "rubric", "Rubric", {key: r.title for key, r in rubrics.items() if ratings[key]})
    if not rubric.chosen:
        return None
    values = pooled(ratings[rubric.chosen], rubrics[rubric.chosen])
    rater = choose(filters, "rater", "Labelled by", {name: rater_title(name) for name in raters(values)})
    labels = _labels(rubrics[rubric.chosen])
    marks: dict[str, Marks] = {label.key: defaultdict(dict) for label in labels}
    for rating in values:
        if rating.rater == rater.chosen and rating.scale in marks and rating.value is not None:
            marks[rating.scale][rating.episode][rating.turn] = rating.value
    menus = [rater, rubric] if len(rubric.options) > 1 else [rater]
    return Labelling(rubric.chosen, rater.chosen, labels, {key: dict(m) for key, m in marks.items()}, menus)


def why_unlabelled(results: Results, episodes: Collection[int], which: str = "") -> str:
    advice = f"Have a judge or annotators fill the behaviour rubric{which}."
    turn = "turn that this report reads" if which else "turn"
    return f"No {turn} has been labelled yet. {lost_sheets(results, episodes, BEHAVIOURS.key) or advice}"


def raters(ratings: Iterable[RatingResult]) -> list[str]:
    """Judges come first, since they have usually rated more than annotators have."""
    return sorted({rating.rater for rating in ratings}, key=lambda name: (name == HUMANS, name))


def rater_title(rater: str) -> str:
    return "annotators" if rater == HUMANS else rater


def _labels(rubric: Rubric) -> list[Label]:
    if rubric.protocol not in ("", "cocoeval"):
        return []
    return [label for scale in rubric.scales if scale.per == ("turn",) for label in scale.labels]
