"""On SQLite a rehearsal's server shares the write lock with real rooms, whose moves must go first."""

from socialeval.db.queued_sqlite.base import DatabaseWrapper
from socialeval.models.episodes import Episode


def give_way_to_people() -> None:
    """Slows this process's writes for as long as a real person is in a conversation."""
    DatabaseWrapper.gives_way = Episode.objects.in_conversation().exists()
