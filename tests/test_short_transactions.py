"""Large writes come in short transactions, and nothing half made shows between them."""

from collections import defaultdict
from datetime import timedelta
from itertools import count
from types import SimpleNamespace

import pytest
from django.core.management import call_command
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from socialeval.crowd.withdrawal import withdraw_imported
from socialeval.db import turns
from socialeval.db.queued_sqlite import base
from socialeval.explorer import index
from socialeval.models.connections import Connection
from socialeval.models.episodes import Event
from socialeval.models.ratings import Rating
from socialeval.models.rounds import Round, RoundItem
from socialeval.models.snapshots import FrozenSheet, Snapshot
from socialeval.models.studies import Study
from socialeval.ratings import adjudication
from socialeval.ratings.rounds import create_round, delete_round
from socialeval.ratings.rubrics import store_rubric
from socialeval.rehearsal.giving_way import give_way_to_people
from socialeval.reports.catalog import open_dataset
from socialeval.reports.snapshots import delete_snapshot, take_snapshot
from socialeval.runs import planning, stored_episodes
from socialeval.transfer.study_tables import study_tables
from tests.ratings.test_repeats import add_episodes, fill, rubric

pytestmark = pytest.mark.django_db(transaction=True)
SCALE = {"kind": "likert", "low": 1, "high": 5, "per": ["turn"]}


@pytest.fixture
def rated(study):
    """Four episodes, on which Ann and Bo are 1, 2, 3 and 4 apart."""
    stored = store_rubric(study.id, rubric(SCALE))
    for n, episode in enumerate(add_episodes(study, 4)):
        fill(episode, stored, "ann", [1])
        fill(episode, stored, "bo", [2 + n])
    return stored


@pytest.fixture
def between_turns(monkeypatch):
    """Each row gets a transaction of its own, and the given function runs between them."""
    monkeypatch.setattr(turns, "BATCH", 1)
    monkeypatch.setattr(turns, "TURN_SECONDS", -1)
    return lambda action: monkeypatch.setattr(turns, "give_way", lambda held: action())


def frozen_values(study):
    return sorted(rating.value for rating in open_dataset(study, {"snapshot": "Paper"}).ratings("warmth"))


def test_a_snapshot_is_one_moment_and_hidden_until_whole(study, rated, between_turns):
    seen = []
    between_turns(lambda: (seen.append(study.snapshots.count()), Rating.objects.update(value=3)))
    snapshot = take_snapshot(study, "Paper")
    assert frozen_values(study) == [1, 1, 1, 1, 2, 3, 4, 5]
    delete_snapshot(snapshot)
    assert len(seen) > 10 and not any(seen)
    assert not FrozenSheet.objects.exists() and not Snapshot._base_manager.exists()


@pytest.mark.parametrize("change", ["withdrawal", "deletion"])
def test_a_snapshot_starts_again_if_its_data_are_removed_meanwhile(study, rated, between_turns, change):
    def remove():
        between_turns(lambda: None)
        if change == "withdrawal":
            withdraw_imported(study, "bo")
        else:
            study.raters.get(name="bo").sheets.all().delete()

    between_turns(remove)
    assert take_snapshot(study, "Paper").sheet_count == FrozenSheet.objects.count() == 4
    assert frozen_values(study) == [1, 1, 1, 1]


@pytest.mark.parametrize("model", [Snapshot, Round])
def test_what_a_kill_leaves_is_hidden_and_later_removed(study, rated, between_turns, model):
    def make():
        return take_snapshot(study, "Paper") if model is Snapshot else create_round(study, rated.wording)

    def die():
        raise SystemExit

    between_turns(die)
    with pytest.raises(SystemExit):
        make()
    assert not study.snapshots.exists() and not study.rounds.exists()
    archived = {table.model for table in study_tables() if table.rows(study).exists()}
    assert Rating in archived and not archived & {model, RoundItem, Snapshot.episodes.through}
    assert model._base_manager.update(created_at=timezone.now() - timedelta(days=1)) == 1
    between_turns(lambda: None)
    assert [make()] == list(model._base_manager.all())


def test_a_round_is_hidden_while_its_items_are_stored_or_deleted(study, rated, between_turns):
    seen = []
    between_turns(lambda: seen.append(study.rounds.count()))
    round = create_round(study, rated.wording)
    assert study.rounds.get().items.count() == 4
    delete_round(round)
    assert seen == [0] * 6 and not RoundItem.objects.exists()


def test_judging_is_paused_until_all_is_queued(study, rated, between_turns, models, monkeypatch):
    monkeypatch.setattr(stored_episodes, "MOST_QUEUED_AT_ONCE", 1)
    wanted, seen = stored_episodes.JudgingRequest(["model"], ["warmth"]), []
    assert stored_episodes.review_judging(study, wanted).sheets == 4
    assert not Connection.objects.exists() and not study.raters.filter(kind="judge").exists()
    between_turns(lambda: seen.append(study.runs.get().is_active))
    run = stored_episodes.start_judging(study, wanted)
    assert seen == [False] * 3 and study.runs.get().is_active and run.sheets.count() == 4


def test_a_dry_run_plans_outside_any_transaction_and_stores_nothing(models, monkeypatch, capsys):
    cast, locked = planning.cast, []
    monkeypatch.setattr(
        planning, "cast", lambda *args: locked.append(connection.in_atomic_block) or cast(*args)
    )
    call_command("run", "sotopia", "--study=New", "--model=m", "--judge=j", "--repeats=2", "--dry-run")
    assert locked and not any(locked) and "model calls" in capsys.readouterr().out
    assert not Study.objects.exists() and not Connection.objects.exists()


def test_deciding_goes_on_without_ranking_the_disputes_again(
    study, rated, researcher, client_of, monkeypatch
):
    client, episodes = (
        client_of(researcher),
        list(study.episodes.order_by("-id").values_list("id", flat=True)),
    )

    def address(episode):
        return reverse("adjudicate", args=[study.slug, rated.id, episode], query={"scale": "s0", "turn": 1})

    def listed(**query):
        page = client.get(reverse("adjudication", args=[study.slug], query=query)).context
        return [row["episode"].id for row in page["rows"]], page["open"], page["settled"]

    assert listed() == (episodes, 4, 0)
    with monkeypatch.context() as patch:
        patch.setattr(adjudication, "queue_of", None)
        assert client.post(address(episodes[0]), {"value": "2"}).url.startswith(address(episodes[1]))
    # A dispute that has ended meanwhile is passed over.
    Rating.objects.filter(sheet__episode=episodes[2]).update(value=1)
    assert client.post(address(episodes[1]), {"value": "2"}).url.startswith(address(episodes[3]))
    Rating.objects.filter(sheet__episode=episodes[0]).update(value=1)
    assert listed() == ([episodes[3]], 1, 2)
    assert listed(show="decided")[0] == [episodes[1], episodes[0]]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="writers on PostgreSQL don't wait for each other")
@pytest.mark.parametrize(
    ("status", "simulated", "idle", "pauses"),
    [("running", False, 4, 1), ("running", False, 6, 0), ("running", True, 0, 0), ("ended", False, 0, 0)],
)
def test_a_rehearsal_pauses_between_writes_only_while_people_play(
    study, monkeypatch, status, simulated, idle, pauses
):
    add_episodes(study, 1)
    study.episodes.update(origin="live", status=status)
    Event.objects.update(created_at=timezone.now() - timedelta(minutes=idle))
    Study.objects.update(simulated=simulated)
    slept = []
    monkeypatch.setattr(base.DatabaseWrapper, "gives_way", False)
    monkeypatch.setattr(base, "_queues", defaultdict(base._Queue))
    monkeypatch.setattr(
        base, "time", SimpleNamespace(monotonic=count(step=0.01).__next__, sleep=slept.append)
    )
    give_way_to_people()
    for name in ("First", "Second"):
        Study.objects.update(name=name)
    assert len(slept) == pauses


@pytest.mark.skipif(connection.vendor != "sqlite", reason="writers on PostgreSQL don't wait for each other")
@pytest.mark.parametrize(("status", "sizes"), [("running", [2, 1, 1, 1, 1]), ("ended", [2, 4])])
def test_indexing_takes_the_shortest_turns_while_people_play(study, monkeypatch, status, sizes):
    index.catch_up(study)  # Earlier tests' deleted episodes.
    add_episodes(study, 6)
    study.episodes.update(origin="live", status=status)
    turns = []
    for name, value in {"FIRST_BATCH": 2, "LEAST_BATCH": 1, "TURN_SECONDS": 1000}.items():
        monkeypatch.setattr(index, name, value)
    monkeypatch.setattr(index, "_index", lambda study, ids: turns.append(len(ids)))
    assert index.catch_up(study) == 0 and turns == sizes
