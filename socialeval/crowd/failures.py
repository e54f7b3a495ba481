"""Entry pauses when the model keeps failing, since each worker whom it fails is owed the full reward."""

from django.db.models import QuerySet

from socialeval.episodes.people import FAULT
from socialeval.models.crowd import Recruitment
from socialeval.models.episodes import Episode, Seat

FAILURES_IN_A_ROW = 2


def pause_if_failing(recruitment: Recruitment) -> None:
    """Called at each failure, so entry that is resumed too early pauses again at the next one."""
    if recruitment.status == Recruitment.Status.OPEN and _failure(recruitment):
        recruitment.status = Recruitment.Status.PAUSED
        recruitment.save(update_fields=["status"])


def why_failing(recruitment: Recruitment) -> str:
    """Why entry is paused, or "" if it is open or the model works."""
    return _failure(recruitment) if recruitment.status == Recruitment.Status.PAUSED else ""


def model_failures(recruitment: Recruitment) -> QuerySet[Episode]:
    """The episodes that the model's failure cut short, the latest first."""
    return Episode.objects.filter(match__recruitment=recruitment, ending=FAULT).order_by("-ended_at")


def _failure(recruitment: Recruitment) -> str:
    seats = Seat.objects.filter(
        episode__match__recruitment=recruitment, kind__in=[Seat.Kind.MODEL, Seat.Kind.STAND_IN]
    )
    episodes = Episode.objects.filter(id__in=seats.values("episode"))
    # A dropout or a report says nothing about the model.
    telling = episodes.filter(status=Episode.Status.ENDED) | episodes.filter(ending=FAULT)
    last = list(telling.order_by("-ended_at").values_list("ending", "error")[:FAILURES_IN_A_ROW])
    if [ending for ending, _ in last] != [FAULT] * FAILURES_IN_A_ROW:
        return ""
    return f"The model failed in its last {FAILURES_IN_A_ROW} episodes: {last[0][1]}"
