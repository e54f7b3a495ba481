"""One Celery worker against two, on PostgreSQL and Redis, where the model's latency is the limit."""

import os
import subprocess
from contextlib import ExitStack

import psycopg
from django.conf import settings

from benchmarks.mixed import start_batch
from benchmarks.rig import measure, model, report, running
from tests import services
from tests.processes import SOCIALEVAL

EACH = 20
FINISHED = """
    SELECT extract(epoch FROM finished_at - (SELECT min(created_at) FROM socialeval_episode))::float,
           (SELECT count(*) FROM socialeval_sheet WHERE status = 'done')
    FROM socialeval_run WHERE finished_at IS NOT NULL
"""


def play(backup, workers):
    with ExitStack() as stack:
        postgres, redis = (
            stack.enter_context(services.postgres()),
            stack.enter_context(services.redis_server()),
        )
        env = {**os.environ, "DATABASE_URL": postgres.url, "REDIS_URL": redis.url}
        measure([*SOCIALEVAL, "restore", backup], env=env)
        arguments = [*SOCIALEVAL, "worker", "--queue", "batch", "--concurrency", EACH]
        for _ in range(workers):
            stack.enter_context(running(arguments, env=env, stdout=subprocess.DEVNULL))
        database = stack.enter_context(psycopg.connect(postgres.url, autocommit=True))
        seconds, episodes = services.wait_for(lambda: database.execute(FINISHED).fetchone(), 3600)
    report(f"{workers} × {EACH} in flight", f"{episodes / seconds:.1f} episodes a second")


def main(arguments):
    backup = settings.HOME / "waiting.sqlite3"
    with model():
        start_batch(limit=arguments.size or 240, concurrency=2 * EACH)
        measure([*SOCIALEVAL, "backup", backup])
        for workers in (1, 2):
            play(backup, workers)
