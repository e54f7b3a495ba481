"""One simulated worker, from the link to the completion code. It goes by what the pages show."""

import asyncio
import re
from dataclasses import dataclass, field
from random import Random
from typing import Any

import aiohttp
from asgiref.sync import sync_to_async

from socialeval.models.ratings import Sheet
from socialeval.ratings.annotation import load_form
from socialeval.rehearsal.browser import Browser, Page, Stuck
from socialeval.rehearsal.opinions import Opinions

HABITS = ("steady", "slow", "reloading", "double-clicking")
QUITTING_POINTS = ("consent", "reading", "lobby", "playing", "playing", "playing", "survey")
# A working site changes the page within this time.
PATIENCE_SECONDS = 120
_LINES = (
    "I am a simulated worker, and this is my opening thought on the matter.",
    "That is worth weighing. Could you say what matters most to you?",
    "I can move a little on that if you can meet me halfway.",
    "Let me think. I would rather settle this today than leave it open.",
)


class _Quit(Exception):
    """The worker closes the tab without a word."""


@dataclass
class SimulatedWorker:
    address: str
    platform_id: str
    chance: Random
    habit: str = "steady"
    quits_at: str = ""
    # Set when they reach their completion code.
    code: str = ""
    _browser: Browser = field(init=False)

    async def visit(self, *links: str) -> None:
        """Follows each link to its end, in one browser. Raises Stuck."""
        self._browser = Browser(self.address)
        try:
            for link in links:
                await self._follow(link)
        except _Quit:
            pass
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Stuck(repr(error)) from error
        finally:
            await self._browser.session.close()

    async def _follow(self, link: str) -> None:
        page = await self._enter(link)
        for _ in range(PATIENCE_SECONDS):
            if not any("isn’t taking anybody" in paragraph.text for paragraph in page.all("p")):
                break
            await asyncio.sleep(1)
            page = await self._enter(link)
        if any("is full" in paragraph.text for paragraph in page.all("p")):
            return
        while not (code := page.attribute("value", id="code")):
            await asyncio.sleep(self._pause())
            if self.habit == "reloading" and self.chance.random() < 0.3:
                page = await self._browser.open(link)
            else:
                page = await self._step(page)
        self.code = code

    async def _enter(self, link: str) -> Page:
        """A busy server's page asks the browser to try again."""
        page = await self._browser.open(link)
        while seconds := page.attribute("data-ask-every", id="waiting"):
            await asyncio.sleep(int(seconds))
            page = await self._browser.open(link)
        return page

    def _pause(self) -> float:
        return self.chance.uniform(1, 3) if self.habit == "slow" else self.chance.uniform(0.05, 0.4)

    async def _step(self, page: Page) -> Page:
        if page.all(id="composer"):
            return await self._play(page)
        if page.all(id="sheet"):
            return await self._submit(page, await sync_to_async(_rate)(page.path, self.platform_id))
        if page.all(id="questionnaire"):
            return await self._submit(page, self._answers(page))
        stage = page.attribute("data-stage", id="lobby") or page.attribute("value", name="step").split(" ")[0]
        if stage == "lobby":
            return await self._wait(page)
        self._maybe_quit(stage)
        if stage == "consent":
            return await self._submit(page, [("agree", page.attribute("value", name="agree"))])
        if stage == "reading":
            return await self._submit(page, _check_answers(page))
        if stage in ("instructions", "survey"):
            chosen = [
                (name, self.chance.choice(own).attributes["value"]) for name, own in page.radios().items()
            ]
            return await self._submit(page, chosen)
        raise Stuck(f"found no way on from {page.path}")

    def _answers(self, page: Page) -> list[tuple[str, str]]:
        """At random, so attention checks get flagged."""
        options: dict[str, list[str]] = {}
        for box in (*page.all("input", type="radio"), *page.all("input", type="checkbox")):
            options.setdefault(box.attributes["name"], []).append(box.attributes["value"])
        options |= {e.attributes["name"]: [e.attributes["data-low"]] for e in page.all("input", type="text")}
        options |= {e.attributes["name"]: ["A simulated worker wrote this."] for e in page.all("textarea")}
        return [(name, self.chance.choice(own)) for name, own in options.items()]

    def _maybe_quit(self, stage: str) -> None:
        if stage == self.quits_at:
            raise _Quit

    async def _submit(self, page: Page, fields: list[tuple[str, str]]) -> Page:
        clicks = 2 if self.habit == "double-clicking" else 1
        return (await asyncio.gather(*(self._browser.submit(page, fields) for _ in range(clicks))))[-1]

    async def _wait(self, page: Page) -> Page:
        async with self._browser.connect(page) as socket:
            await socket.send_json({"here": True})
            self._maybe_quit("lobby")
            async with asyncio.timeout(PATIENCE_SECONDS):
                while (frame := await _next_frame(socket)) and frame.all(**{"data-stage": "lobby"}):
                    pass
        return await self._browser.open(page.path)

    async def _play(self, page: Page) -> Page:
        answered, moves = "", 0
        async with self._browser.connect(page) as socket, asyncio.timeout(PATIENCE_SECONDS) as patience:
            await socket.send_json({"hello": 0})
            controls = page
            while (frame := await _next_frame(socket)) and not frame.all(**{"data-state": "over"}):
                controls = frame if frame.all(id="controls") else controls
                ticket = controls.attribute("data-ticket", id="controls")
                if not ticket or (ticket == answered and not frame.all(id="refusal")):
                    continue
                if moves:
                    self._maybe_quit("playing")
                    if self.habit == "reloading" and self.chance.random() < 0.2:
                        break
                await asyncio.sleep(self._pause() + 0.5)
                move = {"ticket": ticket, **self._move(controls)}
                for _ in range(2 if self.habit == "double-clicking" else 1):
                    await socket.send_json(move)
                answered, moves = ticket, moves + 1
                patience.reschedule(asyncio.get_running_loop().time() + PATIENCE_SECONDS)
        return await self._browser.open("/work/")

    def _move(self, controls: Page) -> dict[str, str]:
        shortcuts = [e.attributes["data-shortcut"] for e in controls.all("button")]
        if shortcuts and self.chance.random() < 0.7:
            return {"shortcut": shortcuts[0]}
        move = {"message": self.chance.choice(_LINES)}
        for name, options in controls.radios().items():
            usual = [option for option in options if "checked" in option.attributes]
            move[name] = self.chance.choice(
                usual if usual and self.chance.random() < 0.7 else options
            ).attributes["value"]
        # A number box gives its range in its label.
        ranges = re.findall(r"\((-?[\d,]+) to (-?[\d,]+)", " ".join(e.text for e in controls.all("span")))
        for box, ends in zip(controls.all("input", type="number"), ranges, strict=False):
            low, high = (int(end.replace(",", "")) for end in ends)
            move[box.attributes["name"]] = str(self.chance.randint(low, high))
        return move


async def _next_frame(socket: Any) -> Page | None:
    """Answers heartbeats, as a page does. None if the socket has closed."""
    async for message in socket:
        if 'id="heartbeat"' not in message.data:
            return Page(message.data)
        await socket.send_json({"here": True})
    return None


def _check_answers(page: Page) -> list[tuple[str, str]]:
    """Picks the options that the briefing bears out."""
    name = next(e.text for e in page.all("h2") if e.text.startswith("You are ")).removeprefix("You are ")
    briefing = " ".join(" ".join(element.text for element in page.all("dd")).split())

    def is_right(question: str, option: str) -> bool:
        return option == name if question == "who" else option.removesuffix(" …") in briefing

    return [
        (question, option.attributes["value"])
        for question, options in page.radios().items()
        for option in options
        if is_right(question, option.text)
    ]


def _rate(path: str, rater: str) -> list[tuple[str, str]]:
    """The page hides which episode it shows, so that is looked up to give opinions that the judge shares."""
    sheet = Sheet.objects.get(id=path.split("/")[-2])
    opinions = Opinions(sheet.episode)
    return [entry for each in load_form(sheet).step.fields for entry in opinions.entries(each, rater)]
