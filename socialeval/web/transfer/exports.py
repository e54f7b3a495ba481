import asyncio
import shutil
from collections.abc import AsyncIterator
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from socialeval.formats.limits import MEGABYTE
from socialeval.library.backups import back_up
from socialeval.library.exports import Order, exports
from socialeval.models.studies import Study
from socialeval.reports.catalog import open_dataset
from socialeval.web.access import Request, administrator, researcher
from socialeval.web.downloads import attachment


@researcher
def choose(request: Request, study: Study) -> HttpResponse:
    context = {"exports": exports().values(), "empty": not study.episodes.exists()}
    return render(request, "transfer/export.html", context)


@researcher
def download(request: Request, study: Study, name: str) -> HttpResponseBase:
    if not (export := exports().get(name)):
        raise Http404
    scratch = TemporaryDirectory(dir=settings.HOME)
    folder = Path(scratch.name, name)
    folder.mkdir()
    try:
        export.run(Order(study, open_dataset(study, {}), folder, "platform_ids" in request.GET))
    except ValueError as error:
        scratch.cleanup()
        messages.error(request, str(error))
        return redirect("export", study.slug)
    path, *others = folder.iterdir()
    if others:
        path = Path(shutil.make_archive(str(folder), "zip", folder))
    return _attachment(path, f"{study.slug}-{path.name}", scratch)


@administrator
@require_POST
def backup(request: Request) -> HttpResponseBase:
    scratch = TemporaryDirectory(dir=settings.HOME)
    path = Path(scratch.name, f"socialeval-{timezone.now():%Y%m%d-%H%M%S}.sqlite3")
    back_up(path)
    return _attachment(path, path.name, scratch)


def _attachment(path: Path, name: str, scratch: "TemporaryDirectory[str]") -> StreamingHttpResponse:
    """`scratch` is removed once the file has been sent, or else when it is collected."""
    headers = {
        "Content-Type": "application/octet-stream",
        "Content-Length": str(path.stat().st_size),
        **attachment(name),
    }
    response = StreamingHttpResponse(_chunks(path, scratch), headers=headers)
    # It ends the page's busy state: see busy.js.
    response.set_cookie("download_started", "1", max_age=3600, samesite="Strict")
    return response


async def _chunks(path: Path, scratch: "TemporaryDirectory[str]") -> AsyncIterator[bytes]:
    """Under ASGI, Django would read an ordinary file response into memory whole."""
    with scratch, path.open("rb") as file:
        while chunk := await asyncio.to_thread(file.read, MEGABYTE):
            yield chunk
