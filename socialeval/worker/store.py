"""The runner's database thread. Whatever jobs write while it is busy goes into one transaction."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from django.db import Error, InterfaceError, InternalError, OperationalError, connection

from socialeval.worker.ledger import Entry, Ledger

logger = logging.getLogger(__name__)
T = TypeVar("T")

# The database is away, locked or full, or has ended a stalled transaction.
OUTAGES = (OperationalError, InterfaceError, InternalError)
# On SQLite a person's move waits for the transaction in hand, so none may be long.
MOST_AT_ONCE = 10


@dataclass(frozen=True, slots=True)
class Outage:
    error: Exception
    since: float
    latest: float


@dataclass(slots=True)
class _Errand:
    work: Entry | Callable[[], Any]
    future: asyncio.Future[Any]
    result: Any = None
    error: Exception | None = None


class Store:
    def __init__(self) -> None:
        self._errands: SimpleQueue[_Errand | None] = SimpleQueue()
        self._ledger = Ledger()
        # Ends with a write that works. Reads go on working when the disk is full.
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
                self._errands.put(None)

        threading.Thread(target=run_loop, name="runner-loop", daemon=True).start()
        while None not in (errands := self._take()):
            self._serve([errand for errand in errands if errand])
        if crashes:
            raise crashes[0]

    async def attempt(self, work: Callable[[], T]) -> T:
        result: T = await self._submit(work)
        return result

    async def run(self, work: Callable[[], T]) -> T:
        result: T = await self._insist(work)
        return result

    async def write(self, entry: Entry) -> bool:
        """Says whether the job may go on."""
        return bool(await self._insist(entry))

    async def _insist(self, work: Entry | Callable[[], Any]) -> Any:
        """A reply has been paid for, so it waits for the database to come back."""
        while True:
            try:
                return await self._submit(work)
            except OUTAGES:
                await asyncio.sleep(1)

    def _submit(self, work: Entry | Callable[[], Any]) -> asyncio.Future[Any]:
        future = asyncio.get_running_loop().create_future()
        self._errands.put(_Errand(work, future))
        return future

    def _take(self) -> list[_Errand | None]:
        errands = [self._errands.get()]
        with suppress(Empty):
            while len(errands) < MOST_AT_ONCE:
                errands.append(self._errands.get_nowait())
        return errands

    def _serve(self, errands: list[_Errand]) -> None:
        if writes := [errand for errand in errands if isinstance(errand.work, Entry)]:
            self._write(writes)
            _deliver(writes)
        for errand in errands:
            if callable(errand.work):
                try:
                    errand.result = errand.work()
                except Exception as error:
                    errand.error = self._noted(error)
                _deliver([errand])

    def _write(self, errands: list[_Errand]) -> None:
        try:
            receipts = self._ledger.write(
                [errand.work for errand in errands if isinstance(errand.work, Entry)]
            )
        except Exception as error:
            self._noted(error)
            for errand in errands:
                if len(errands) == 1 or isinstance(error, OUTAGES):
                    errand.error = error
                else:  # One bad entry must not take the others with it.
                    self._write([errand])
        else:
            self.outage = None
            for errand, receipt in zip(errands, receipts, strict=True):
                errand.result = receipt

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


def _deliver(errands: list[_Errand]) -> None:
    def settle() -> None:
        for errand in errands:
            if errand.future.cancelled():
                continue
            if errand.error:
                errand.future.set_exception(errand.error)
            else:
                errand.future.set_result(errand.result)

    errands[0].future.get_loop().call_soon_threadsafe(settle)
