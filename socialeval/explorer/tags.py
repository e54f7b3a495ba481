"""Researchers' tags on episodes."""

from django.db import connection
from django.db.models import QuerySet

from socialeval.common.errors import UserError
from socialeval.common.storable import typed
from socialeval.db.turns import delete_in_turns, in_turns
from socialeval.models.comments import TAG_CHARACTERS, EpisodeTag
from socialeval.models.episodes import Episode


def add(episodes: QuerySet[Episode], name: str) -> int:
    """Returns how many episodes now have it."""
    name = _clean(name)
    ids = list(episodes.values_list("id", flat=True))
    statement = f"INSERT INTO {EpisodeTag._meta.db_table} (name, episode_id) SELECT %s, own.* FROM ({{}}) own"

    def write(batch: list[int]) -> None:
        # Through a query, which leaves out an episode that has been deleted meanwhile.
        own, parameters = Episode.objects.filter(id__in=batch).values_list("id").query.sql_with_params()
        with connection.cursor() as cursor:
            cursor.execute(f"{statement.format(own)} WHERE true ON CONFLICT DO NOTHING", [name, *parameters])

    in_turns(ids, write)
    return len(ids)


def remove(episodes: QuerySet[Episode], name: str) -> int:
    tagged = EpisodeTag.objects.filter(episode__in=episodes, name=_clean(name))
    count = tagged.count()
    delete_in_turns(tagged)
    return count


def _clean(name: str) -> str:
    name = " ".join(typed(name).split())
    if not 0 < len(name) <= TAG_CHARACTERS:
        raise UserError(f"Give the tag a name of at most {TAG_CHARACTERS} characters.")
    return name
