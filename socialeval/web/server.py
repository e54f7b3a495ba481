"""Runs Daphne. It has no ASGI lifespan, so background work is started from here."""

import gc
import os
import sys
import threading
from collections.abc import Callable
from contextlib import nullcontext
from datetime import timedelta
from typing import Any

from django.conf import settings

from socialeval.background.supervisor import supervising
from socialeval.common.errors import UserError
from socialeval.crowd.prolific.studies import poll_due
from socialeval.crowd.sweep import sweep_crowds
from socialeval.models.studies import Study
from socialeval.rehearsal.giving_way import give_way_to_people
from socialeval.runner import embedded, tasks
from socialeval.runner.sweep import sweeping
from socialeval.web.asgi import application
from socialeval.web.bodies import BoundedServer

# A move is a few thousand characters. Anything near this is not one.
MAX_FRAME_BYTES = 256 * 1024
# Daphne's 5 seconds include our own queries, and a page that is cut off only queues them again.
HANDSHAKE_SECONDS = 60
LAST_SECONDS = 5
LEFT_TO_WORKERS = timedelta(seconds=15)


class _Server(BoundedServer):
    """Daphne only logs a failure to listen, and then exits as if all were well."""

    failure = ""

    def listen_error(self, failure: Any) -> None:
        self.failure = failure.getErrorMessage()
        self.stop()


def serve(host: str, port: int, greet: Callable[[str], None], rehearsal: Study | None = None) -> None:
    _raise_open_file_limit()

    def ready() -> None:
        shown = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        greet(settings.PUBLIC_URL or f"http://{shown}:{server.listening_addresses[0][1]}")

    interface = host.replace(":", r"\:")
    server = _Server(
        application,
        endpoints=[f"tcp:port={port}:interface={interface}:backlog=1024"],
        ready_callable=ready,
        websocket_max_message_size=MAX_FRAME_BYTES,
        websocket_handshake_timeout=HANDSHAKE_SECONDS,
        websocket_connect_timeout=HANDSHAKE_SECONDS,
        server_name="socialeval",
    )
    work = tasks.delegating() if settings.REDIS_URL else embedded.running(rehearsal)
    # In a thread of its own, so that a slow answer from Prolific delays no time limit.
    polling = sweeping(give_way_to_people if rehearsal else poll_due)
    # Celery workers have the first pick. One may be missing, or may not share SOCIALEVAL_HOME.
    jobs = nullcontext() if rehearsal else supervising(LEFT_TO_WORKERS if settings.REDIS_URL else timedelta())
    with work, jobs, polling, sweeping(lambda: sweep_crowds(rehearsal)):
        # Objects loaded at start are never freed, and scanning them for garbage would pause every room.
        gc.freeze()
        server.run()
    if server.failure:
        raise UserError(f"{server.failure} Try another --host or --port.")
    # Python waits for every request's thread, and one that needs the stopped event loop never ends.
    deadline = threading.Timer(LAST_SECONDS, os._exit, [0])
    deadline.daemon = True
    deadline.start()


def _raise_open_file_limit() -> None:
    """Each socket takes a file, and the usual limit is 1,024 or less."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
