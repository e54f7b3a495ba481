"""Live rooms while the same server runs a batch flat out."""

import time

from django.db import connection

from benchmarks.rig import IN_FLIGHT, TURNS, model, percentiles, report
from benchmarks.rooms import open_rooms, server, talk
from socialeval.models.runs import Run
from socialeval.models.studies import Study
from socialeval.runs.control import start_run


def start_batch(**fields):
    wanted = {"protocol": "sotopia", "tested": ["model"], "judges": ["model"], "options": {"turns": TURNS}}
    return start_run(Run(study=Study.objects.named("batch"), repeats=1000, **{**wanted, **fields}))


def main(arguments):
    count = arguments.size or 200
    rooms = open_rooms(count)

    def ready():
        start_batch(limit=2000, concurrency=IN_FLIGHT)
        connection.close()
        time.sleep(3)

    with model(), server() as process:
        delays = talk(process.url, rooms, ready)
        run = Run.objects.get()
    assert run.is_active, "the batch must outlast the rooms"
    rate = run.calls / (TURNS + 1) / (time.time() - run.created_at.timestamp())
    report(f"{count} rooms beside a batch of {rate:.1f} episodes a second", percentiles(delays))
