"""Applies workers' time limits, once a second.

Only the web server runs this, so a gap between sweeps means that workers could not reach it.
"""

from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from socialeval.crowd import dropouts, lobby
from socialeval.crowd.annotators import last_active
from socialeval.crowd.outcomes import Outcome, conclude
from socialeval.crowd.path import units_done
from socialeval.crowd.presence import lock, seconds_since
from socialeval.crowd.spending import why_spent
from socialeval.models.crowd import Match, Recruitment, Worker
from socialeval.models.studies import Study

OUTAGE = timedelta(seconds=10)
_LIVE = (Match.Status.FORMING, Match.Status.PLAYING)


def sweep_crowds(only: Study | None = None) -> None:
    """A rehearsal has a server of its own, which sweeps `only` its study."""
    served = Q(study=only) if only else Q(study__simulated=False)
    workers = Worker.objects.filter(recruitment=OuterRef("id"), outcome="")
    matches = Match.objects.filter(recruitment=OuterRef("id"), status__in=_LIVE)
    busy = Recruitment.objects.filter(served, Q(Exists(workers)) | Q(Exists(matches)))
    for recruitment_id in list(busy.values_list("id", flat=True)):
        _sweep(recruitment_id)


@transaction.atomic
def _sweep(recruitment_id: int) -> None:
    recruitment, now = lock(recruitment_id), timezone.now()
    if now - recruitment.swept_at > OUTAGE:
        recruitment.resumed_at = now
        dropouts.restart_clocks(recruitment)
    recruitment.swept_at = now
    recruitment.save(update_fields=["swept_at", "resumed_at"])
    if recruitment.status == Recruitment.Status.OPEN and why_spent(recruitment):
        recruitment.status = Recruitment.Status.PAUSED
        recruitment.save(update_fields=["status"])
    for match in dropouts.stalled_matches(recruitment):
        dropouts.watch(recruitment, match)
    forming = list(recruitment.matches.filter(status=Match.Status.FORMING).order_by("id"))
    lobby.pair_the_waiting(recruitment, forming)
    for match in forming:
        lobby.update_match(recruitment, match)
    quiet_since = now - timedelta(seconds=recruitment.idle_seconds)
    for worker in recruitment.workers.filter(outcome="", participant__seen_at__lt=quiet_since):
        _close_if_idle(recruitment, worker)


def _close_if_idle(recruitment: Recruitment, worker: Worker) -> None:
    participant = worker.participant
    participant.seen_at = last_active(worker)
    if seconds_since(recruitment, participant.seen_at) > recruitment.idle_seconds:
        # Somebody who did the work and skipped only the survey has earned the reward.
        outcome = Outcome.FINISHED if units_done(worker) >= worker.units else Outcome.DROPPED
        participant.seen_at = max(participant.seen_at, worker.paused_until or participant.seen_at)
        conclude(worker, outcome, silent=True)
