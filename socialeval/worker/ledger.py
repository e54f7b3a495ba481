"""Writing down what jobs have done: calls, moves and spending, together or not at all."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from django.db import connection, transaction
from django.db.models import Count, F, OuterRef, QuerySet, Subquery, Sum
from django.utils import timezone

from socialeval.episodes.moves import Move, commit_moves
from socialeval.episodes.statements import insert
from socialeval.models.calls import ModelCall
from socialeval.models.episodes import Episode, Seat
from socialeval.models.runs import Run
from socialeval.ratings.judging import Judge, queue_judging
from socialeval.runs.calls import Call, CallLog, Request
from socialeval.runs.judges import judges_of

# Short, so that work resumes soon after a crash. A runner renews its leases while it waits for a model.
LEASE = timedelta(seconds=9)
TOO_LATE = "the reply came too late"
_SUMS = ("calls", "input_tokens", "output_tokens", "cost", "unpriced_calls", "unmetered_calls")


def lease_end() -> datetime:
    return timezone.now() + LEASE


@contextmanager
def brief_transaction() -> Iterator[None]:
    """A worker that freezes inside one must not keep its locks from the others for ever."""
    with transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SET LOCAL idle_in_transaction_session_timeout = '15s'")
        yield


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """One job's news. A move, or else the changes and `then`, count only while its lease holds."""

    held: Callable[[], QuerySet[Any]]
    run_id: int | None
    log: CallLog
    calls: Sequence[Call]
    move: Move | None = None
    changes: Mapping[str, Any] = field(default_factory=dict)
    then: Callable[[], object] | None = None


class Ledger:
    def __init__(self) -> None:
        self._judges: dict[int, list[Judge]] = {}
        self._judges_expire = 0.0

    def write(self, entries: Sequence[Entry]) -> list[bool]:
        """Says which jobs may go on: not those that have lost their lease, nor those out of budget."""
        try:
            with brief_transaction():
                # Runs are locked first, as when work is claimed, so that two runners never deadlock.
                runs = _account(entries)
                moves = [entry.move for entry in entries if entry.move]
                counted = iter(commit_moves(moves, lease_until=lease_end()) if moves else ())
                kept = {entry: next(counted) if entry.move else _change(entry) for entry in entries}
                requests = {entry: _requests(entry, kept=kept[entry]) for entry in entries}
                insert([request.call for own in requests.values() for request in own])
                self._wrap_up([e.move.after.episode for e in entries if e.move and kept[e]], runs)
        except Exception:
            self._judges.clear()  # Their rows may have been rolled back.
            raise
        for entry in entries:
            entry.log.remember(requests[entry])
        paused = {run.id for run in runs if run.paused_because}
        spent = {run.id for run in runs if run.is_spent}
        return [kept[e] and e.run_id not in paused and not (e.calls and e.run_id in spent) for e in entries]

    def _wrap_up(self, moved: Sequence[Episode], runs: Sequence[Run]) -> None:
        if time.monotonic() > self._judges_expire:
            self._judges, self._judges_expire = {}, time.monotonic() + 1
        for run in runs:
            if ended := [episode for episode in moved if episode.is_over and episode.run_id == run.id]:
                if run.id not in self._judges:
                    self._judges[run.id] = judges_of(run)
                queue_judging(ended, self._judges[run.id], run)
        # A person may make a live episode's last move, which no runner sees.
        if counted := [e.id for e in moved if e.is_over or e.origin == Episode.Origin.LIVE]:
            _count_tokens(counted)


def _change(entry: Entry) -> bool:
    if not entry.held().update(**{"due_at": lease_end(), **entry.changes}):
        return False
    if entry.then:
        entry.then()
    return True


def _requests(entry: Entry, *, kept: bool) -> list[Request]:
    if kept:
        return [entry.log.request(call) for call in entry.calls]
    # The episode may have been deleted, or its person may have withdrawn and had their words erased.
    return [entry.log.request(call, TOO_LATE) for call in entry.calls] if entry.log.still_wanted() else []


def _account(entries: Sequence[Entry]) -> list[Run]:
    calls: dict[int, list[Call]] = defaultdict(list)
    for entry in entries:
        if entry.run_id:
            calls[entry.run_id] += entry.calls
    # Locked, so that the sums and the cap hold across workers.
    runs = Run.objects.select_for_update(no_key=True).filter(id__in=calls).order_by("id")
    found = list(runs.defer("skipped", "options"))
    for run in found:
        for call in calls[run.id]:
            read, written = call.tokens
            cost = call.connection.cost(read, written)
            run.calls += 1
            run.input_tokens += read
            run.output_tokens += written
            run.cost += cost or 0
            run.unpriced_calls += call.answered and cost is None
            run.unmetered_calls += call.answered and not call.metered
        run.save(update_fields=_SUMS)
    return found


def _count_tokens(episodes: list[int]) -> None:
    """A seat's tokens are those of the replies that were used, or NULL if any of them is unknown."""
    used = ModelCall.objects.filter(episode=OuterRef("episode"), seat=OuterRef("key"), error="")
    sums = used.values("seat").annotate(
        total=Sum("output_tokens"), n=Count("*"), known=Count("output_tokens")
    )
    total = Subquery(sums.filter(n=F("known")).values("total"))
    Seat.objects.filter(episode__in=episodes, kind=Seat.Kind.MODEL).update(tokens=total)
