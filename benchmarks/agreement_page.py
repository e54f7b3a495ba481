"""Time and memory of a large study's pages, and their effect on live play.

    python benchmarks/agreement_page.py [--ratings N] [--parts agreement quality writes]

Each size gets a fresh SQLite study, and each page whose memory is measured a fresh server. Memory is read
from /proc, so this needs Linux.
"""

import argparse
import asyncio
import html
import os
import re
import sqlite3
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import aiohttp
import django
import numpy as np

ROOT = Path(__file__).parents[1]
# Seconds allowed, by number of ratings.
TARGETS = {100_000: 1, 1_000_000: 8}
MOST_MEGABYTES = 1024
ANNOTATORS, ROOMS, MOVES_A_ROOM, LOADS = 30, 1500, 8, 3
# A page that is opened again, as a share of its first load. Then the longest hold of SQLite's write lock.
MOST_AGAIN, MOST_LOCK_SECONDS = 0.1, 0.25
CSRF = "a" * 32
UNSEEN = count()


def fill(study, ratings: int, scenarios: int) -> None:
    """SOTOPIA episodes, each rated on 7 scales for 2 seats by a judge and by 2 of the annotators."""
    from django.db import connection

    from socialeval.models.episodes import Episode, Event, Seat
    from socialeval.models.ratings import Sheet
    from socialeval.models.states import setup_columns
    from socialeval.protocols.registry import get_playable, get_protocol
    from socialeval.ratings.rubrics import store_rubric

    rng = np.random.default_rng(0)
    rubric = store_rubric(study.id, get_protocol("sotopia").rubrics[0])
    slots = [(scale, seat) for scale in rubric.wording.scales for seat in "12"]
    judge = study.raters.create(kind="judge", name="judge")
    people = [study.raters.create(kind="human", name=f"annotator-{n}") for n in range(ANNOTATORS)]
    ended = {"study": study, "protocol": "sotopia", "origin": "imported", "status": "ended", "turns": 2}
    ended |= {"condition": "bench"}
    protocol = get_playable("sotopia")
    ended |= setup_columns(next(protocol.tasks(protocol.bundled_library(), protocol.options())).setup)
    episodes = Episode.objects.bulk_create(
        Episode(**ended, scenario=f"scenario-{n % scenarios}") for n in range(ratings // (3 * len(slots)) + 1)
    )
    Seat.objects.bulk_create(
        Seat(episode=episode, key=key, name=key, kind="model", player=f"model-{rng.integers(5)}")
        for episode in episodes
        for key in "12"
    )
    Event.objects.bulk_create(
        Event(
            episode=episode,
            sequence=n,
            turn=n,
            speaker=str(n),
            kind="speak",
            text="Hi.",
            style="speech",
            audience=[],
        )
        for episode in episodes
        for n in (1, 2)
    )
    sheets = Sheet.objects.bulk_create(
        Sheet(episode=episode, rubric=rubric, rater=rater, status="done", picked="all")
        for episode in episodes
        for rater in (judge, *rng.choice(people, 2, replace=False))
    )
    truth = np.repeat(rng.uniform(0, 10, (len(episodes), len(slots))), 3, axis=0)
    steps = (truth + rng.normal(0, 2, truth.shape)).round().clip(0, 10).tolist()
    rows = (
        (sheet.id, scale.key, seat, scale.low + step, "A reason of ordinary length. " * 4)
        for sheet, own in zip(sheets, steps, strict=True)
        for (scale, seat), step in zip(slots, own, strict=True)
    )
    with connection.cursor() as cursor:
        cursor.executemany(
            "INSERT INTO socialeval_rating (sheet_id, scale, seat, turn, topic, value, rationale) "
            "VALUES (%s, %s, %s, 0, '', %s, %s)",
            rows,
        )


def prepare(ratings: int, scenarios: int) -> tuple[dict[str, str], list[int]]:
    """Gives a researcher's cookies, and rooms in which they play the stand-in."""
    from django.db import transaction
    from django.test import Client

    from socialeval.db.prepare import prepare_database
    from socialeval.episodes.casting import Player, create_episode
    from socialeval.models.accounts import User
    from socialeval.models.connections import Connection
    from socialeval.models.studies import Study
    from socialeval.protocols.registry import get_playable

    prepare_database()
    study, user = Study.objects.named("bench"), User.objects.create_superuser("researcher")
    protocol = get_playable("sotopia")
    tasks = cycle(islice(protocol.tasks(protocol.bundled_library(), protocol.options()), ROOMS))
    players = {"1": Player.person(study.participant(user)), "2": Player.machine("stand-in")}
    with transaction.atomic():
        fill(study, ratings, scenarios)
        rooms = [create_episode(study, protocol, next(tasks), players).id for _ in range(ROOMS)]
    # Only estimated. It has no key, so a call would be refused before it is sent.
    Connection.objects.create(name="model", base_url="http://127.0.0.1:9/v1", key_env="BENCHMARK_HAS_NO_KEY")
    client = Client()
    client.force_login(user)
    return {name: cookie.value for name, cookie in client.cookies.items()} | {"csrftoken": CSRF}, rooms


async def play(session: aiohttp.ClientSession, url: str, rooms: Iterator[int], delays: list[float]) -> None:
    """Moves ten times a second, and notes how long each move takes to appear in its room."""
    for room in rooms:
        async with session.ws_connect(f"{url}/room/{room}/socket/", origin=url) as socket:
            await socket.send_json({"hello": 0})
            frame = ""
            for move in range(MOVES_A_ROOM):
                while not (found := re.search(r'data-ticket="(\w+)"|data-state="over"', frame)):
                    frame = await socket.receive_str()
                if not (ticket := found[1]):
                    break
                await asyncio.sleep(0.1)
                start, text = time.perf_counter(), f"Offer number {move}."
                await socket.send_json({"ticket": ticket, "field-action": "speak", "message": text})
                while text not in (frame := await socket.receive_str()):
                    pass
                delays.append(time.perf_counter() - start)


async def load(session: aiohttp.ClientSession, address: str, shows: str = 'class="interval"') -> float:
    start = time.perf_counter()
    async with session.get(address, raise_for_status=True) as page:
        if shows not in await page.text():
            sys.exit(f"{address} does not show {shows}.")
    return time.perf_counter() - start


async def send(session: aiohttp.ClientSession, address: str, shows: str, **fields: object) -> str:
    """Gives the address that it led to."""
    async with session.post(
        address, data=fields, headers={"X-CSRFToken": CSRF}, raise_for_status=True
    ) as page:
        if shows not in await page.text():
            sys.exit(f"Sending {fields} to {address} did not lead to {shows!r}.")
        return str(page.url)


def unseen(address: str) -> str:
    """An address that the server has not seen, and so has to compute."""
    return f"{address}?load={next(UNSEEN)}"


async def agreement(session: aiohttp.ClientSession, url: str, rooms: Iterator[int], ratings: int) -> bool:
    from socialeval.models.snapshots import Snapshot

    address = f"{url}/s/bench/reports/agreement/"
    await load(session, unseen(address))  # Starts the process that draws charts.
    seconds = statistics.median([await load(session, unseen(address)) for _ in range(LOADS)])
    delays: list[float] = []
    playing = asyncio.create_task(play(session, url, rooms, delays))
    await asyncio.sleep(10)
    quiet, until = len(delays), time.monotonic() + 10
    while time.monotonic() < until:
        await load(session, unseen(address))
    stop(playing)
    calm, busy = (1000 * np.percentile(own, 95) for own in (delays[:quiet], delays[quiet:]))
    print(f"Agreement: {seconds:.2f} s; a live move's p95 is {calm:.0f} ms, and {busy:.0f} ms while it loads")
    await send(session, f"{url}/s/bench/snapshots/", "Froze", name="shared")

    def share() -> str:
        return Snapshot.objects.get(name="shared").share_links.create(expires_at="2999-01-01T00:00Z").token

    pages = {
        "Agreement": (address, 'class="interval"'),
        "Leaderboard": (f"{url}/s/bench/reports/leaderboard/", "model-1"),
        "Methods summary": (f"{url}/s/bench/reports/methods/", "annotators"),
        "The overview's results": (f"{url}/s/bench/headlines/", "model-1"),
        "Agreement by a share link": (
            f"{url}/shared/{await asyncio.to_thread(share)}/agreement/",
            "interval",
        ),
    }
    met = seconds < TARGETS.get(ratings, float("inf"))
    for name, page in pages.items():
        first, *later = [await load(session, *page) for _ in range(LOADS + 1)]
        again = statistics.median(later)
        print(f"{name}: {first:.2f} s, and opened again {again:.3f} s ({again / first:.1%})")
        met &= again < MOST_AGAIN * first
    return met


async def first_load(session: aiohttp.ClientSession, url: str, page: str, shows: str) -> float:
    await load(session, f"{url}/s/bench/reports/", "Agreement")
    return await load(session, f"{url}/s/bench/{page}/", shows)


async def adjudication(session: aiohttp.ClientSession, url: str) -> float:
    seconds = await first_load(session, url, "adjudication", "scale=")
    async with session.get(f"{url}/s/bench/adjudication/") as page:
        address = url + html.unescape(re.search(r'href="([^"]*scale=[^"]*)"', await page.text())[1])
    decisions = []
    for _ in range(5):
        async with session.get(address) as page:
            value = re.search(r'name="value" value="([^"]+)"', await page.text())[1]
        start = time.perf_counter()
        address = await send(session, address, "The decision is saved", value=value)
        decisions.append(time.perf_counter() - start)
    print(f"Adjudication: from one decision to the next {statistics.median(decisions):.2f} s")
    return seconds


@contextmanager
def lock_holds() -> Iterator[list[float]]:
    """How long SQLite's write lock was held each time, as seen by asking for it every few milliseconds."""
    from django.db import connection

    holds, done, path = [0.0], threading.Event(), connection.settings_dict["NAME"]

    def watch() -> None:
        with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as database:
            free_at = time.perf_counter()
            while not done.wait(0.003):
                try:
                    database.execute("BEGIN IMMEDIATE")
                    database.execute("ROLLBACK")
                    free_at = time.perf_counter()
                except sqlite3.OperationalError:
                    holds.append(time.perf_counter() - free_at)

    threading.Thread(target=watch).start()
    try:
        yield holds
    finally:
        done.set()


async def command(*arguments: str) -> None:
    await asyncio.to_thread(
        subprocess.run,
        [sys.executable, ROOT / "manage.py", *arguments, "--study", "bench"],
        check=True,
        stdout=subprocess.DEVNULL,
    )


async def writes(session: aiohttp.ClientSession, url: str, rooms: Iterator[int], episodes: int) -> bool:
    post, study = partial(send, session), f"{url}/s/bench"
    selection = partial(post, f"{study}/episodes/act/?list=condition%3Dbench", all=episodes)
    works: dict[str, Callable[[], Awaitable[object]]] = {
        "Nothing": partial(asyncio.sleep, 3),
        "run --repeats 100 --dry-run": partial(
            command, "run", "sotopia", "--model", "model", "--judge", "model", "--repeats", "100", "--dry-run"
        ),
        "A snapshot, by the command": partial(command, "snapshot", "first"),
        "A snapshot, in the browser": partial(post, f"{study}/snapshots/", "Froze", name="second"),
        "Tagging every episode": partial(selection, "Tagged", do="tag", tag="all"),
        "Indexing every episode": partial(load, session, f"{study}/export/?list=q%3Dhi", "Export"),
        "Starting a round of every episode": partial(post, f"{study}/rounds/", "Pause", rubric="sotopia"),
        "Queueing a judge for every episode": partial(asyncio.to_thread, queue_judging),
        "Excluding every episode": partial(selection, "out of all results", do="exclude", reason="A test"),
    }
    delays: list[float] = []
    playing, met = asyncio.create_task(play(session, url, rooms, delays)), True
    for name, work in works.items():
        before, start = len(delays), time.perf_counter()
        with lock_holds() as holds:
            await work()
        seconds = time.perf_counter() - start
        await asyncio.sleep(0.5)
        if not (own := delays[before:]):
            sys.exit(f"{name}: no live move was made.")
        print(
            f"{name}: {seconds:.1f} s; the write lock is held for at most {max(holds):.2f} s, "
            f"and {len(own)} live moves take {np.percentile(own, 95):.3f} s at p95, {max(own):.2f} s at most"
        )
        met &= max(holds) < MOST_LOCK_SECONDS
    stop(playing)
    return met


def queue_judging() -> None:
    """The run is kept from the server's runner, so no model is called."""
    from socialeval.models.studies import Study
    from socialeval.runs import stored_episodes

    study, wanted = Study.objects.named("bench"), stored_episodes.JudgingRequest(["model"])
    stored_episodes.review_judging(study, wanted)
    with patch.object(stored_episodes, "resume"):
        stored_episodes.start_judging(study, wanted)


def stop(playing: asyncio.Task[None]) -> None:
    if playing.done():
        playing.result()
    playing.cancel()


def peak_megabytes(pid: int) -> float:
    """With its children, since charts are drawn in one."""
    peaks = 0
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            if re.search(rf"^P?Pid:\s*{pid}$", text := status.read_text(), re.M):
                peaks += int(re.search(r"VmHWM:\s*(\d+)", text)[1])
    return peaks / 1024


def served(cookies: dict[str, str], measure: Callable[..., Awaitable[float]]) -> tuple[float, float]:
    """What `measure` gives on a fresh server, and the server's peak memory."""

    async def signed_in(url: str) -> float:
        async with aiohttp.ClientSession(
            cookies=cookies, cookie_jar=aiohttp.CookieJar(unsafe=True)
        ) as session:
            return await measure(session, url)

    serve = [sys.executable, ROOT / "manage.py", "serve", "--port", "0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1].rstrip("/")
            return asyncio.run(signed_in(url)), peak_megabytes(server.pid)
        finally:
            server.kill()


def run(ratings: int, scenarios: int, parts: list[str]) -> bool:
    from socialeval.models.episodes import Episode

    cookies, ids = prepare(ratings, scenarios)
    rooms, met = iter(ids), []
    print(f"{ratings:,} ratings")
    if "quality" in parts:
        usual = served(cookies, partial(first_load, page="reports/agreement", shows='class="interval"'))
        print(f"Agreement, on a fresh server: {usual[0]:.2f} s, peak {usual[1]:.0f} MB")
        pages = {
            "Quality": partial(first_load, page="quality", shows="annotator-1"),
            "Adjudication": adjudication,
        }
        for name, page in pages.items():
            seconds, peak = served(cookies, page)
            print(
                f"{name}: {seconds:.2f} s ({seconds / usual[0]:.2f} of that), "
                f"peak {peak:.0f} MB ({peak / usual[1]:.2f})"
            )
            met.append(seconds <= usual[0] and peak <= usual[1])
    if "agreement" in parts:
        in_time, peak = served(cookies, partial(agreement, rooms=rooms, ratings=ratings))
        print(f"Peak memory after these reports: {peak:.0f} MB")
        met.append(in_time and peak < MOST_MEGABYTES)
    if "writes" in parts:
        episodes = Episode.objects.filter(origin="imported").count()
        met.append(served(cookies, partial(writes, rooms=rooms, episodes=episodes))[0])
    return all(met)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ratings", type=int, help="one size, in place of the two that have targets")
    parser.add_argument("--scenarios", type=int, default=90)
    parts = ["agreement", "quality", "writes"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    if options.ratings is None:
        runs = [subprocess.run([sys.executable, *sys.argv, "--ratings", str(size)]) for size in TARGETS]
        sys.exit(any(done.returncode for done in runs))
    with TemporaryDirectory() as home:
        sys.path.insert(0, str(ROOT))
        os.environ.update(SOCIALEVAL_HOME=home, DATABASE_URL="", REDIS_URL="")
        os.environ["DJANGO_SETTINGS_MODULE"] = "socialeval.settings"
        django.setup()
        if not run(options.ratings, options.scenarios, options.parts):
            sys.exit("The target was missed.")


if __name__ == "__main__":
    main()
