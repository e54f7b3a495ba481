from socialeval.crowd import setup
from socialeval.models.crowd import Recruitment, Worker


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
    inside = visitor(recruit(worker_quota=1)).enter()
    assert "is full" in visitor(inside.recruitment).enter().page.text
    Recruitment.objects.update(status="paused", worker_quota=10)
    assert "taking anybody" in visitor(inside.recruitment).enter().page.text
    assert inside.enter().page.status_code == 200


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
    worker.send(who="9")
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
