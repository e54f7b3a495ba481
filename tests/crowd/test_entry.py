import asyncio

from django.contrib.auth.models import AnonymousUser
from django.test import RequestFactory

from socialeval.crowd import dropouts, setup
from socialeval.crowd.pay import pay_of
from socialeval.models.crowd import Recruitment, Worker
from socialeval.web.work import entry_rate
from socialeval.web.work.queueing import PAGES_AT_ONCE, queueing
from socialeval.web.work.views import entry


def test_rejoining_in_any_browser_is_the_same_participant(recruit, visitor, study):
    first = visitor(recruit()).read_role()
    elsewhere = visitor(first.recruitment)
    elsewhere.ids = first.ids
    assert "Your role" in elsewhere.enter().page.text
    assert "Your role" in first.enter().page.text
    assert study.participants.count() == first.worker.places.count() == 1


def test_a_participant_id_alone_opens_nobodys_seat(recruit, visitor):
    first = visitor(recruit()).read_role()
    for recruitment in (first.recruitment, recruit()):
        other = visitor(recruitment, pid=first.ids["PROLIFIC_PID"]).enter()
        assert other.page.status_code == 403
        assert other.client.get("/work/").status_code == 302


def test_an_unfilled_placeholder_is_refused(recruit, visitor):
    page = visitor(recruit(), pid="{{%PROLIFIC_PID%}}").enter().page
    assert "lacks your PROLIFIC_PID" in page.text
    assert not Worker.objects.exists()


def test_a_pause_or_a_full_quota_stops_only_newcomers(recruit, visitor):
    inside = visitor(recruit(worker_quota=1)).read_role()
    assert "is full" in visitor(inside.recruitment).enter().page.text
    Recruitment.objects.update(status="paused", worker_quota=10)
    assert "taking anybody" in visitor(inside.recruitment).enter().page.text
    assert inside.enter().page.status_code == 200


def test_a_place_is_taken_by_consent_and_not_by_opening_the_link(recruit, visitor):
    recruitment = recruit(worker_quota=1)
    slow, _, quick = (visitor(recruitment).enter() for _ in range(3))
    assert quick.send(agree=1).worker.consent
    assert "last place has just been taken" in slow.send(agree=1).page.text
    assert slow.worker.consent is None


def test_whoever_only_opened_the_link_is_no_dropout_and_is_owed_nothing(recruit, visitor, later):
    recruitment = recruit()
    removed, silent = (visitor(recruitment).enter() for _ in range(2))
    dropouts.remove(removed.worker)
    later(recruitment.idle_seconds + 1)
    assert {(each.worker.outcome, pay_of(each.worker).total) for each in (removed, silent)} == {
        ("no_consent", 0)
    }


def test_entries_are_limited_by_address_but_a_proxy_is_not_one(recruit, visitor, monkeypatch):
    monkeypatch.setattr(entry_rate, "FROM_ONE_ADDRESS", 2)
    monkeypatch.setattr(entry_rate, "ENTRIES_A_MINUTE", 6)
    recruitment = recruit()

    def arrive(forwarded):
        arrival = visitor(recruitment)
        arrival.client.defaults["HTTP_X_FORWARDED_FOR"] = forwarded
        return arrival.enter()

    # What a visitor claims stands to the left of what the proxies add.
    same = [arrive(f"11.0.0.{n}, 11.1.1.1, 10.0.0.1") for n in range(4)]
    assert [each.page.status_code for each in same] == [200, 200, 429, 429]
    assert "data-ask-every" in same[-1].page.text
    others = [arrive(forwarded).page.status_code for forwarded in ("11.1.1.2", "", "", "unknown", "")]
    assert others == [200, 200, 200, 200, 429]
    assert same[0].enter().page.status_code == 200
    assert Worker.objects.count() == 6


def test_in_a_rush_those_inside_go_before_newcomers_and_rooms_wait_for_neither():
    started = []

    async def rush():
        done = asyncio.Event()

        async def application(scope, receive, send):
            started.append(scope["path"])
            await done.wait()

        serve, session = queueing(application), [(b"cookie", b"sessionid=a")]
        asked = [("/enter/a/", [])] * 5 + [("/work/", session)] * 5 + [("/room/1/", session)]
        served = asyncio.gather(*(serve({"path": p, "headers": h}, None, None) for p, h in asked))
        await asyncio.sleep(0)
        assert started == ["/enter/a/", *["/work/"] * (PAGES_AT_ONCE - 1), "/room/1/"]
        done.set()
        await served

    asyncio.run(rush())
    assert started[-4:] == ["/enter/a/"] * 4


def test_a_newcomer_whose_turn_does_not_come_is_asked_to_wait(recruit, monkeypatch):
    monkeypatch.setattr("socialeval.web.work.queueing.NEWCOMER_SECONDS", 0.01)
    scopes = []

    async def rush():
        both = asyncio.Barrier(2)

        async def application(scope, receive, send):
            scopes.append(scope)
            await both.wait()

        serve = queueing(application)
        await asyncio.gather(*(serve({"path": "/enter/a/", "headers": []}, None, None) for _ in range(2)))

    asyncio.run(rush())
    request = RequestFactory().get("/")
    request.scope, request.user = scopes[1], AnonymousUser()
    assert entry(request, token=recruit().token).status_code == 429


def test_consent_counts_only_for_the_wording_that_was_shown(recruit, visitor):
    worker = visitor(recruit()).enter()
    setup.set_consent(worker.recruitment, "New wording")
    assert "has just changed" in worker.send(agree=1).page.text
    assert worker.worker.consent is None
    assert worker.send(agree=2).worker.consent.text == "New wording"


def test_declining_gives_its_own_code(recruit, visitor):
    worker = visitor(recruit()).enter().send()
    assert f"complete?cc={worker.recruitment.code_no_consent}" in worker.page.text


def test_the_check_allows_two_tries_and_a_double_click_is_one(recruit, visitor):
    worker = visitor(recruit()).read_role()
    first_page = worker.page
    assert "isn’t quite right" in worker.send(who="9").page.text and worker.page.redirect_chain
    worker.page = first_page
    assert worker.send(who="9").worker.outcome == ""
    assert worker.recruitment.code_failed_check in worker.send(who="9").page.text


def test_another_platform_has_its_own_parameter_and_return_address(recruit, client):
    recruitment = recruit(
        platform="other", id_parameter="uid", return_url="https://panel.example/done?c={code}"
    )
    page = client.get(f"/enter/{recruitment.token}/?uid=w-17", follow=True)
    page = client.post("/work/", {"step": page.context["step"]}, follow=True)
    assert f"https://panel.example/done?c={recruitment.code_no_consent}" in page.text
