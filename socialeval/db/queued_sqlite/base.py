"""A writer that finds SQLite busy sleeps and tries again, so among many threads one can lose every time.

Threads of one process queue on a lock instead, and only other processes are left to SQLite's polling.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

from django.db import OperationalError
from django.db.backends.sqlite3 import base

# `atomic` begins IMMEDIATE, so it writes from the start. An export begins DEFERRED, and only reads.
_WRITES = ("BEGIN IMMEDIATE", "INSERT", "UPDATE", "DELETE")
# A pause is this many times as long as the transaction before it, up to the seconds below.
PAUSE_FACTOR = 4
LONGEST_PAUSE = 0.3


@dataclass
class _Queue:
    lock: threading.Lock = field(default_factory=threading.Lock)
    taken_at: float = 0
    next_at: float = 0


_queues: dict[str, _Queue] = defaultdict(_Queue)


class DatabaseWrapper(base.DatabaseWrapper):
    # Whether this process pauses between its transactions. If they follow each other at once, a writer in
    # another process can lose every time too.
    gives_way: ClassVar[bool] = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._held: _Queue | None = None
        self.execute_wrappers.append(self._in_turn)

    def _in_turn(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        if self._held or not sql.startswith(_WRITES):
            return execute(sql, *rest)
        queue = _queues[str(self.settings_dict["NAME"])]
        if not queue.lock.acquire(timeout=self.settings_dict["OPTIONS"]["timeout"]):
            raise OperationalError("database is locked")
        self._held = queue
        try:
            if (early := queue.next_at - time.monotonic()) > 0:
                time.sleep(early)
            queue.taken_at = time.monotonic()
            return execute(sql, *rest)
        finally:
            if not self.connection.in_transaction:
                self._release_lock()

    def _release_lock(self) -> None:
        if queue := self._held:
            if self.gives_way:
                now = time.monotonic()
                queue.next_at = now + min(PAUSE_FACTOR * (now - queue.taken_at), LONGEST_PAUSE)
            queue.lock.release()
            self._held = None

    def commit(self) -> None:
        # A commit that fails leaves the transaction open, and Django then rolls it back.
        super().commit()
        self._release_lock()

    def rollback(self) -> None:
        try:
            super().rollback()
        finally:
            self._release_lock()

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._release_lock()
