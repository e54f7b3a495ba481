"""Concurrency that backs off under pressure: halve on an overload, then grow back by steps."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Throttle:
    def __init__(self, ceiling: int) -> None:
        self.ceiling = ceiling
        self.limit = float(ceiling)
        self._active = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._lowered_at = 0.0
        self._closed_until = 0.0

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        await self._enter()
        try:
            while (wait := self._closed_until - time.monotonic()) > 0:  # noqa: ASYNC110
                await asyncio.sleep(wait)
            yield
        finally:
            self._leave()

    def succeeded(self) -> None:
        self.limit = min(self.ceiling, self.limit + 0.5)

    def overloaded(self, sent_at: float, retry_after: float) -> None:
        now = time.monotonic()
        self._closed_until = max(self._closed_until, now + retry_after)
        # Requests that were already in flight report the same overload, so it counts once.
        if sent_at >= self._lowered_at:
            self.limit = max(1, min(self.limit, self._active) / 2)
            self._lowered_at = now

    async def _enter(self) -> None:
        if self._active < int(self.limit) and not self._waiting:
            self._active += 1
            return
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():  # The slot was granted just before the cancellation.
                self._leave()
            raise

    def _leave(self) -> None:
        self._active -= 1
        while self._waiting and self._active < int(self.limit):
            turn = self._waiting.popleft()
            if not turn.cancelled():
                self._active += 1
                turn.set_result(None)
