import asyncio
from collections.abc import AsyncIterator
from pathlib import Path

from django.http import HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header

from socialeval.formats.limits import MEGABYTE


def attachment(name: str) -> dict[str, str]:
    """The header that has a browser save a response under this name."""
    return {"Content-Disposition": content_disposition_header(True, name) or ""}


def file_response(path: Path, name: str) -> StreamingHttpResponse:
    headers = {
        "Content-Type": "application/octet-stream",
        "Content-Length": str(path.stat().st_size),
        **attachment(name),
    }
    return StreamingHttpResponse(_chunks(path), headers=headers)


def file_attachment(path: Path, name: str) -> StreamingHttpResponse:
    response = file_response(path, name)
    end_busy_state(response)
    return response


def end_busy_state(response: HttpResponseBase) -> None:
    """Tells the page that its file has come: see busy.js."""
    response.set_cookie("download_started", "1", max_age=3600, samesite="Strict")


async def _chunks(path: Path) -> AsyncIterator[bytes]:
    """Under ASGI, Django would read an ordinary file response into memory whole."""
    with path.open("rb") as file:
        while chunk := await asyncio.to_thread(file.read, MEGABYTE):
            yield chunk
