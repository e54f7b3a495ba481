"""What keeps a recruitment from paying for nothing, and what its workers are told."""

from datetime import timedelta
from decimal import Decimal

from django.utils import timezone

from socialeval.crowd.flags import flags_by_worker
from socialeval.crowd.offers import task_of
from socialeval.crowd.pay import pay_of
from socialeval.crowd.presence import send_notice
from socialeval.crowd.summary import cell_counts
from socialeval.models.crowd import Match, Place, Recruitment, Submission
from socialeval.models.episodes import Episode
from socialeval.models.ratings import Sheet
from socialeval.models.rounds import Round
from socialeval.ratings.annotation import skip
from socialeval.ratings.rounds import create_round
from tests.ratings.builders import add_episodes, rate, rubric


def test_a_dead_model_pauses_entry_and_everyone_is_told(recruit, visitor, later, researcher, client_of):
    recruitment, client = recruit(people_percent=0), client_of(researcher)
    monitor = f"/s/pilot/crowd/{recruitment.id}/"

    def fail():
        later(0, [worker := visitor(recruitment).wait()])
        Episode.objects.filter(status="running").update(
            status="failed", awaits_person=False, due_at=None, error="No such key."
        )
        assert "stopped answering" in worker.enter().page.text
        return Recruitment.objects.get().status

    assert [fail(), fail()] == ["open", "paused"]
    assert visitor(recruitment).enter().page.status_code == 403
    assert all("No such key." in client.get(page).text for page in (monitor, "/s/pilot/"))
    Recruitment.objects.update(status="open")
    assert "Entry is paused" not in client.get(monitor).text
    assert fail() == "paused"


def test_an_exclusion_and_a_return_each_free_a_place(recruit, visitor, later):
    recruitment = recruit(people_percent=0, episode_quota=1, worker_quota=1)
    later(0, [visitor(recruitment).wait()])
    for status, reason, answer in (("RETURNED", "", 403), ("", "Spam", 403), ("RETURNED", "Spam", 200)):
        Submission.objects.update(status=status)
        Episode.objects.update(excluded_because=reason)
        assert visitor(recruitment).enter().page.status_code == answer
    titles = {task_of(offer).setup.title for offer in recruitment.offers.all()}
    assert {row.title for row in cell_counts(recruitment)} <= titles


def test_annotators_wait_out_a_short_pause_and_are_told_of_a_long_one(study, recruit, visitor, later):
    add_episodes(study, 4)
    round = create_round(study, rubric(), raters_per_episode=1)
    worker = visitor(recruit(protocol="", round=round, units_per_worker=3)).read_role()
    rate(worker.page.context["sheet"], 4)
    for paused, shown in ((True, "carries on by itself"), (False, "1 of 3 done")):
        Round.objects.update(paused=paused)
        assert shown in worker.enter().page.text and not worker.worker.outcome
    Round.objects.update(paused=True)
    later(241)
    Sheet.objects.update(seen_at=worker.worker.participant.seen_at)
    page = worker.client.get(f"/s/pilot/annotate/next/{round.id}/", follow=True)
    assert "has paused this work, through no" in page.text and worker.worker.outcome == "released"


def test_a_pause_is_paid_as_waiting_and_reloading_earns_no_more(study, recruit, visitor, monkeypatch):
    add_episodes(study, 4)
    round = create_round(study, rubric(), raters_per_episode=1)
    worker = visitor(recruit(protocol="", round=round, units_per_worker=3, waiting_rate=9)).read_role()
    rate(worker.page.context["sheet"], 4)
    Round.objects.update(paused=True)
    start = timezone.now()
    # The page is closed from 30 to 100.
    for second in (0, 1, 2, 10, 20, 100):
        monkeypatch.setattr(timezone, "now", lambda second=second: start + timedelta(seconds=second))
        assert "the wait is paid" in worker.enter().page.text
    account = pay_of(worker.worker)
    assert (account.waited_seconds, account.for_waiting) == (40, Decimal("0.10"))


def test_skipping_everything_is_flagged_and_paid_by_the_time(study, recruit, visitor):
    add_episodes(study, 2)
    recruitment = recruit(protocol="", round=create_round(study, rubric(), raters_per_episode=1))
    worker = visitor(recruitment).read_role()
    for _ in range(2):
        skip(worker.page.context["sheet"], "No")
        worker.page = worker.client.get(f"/s/pilot/annotate/next/{recruitment.round_id}/", follow=True)
    assert worker.worker.outcome == "skipped" and recruitment.code_unmatched in worker.page.text
    assert pay_of(worker.worker).total < 0.2
    assert [f.evidence for f in flags_by_worker(recruitment)[worker.worker.id]] == ["Skipped 2 and rated 0."]


def test_each_side_of_a_dropout_or_a_report_is_told_its_own(recruit, pair, later):
    recruitment = recruit()
    stayer, _ = pair(recruitment)
    later(91, [stayer])
    assert "Your partner left" in stayer.enter().page.text
    reporter, reported = both = pair(recruitment)
    reporter.client.post(f"/room/{reporter.place.match.episode_id}/stop/", {"report": "Insults"})
    assert "Your report ended" in reporter.enter().page.text
    assert "Another player reported" in reported.enter().page.text and "no fault" not in reported.page.text
    flags = flags_by_worker(recruitment)
    assert [flags[each.worker.id][0].kind for each in both] == ["made a report", "was reported"]


def test_the_check_counts_its_tries_down(recruit, visitor):
    worker = visitor(recruit()).read_role()
    assert "You have 2 tries." in worker.page.text
    assert "You have 1 try left." in worker.send(who="9").page.text


def test_two_recruitments_in_one_browser_keep_their_own_survey_and_code(recruit, visitor, later):
    first, second = recruit(people_percent=0), recruit()
    later(0, [worker := visitor(first).wait()])
    Episode.objects.update(status="ended")
    survey, own = worker.enter().page, worker.worker
    worker.recruitment = second
    worker.enter().page = survey
    assert f'name="worker" value="{own.id}"' in survey.text
    assert first.code_finished in worker.send(worker=own.id, guess="model", difficulty=3).page.text
    assert own.places.get().guess == "model"
    assert first.code_finished in worker.client.get(f"/work/?episode={Episode.objects.get().id}").text
    assert visitor(second).enter().client.get(f"/work/?worker={own.id}").status_code == 404


def test_a_page_without_a_socket_hears_of_a_message_and_of_removal(recruit, visitor, researcher, client_of):
    worker = visitor(recruit()).enter().send(agree=1)
    own = worker.worker
    news = f"/work/news/?worker={own.id}"
    assert f'hx-get="{news}"' in worker.page.text
    send_notice(own, "Take your time")
    assert "Take your time" in worker.client.get(news).text
    client_of(researcher).post(f"/s/pilot/crowd/{own.recruitment_id}/workers/{own.id}/", {"do": "remove"})
    assert "ended your visit" in worker.client.get(worker.client.get(news)["HX-Redirect"]).text


def test_two_who_wait_alone_are_paired(recruit, visitor, later):
    def waiting_apart(recruitment):
        first = visitor(recruitment).wait()
        later(20)
        both = [first, visitor(recruitment).wait()]
        assert both[0].place.match != both[1].place.match
        return both

    first, second = both = waiting_apart(recruit())
    later(0, both)
    assert "new role" in second.enter().page.text
    later(0, [first, second.pass_check()])
    assert first.place.match == second.place.match and first.place.status == "playing"

    both = waiting_apart(recruit(task_limit=1))
    for seats, status in (("11", "lobby"), ("12", "playing")):
        for each, seat in zip(both, seats, strict=True):
            Place.objects.filter(id=each.place.id).update(seat=seat, ready_at=timezone.now())
        later(0, both)
        assert [each.place.status for each in both] == [status, status]
    assert not Match.objects.filter(status="forming").exists()
