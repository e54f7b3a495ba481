"""What people have said under one version of a rubric, item by item."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

from django.db.models import QuerySet

from socialeval.models.episodes import Episode
from socialeval.models.ratings import Rater, Rating, Rubric, Sheet
from socialeval.models.studies import Study
from socialeval.protocols.marking import standing_values
from socialeval.protocols.rubrics import Answer, Slot


class Point(NamedTuple):
    """One thing that was rated."""

    episode: int
    slot: Slot


class Filled(NamedTuple):
    rater: int
    episode: int
    values: dict[Slot, float | None]


def annotated_rubrics(study: Study) -> QuerySet[Rubric]:
    rated = Sheet.objects.filter(rater__study=study, rater__kind=Rater.Kind.HUMAN).values("rubric_id")
    return study.rubrics.filter(id__in=rated).order_by("-id")


def human_sheets(rubric: Rubric) -> QuerySet[Sheet]:
    """Excluded raters' too, since the researcher must be able to reconsider."""
    episodes = Episode.objects.countable().filter(study_id=rubric.study_id)
    return rubric.sheets.filter(
        rater__kind=Rater.Kind.HUMAN, rater__participant__withdrawn_at=None, episode__in=episodes
    )


def filled(rubric: Rubric, sheets: QuerySet[Sheet]) -> Iterator[Filled]:
    rows = (
        Rating.objects.filter(sheet__in=sheets)
        .order_by("sheet_id")
        .values_list("sheet_id", "sheet__rater_id", "sheet__episode_id", *Slot._fields, "value")
    )
    for (_, rater, episode), own in groupby(rows, lambda row: row[:3]):
        answers = (Answer(Slot(*row[3:7]), row[7]) for row in own)
        yield Filled(rater, episode, standing_values(rubric.wording.scales, answers))


def by_point(sheets: list[Filled]) -> dict[Point, dict[int, float | None]]:
    """Each rater's value for each point. One rater's repeats are averaged."""
    repeats: dict[Point, dict[int, list[float]]] = defaultdict(dict)
    for sheet in sheets:
        for slot, value in sheet.values.items():
            own = repeats[Point(sheet.episode, slot)].setdefault(sheet.rater, [])
            if value is not None:
                own.append(value)
    return {
        point: {rater: fmean(values) if values else None for rater, values in raters.items()}
        for point, raters in repeats.items()
    }
