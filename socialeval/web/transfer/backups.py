from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.db import connection
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from socialeval.background.sizes import small_study
from socialeval.common import progress
from socialeval.common.errors import UserError
from socialeval.models.background import BackgroundJob
from socialeval.models.crowd import workers_at_work
from socialeval.models.episodes import IDLE_MINUTES, Episode
from socialeval.models.studies import Participant, Study
from socialeval.transfer.backups import back_up, restore
from socialeval.web.access import Request, administrator
from socialeval.web.accounts.invitations import first_invitation
from socialeval.web.jobs.following import begin, outcome
from socialeval.web.jobs.views import own_jobs
from socialeval.web.once import repeatable


@administrator
def backups(request: Request) -> HttpResponse:
    error = ""
    if request.method == "POST":
        try:
            kept = _restore(request)
        except UserError as fault:
            error = str(fault)
        else:
            # The accounts are now the backup's, where this user's id may belong to somebody else.
            logout(request)
            messages.success(request, f"The backup is restored. What was here before is kept at {kept}")
            invitation = first_invitation()
            return redirect("join", invitation.token) if invitation else redirect("login")
    context = {
        "error": error,
        "studies": Study.objects.count(),
        "jobs": own_jobs(request).filter(kind="backup"),
    }
    return render(request, "transfer/backups.html", context)


def _restore(request: Request) -> Path | None:
    if (upload := request.FILES.get("backup")) is None:
        raise UserError("Choose a backup file.")
    if workers_at_work():
        raise UserError("Crowd workers are at work, and would lose their places. Wait until they finish.")
    others = Participant.objects.exclude(user=request.user)
    if Episode.objects.in_conversation().filter(seats__participant__in=others).exists():
        raise UserError(
            "Somebody is playing in a live room, and would lose their latest moves. Wait until they finish, "
            f"or have made no move for {IDLE_MINUTES} minutes."
        )
    with TemporaryDirectory(dir=settings.HOME) as folder:
        path = Path(folder, "upload")
        with path.open("wb") as copy:
            copy.writelines(upload.chunks())
        return restore(path, replace=True, name=upload.name or "")


@administrator
@repeatable
@require_POST
def download(request: Request) -> HttpResponseBase:
    job = begin(request, "backup", "Backup", {}, back=reverse("backups"), small=_small_database())
    return outcome(request, job)


def _small_database() -> bool:
    # From PostgreSQL, a backup begins by migrating an empty file, which takes seconds.
    return connection.vendor == "sqlite" and small_study(None)


def write_backup(job: BackgroundJob) -> dict[str, Any]:
    name = f"socialeval-{timezone.now():%Y%m%d-%H%M%S}.sqlite3"
    progress.begin("Copying the database")
    back_up(job.output / name)
    return {"file": name, "name": name}
