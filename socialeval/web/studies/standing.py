"""Where a study stands on the way to a checked result, and what to do next."""

from dataclasses import dataclass

from django.db.models import Count, Q

from socialeval.models.episodes import Episode
from socialeval.models.ratings import Rater, Sheet
from socialeval.models.studies import Study
from socialeval.runs.connections import has_models


@dataclass(frozen=True, slots=True)
class Standing:
    has_model: bool
    episodes: int
    judged: int
    annotated: int
    # Rated by a judge and by people, which is what agreement needs.
    both: int
    under_way: int
    failed_episodes: int
    failed_sheets: int

    @property
    def next_step(self) -> str:
        if not self.episodes:
            return "collect" if self.has_model else "connect"
        if not self.judged:
            return "judge" if self.has_model else "connect"
        return "read" if self.both else "annotate"


def standing_of(study: Study) -> Standing:
    def rated_by(kind: Rater.Kind) -> Q:
        # Starting from the few raters spares a look at every episode.
        raters = list(study.raters.filter(kind=kind, excluded_because="").values_list("id", flat=True))
        done = Sheet.objects.filter(rater__in=raters, status=Sheet.Status.DONE, purpose=Sheet.Purpose.RESULT)
        return Q(id__in=done.values("episode"))

    countable = Episode.objects.countable().filter(study=study)
    judged, annotated = rated_by(Rater.Kind.JUDGE), rated_by(Rater.Kind.HUMAN)
    statuses = dict(study.episodes.values_list("status").annotate(Count("id")))
    return Standing(
        has_model=has_models(),
        episodes=countable.count(),
        judged=countable.filter(judged).count(),
        annotated=countable.filter(annotated).count(),
        both=countable.filter(annotated, judged).count(),
        under_way=statuses.get(Episode.Status.RUNNING, 0),
        failed_episodes=statuses.get(Episode.Status.FAILED, 0),
        failed_sheets=Sheet.objects.filter(rater__study=study, status=Sheet.Status.FAILED).count(),
    )
