"""What is due because time has passed, rather than because somebody did something."""

import logging
from collections.abc import Callable

from django.db import close_old_connections

from socialeval.worker.store import OUTAGES

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 1.0
# Each must be safe to run in two processes at once.
CHORES: tuple[Callable[[], object], ...] = ()


def sweep() -> None:
    for chore in CHORES:
        try:
            chore()
        except OUTAGES as error:
            logger.warning("The database failed, and the sweep waits for it: %s", error)
        except Exception:
            logger.exception("%s crashed", chore.__name__)
        close_old_connections()
