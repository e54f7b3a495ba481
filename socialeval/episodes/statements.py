"""Raw SQL for the statements that run on every move or heartbeat.

Building them with the ORM costs ten times as much as running them.
"""

from collections.abc import Mapping
from datetime import UTC
from typing import Any

from django.contrib.sessions.models import Session
from django.db import connection
from django.utils import timezone

from socialeval.models.accounts import User
from socialeval.models.episodes import Episode, Seat
from socialeval.models.studies import Participant

_EPISODES = Episode._meta.db_table
_PARTICIPANTS = Participant._meta.db_table
_SEATS = Seat._meta.db_table
_SESSIONS = Session._meta.db_table
_USERS = User._meta.db_table
_PROGRESS = ("status", "ending", "sequence", "attempts", "due_at", "awaits_person")


def advance(episode: Episode, fields: Mapping[str, Any], *, sequence: int, lease: str) -> bool:
    """Sets these columns, if the episode is running and still has this sequence and lease."""
    if fields["status"] == Episode.Status.RUNNING:
        # SQLite rewrites every index of a column that is set, even to the same value.
        fields = {name: value for name, value in fields.items() if name != "status"}
    adapt = connection.ops.adapt_datetimefield_value
    values = [adapt(value) if name.endswith("_at") else value for name, value in fields.items()]
    with connection.cursor() as cursor:
        cursor.execute(
            f"UPDATE {_EPISODES} SET {' = %s, '.join(fields)} = %s "
            "WHERE id = %s AND status = 'running' AND sequence = %s AND lease = %s",
            [*values, episode.id, sequence, lease],
        )
        return bool(cursor.rowcount)


def refresh_progress(episode: Episode) -> bool:
    """Reads again the columns that change in play. Says whether any has."""
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {', '.join(_PROGRESS)} FROM {_EPISODES} WHERE id = %s", [episode.id])
        row = cursor.fetchone()
    if row is None:
        raise Episode.DoesNotExist
    stored = dict(zip(_PROGRESS, row, strict=True))
    if stored["due_at"] and timezone.is_naive(stored["due_at"]):  # SQLite keeps no time zone.
        stored["due_at"] = stored["due_at"].replace(tzinfo=UTC)
    changed = any(getattr(episode, name) != value for name, value in stored.items())
    vars(episode).update(stored)
    return changed


def read_notice(participant: Participant) -> str:
    """The researcher's notice to them."""
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT notice FROM {_PARTICIPANTS} WHERE id = %s", [participant.id])
        return "".join(notice for (notice,) in cursor.fetchall())


def count_withdrawn(episode: Episode) -> int:
    """How many of the episode's players have withdrawn."""
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT COUNT(p.withdrawn_at) FROM {_SEATS} s "
            f"JOIN {_PARTICIPANTS} p ON p.id = s.participant_id WHERE s.episode_id = %s",
            [episode.id],
        )
        return int(cursor.fetchone()[0])


def still_signed_in(session_key: str, user: User, participant: Participant) -> bool:
    """Whether the session lasts, the password is the same, and the participant is still this user."""
    with connection.cursor() as cursor:
        now = connection.ops.adapt_datetimefield_value(timezone.now())
        cursor.execute(
            f"SELECT 1 FROM {_SESSIONS} s, {_USERS} u, {_PARTICIPANTS} p "
            "WHERE s.session_key = %s AND s.expire_date > %s AND u.id = %s AND u.password = %s "
            "AND p.id = %s AND p.user_id = u.id",
            [session_key, now, user.id, user.password, participant.id],
        )
        return cursor.fetchone() is not None
