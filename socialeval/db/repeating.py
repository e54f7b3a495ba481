"""A thread that does the same work on the database again and again, whatever goes wrong."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import close_old_connections, connection

from socialeval.db.database_thread import OUTAGES

logger = logging.getLogger(__name__)


@contextmanager
def repeating(
    name: str,
    work: Callable[[], object],
    seconds: float,
    *,
    due: threading.Event | None = None,
    at_last: Callable[[], object] = lambda: None,
) -> Iterator[None]:
    """Calls `work` after each pause of `seconds`. Setting `due` cuts a pause short."""
    stopping, waking = threading.Event(), due or threading.Event()

    def repeat() -> None:
        while not stopping.is_set():
            waking.wait(seconds)
            waking.clear()
            try:
                if not stopping.is_set():
                    work()
            except OUTAGES as error:
                logger.warning("The database failed, and the %s waits for it: %s", name, error)
            except Exception:
                logger.exception("The %s crashed", name)
            close_old_connections()
        at_last()
        connection.close()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        waking.set()
        thread.join(5)
