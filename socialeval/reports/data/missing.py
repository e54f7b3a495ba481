"""What a comparison must know beside the scores: what has no score."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Exists, OuterRef, Q, QuerySet

from socialeval.episodes.people import FAULT
from socialeval.models.episodes import Episode, Event, Seat
from socialeval.models.ratings import Rater, Rubric, Sheet
from socialeval.protocols.results import HUMANS
from socialeval.reports.data.sources import ReportSource


def failed_episodes(source: ReportSource) -> QuerySet[Episode]:
    episodes = source.narrowed(source.study.episodes.all())
    if source.snapshot:
        return episodes.filter(key__in=source.snapshot.failed_episodes)
    # An import stores a failed episode as abandoned, since it can't be continued.
    no_person = ~Exists(Seat.objects.filter(episode=OuterRef("id"), kind=Seat.Kind.PERSON))
    imported = Q(no_person, ~Q(error=""), status=Episode.Status.ABANDONED, origin=Episode.Origin.IMPORTED)
    # So does a paid study, whose workers are let go when the model fails.
    paid = Q(status=Episode.Status.ABANDONED, ending=FAULT)
    failed = Q(status=Episode.Status.FAILED) | imported | paid
    return episodes.filter(failed, practice=False, excluded_because="")


def unmoved_seats(source: ReportSource) -> frozenset[tuple[int, str]]:
    """An episode without a transcript doesn't tell, nor does one whose lines belong to no player."""
    seats = Seat.objects.filter(episode=OuterRef("episode_id"))
    moves = Event.objects.filter(episode=OuterRef("episode_id"))
    unmoved = Seat.objects.filter(
        ~Exists(moves.filter(Q(speaker=OuterRef("key")) | Q(author=OuterRef("key")))),
        ~Exists(seats.filter(kind=Seat.Kind.NOBODY)),
        episode__in=source.episodes().filter(turns__gt=0),
    )
    return frozenset(unmoved.values_list("episode_id", "key"))


def unfinished_sheets(source: ReportSource, rubrics: Iterable[Rubric]) -> dict[tuple[str, str], set[int]]:
    skipped = Sheet.objects.of_trusted_raters().filter(
        status=Sheet.Status.SKIPPED, second=None, episode__in=source.episodes()
    )
    if source.snapshot:
        skipped = skipped.filter(created_at__lte=source.snapshot.created_at)
    # A rubric whose every sheet failed has no version in use.
    superseded = Q()
    for rubric in rubrics:
        superseded |= Q(rubric__key=rubric.key) & ~Q(rubric=rubric)
    found = defaultdict(set)
    for sheets in (source.failed_sheets(), skipped):
        wanted = sheets.filter(purpose=Sheet.Purpose.RESULT).exclude(superseded)
        for key, name, kind, episode in wanted.values_list(
            "rubric__key", "rater__name", "rater__kind", "episode_id"
        ):
            found[key, HUMANS if kind == Rater.Kind.HUMAN else name].add(episode)
    return dict(found)
