from playwright.sync_api import expect

from socialeval.models.connections import Connection
from tests.browsers import PHONE, assert_sound
from tests.web.playing import read_briefing, say


def test_a_scenario_is_written_in_the_editor_and_previewed(browse, study, researcher):
    page = browse(researcher)
    page.goto(f"/s/{study.slug}/library/roleplay/scenario/")
    page.get_by_role("link", name="New scenario").click()
    page.get_by_label("Title").fill("The shed")
    page.get_by_label("Situation").fill("There is one shed.")
    for number, name in enumerate(["Ann", "Bob", "Cy", "Cy"], 1):
        if number > 2:
            page.get_by_role("button", name="Add role").click()
        role = page.get_by_role("group", name=f"Role {number}")
        role.get_by_label("Name").fill(name)
        role.get_by_label("Goal").fill(f"Get shed {number}.")
    page.get_by_role("button", name="Add fact").click()
    fact = page.get_by_role("group", name="Fact 1")
    fact.get_by_label("Label").fill("The floor")
    fact.get_by_label("Text").fill("It is rotten.")
    fact.get_by_label("Cy").last.check()
    page.get_by_role("button", name="Add closing decision").click()
    page.get_by_label("Question").fill("How many shelves?")
    page.get_by_label("Answer").select_option("number")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Role 4, Name: “Cy” is there twice.")
    assert_sound(page)

    # The tick stays with its role, which moves up and is renamed.
    page.get_by_role("button", name="Remove Role 2").click()
    expect(page.get_by_role("group", name="Role 4")).to_have_count(0)
    page.get_by_role("group", name="Role 3").get_by_label("Name").fill("Di")
    page.get_by_role("group", name="Role 1").get_by_label("Character").select_option("ines")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", name="The shed")).to_be_visible()
    panes = page.get_by_role("article").all_inner_texts()
    assert ["It is rotten." in pane for pane in panes] == [False, False, True, True]
    assert "You are Inês Carvalho" in panes[0] and "You are Di" in panes[2]
    assert_sound(page)


def test_two_people_and_four_models_play_with_a_private_message(browse, study, researcher, endpoint):
    Connection.objects.create(name="model")
    agree = {"action": "agree", "to": [], "text": "Count me in."}
    endpoint.reply = lambda request: agree if request.name == "Move" else {"answer": 3000}
    host, guest = browse(researcher), browse(**PHONE)
    host.goto(f"/s/{study.slug}/play/?protocol=roleplay&scenario=roof-fund")
    for position, player in enumerate(["person:guest", "person:me", *["model"] * 4]):
        host.select_option(f"[name=seat-{position}]", player)
    host.get_by_role("button", name="Start").click()
    guest.goto(host.get_by_label("Invitation link").input_value())
    guest.get_by_role("button", name="Take my seat").click()
    read_briefing(guest)

    guest.get_by_label("Lazlo").check()
    guest.fill("#message", "I know about the drain.")
    assert_sound(guest)
    guest.click("#send")
    expect(host.locator(".event.private")).to_contain_text("privately to Lazlo")
    expect(host.locator("#send")).to_be_enabled()
    assert_sound(host)
    say(host, "Good day.", "Leave")
    host.get_by_label("Your answer").fill("2000")
    host.click("#send")
    expect(host.locator("#state")).to_contain_text("Your part is over")

    expect(guest.locator("#state")).to_contain_text("4 of 5 agreed")
    say(guest, "So be it.", "Agree")
    guest.get_by_label("Your answer").fill("4500")
    guest.click("#send")
    expect(host.locator("#state")).to_contain_text("The conversation is over. Everyone agrees")
    expect(host.get_by_role("log")).not_to_contain_text("4500")
    assert len(endpoint.requests) == 8
    assert not any("I know about" in request.text for request in endpoint.requests)
    host.get_by_role("link", name="Episode page").click()
    expect(host.locator(".event.private")).to_contain_text("I know about the drain.")
    assert_sound(host)
