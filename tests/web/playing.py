"""Steps of live play in a browser."""

from playwright.sync_api import expect


def start(page, study, *players, protocol="sotopia"):
    """Starts a live episode with these choices for its seats, in order."""
    page.goto(f"/s/{study.slug}/play/?protocol={protocol}")
    for position, player in enumerate(players):
        page.select_option(f"[name=seat-{position}]", player)
    page.get_by_role("button", name="Start").click()


def say(page, text, action=None):
    expect(page.locator("#send")).to_be_enabled()
    if action:
        page.get_by_label(action, exact=True).check()
    page.fill("#message", text)
    page.click("#send")
