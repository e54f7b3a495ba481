"""Keeps each episode's words, facets and scores up to date.

Writers pay only for a trigger that lists the episode as changed. Whoever reads the index catches up first.
"""

import json
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from math import inf
from typing import Any

from django.db import connection, transaction
from django.db.models import Q
from django.utils import timezone

from socialeval.background import jobs
from socialeval.common import progress
from socialeval.db.bulk import among, batches, insert_rows, refresh_statistics
from socialeval.db.transactions import give_way
from socialeval.explorer import full_text
from socialeval.explorer.scores import Scorer
from socialeval.explorer.words import document
from socialeval.models.background import BackgroundJob
from socialeval.models.episode_index import FACET_CHARACTERS, EpisodeFacet, EpisodeScore, Facet, ScoreColumn
from socialeval.models.episodes import Episode, Event, Seat
from socialeval.models.ratings import Rating, Sheet
from socialeval.models.studies import Study
from socialeval.protocols.rubrics import Answer, Slot

# So many episodes take a few tenths of a second.
FEW = 300
# How long one transaction should take, for which other writers wait on SQLite, and its number of episodes.
TURN_SECONDS = 0.05
LEAST_BATCH, FIRST_BATCH, MOST_BATCH = 5, 30, 100
_PLAIN = ("protocol", "condition", "ending")
METADATA, SETUP_TAG = "meta_", "tag_"
# A player must not learn from a search what their seat can't see.
IN_PLAY = Q(origin=Episode.Origin.LIVE) & ~Q(status__in=[Episode.Status.ENDED, Episode.Status.ABANDONED])
_WAITING = (
    "FROM socialeval_unindexed u LEFT JOIN socialeval_episode e ON e.id = u.episode_id "
    "WHERE COALESCE(e.study_id, %s) = %s"
)


def catch_up(study: Study, seconds: float | None = None) -> int:
    """Indexes what has changed, newest first, for about so long. Returns how many episodes are left.

    A server leaves many episodes to a background job, which it waits for unless it is given `seconds`.
    """
    waiting = _waiting(study)
    if len(waiting) > FEW and jobs.supervised.is_set() and not connection.in_atomic_block:
        job = _indexing_job(study)
        if seconds is not None:
            return _count_left(study)
        jobs.wait_for(job)
        waiting = _waiting(study)
    finished = _index_in_turns(study, waiting, inf if seconds is None else seconds)
    return 0 if finished else _count_left(study)


def index_all(job: BackgroundJob) -> dict[str, Any]:
    assert job.study
    _index_in_turns(job.study, _waiting(job.study), inf)
    return {"messages": [("success", "The episodes are indexed.")]}


def facets_of_waiting(study: Study, wanted: set[tuple[str, str]]) -> dict[int, bool]:
    """Whether each episode that waits to be indexed has all of these facets. It reads no rating."""
    found: dict[int, bool] = {}
    for ids in batches(_waiting(study), 2000):
        found |= {id_: wanted <= own for id_, own in _read_facets(ids, _seats(ids)).items()}
    return found


def _waiting(study: Study) -> list[int]:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT DISTINCT u.episode_id {_WAITING} ORDER BY 1 DESC", [study.id] * 2)
        return [id_ for (id_,) in cursor.fetchall()]


def _count_left(study: Study) -> int:
    """Without the ids of episodes that are deleted, or that an import has not published."""
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT COUNT(DISTINCT e.id) {_WAITING}", [study.id] * 2)
        return int(cursor.fetchone()[0])


def _indexing_job(study: Study) -> BackgroundJob:
    """One that has just failed or been cancelled is not begun again by every request."""
    lately = Q(finished_at__gt=timezone.now() - timedelta(minutes=1)) & ~Q(error="")
    job = BackgroundJob.objects.filter(Q(finished_at=None) | lately, study=study, kind="index").first()
    return job or jobs.start(BackgroundJob(study=study, kind="index", title="Indexing of episodes"))


def _index_in_turns(study: Study, waiting: list[int], seconds: float) -> bool:
    """Says whether it finished.

    Episodes differ greatly in size, so each transaction takes as many as the last one had time for.
    """
    done, size, deadline = 0, FIRST_BATCH, time.monotonic() + seconds
    playing, look_at = False, 0.0

    def batches_in_time() -> Iterator[list[int]]:
        while done < len(waiting) and not (done and time.monotonic() > deadline):
            yield waiting[done : done + size]

    turns: Iterable[list[int]] = batches_in_time()
    if many := len(waiting) > FEW:
        progress.begin("Indexing the episodes")
        turns = progress.through(turns, lambda _: done / len(waiting))
    for ids in turns:
        began = time.perf_counter()
        _index(study, ids)
        held, done = time.perf_counter() - began, done + len(ids)
        if done == len(waiting):
            break
        if time.monotonic() > look_at:
            playing = connection.vendor == "sqlite" and Episode.objects.in_conversation().exists()
            look_at = time.monotonic() + 1
        fitting = min(int(len(ids) * TURN_SECONDS / held), 2 * size, MOST_BATCH)
        # Going gently takes several times as long, so it is only for when people's moves would wait.
        size = LEAST_BATCH if playing else max(fitting, LEAST_BATCH)
        give_way(2 * held if playing else held / 4)
    if many and done == len(waiting):
        refresh_statistics()
    return done == len(waiting)


def partner_field(player: str) -> str:
    """The facet of those who played opposite this player, or opposite any tested one."""
    return f"partner of {player}" if player else "partner"


@transaction.atomic
def _index(study: Study, ids: list[int]) -> None:
    full_text.lock()
    # An episode that was absent when it was listed may since have been published in another study.
    others = set(Episode.objects.filter(id__in=ids).exclude(study=study).values_list("id", flat=True))
    if not (ids := [id_ for id_ in ids if id_ not in others]):
        return
    with connection.cursor() as cursor:
        # Before reading, so that a change that commits meanwhile stays on the list.
        cursor.execute(
            f"DELETE FROM socialeval_unindexed WHERE episode_id IN ({', '.join(['%s'] * len(ids))})", ids
        )
    seats = _seats(ids)
    _store_facets(study, ids, _read_facets(ids, seats))
    readable = list(Episode.objects.filter(id__in=ids).exclude(IN_PLAY).values_list("id", flat=True))
    texts, answers = defaultdict(list), defaultdict(list)
    for episode, text in Event.objects.filter(episode__in=readable).values_list("episode_id", "text"):
        texts[episode].append(text)
    ratings = Rating.objects.filter(sheet__episode__in=readable, sheet__second=None)
    for episode, sheet, value, reason, *slot in ratings.values_list(
        "sheet__episode_id", "sheet_id", "value", "rationale", *Slot._fields
    ):
        answers[sheet].append(Answer(Slot(*slot), value))
        if reason:
            texts[episode].append(reason)
    full_text.replace(ids, {episode: document(own) for episode, own in texts.items()})
    _store_scores(study, ids, answers, seats)


def _seats(ids: list[int]) -> dict[int, list[Any]]:
    seats = defaultdict(list)
    for seat in Seat.objects.filter(episode__in=among(ids)).values_list(
        "episode_id", "key", "player", "tested", named=True
    ):
        seats[seat.episode_id].append(seat)
    return seats


def stored_facet(field: str, value: object) -> tuple[str, str]:
    return field[:FACET_CHARACTERS], str(value)[:FACET_CHARACTERS]


def _read_facets(ids: list[int], seats: dict[int, list[Any]]) -> dict[int, set[tuple[str, str]]]:
    episodes = Episode.objects.filter(id__in=among(ids)).values("id", *_PLAIN, "tags", "metadata")
    return {
        each["id"]: {stored_facet(field, value) for field, value in _facets(each, seats[each["id"]]) if value}
        for each in episodes
    }


def _facets(episode: dict[str, Any], seats: Sequence[Any]) -> Iterator[tuple[str, str]]:
    yield from ((name, episode[name]) for name in _PLAIN)
    yield from ((SETUP_TAG + key, value) for key, value in episode["tags"].items())
    for key, value in episode["metadata"].items():
        if value is not None:
            yield METADATA + key, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    played = [seat for seat in seats if seat.player]
    for seat in [seat for seat in played if seat.tested] or played:
        yield "player", seat.player
        for other in played:
            if other is not seat:
                yield from ((partner_field(whose), other.player) for whose in ("", seat.player))


def _store_facets(study: Study, ids: list[int], facets: dict[int, set[tuple[str, str]]]) -> None:
    EpisodeFacet.objects.filter(episode__in=ids).delete()
    found = [(episode, *facet) for episode, own in facets.items() for facet in own]
    needed = {(field, value) for _, field, value in found}
    fields, values = ({facet[part] for facet in needed} for part in (0, 1))
    stored = Facet.objects.filter(study=study, field__in=among(fields), value__in=among(values))
    known = {(field, value): id_ for id_, field, value in stored.values_list("id", "field", "value")}
    if new := needed - known.keys():
        insert_rows(Facet, ["study_id", "field", "value"], ((study.id, *facet) for facet in new))
        known = {(field, value): id_ for id_, field, value in stored.values_list("id", "field", "value")}
    rows = sorted((episode, known[field, value]) for episode, field, value in found)
    insert_rows(EpisodeFacet, ["episode_id", "facet_id"], rows)


def _store_scores(
    study: Study, ids: list[int], answers: dict[int, list[Answer]], seats: dict[int, list[Any]]
) -> None:
    EpisodeScore.objects.filter(episode__in=ids).delete()
    sheets = Sheet.objects.of_trusted_raters().filter(
        episode__in=ids, status=Sheet.Status.DONE, purpose=Sheet.Purpose.RESULT
    )
    listed = list(sheets.values_list("id", "episode_id", "rubric_id", "rater_id"))
    raters = study.raters.in_bulk({rater for *_, rater in listed})
    grouped = defaultdict(list)
    for sheet, episode, rubric, rater in listed:
        if sheet in answers:
            grouped[episode, rubric].append((raters[rater], answers[sheet]))
    rubrics = study.rubrics.in_bulk({rubric for _, rubric in grouped})
    scorers = {id_: Scorer(rubric.wording) for id_, rubric in rubrics.items()}
    columns = {
        (c.rubric_id, c.scale, c.rater, c.is_gap): c.id
        for c in ScoreColumn.objects.filter(rubric__in=rubrics)
    }
    rows = []
    for (episode, rubric), own in grouped.items():
        tested = {seat.key: seat.player for seat in seats[episode] if seat.tested and seat.player}
        for score in scorers[rubric].scores(own, tested):
            if (key := (rubric, score.scale, score.rater, score.is_gap)) not in columns:
                columns[key] = ScoreColumn.objects.create(
                    rubric_id=rubric, scale=score.scale, rater=score.rater, is_gap=score.is_gap
                ).id
            rows.append((columns[key], episode, score.player, score.overall, score.value))
    insert_rows(EpisodeScore, ["column_id", "episode_id", "player", "overall", "value"], rows)
