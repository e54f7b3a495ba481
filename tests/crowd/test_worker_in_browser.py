import re
import secrets
from datetime import timedelta

from django.contrib.sessions.models import Session
from django.template.loader import render_to_string
from django.utils import timezone
from playwright.sync_api import expect

from socialeval.crowd import checks, path
from socialeval.models.connections import Connection
from socialeval.models.crowd import Place, Worker
from socialeval.web.work.entry_rate import TooManyEntries
from tests.browsers import PHONE, assert_sound
from tests.web.playing import say


def arrive(page, link):
    pid = secrets.token_hex(12)
    for name, value in {
        "PROLIFIC_PID": pid,
        "STUDY_ID": "0" * 24,
        "SESSION_ID": secrets.token_hex(12),
    }.items():
        link = link.replace("{{%" + name + "%}}", value)
    page.goto(link)
    assert_sound(page)
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("button", name="Show me my role").click()
    expect(page.get_by_text("A quick check")).to_be_visible()
    assert_sound(page)
    place = path.active_place(Worker.objects.get(submission__platform_id=pid))
    for question in checks.questions(place, checks.briefing_of(place)):
        page.check(f"[name={question.name}][value='{question.answer}']")
    page.get_by_role("button", name="I’m ready").click()
    return place.seat


def test_from_set_up_to_the_code_on_a_desktop_and_a_phone(browse, study, researcher):
    Connection.objects.create(name="partner")
    monitor = browse(researcher)
    monitor.goto("/s/pilot/crowd/")
    monitor.get_by_role("link", name="Play SOTOPIA").click()
    monitor.get_by_label("Episodes among people alone").fill("100")
    monitor.get_by_label("Set", exact=True).select_option("hard")
    monitor.get_by_role("button", name="Save and check").click()
    link = monitor.get_by_label("Study link").input_value()
    expect(monitor.get_by_text("partner answered")).to_be_visible()
    monitor.get_by_role("button", name="Launch anyway").click()

    phone, desktop = browse(**PHONE), browse()
    seats = {arrive(phone, link): phone}
    expect(phone.get_by_text("Finding you a partner")).to_be_visible()
    assert_sound(phone)
    expect(monitor.locator("#live")).to_contain_text("lobby")
    seats[arrive(desktop, link)] = desktop

    say(seats["1"], "x" * 2001)
    expect(seats["1"].get_by_role("alert")).to_contain_text("keep it to 2,000")
    expect(seats["1"].locator("#message")).to_have_value("x" * 2001)
    say(seats["1"], "Good evening.")
    expect(seats["2"].locator("#clock")).to_contain_text("to answer")
    assert_sound(phone)
    # After an outage, the open page shows the whole time again.
    study.episodes.update(due_at=timezone.now() + timedelta(seconds=59))
    seats["2"].reload()
    expect(seats["2"].locator("#clock")).to_have_text(re.compile(r"^0:"))
    study.recruitments.update(swept_at=timezone.now() - timedelta(minutes=1))
    expect(seats["2"].locator("#clock")).to_have_text(re.compile(r"^[1-9]"))
    asked = []
    seats["2"].once("dialog", lambda dialog: (asked.append(dialog.message), dialog.accept()))
    say(seats["2"], "Goodbye.", "Leave")
    assert "Leave now?" in asked[0]

    code = study.recruitments.get().code_finished
    for page in (phone, desktop):
        page.get_by_role("link", name="Continue").click()
        page.get_by_label("A person").check()
        page.get_by_label("Neither").check()
        assert_sound(page)
        page.get_by_role("button", name="Continue").click()
        expect(page.get_by_label("Completion code")).to_have_value(code)
        expect(page.get_by_text("played with a person")).to_be_visible()
        assert_sound(page)
    monitor.get_by_role("link", name="Pay").click()
    expect(monitor.get_by_text("2 workers are owed the reward")).to_be_visible()


def test_a_lost_role_is_replaced_only_on_a_click(browse, recruit):
    page = browse(**PHONE)
    page.clock.install()
    page.goto(f"/enter/{recruit().token}/?PROLIFIC_PID={'a' * 24}&SESSION_ID={'b' * 24}")
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("button", name="Show me my role").click()
    expect(page.get_by_text("A quick check")).to_be_visible()
    Place.objects.update(status="left")
    expect(page.get_by_text("Things have moved on")).to_be_in_viewport()
    page.evaluate("window.stayed = true; navigation.onnavigate = () => { window.stayed = false }; null")
    page.clock.run_for(2000)
    assert page.evaluate("window.stayed")
    assert Place.objects.count() == 1
    page.get_by_role("link", name="Continue").click()
    expect(page.get_by_text("This may be a new role")).to_be_visible()


def test_a_waiting_page_says_that_its_worker_is_signed_out(browse, recruit):
    page = browse()
    page.goto(f"/enter/{recruit().token}/?PROLIFIC_PID={'a' * 24}&SESSION_ID={'b' * 24}")
    page.get_by_role("button", name="I agree").click()
    with page.expect_websocket() as opened:
        page.get_by_role("button", name="Show me my role").click()
    opened.value.wait_for_event("framereceived")
    Session.objects.all().delete()
    expect(page.get_by_text("You are signed out. Open the link")).to_be_visible()
    expect(page.locator("#offline")).to_be_hidden()


def test_a_worker_who_must_wait_at_the_link_is_let_in_without_a_click(browse, recruit):
    recruitment, asked = recruit(), []
    busy = render_to_string("work/refused.html", {"why": TooManyEntries(), "wait": True})

    def busy_twice(route):
        asked.append(route.request.resource_type)
        if len(asked) < 3:
            route.fulfill(status=429, body=busy, content_type="text/html")
        else:
            route.continue_()

    page = browse(**PHONE)
    page.route("**/enter/**", busy_twice)
    page.goto(f"/enter/{recruitment.token}/?PROLIFIC_PID={'a' * 24}&SESSION_ID={'b' * 24}")
    assert_sound(page)
    busy, asked[:] = busy.replace('data-ask-every="20"', 'data-ask-every="0.1"'), []
    page.reload()
    expect(page.get_by_role("button", name="I agree")).to_be_visible()
    assert asked == ["document", "fetch", "fetch"] and Worker.objects.count() == 1
