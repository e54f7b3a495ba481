"""Takes background jobs by lease, and has a process do each. In a thread they would starve live rooms."""

import os
import secrets
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.db import DatabaseError
from django.db.models import F
from django.utils import timezone

from socialeval.background.files import remove_expired
from socialeval.background.jobs import CANCELLED, Status, end, job_due, supervised
from socialeval.background.kinds import KINDS
from socialeval.db.repeating import repeating
from socialeval.models.background import BackgroundJob

PROCESS = [sys.executable, "-m", "socialeval.background.process"]
LEASE = timedelta(seconds=9)
LOOK_SECONDS = 0.5
EXPIRY_SECONDS = 60
# One of them may be a rehearsal, which takes minutes.
MOST_AT_ONCE = 3
MOST_ATTEMPTS = 3
GIVEN_UP = f"It was interrupted {MOST_ATTEMPTS} times, perhaps for lack of memory, and was given up."


class Supervisor:
    def __init__(self, after: timedelta = timedelta()) -> None:
        """It leaves a job to others until the job has been due for `after`."""
        self.after = after
        self.processes: dict[BackgroundJob, subprocess.Popen[bytes]] = {}

    def look(self) -> None:
        for job, process in list(self.processes.items()):
            self._watch(job, process)
        due = BackgroundJob.objects.filter(due_at__lte=timezone.now() - self.after)
        for job in due.order_by("id"):
            # Without the folder, this machine doesn't share SOCIALEVAL_HOME with the one that was asked.
            visible = job.folder.is_dir() or job.created_at < timezone.now() - timedelta(hours=1)
            if visible and job not in self.processes and len(self.processes) < MOST_AT_ONCE:
                self._take(job)

    def _take(self, job: BackgroundJob) -> None:
        # Another supervisor may have claimed or renewed it meanwhile.
        unchanged = job.held().filter(due_at=job.due_at)
        job.lease = secrets.token_hex(16)
        if not unchanged.update(lease=job.lease, due_at=timezone.now() + LEASE, attempts=F("attempts") + 1):
            return
        if job.cancelled_at:
            end(job, Status.CANCELLED, CANCELLED)
        elif job.attempts >= MOST_ATTEMPTS:
            end(job, Status.FAILED, GIVEN_UP)
        else:
            (job.folder / "progress").unlink(missing_ok=True)
            # In a group, so that what it starts ends with it. Not in a session, which Linux would give a
            # share of the CPU whatever its priority.
            self.processes[job] = subprocess.Popen(
                [*PROCESS, job.key, job.lease], stdin=subprocess.PIPE, process_group=0
            )

    def _watch(self, job: BackgroundJob, process: "subprocess.Popen[bytes]") -> None:
        # Before reading the row, since a process records its end and only then exits.
        exited = process.poll() is not None
        row, now = BackgroundJob.objects.filter(key=job.key, lease=job.lease).first(), timezone.now()
        if row is None or row.due_at is None:
            # It has ended or lost its lease. One that has just ended may still be removing its files.
            if exited or not (row and row.finished_at) or now - row.finished_at > timedelta(seconds=2):
                self._kill(job)
        elif row.cancelled_at and (now - row.cancelled_at).total_seconds() >= KINDS[job.kind].grace_seconds:
            self._kill(job)
            end(job, Status.CANCELLED, CANCELLED)
        elif exited:
            self._kill(job)
            job.held().update(lease="", due_at=now)
        elif row.due_at - now < LEASE * 2 / 3:
            job.held().update(due_at=now + LEASE)

    def _kill(self, job: BackgroundJob) -> None:
        with self.processes.pop(job) as process:
            if sys.platform == "win32":
                process.kill()
            else:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)

    def hand_back(self) -> None:
        """Being stopped does not count as an attempt."""
        for job in list(self.processes):
            self._kill(job)
            with suppress(DatabaseError):
                job.held().update(lease="", due_at=timezone.now(), attempts=job.attempts)


@contextmanager
def supervising(after: timedelta = timedelta()) -> Iterator[None]:
    supervisor, expiry_due = Supervisor(after), 0.0

    def work() -> None:
        nonlocal expiry_due
        supervisor.look()
        if time.monotonic() >= expiry_due:
            expiry_due = time.monotonic() + EXPIRY_SECONDS
            remove_expired()

    with repeating("supervisor of jobs", work, LOOK_SECONDS, due=job_due, at_last=supervisor.hand_back):
        supervised.set()
        try:
            yield
        finally:
            supervised.clear()
