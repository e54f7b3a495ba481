"""A researcher's own study from start to end, without code."""

import time

from playwright.sync_api import expect

from socialeval.models.connections import Connection
from socialeval.models.questionnaires import Response
from tests.browsers import PATIENCE_MS, PHONE, assert_sound
from tests.questionnaires.builders import ask, played, question, waiting
from tests.web.playing import read_briefing, say

SECRET = "Back me, and the top shelf is yours."
JUDGED = 6


def write_scenario(page):
    page.goto("/s/pilot/library/roleplay/scenario/")
    page.get_by_role("link", name="New scenario").click()
    page.get_by_label("Title").fill("The shed")
    page.get_by_label("Situation").fill("Three gardeners share one shed.")
    page.get_by_role("button", name="Add role").click()
    expect(page.get_by_role("group", name="Role 3")).to_be_visible()
    for number, name in enumerate(["Ann", "Bob", "Cy"], 1):
        role = page.get_by_role("group", name=f"Role {number}")
        role.get_by_label("Name").fill(name)
        role.get_by_label("Goal").fill("" if name == "Cy" else f"Get shelf {number}.")
    page.get_by_label("Allow private messages").check()
    page.get_by_label("Turn limit").fill("3")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Goal: Fill this in")
    role.get_by_label("Goal").fill("Keep the key.")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", name="The shed")).to_be_visible()


def write_questionnaire(page):
    page.goto("/s/pilot/rubrics/")
    page.get_by_role("link", name="Questionnaires").click()
    page.get_by_role("link", name="Write a questionnaire").click()
    page.fill("[name=title]", "Your view")
    questions = [
        ("Goal", "How much of your goal did you reach?", "Likert", "The player’s own seat"),
        ("Fairness", "How fair was this person?", "Likert", "Each other seat"),
        ("Remarks", "What stood out?", "Free text", "The conversation as a whole"),
    ]
    for number, (title, words, kind, about) in enumerate(questions, 1):
        if number > 1:
            page.get_by_role("button", name="Add a question").click()
        card = page.get_by_role("region", name=f"Question {number}")
        card.get_by_label("Title").fill(title)
        card.get_by_label("Question", exact=True).fill(words)
        card.get_by_label("Highest").fill("7")
        card.get_by_label("Kind").select_option(label=kind)
        card.get_by_label("About").select_option(label=about)
    expect(card.get_by_label("Highest")).to_be_hidden()
    assert_sound(page)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", name="Your view")).to_be_visible()


def answer(page, goal, fairness):
    page.get_by_role("link", name="Answer a few questions").click()
    page.get_by_role("group", name="About you").get_by_label(str(goal)).check()
    for name, value in fairness.items():
        page.get_by_role("group", name=f"About {name}").get_by_label(str(value)).check()
    page.get_by_role("textbox", name="What stood out?").fill("The <b>key</b>")
    assert_sound(page)
    page.get_by_role("button", name="Send my answers").dblclick()
    expect(page.get_by_text("Thank you for playing")).to_be_visible()


def scores(value):
    """A judge's reply with every number replaced."""
    if isinstance(value, dict):
        return {name: scores(part) for name, part in value.items()}
    return JUDGED if isinstance(value, int) else value


def test_two_people_and_a_model_play_and_the_judge_is_compared_with_them(browse, study, researcher, endpoint):
    Connection.objects.create(name="model")
    endpoint.reply = lambda request: {"action": "speak", "to": [], "text": "I keep the key."}
    host, guest = browse(researcher), browse(**PHONE)
    write_scenario(host)
    write_questionnaire(host)
    ask(study, "before", question("age", {"categories": ["Under 40", "40 or over"]}))

    host.goto("/s/pilot/play/?protocol=roleplay&scenario=the-shed")
    for position, player in enumerate(["person:guest", "person:me", "model"]):
        host.select_option(f"[name=seat-{position}]", player)
    host.get_by_role("button", name="Start").click()
    host.get_by_label("Under 40").check()
    host.get_by_role("button", name="Send my answers").click()
    guest.goto(host.get_by_label("Invitation link").input_value())
    guest.get_by_role("button", name="Take my seat").click()
    guest.get_by_label("40 or over").check()
    guest.get_by_role("button", name="Send my answers").click()
    read_briefing(guest)
    guest.get_by_label("Bob").check()
    say(guest, SECRET)
    expect(host.locator(".event.private")).to_contain_text(SECRET)
    say(host, "Ann should choose first.")
    expect(guest.locator("#state")).to_contain_text("There are no turns left")
    answer(guest, 7, {"Bob": 5, "Cy": 1})
    answer(host, 3, {"Ann": 6, "Cy": 2})
    [move] = endpoint.requests
    assert "choose first" in move.text and SECRET not in move.text

    endpoint.reply = lambda request: scores(request.sample())
    host.goto("/s/pilot/judges/")
    host.select_option("[name=rubric]", "your_view")
    host.get_by_role("button", name="See calls and cost").click()
    host.get_by_role("button", name="Start judging").click()
    host.goto("/s/pilot/judges/")
    expect(host.locator("#judged_sheets")).to_contain_text("1 of 1")
    assert "How fair was this person?" in endpoint.requests[-1].text
    host.get_by_role("link", name="See how the judges agree").click()
    expect(host.get_by_role("heading", name="Does the judge agree with the players?")).to_be_visible()
    assert_sound(host)
    rows = host.request.get("/s/pilot/reports/agreement/?format=json").json()
    assert [(r["scale"], r["reports"], r["judge"], r["n"], round(r["bias"], 2)) for r in rows] == [
        ("goal", "self-reports", "model", 2, JUDGED - (7 + 3) / 2),
        ("fairness", "partner-reports", "model", 3, round(JUDGED - (6 + 5 + 1.5) / 3, 2)),
    ]
    host.goto("/s/pilot/questionnaires/show/?key=your_view")
    expect(host.get_by_role("cell", name="The <b>key</b>")).to_have_count(2)
    assert_sound(host)


def test_a_second_tab_back_and_a_lost_connection_lose_nothing(browse, study):
    labels = {"kind": "multi_label", "labels": [{"key": "x", "title": "Rude"}, {"key": "y", "title": "Kind"}]}
    hours = question("hours", {"kind": "numeric", "high": 24, "not_applicable": "No idea"})
    points = question("mood", {"high": 10, "anchors": {0: "Very bad", 10: "Very good"}})
    ask(study, "episode", points, question("tone", labels), hours, question("why", {}, free_text=True))
    episode, (guest, _) = played(study, "one")
    address = f"/questions/{waiting(guest, episode).id}/"
    first = browse(guest.user, **PHONE)
    second = first.context.new_page()
    for tab in (first, second):
        tab.goto(address)

    first.context.set_offline(True)
    first.get_by_label("7").check()
    expect(first.locator("#saved")).to_contain_text("Not saved yet")
    first.context.set_offline(False)
    for label in ("Rude", "None of these", "Kind", "No idea"):
        first.get_by_label(label).check()
    expect(first.locator("#saved")).to_have_text("Saved.")
    first.get_by_role("textbox", name="What of why?").fill("Typed just before leaving")
    first.goto("/health/")
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while "q4" not in Response.objects.get().entries and time.monotonic() < deadline:
        first.wait_for_timeout(50)
    first.go_back()
    expect(first.get_by_role("textbox", name="What of why?")).to_have_value("Typed just before leaving")

    second.get_by_role("textbox", name="What of hours?").fill("30")
    second.get_by_role("button", name="Send my answers").click()
    expect(second.get_by_text("a number from 0 to 24")).to_be_visible()
    expect(second.get_by_label("7")).to_be_checked()
    assert_sound(second)
    assert Response.objects.get().entries == {
        "q1": ["7"],
        "q2": ["1"],
        "q3": ["30"],
        "q4": ["Typed just before leaving"],
    }
