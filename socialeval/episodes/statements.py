"""The statements that run for every move or pulse. Building them with the ORM costs ten times as
much as running them, so they are written out."""

from collections.abc import Mapping
from datetime import UTC
from typing import Any

from django.db import connection
from django.utils import timezone

from socialeval.models.episodes import Episode, Event
from socialeval.models.studies import Participant

_EPISODES, _EVENTS = Episode._meta.db_table, Event._meta.db_table
_PROGRESS = ("status", "ending", "sequence", "attempts", "due_at", "awaits_person")


def advance(episode: Episode, fields: Mapping[str, Any], *, sequence: int, lease: str) -> bool:
    """Sets these columns, if the episode is running and still has this sequence and lease."""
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


def note_presence(participant: Participant) -> str:
    """Gives the researcher's notice to them."""
    with connection.cursor() as cursor:
        now = connection.ops.adapt_datetimefield_value(timezone.now())
        sql = f"UPDATE {Participant._meta.db_table} SET seen_at = %s WHERE id = %s RETURNING notice"
        return "".join(notice for (notice,) in cursor.execute(sql, [now, participant.id]).fetchall())


def events_after(episode: Episode, sequence: int) -> list[Event]:
    sql = f"SELECT * FROM {_EVENTS} WHERE episode_id = %s AND sequence BETWEEN %s AND %s ORDER BY sequence"
    return list(Event.objects.raw(sql, [episode.id, sequence + 1, episode.sequence]))
