"""On SQLite a rehearsal's server shares the write lock with real rooms, whose moves must go first."""

from socialeval.db.queued_sqlite.base import DatabaseWrapper
from socialeval.models.episodes import Episode
from socialeval.models.studies import Study


def give_way_to_people() -> None:
    """Slows this process's writes for as long as a real person is in a conversation."""
    real = Episode.objects.filter(study__in=Study.objects.filter(simulated=False), origin=Episode.Origin.LIVE)
    DatabaseWrapper.gives_way = real.filter(status=Episode.Status.RUNNING).exists()
