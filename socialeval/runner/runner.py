"""The loop that claims due work, keeps its leases alive, and runs each job as a task."""

import asyncio
import logging
import math
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from socialeval.db.database_thread import OUTAGES, DatabaseThread
from socialeval.models.runs import Run
from socialeval.models.studies import Study
from socialeval.runner import claims
from socialeval.runner.clients import ClientPool
from socialeval.runner.group_commit import LEASE, GroupCommit
from socialeval.runner.jobs import Job, JobContext
from socialeval.runner.recent import RecentCache
from socialeval.runs.control import reserve_run

logger = logging.getLogger(__name__)

CAPACITY = 1000
RENEW_SECONDS = LEASE.total_seconds() / 4
# The runner polls this often, to find timed moves and other processes' work without being woken.
LIVE_POLL_SECONDS = 0.25
BATCH_POLL_SECONDS = 1.0
# Lets several finished jobs share the queries of one claim.
BATCH_REST_SECONDS = 0.05


class Runner:
    """Works on what people wait for (`live`), or else on batches: all of them, or `only` one run."""

    def __init__(
        self,
        *,
        live: bool,
        only: Run | None = None,
        rehearsal: Study | None = None,
        capacity: int = CAPACITY,
        backoff: float = 0.5,
    ) -> None:
        self._database = DatabaseThread(GroupCommit().write)
        self._only, self._capacity = only, capacity
        clients = ClientPool(self._database, live=live)
        self._context = JobContext(
            self._database, clients, RecentCache(), secrets.token_hex(8), live, rehearsal, backoff, self.wake
        )
        self._jobs: dict[asyncio.Task[None], Job[Any]] = {}
        self._woken = asyncio.Event()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._stopping = False
        self._renewed_at = 0.0

    def run(self, go_on: Callable[[bool], bool] = lambda idle: True, *, patience: float = math.inf) -> None:
        """Works until `stop`, or until `go_on` says no. It is told whether the runner is idle.

        A database that has failed for `patience` seconds ends the work with its error.
        """
        self._database.host(self._main(go_on, patience))

    def wake(self) -> None:
        """Safe from any thread."""
        if self._loop:
            with suppress(RuntimeError):  # The loop has closed.
                self._loop.call_soon_threadsafe(self._woken.set)

    def stop(self) -> None:
        """Drops the calls in flight and hands their jobs back. Safe from any thread, or a signal handler."""
        self._stopping = True
        self.wake()

    async def _main(self, go_on: Callable[[bool], bool], patience: float) -> None:
        self._loop = asyncio.get_running_loop()
        try:
            while not self._stopping:
                self._woken.clear()
                if (outage := self._database.outage) and outage.latest - outage.since >= patience:
                    raise outage.error
                try:
                    jobs = await self._database.attempt(
                        partial(self._claim_due_work, list(self._jobs.values()), go_on)
                    )
                except OUTAGES:
                    await asyncio.sleep(1)
                    continue
                for job in jobs:
                    task = asyncio.create_task(job.execute())
                    self._jobs[task] = job
                    task.add_done_callback(self._finished)
                await self._wait_for_work()
        finally:
            await self._close()

    def _claim_due_work(self, held: list[Job[Any]], go_on: Callable[[bool], bool]) -> list[Job[Any]]:
        if time.monotonic() - self._renewed_at > RENEW_SECONDS:
            claims.renew(self._context, held)
            if self._only:
                reserve_run(self._only)
            self._renewed_at = time.monotonic()
        jobs = claims.claim(self._context, held, self._capacity - len(held), self._only)
        if not go_on(not (held or jobs)):
            self._stopping = True
        return jobs

    async def _wait_for_work(self) -> None:
        if self._stopping:
            return
        if not self._context.live:
            await asyncio.sleep(BATCH_REST_SECONDS)
        with suppress(TimeoutError):
            async with asyncio.timeout(LIVE_POLL_SECONDS if self._context.live else BATCH_POLL_SECONDS):
                await self._woken.wait()

    def _finished(self, task: asyncio.Task[None]) -> None:
        del self._jobs[task]
        self._woken.set()
        if not task.cancelled() and (error := task.exception()):
            logger.error("A job could not record its failure, and will be taken up again", exc_info=error)

    async def _close(self) -> None:
        tasks, held = list(self._jobs), list(self._jobs.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._context.clients.close()
        with suppress(*OUTAGES):  # The leases then run out by themselves.
            await self._database.attempt(partial(claims.release, self._context, held))
