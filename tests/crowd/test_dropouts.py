import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection, connections, transaction
from django.utils import timezone

from socialeval.crowd.flags import flags_by_worker
from socialeval.crowd.pay import pay_of
from socialeval.crowd.sweep import sweep_crowds
from socialeval.crowd.withdrawal import withdraw
from socialeval.models.crowd import Recruitment
from socialeval.models.episodes import Episode


def test_a_bad_connection_within_the_grace_period_costs_nothing(recruit, pair, later):
    first, _ = pair(recruit())
    later(60, [first])
    assert Episode.objects.get().status == "running"


def test_one_dropout_releases_the_partner_at_once_and_is_no_leave(recruit, pair, later):
    stayer, leaver = pair(recruit(units_per_worker=3))
    stayer.move()
    later(91, [stayer])
    episode = Episode.objects.get()
    assert (episode.status, episode.ending) == ("abandoned", "dropout")
    assert [event.kind for event in episode.events.all()] == ["speak"]
    assert not Episode.objects.countable().exists()
    assert (stayer.worker.outcome, leaver.worker.outcome) == ("released", "dropped")
    assert pay_of(stayer.worker).reward == stayer.recruitment.reward
    assert stayer.recruitment.code_released in stayer.enter().page.text


def test_only_the_one_who_lets_the_clock_run_out_is_dropped(recruit, pair, later):
    both = pair(recruit())
    later(241, both)
    assert [each.worker.outcome for each in both] == ["dropped", "released"]


def test_our_outage_is_nobodys_dropout(recruit, pair, later):
    both = pair(recruit())
    later(5000, outage=True)
    later(30)
    assert Episode.objects.get().status == "running"
    assert [each.worker.outcome for each in both] == ["", ""]


def test_the_clock_starts_afresh_after_our_outage(recruit, pair, later):
    first, _ = pair(recruit(move_seconds=300))
    later(5000, outage=True)
    page = first.client.get(f"/room/{Episode.objects.get().id}/").text
    assert 200 < int(re.search(r'id="clock"[^>]* data-seconds="(-?\d+)"', page)[1]) <= 300


def test_a_failed_model_is_our_fault(recruit, visitor, later, researcher, client_of):
    worker = visitor(recruit(people_percent=0)).wait()
    later(0, [worker])
    Episode.objects.update(status="failed", awaits_person=False, due_at=None, error="empty reply")
    later(0, [worker])
    assert (worker.worker.outcome, Episode.objects.get().ending) == ("released", "fault")
    monitor = client_of(researcher).get(f"/s/pilot/crowd/{worker.recruitment.id}/").text
    assert "The model failed in 1 episode," in monitor and "empty reply" in monitor


def test_a_report_of_abuse_ends_it_for_both_and_is_flagged(recruit, pair, later):
    both = pair(recruit())
    both[1].client.post(f"/room/{Episode.objects.get().id}/stop/", {"report": "Insults"})
    later(0, both)
    assert [each.worker.outcome for each in both] == ["released", "released"]
    assert "Insults" in flags_by_worker(both[0].recruitment)[both[0].worker.id][0].evidence


def test_skipping_only_the_survey_still_earns_the_reward(recruit, pair, later):
    first, _ = pair(recruit())
    first.move("", "leave")
    later(0)
    later(1801)
    assert first.worker.outcome == "finished"


def test_the_researcher_can_message_and_remove(recruit, pair, later, researcher, client_of):
    first, second = pair(recruit())
    page = f"/s/pilot/crowd/{first.recruitment.id}/workers/{first.worker.id}/"
    client_of(researcher).post(page, {"do": "message", "text": "Please <b>stay</b> in role"})
    assert "Please &lt;b&gt;stay" in first.enter().page.text
    assert "in role" not in second.enter().page.text
    client_of(researcher).post(page, {"do": "remove"})
    later(0, [second])
    assert (first.worker.outcome, second.worker.outcome) == ("removed", "released")


def test_the_silence_after_finished_work_is_not_counted_as_work(recruit, pair, later):
    first, _ = pair(recruit())
    first.move("", "leave")
    later(0)
    later(1801)
    assert pay_of(first.worker).seconds < 900


def test_a_report_is_kept_though_the_abuser_has_just_left(recruit, pair, later):
    abuser, reporter = pair(recruit())
    abuser.move("", "leave")
    for _ in range(2):
        reporter.client.post(f"/room/{Episode.objects.get().id}/stop/", {"report": "Insults"})
    flags = flags_by_worker(abuser.recruitment)[abuser.worker.id]
    assert [flag.evidence.count("Insults") for flag in flags if "report" in flag.kind] == [1]


def test_a_withdrawal_keeps_every_report_and_takes_only_its_own_words(recruit, pair, researcher, client_of):
    leaving, staying = pair(recruit())
    leaving.move("You are a turnip")
    episode = Episode.objects.get()
    staying.client.post(f"/room/{episode.id}/stop/", {"report": "<b>Said</b>: You are a turnip"})
    leaving.client.post(f"/room/{episode.id}/stop/", {"report": "They began it"})
    gone, stays = leaving.worker.participant, staying.worker.participant
    withdraw(gone)
    flags = flags_by_worker(staying.recruitment)[staying.worker.id]
    assert [flag.evidence for flag in flags if "report" in flag.kind] == [
        f"{stays} reported abuse by {gone}: <b>Said</b>: [removed]",
        f"{gone} reported abuse by {stays}: [removed]",
    ]
    page = client_of(researcher).get(f"/s/pilot/episodes/{episode.id}/").text
    assert f"{stays} reported abuse by {gone}: &lt;b&gt;Said" in page


def test_the_sweep_leaves_healthy_episodes_alone(recruit, pair, django_assert_max_num_queries):
    """On PostgreSQL, locking them all would deadlock with a batch of moves."""
    recruitment = recruit()
    for _ in range(3):
        pair(recruitment)
    with django_assert_max_num_queries(9) as queries:
        sweep_crowds()
    assert not [query for query in queries if query["sql"].startswith('SELECT "socialeval_episode"')]


def test_a_withdrawn_worker_still_gets_their_code(recruit, pair):
    first, _ = pair(recruit())
    withdraw(first.worker.participant)
    assert first.recruitment.code_released in first.enter().page.text
    first.ids["SESSION_ID"] = "0" * 24
    assert first.recruitment.code_released not in first.enter().page.text


@pytest.mark.skipif(connection.vendor == "sqlite", reason="SQLite has one writer, and no row locks")
def test_the_sweep_never_waits_for_a_move_that_is_landing(transactional_db, recruit, pair, later):
    both = pair(recruit())
    Episode.objects.update(due_at=timezone.now() - timedelta(seconds=1))
    Recruitment.objects.update(resumed_at=timezone.now() - timedelta(hours=1))
    with ThreadPoolExecutor(1) as other, transaction.atomic():
        Episode.objects.select_for_update().get()
        other.submit(sweep_crowds).result(timeout=30)
        other.submit(connections.close_all)
    assert Episode.objects.get().status == "running"
    later(0, both)
    assert Episode.objects.get().ending == "dropout"
