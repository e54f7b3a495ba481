"""The runners and the sweep as threads of the server, for an installation without Celery."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection

from socialeval.episodes.broadcast import work_due
from socialeval.worker.runner import Runner
from socialeval.worker.sweep import SWEEP_SECONDS, sweep

logger = logging.getLogger(__name__)


@contextmanager
def running() -> Iterator[None]:
    """Live play and batches each get a runner, so that a person never queues behind a batch."""
    stopping = threading.Event()
    runners: dict[bool, Runner] = {}

    def wake(live: bool, **signal: Any) -> None:
        if runner := runners.get(live):
            runner.wake()

    def work(live: bool) -> None:
        while True:
            runners[live] = Runner(live=live)
            try:
                runners[live].run(lambda idle: not stopping.is_set())
            except Exception:
                logger.exception("A runner crashed, and starts again")
            connection.close()
            if stopping.wait(1):
                return

    def keep_sweeping() -> None:
        while not stopping.wait(SWEEP_SECONDS):
            sweep()
        connection.close()

    threads = [threading.Thread(target=work, args=[live], daemon=True) for live in (True, False)]
    threads.append(threading.Thread(target=keep_sweeping, daemon=True))
    work_due.connect(wake)
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        work_due.disconnect(wake)
        stopping.set()
        for runner in list(runners.values()):
            runner.stop()
        for thread in threads:
            thread.join(5)
