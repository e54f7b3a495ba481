from playwright.sync_api import expect


def test_a_researcher_edits_previews_samples_and_drafts(browse, researcher, study, endpoint):
    page = browse(researcher)
    page.goto(f"/s/{study.slug}/library/")
    page.get_by_role("searchbox").fill("pike")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="The stuffed pike").click()
    page.get_by_role("link", name="Edit").click()

    page.get_by_label("Title").fill("<i>The pike</i>")
    seat = page.get_by_role("group", name="Seat 2")
    for number, job in enumerate(["astronaut", "auctioneer"], 1):
        seat.get_by_role("button", name="Add to Occupations").click()
        expect(seat.get_by_role("textbox", name=f"Occupations, {number}")).to_be_focused()
        page.keyboard.type(job)
    seat.get_by_role("button", name="Remove Occupations, 1").click()
    expect(seat.get_by_role("textbox", name="Occupations, 1")).to_have_value("auctioneer")
    seat.get_by_label("Oldest age").fill("200")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Oldest age").click()
    expect(seat.get_by_label("Oldest age")).to_be_focused()
    seat.get_by_label("Oldest age").fill("60")
    page.get_by_role("button", name="Save").click()

    expect(page.get_by_role("heading", name="<i>The pike</i>")).to_be_visible()
    buyer, seller, raters = page.get_by_role("article").all()
    expect(seller).to_contain_text("You are Marisol Vega")
    for pane in (buyer, raters):
        expect(pane).to_contain_text("your grandmother")
    expect(seller).not_to_contain_text("your grandmother")

    page.get_by_role("link", name="SOTOPIA scenarios").click()
    page.get_by_role("link", name="Sample tasks").click()
    page.get_by_label("Set", exact=True).fill("hard")
    page.get_by_role("button", name="Sample").click()
    expect(page.get_by_text("tasks from 10 scenarios")).to_be_visible()

    endpoint.reply = lambda request: request.sample(title="The ladder", situation="It is bent.")
    page.get_by_role("link", name="Draft with a model").click()
    page.get_by_label("A seed situation").fill("A ladder comes back bent")
    page.get_by_label("Model", exact=True).first.fill("writer")
    page.get_by_role("button", name="Start drafting").first.click()
    page.get_by_role("button", name="Accept").click()
    page.get_by_role("link", name="Open in the library").click()
    expect(page.get_by_text("Model-written: writer, accepted by researcher")).to_be_visible()
