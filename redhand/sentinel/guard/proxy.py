"""The guard's port: take each connection's requests in turn, and refuse or relay them."""

import asyncio
import math
import socket
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from ipaddress import IPv4Address

from redhand.sentinel.addresses import parse_address
from redhand.sentinel.guard.exchange import Exchange
from redhand.sentinel.guard.messages import (
    LINE_LIMIT,
    Message,
    RequestReader,
    origin_form,
    own_answer,
)
from redhand.sentinel.guard.screen import Screen
from redhand.sentinel.guard.traffic import Refusal
from redhand.sentinel.guard.upstream import Connection, Upstream

KEEP_ALIVE_S = 75
SHUTDOWN_S = 30.0

_LINGER_S = 10
_SWEEP_S = 0.5
_SLICE = LINE_LIMIT // 4  # Parsed at a time, which bounds the requests that wait in memory.
_TURN = 64  # Steps for one connection before the others get theirs.


@asynccontextmanager
async def guarding(listener: socket.socket, screen: Screen, url: str) -> AsyncIterator[None]:
    """On leaving, requests in flight get SHUTDOWN_S to finish."""
    upstream = Upstream(url)
    clients: set[ClientConnection] = set()

    async def sweep() -> None:  # One timer for all costs less than one for each request.
        while True:
            await asyncio.sleep(_SWEEP_S)
            now = time.monotonic()
            upstream.close_idle(now)
            for client in [client for client in clients if client.deadline <= now]:
                client.time_out()
            for client in [client for client in clients if client.is_blocked()]:
                client.transport.abort()

    server = await asyncio.get_running_loop().create_server(
        lambda: ClientConnection(screen, upstream, clients), sock=listener, backlog=1024
    )
    sweeping = asyncio.create_task(sweep())
    try:
        yield
    finally:
        server.close()
        deadline = time.monotonic() + SHUTDOWN_S
        try:
            while True:
                await asyncio.sleep(0.02)  # Requests that have reached the socket are read first.
                for client in [*clients]:
                    client.shut_down()
                if not clients or time.monotonic() > deadline:
                    break
        finally:
            sweeping.cancel()
            for client in [*clients]:
                client.transport.abort()
            upstream.close_idle(math.inf)
            await asyncio.sleep(0)


class ClientConnection(Connection):
    def __init__(
        self, screen: Screen, upstream: Upstream, clients: set["ClientConnection"]
    ) -> None:
        self.screen = screen
        self.upstream = upstream
        self.deadline = time.monotonic() + KEEP_ALIVE_S
        self._clients = clients
        self._reader = RequestReader()
        self._unread = b""
        self._request: Message | None = None
        self._exchange: Exchange | None = None
        self._is_last = False  # No request will follow the present one.
        self._is_over = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        host = (transport.get_extra_info("peername") or ("",))[0]
        self._peer = parse_address(host) or IPv4Address(0)
        self.peer_text = host.encode()
        self._clients.add(self)

    def connection_lost(self, error: Exception | None) -> None:
        self._clients.discard(self)
        self._end()

    def data_received(self, data: bytes) -> None:
        if not self._is_over:
            self._unread += data
            self.advance()

    def pause_writing(self) -> None:
        self.is_full = True
        if self._exchange and self._exchange.service:
            self._exchange.service.set_reading(False)

    def resume_writing(self) -> None:
        self.is_full = False
        if self._exchange and self._exchange.service:
            self._exchange.service.set_reading(True)
        asyncio.get_running_loop().call_soon(self.advance)

    def advance(self) -> None:
        """Do whatever can be done without waiting."""
        for _ in range(_TURN):
            if self._is_over:
                return
            exchange, request, waiting = self._exchange, self._request, self._reader.messages
            if exchange is None or request is None:
                if self.is_full:
                    break
                if waiting:
                    self._begin(waiting.popleft())
                    continue
            elif exchange.is_tunnel and exchange.service:
                exchange.service.write(self._unread)
                self._unread = b""
            elif exchange.request_taken:
                break
            elif request.pieces or request.complete or request.malformed:
                exchange.take_request()
                continue
            if not self._unread:
                break
            size = _SLICE if exchange is None else 8 * _SLICE
            self._unread = self._reader.feed(self._unread[:size]) + self._unread[size:]
        else:
            self.set_reading(False)
            asyncio.get_running_loop().call_soon(self.advance)
            return
        self.set_reading(not (self._unread or (exchange and exchange.is_full)))

    def connection_header(self, request: Message) -> bytes:
        if self._is_last or not (request.keep_alive and request.complete):
            self._is_last = True
            return b"Connection: close\r\n"
        return b"" if request.version == "1.1" else b"Connection: keep-alive\r\n"

    def answer(self, request: Message, status: int, text: str, added: bytes = b"") -> None:
        added += self.connection_header(request)
        self.write(own_answer(status, text, added, request.method != "HEAD"))
        self.finish(request)

    def refuse(self, request: Message, refusal: Refusal) -> None:
        added = b"X-Sentinel-Defence: %b\r\n" % refusal.defence.kind.encode()
        if refusal.retry_after_s:
            added += b"Retry-After: %d\r\n" % refusal.retry_after_s
        self.answer(request, refusal.status, refusal.text, added)

    def finish(self, request: Message) -> None:
        self._exchange = self._request = None
        self.deadline = time.monotonic() + KEEP_ALIVE_S
        if not self._is_last:
            return
        if self.transport.is_closing() or (request.complete and not self._unread):
            self.close()
        else:  # Closing on unread input sends a reset, which can overtake the answer.
            self._end()
            self.deadline = time.monotonic() + _LINGER_S
            with suppress(OSError):
                self.transport.write_eof()
            self.set_reading(True)

    def close(self) -> None:
        self._end()
        self.deadline = time.monotonic() + KEEP_ALIVE_S
        self.transport.close()

    def time_out(self) -> None:
        if self.transport.is_closing():
            self.transport.abort()
        elif self._exchange:
            self._exchange.fail(408, "The request's body did not arrive in time.")
        else:
            self.close()

    def is_blocked(self) -> bool:
        return self._exchange is not None and self._exchange.is_blocked(time.time())

    def shut_down(self) -> None:
        self._is_last = True
        if self._exchange:
            is_busy = not self._exchange.is_endless
        else:
            is_busy = not self._is_over and bool(self._reader.is_amid or self._reader.messages)
        if not is_busy and not self.transport.is_closing():
            self.close()

    def _begin(self, request: Message) -> None:
        if request.malformed:
            return self.answer(
                request, 400, "The request is malformed or its headers are too long."
            )
        request.line = origin_form(request.line)
        has_body = bool(request.length or request.chunked)
        hit = self.screen.head(
            time.time(), self._peer, request.method, request.line, request.headers, has_body
        )
        if hit.refusal:
            return self.refuse(request, hit.refusal)
        self._request, self.deadline = request, math.inf
        self._exchange = Exchange(self, request, hit)
        if request.method == "CONNECT":
            self._is_last = True
            return self._exchange.fail(405, "This is not a forward proxy.")
        expects = not request.complete and request.headers.get(b"expect", b"").lower()
        if expects == b"100-continue" and request.version == "1.1":
            self.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        return self._exchange.take_request()

    def _end(self) -> None:
        self._is_over, self._unread = True, b""
        if self._exchange:
            self._exchange.abandon()
        self._exchange = self._request = None
