"""Calls a function every second, for work that falls due as time passes."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from socialeval.db.repeating import repeating
from socialeval.runner.health import redis_works

SWEEP_SECONDS = 1.0


def sweeping(callback: Callable[[], object]) -> AbstractContextManager[None]:
    def sweep() -> None:
        # Pages can't connect without Redis. Skipping the sweep leaves a gap, which counts as our outage and
        # not as dropouts.
        if redis_works():
            callback()

    return repeating("sweep", sweep, SWEEP_SECONDS)
