"""Starting, doing, following and ending a background job."""

import gc
import json
import logging
import secrets
import shutil
import threading
import time
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any

from django.db import connection
from django.utils import timezone
from django.utils.module_loading import import_string

from socialeval.background.kinds import KINDS
from socialeval.common import progress
from socialeval.common.errors import UserError
from socialeval.common.storable import storable
from socialeval.models.background import BackgroundJob
from socialeval.models.studies import Study

logger = logging.getLogger(__name__)

Status = BackgroundJob.Status

# Nobody renews the lease of a small job.
SMALL_LEASE = timedelta(minutes=2)
CRASHED = "The server failed. Its log says why."
CANCELLED = "It was cancelled."
# Wakes this process's supervisor. Any other finds the job when it next looks.
job_due = threading.Event()
# Set while this process has a supervisor, as a server has. A command does its long work itself.
supervised = threading.Event()


class Cancelled(Exception):
    """Raised inside a cancelled job, where it reports progress."""


class Failed(UserError):
    """A refusal with more to show than its message. The details become the job's result."""

    def __init__(self, message: str, **details: Any) -> None:
        super().__init__(message)
        self.details = details


def start(job: BackgroundJob, *, small: bool = False) -> BackgroundJob:
    """Stores a new job. A `small` one is done here and now, since a process takes longer to start."""
    job.folder.mkdir(parents=True, exist_ok=True)
    job.title = storable(job.title)
    if small:
        job.lease, job.due_at, job.attempts = secrets.token_hex(16), timezone.now() + SMALL_LEASE, 1
    job.save()
    if small:
        perform(job)
        job.refresh_from_db()
    else:
        job_due.set()
    return job


def perform(job: BackgroundJob) -> None:
    """Does a leased job, and records how it ended."""
    job.output.mkdir(parents=True)
    status, error, result = _attempt(job)
    if error:
        # A query that was left half read keeps an old view of the database, from which SQLite won't write.
        gc.collect()
    end(job, status, error, result)


def _attempt(job: BackgroundJob) -> tuple[str, str, dict[str, Any]]:
    try:
        with progress.watched(partial(_report, job)):
            function = import_string(f"socialeval.{KINDS[job.kind].function}")
            return Status.DONE, "", function(job, **job.arguments)
    except Cancelled:
        return Status.CANCELLED, CANCELLED, {}
    except UserError as error:
        return Status.FAILED, str(error), error.details if isinstance(error, Failed) else {}
    except Exception:
        logger.exception("A background job crashed")
        return Status.FAILED, CRASHED, {}


def end(job: BackgroundJob, status: str, error: str = "", result: dict[str, Any] | None = None) -> None:
    """Changes nothing if the job has ended, or this attempt has lost its lease."""
    ended = job.held().update(
        status=status, error=storable(error), result=result or {}, due_at=None, finished_at=timezone.now()
    )
    if not ended:
        if not BackgroundJob.objects.filter(key=job.key, lease=job.lease, status=Status.DONE).exists():
            shutil.rmtree(job.output, ignore_errors=True)
    elif status == Status.DONE:
        for other in set(job.folder.glob("*/")) - {job.output}:
            shutil.rmtree(other, ignore_errors=True)
    else:
        shutil.rmtree(job.folder, ignore_errors=True)
        if job.kind == "rehearsal":
            cut_short = f"The rehearsal was cut short. {storable(error)}"
            Study.objects.filter(jobs__key=job.key, rehearsing=True).update(
                rehearsing=False, rehearsal=cut_short
            )


def cancel(job: BackgroundJob) -> None:
    """A job that finishes before it notices is done all the same, and says so."""
    with suppress(FileNotFoundError):
        (job.folder / "cancel").touch()
    BackgroundJob.objects.under_way().filter(id=job.id, cancelled_at=None).update(cancelled_at=timezone.now())
    if not job.lease:
        end(job, Status.CANCELLED, CANCELLED)


def wait_for(job: BackgroundJob) -> BackgroundJob:
    while job.under_way:
        # A request that waits must not keep one of the pool's few connections.
        if connection.vendor == "postgresql":
            connection.close()
        time.sleep(0.2)
        if not (found := BackgroundJob.objects.filter(key=job.key).first()):
            job.status, job.error = Status.CANCELLED, CANCELLED
        job = found or job
    return job


def _report(job: BackgroundJob, step: str, share: float | None) -> None:
    """Through files, since the job may be in a transaction, which would hide both from the other side."""
    if (job.folder / "cancel").exists():
        raise Cancelled(CANCELLED)
    with suppress(OSError):
        draft = job.folder / f"progress-{job.lease}"
        draft.write_text(json.dumps([storable(step), share]))
        draft.replace(job.folder / "progress")


def progress_of(job: BackgroundJob) -> tuple[str, float | None]:
    """The step in words, and the share of it that is done if that is known."""
    if job.cancelled_at:
        return "Cancelling", None
    if not job.lease:
        return "Waiting for its turn", None
    try:
        step, share = json.loads((job.folder / "progress").read_text())
    except OSError:
        return "Starting", None
    return step, share
