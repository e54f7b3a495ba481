from playwright.sync_api import expect

from socialeval.models.connections import Connection
from socialeval.protocols.sage.profiles import Profile
from socialeval.reports import catalog
from tests.browsers import PHONE
from tests.protocols.sage.dialogues import LIBRARY
from tests.web.playing import say, start


def finals(study, **filters):
    rows = catalog.build(catalog.get_report("sage-leaderboard"), study, filters).sections[0].rows
    return [(row["player"], row["seeker"], row["final_emotion"]) for row in rows]


def test_a_person_plays_each_seat(browse, study, researcher, endpoint):
    Connection.objects.create(name="model")
    answers = {
        "Support": {"message": "Tell me more."},
        "Appraisal": {"fit": "A telling remark", "thoughts": "They heard me", "change": 6},
        "Response": {"message": "Thanks, bye", "goodbye": True},
    }
    endpoint.reply = lambda request: request.sample(**answers[request.name])
    page, frames = browse(researcher), []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
    start(page, study, "model", "person:me", protocol="sage")
    say(page, "That sounds hard.")
    expect(page.locator("#state")).to_contain_text("The conversation is over")
    page.screenshot(path="/tmp/sage-shots/supporter.png")  # SHOT
    during = page.content() + "".join(frames)
    page.get_by_role("link", name="Look back").click()
    expect(page.get_by_role("main")).to_contain_text("went from 40 to 46")
    expect(page.get_by_role("cell", name="They heard me")).to_be_visible()
    page.screenshot(path="/tmp/sage-shots/after.png", full_page=True)  # SHOT
    assert "Thanks, bye" in during and "They heard me" not in during and "now 46" not in during
    for secret in ("Hidden intention", "Background", "A telling remark"):
        assert secret not in during + page.content()
    assert finals(study) == [("human", "model", 46)]

    page = browse(researcher, **PHONE)
    start(page, study, "person:me", "model", protocol="sage")
    expect(page.locator("#state")).to_contain_text("How did that reply make you feel?")
    profile = LIBRARY.of(Profile)[study.episodes.latest("id").scenario]
    expect(page.get_by_label("Your briefing")).to_contain_text(profile.hidden_intention)
    page.screenshot(path="/tmp/sage-shots/seeker1.png")  # SHOT
    say(page, "A bit bland")
    expect(page.locator("#refusal")).not_to_be_empty()
    page.screenshot(path="/tmp/sage-shots/seeker2.png")  # SHOT
    say(page, "A bit bland", "−3")
    page.get_by_label("This is my goodbye").check()
    page.screenshot(path="/tmp/sage-shots/seeker3.png")  # SHOT
    say(page, "I have to go")
    expect(page.locator("#state")).to_contain_text("The conversation is over")
    assert finals(study, seeker="human") == [("model", "human", 37)]
