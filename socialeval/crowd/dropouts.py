"""Detects dropouts and ended episodes, and moves their workers on. Needs the recruitment's lock."""

from datetime import timedelta

from django.db.models import Exists, Max, OuterRef, Q, QuerySet
from django.utils import timezone

from socialeval.crowd.failures import pause_if_failing
from socialeval.crowd.lobby import held_places
from socialeval.crowd.outcomes import Outcome, conclude, leave_place
from socialeval.crowd.presence import is_gone, seconds_since
from socialeval.episodes import people
from socialeval.episodes.broadcast import announce, episode_group
from socialeval.episodes.moves import LiveEpisode, load_live_episode, skip_move
from socialeval.models.crowd import Match, Place, Recruitment, Worker
from socialeval.models.episodes import Episode, Event


def stalled_matches(recruitment: Recruitment) -> QuerySet[Match]:
    """The matches in play whose episode has stopped or gone quiet. The sweep skips the rest."""
    now = timezone.now()
    away = Place.objects.filter(
        match=OuterRef("id"),
        status=Place.Status.PLAYING,
        worker__participant__seen_at__lt=now - timedelta(seconds=recruitment.grace_seconds),
    )
    moves = Event.objects.filter(
        episode=OuterRef("episode"), created_at__gt=now - timedelta(seconds=recruitment.move_seconds)
    )
    return recruitment.matches.filter(
        ~Q(episode__status=Episode.Status.RUNNING)
        | Q(Exists(away))
        | Q(episode__awaits_person=True, episode__due_at__lt=now)
        | Q(~Exists(moves), episode__awaits_person=False),
        status=Match.Status.PLAYING,
    )


def restart_clocks(recruitment: Recruitment) -> None:
    """Gives whoever is cued their whole time again, and shows it on their page."""
    playing = recruitment.matches.filter(status=Match.Status.PLAYING).values("episode")
    cued = Episode.objects.filter(id__in=playing, status=Episode.Status.RUNNING, awaits_person=True)
    # A locked episode is receiving a move, which sets its next deadline.
    for episode in cued.select_for_update(no_key=True, skip_locked=True).only("move_seconds"):
        episode.due_at = recruitment.resumed_at + timedelta(seconds=episode.move_seconds)
        episode.save(update_fields=["due_at"])
        announce(episode_group(episode.id))


def watch(recruitment: Recruitment, match: Match) -> None:
    # A locked episode is receiving a move. Waiting for the lock could deadlock with a batch of moves.
    unlocked = Episode.objects.select_for_update(no_key=True, skip_locked=True).defer("setup")
    episode = unlocked.filter(id=match.episode_id or 0).first()
    if episode is None:
        return
    places = [place for place in held_places(match) if place.status == Place.Status.PLAYING]
    gone = []
    if not episode.is_over:
        live_episode = _skip_if_silent(recruitment, load_live_episode(episode), places)
        protocol, state = live_episode.protocol, live_episode.state
        # Somebody whose role has left a group has done their work, and need not stay for the rest.
        finished = protocol.finished_seats(state)
        for place in places:
            if place.seat in finished:
                leave_place(place, Place.Status.SURVEY)
        places = [place for place in places if place.seat not in finished]
        # Whoever the episode can do without has until their cue to come back.
        needed = [place for place in places if not protocol.without_answer(state, place.seat)]
        gone = [place for place in needed if _has_dropped(recruitment, episode, place)]
    if gone:
        names = ", ".join(place.worker.participant.pseudonym for place in gone)
        people.abandon(episode.id, people.DROPOUT, f"{names} dropped out.")
    elif not episode.is_over:
        if not _model_is_stuck(recruitment, episode):
            return
        people.abandon(episode.id, people.FAULT, episode.error or "The model didn’t answer in time.")
        pause_if_failing(recruitment)
    ended = episode.status == Episode.Status.ENDED
    for place in places:
        if ended:
            leave_place(place, Place.Status.SURVEY)
        elif place in gone:
            conclude(place.worker, Outcome.DROPPED, silent=True)
        else:
            conclude(place.worker, Outcome.RELEASED)
    match.status = Match.Status.PLAYED if ended else Match.Status.VOID
    match.save(update_fields=["status"])


def _skip_if_silent(recruitment: Recruitment, live_episode: LiveEpisode, places: list[Place]) -> LiveEpisode:
    """A group's finished conversation is not thrown away for one missing closing answer."""
    episode = live_episode.episode
    cued = [place for place in places if place.seat == episode.cued_seat]
    silent = _has_dropped(recruitment, episode, cued[0]) if cued else _model_is_stuck(recruitment, episode)
    return (skip_move(live_episode) if silent else None) or live_episode


def _has_dropped(recruitment: Recruitment, episode: Episode, place: Place) -> bool:
    if episode.cued_seat == place.seat and episode.due_at:
        cued_at = episode.due_at - timedelta(seconds=episode.move_seconds)
        if seconds_since(recruitment, cued_at) > episode.move_seconds:
            return True
    return is_gone(recruitment, place.worker)


def _model_is_stuck(recruitment: Recruitment, episode: Episode) -> bool:
    """A model has the same time limit for a move as a person."""
    if episode.awaits_person:
        return False
    if episode.status == Episode.Status.FAILED:
        return True
    last_move = episode.events.aggregate(at=Max("created_at"))["at"] or episode.created_at
    return seconds_since(recruitment, last_move) > episode.move_seconds


def remove(worker: Worker) -> None:
    """The researcher sends a worker away. The next sweep releases the other players."""
    playing = worker.places.filter(status=Place.Status.PLAYING)
    for episode_id in playing.values_list("match__episode", flat=True):
        people.abandon(episode_id, people.STOPPED, f"{worker.participant} was removed.")
    conclude(worker, Outcome.REMOVED)
