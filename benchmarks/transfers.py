"""Live rooms while a researcher imports, exports, backs up or rehearses, over and over."""

import asyncio
import itertools
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import aiohttp
import numpy
from django.conf import settings

from benchmarks import load, rooms
from benchmarks.ratings_in_and_out import SCALES, SEATS, write_files
from benchmarks.rig import percentiles, report
from socialeval.models.accounts import User
from socialeval.models.background import BackgroundJob
from socialeval.models.connections import Connection
from socialeval.models.snapshots import Snapshot
from socialeval.models.studies import Study
from socialeval.transfer.importing import import_sources, sources_at
from tests.processes import SOCIALEVAL

CSRF = "a" * 32
WIDE_ROWS, WIDE_COLUMNS = 2000, 200
SNAPSHOT_SHEETS = 42_000
# Enough for the rooms to outlast a rehearsal.
TURNS = 100
_studies = (f"imported-{number}" for number in itertools.count())


async def fetch(http, method, path, **options):
    async with http.request(method, path, allow_redirects=False, **options) as answer:
        async for _ in answer.content.iter_any():
            pass
        assert answer.status < 400, (path, answer.status)
        return answer.headers


def importing(*names):
    async def operation(http):
        study, form = next(_studies), aiohttp.FormData()
        await fetch(http, "POST", "/", data={"name": study})
        for name in names:
            form.add_field("files", (settings.HOME / name).read_bytes(), filename=name)
        preview = (await fetch(http, "POST", f"/s/{study}/import/", data=form))["Location"]
        await fetch(http, "GET", preview)
        assert "Location" in await fetch(http, "POST", preview, data={"action": "import"}), "It was refused."
        return study

    return operation


def downloading(method, path):
    async def operation(http):
        assert "Content-Disposition" in await fetch(http, method, path)

    return operation


async def rehearsing(http):
    await fetch(http, "POST", "/rehearse/")
    job = await BackgroundJob.objects.filter(kind="rehearsal").alatest("id")
    while job.under_way:
        await asyncio.sleep(1)
        await job.arefresh_from_db()
    assert not job.error, job.error


async def estimating(http):
    words = "run sotopia --study stored --model model --judge model --repeats 100 --dry-run"
    process = await asyncio.create_subprocess_exec(
        *SOCIALEVAL, *words.split(), stdout=asyncio.subprocess.DEVNULL
    )
    assert await process.wait() == 0


async def freezing(http):
    answer = await fetch(http, "POST", "/s/large/snapshots/", data={"name": str(time.time_ns())})
    assert "Location" in answer and await Snapshot.objects.aexists(), "It was refused."


async def deleting(http):
    study = await importing("episodes.jsonl", "ratings.csv")(http)
    await fetch(http, "POST", f"/s/{study}/delete/", data={"name": study})
    assert not await Study.objects.filter(slug=study).aexists(), "It was refused."


async def indexing(http):
    study = await importing("episodes.jsonl", "ratings.csv")(http)
    # A page that acts on a search waits for the index.
    await fetch(http, "GET", f"/s/{study}/export/?list=q%3Dhi")


OPERATIONS = {
    "an ordinary preview and import": importing("episodes.jsonl", "ratings.csv"),
    "a wide table's preview and import": importing("few.jsonl", "wide.csv"),
    "an export of ratings": downloading("GET", "/s/stored/export/ratings/"),
    "an archive": downloading("GET", "/s/stored/export/archive/"),
    "a backup": downloading("POST", "/backup/"),
    "a run's --dry-run": estimating,
    "a snapshot": freezing,
    "an import and its study's deletion": deleting,
    "an import and its indexing": indexing,
    "a rehearsal": rehearsing,
}


def write_wide_files():
    keys, turns = [f"c{n}" for n in range(WIDE_ROWS)], [{"speaker": "Ann", "text": "Hello."}]
    (settings.HOME / "few.jsonl").write_text("\n".join(json.dumps({"id": k, "turns": turns}) for k in keys))
    head = ",".join(["episode", "rater", *(f"scale_{n}" for n in range(WIDE_COLUMNS))])
    rows = (
        ",".join([key, "ann", *(str((n + m) % 5) for m in range(WIDE_COLUMNS))]) for n, key in enumerate(keys)
    )
    (settings.HOME / "wide.csv").write_text("\n".join([head, *rows]))


async def repeat(operation, url, cookie, begun):
    """Begins it again for as long as rooms are usually timed. Returns the seconds that each round took."""
    headers = {"Cookie": f"{cookie}; csrftoken={CSRF}", "X-CSRFToken": CSRF}
    await asyncio.to_thread(begun.wait)
    await asyncio.sleep(load.WARM_UP)
    jar, rounds = aiohttp.DummyCookieJar(), []
    async with aiohttp.ClientSession(url, headers=headers, cookie_jar=jar) as http:
        while sum(rounds) < load.SECONDS:
            started = time.monotonic()
            await operation(http)
            rounds.append(time.monotonic() - started)
    return rounds


def during(operation, count, cookie):
    """The rooms talk until its last round has ended."""
    Study.objects.filter(name=f"rooms-{count}-False").update(name=time.time_ns(), slug=time.time_ns())
    seats, begun = rooms.open_rooms(count, turns=TURNS), threading.Event()
    with rooms.server() as process, ThreadPoolExecutor(1) as pool:
        repeating = pool.submit(asyncio.run, repeat(operation, process.url, cookie, begun))
        try:
            delays = rooms.talk(process.url, seats, begun.set, lambda: not repeating.done())
        finally:
            begun.set()
        return delays, repeating.result()


def store(name):
    files = [settings.HOME / "episodes.jsonl", settings.HOME / "ratings.csv"]
    import_sources(Study.objects.named(name), sources_at(files))


def main(arguments):
    count, words = arguments.size or 200, arguments.only or [""]
    chosen = {name: each for name, each in OPERATIONS.items() if any(word in name for word in words)}
    if freezing in chosen.values():
        write_files(settings.HOME, SNAPSHOT_SHEETS * len(SEATS) * SCALES)
        store("large")
    write_files(settings.HOME, 40_000)
    write_wide_files()
    store("stored")
    # A dry run calls no model.
    Connection.objects.create(name="model", base_url="http://127.0.0.1/v1")
    cookie = rooms._session(User.objects.create_superuser("head"))
    quiet, _ = during(lambda http: asyncio.sleep(1), count, cookie)
    report(f"{count} quiet rooms", f"{percentiles(quiet)}; latest {max(quiet) * 1000:.0f} ms")
    for name, operation in chosen.items():
        delays, rounds = during(operation, count, cookie)
        ratio = numpy.percentile(delays, 95) / numpy.percentile(quiet, 95)
        worst = f"latest {max(delays) * 1000:.0f} ms, p95 {ratio:.1f} times the quiet one"
        took = f"{len(rounds)} rounds of {numpy.mean(rounds):.1f} s"
        report(f"{count} rooms during {name}", f"{percentiles(delays)}; {worst}; {took}")
