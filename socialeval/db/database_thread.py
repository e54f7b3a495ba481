"""A runner's database thread. The writes that arrive while it is busy are committed together.

It is not `batcher.WriteBatcher`, which runs each call in turn on Channels' thread and reports a failure
at once, since a person waits. This one merges the writes into a few statements, starts the next batch
without waiting for the busy event loop, and retries through an outage.
"""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any, Generic, TypeVar

from django.db import Error, InterfaceError, InternalError, OperationalError, connection

logger = logging.getLogger(__name__)
T = TypeVar("T")
Write = TypeVar("Write")

# The database is unreachable, locked or full, or has ended a stalled transaction.
OUTAGES = (OperationalError, InterfaceError, InternalError)
# On SQLite a person's move waits for the current transaction, so each must be short.
MOST_AT_ONCE = 25


@dataclass(frozen=True, slots=True)
class Outage:
    error: Exception
    since: float
    latest: float


@dataclass(slots=True)
class _Submission:
    # A function to call, or else a write to commit with others.
    work: Any
    future: asyncio.Future[Any]
    result: Any = None
    error: Exception | None = None


class DatabaseThread(Generic[Write]):
    def __init__(self, commit: Callable[[Sequence[Write]], list[bool]]) -> None:
        """`commit` stores writes in one transaction, and says of each whether its job may go on."""
        self._submissions: SimpleQueue[_Submission | None] = SimpleQueue()
        self._commit = commit
        # Only a successful write ends an outage, since reads still work when the disk is full.
        self.outage: Outage | None = None

    def host(self, main: Coroutine[Any, Any, None]) -> None:
        """Runs `main` on an event loop in another thread, while this one does its database work.

        The caller keeps its own connection, so this works inside a transaction too.
        """
        crashes: list[BaseException] = []

        def run_loop() -> None:
            try:
                asyncio.run(main)
            except BaseException as error:
                crashes.append(error)
            finally:
                self._submissions.put(None)

        threading.Thread(target=run_loop, name="runner-loop", daemon=True).start()
        while None not in (submissions := self._take()):
            self._serve([submission for submission in submissions if submission])
        if crashes:
            raise crashes[0]

    async def attempt(self, work: Callable[[], T]) -> T:
        result: T = await self._submit(work)
        return result

    async def run(self, work: Callable[[], T]) -> T:
        result: T = await self._retry_through_outage(work)
        return result

    async def write(self, entry: Write) -> bool:
        """Says whether the job may go on."""
        return bool(await self._retry_through_outage(entry))

    async def _retry_through_outage(self, work: Write | Callable[[], Any]) -> Any:
        """Retries until the database is back, since the reply to be stored has been paid for."""
        while True:
            try:
                return await self._submit(work)
            except OUTAGES:
                await asyncio.sleep(1)

    def _submit(self, work: Write | Callable[[], Any]) -> asyncio.Future[Any]:
        future = asyncio.get_running_loop().create_future()
        self._submissions.put(_Submission(work, future))
        return future

    def _take(self) -> list[_Submission | None]:
        # Waiting for more would save a little CPU, but slow every job by much more.
        submissions = [self._submissions.get()]
        with suppress(Empty):
            while len(submissions) < MOST_AT_ONCE:
                submissions.append(self._submissions.get_nowait())
        return submissions

    def _serve(self, submissions: list[_Submission]) -> None:
        if writes := [submission for submission in submissions if not callable(submission.work)]:
            self._write(writes)
            _deliver(writes)
        for submission in submissions:
            if callable(submission.work):
                try:
                    submission.result = submission.work()
                except Exception as error:
                    submission.error = self._noted(error)
                _deliver([submission])

    def _write(self, submissions: list[_Submission]) -> None:
        try:
            receipts = self._commit([submission.work for submission in submissions])
        except Exception as error:
            self._noted(error)
            for submission in submissions:
                if len(submissions) == 1 or isinstance(error, OUTAGES):
                    submission.error = error
                else:  # One bad entry must not roll back the others.
                    self._write([submission])
        else:
            self.outage = None
            for submission, receipt in zip(submissions, receipts, strict=True):
                submission.result = receipt

    def _noted(self, error: Exception) -> Exception:
        if isinstance(error, OUTAGES):
            if self.outage and time.monotonic() - self.outage.latest > 60:
                self.outage = None
            if not self.outage:
                logger.warning("The database failed, and work waits for it: %s", error)
            now = time.monotonic()
            self.outage = Outage(error, self.outage.since if self.outage else now, now)
            with suppress(Error):
                connection.close()
        return error


def _deliver(submissions: list[_Submission]) -> None:
    def settle() -> None:
        for submission in submissions:
            if submission.future.cancelled():
                continue
            if submission.error:
                submission.future.set_exception(submission.error)
            else:
                submission.future.set_result(submission.result)

    submissions[0].future.get_loop().call_soon_threadsafe(settle)
