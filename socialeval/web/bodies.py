"""Daphne, made to refuse a body from its headers and to keep large ones out of memory.

Left alone, it takes a request's body whole, parses it, and queues it before the application sees it.
It also queues a whole download, however slowly the client reads.
"""

import asyncio
import io
import logging
import tempfile
from typing import IO, Any
from urllib.parse import unquote

from asgiref.sync import sync_to_async
from daphne.http_protocol import HTTPFactory, WebRequest
from daphne.server import Server
from django.conf import settings
from django.core.handlers.asgi import ASGIRequest
from django.db import connections
from django.http import HttpResponse

from socialeval.web.asgi import BODY
from socialeval.web.body_limits import ORDINARY, allowance

# Most clients read no answer until they have sent everything, and lose it if the connection closes first.
LINGER_SECONDS = 10
logger = logging.getLogger(__name__)


def _allowance(scope: dict[str, Any]) -> tuple[int, HttpResponse]:
    try:
        return allowance(ASGIRequest(scope, io.BytesIO()))
    finally:
        connections.close_all()


class _Request(WebRequest):  # type: ignore[misc]
    """The methods in camel case are Twisted's, in the order in which it calls them."""

    content: IO[bytes]
    body: IO[bytes] | None = None
    # Only for a body that may be more than ordinary.
    _checking: "asyncio.Future[None] | None" = None
    _allowed: tuple[int, HttpResponse] | None = None
    _refused = False

    def gotLength(self, length: int | None) -> None:
        if length is not None and length <= ORDINARY.most:
            super().gotLength(length)
            return
        # Not in the system's temporary folder, which may be memory.
        self.content = tempfile.TemporaryFile(dir=settings.HOME)  # noqa: SIM115
        # Twisted would tell the client to go on at once.
        waiting = self.getHeader("Expect") is not None
        self.requestHeaders.removeHeader("Expect")
        self.transport.pauseProducing()
        scope = {
            "method": self.channel._command.decode(),
            "path": unquote(self.channel._path.partition(b"?")[0]),
            "headers": [(name.lower(), values[0]) for name, values in self.requestHeaders.getAllRawHeaders()],
        }
        self._checking = asyncio.ensure_future(self._check(scope, length, waiting))

    async def _check(self, scope: dict[str, Any], length: int | None, waiting: bool) -> None:
        try:
            self._allowed = await asyncio.to_thread(_allowance, scope)
        except Exception:
            logger.exception("Could not tell how large a request may be")
            self._allowed = 0, HttpResponse("The server failed. Try again.", "text/plain", 503)
        if self.channel is None:
            return
        self.transport.resumeProducing()
        if (length or self.content.tell()) > self._allowed[0]:
            self._refuse(self._allowed[1])
        elif waiting:
            self.channel._send100Continue()

    def handleContentChunk(self, data: bytes) -> None:
        if self._refused:
            return
        self.content.write(data)
        # A chunked body declares no length.
        if self._allowed and self.content.tell() > self._allowed[0]:
            self._refuse(self._allowed[1])

    def requestReceived(self, *line: bytes) -> None:
        if self._checking and not self._checking.done():
            # All of it came with the headers.
            self._checking.add_done_callback(lambda _: self.requestReceived(*line))
        elif self.channel and not self._refused:
            if size := self.content.tell():
                # Django reads no form without a length.
                self.requestHeaders.setRawHeaders("Content-Length", [str(size)])
                self.content.seek(0)
                self.body, self.content = self.content, io.BytesIO()
            super().requestReceived(*line)

    def _refuse(self, answer: HttpResponse) -> None:
        self._refused = True
        self.content.close()
        self.channel.dataReceived = lambda data: None
        answer["Content-Length"], answer["Connection"] = len(answer.content), "close"
        status = f"HTTP/1.1 {answer.status_code} {answer.reason_phrase}\r\n"
        self.transport.write(status.encode() + answer.serialize())
        self.transport.loseWriteConnection()
        asyncio.get_event_loop().call_later(LINGER_SECONDS, self.transport.abortConnection)


class _Readiness(asyncio.Event):
    """Twisted tells it when the connection's buffer has filled, and when it has emptied."""

    pauseProducing = asyncio.Event.clear
    resumeProducing = stopProducing = asyncio.Event.set


class _Factory(HTTPFactory):  # type: ignore[misc]
    def buildProtocol(self, address: object) -> Any:
        protocol = super().buildProtocol(address)
        protocol.requestFactory = _Request
        return protocol


class BoundedServer(Server):  # type: ignore[misc]
    @property
    def http_factory(self) -> _Factory:
        return self._factory

    @http_factory.setter
    def http_factory(self, daphnes: HTTPFactory) -> None:
        """`run` makes a factory and listens with it, with no other place to step in between."""
        self._factory = _Factory(self)

    def create_application(self, protocol: object, scope: dict[str, Any]) -> Any:
        if isinstance(protocol, _Request) and protocol.body:
            scope[BODY] = protocol.body
        return super().create_application(protocol, scope)

    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        if not (message.get("more_body") and protocol.channel):
            await super().handle_reply(protocol, message)
            return
        ready = _Readiness()
        ready.set()
        protocol.registerProducer(ready, streaming=True)
        try:
            await super().handle_reply(protocol, message)
            if not ready.is_set():
                # A slow download must not keep one of the pool's few connections.
                await sync_to_async(connections.close_all)()
                await ready.wait()
        finally:
            if protocol.channel:
                protocol.unregisterProducer()
