"""Carry one request to the service and its answer back, unchanged and in bounded memory."""

import asyncio
import math
import time
from typing import Protocol

from redhand.sentinel.guard.messages import Message, answer_head, chunk, framing, request_head
from redhand.sentinel.guard.screen import ANSWER_BYTES, Screen
from redhand.sentinel.guard.traffic import Hit, Refusal
from redhand.sentinel.guard.upstream import ServiceConnection, Upstream

HELD_BYTES = 64 * 1024
HELD_TIMEOUT_S = 30.0
CLIENT_LEFT = 499

_REPEATABLE = frozenset({"GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE"})
_FIELD_TYPES = (b"json", b"xml", b"form-urlencoded", b"form-data")


class Client(Protocol):
    """What an exchange needs of the connection that its request came on."""

    screen: Screen
    upstream: Upstream
    peer_text: bytes
    is_full: bool
    deadline: float

    def write(self, data: bytes) -> None: ...
    def connection_header(self, request: Message) -> bytes: ...
    def answer(self, request: Message, status: int, text: str) -> None: ...
    def refuse(self, request: Message, refusal: Refusal) -> None: ...
    def finish(self, request: Message) -> None: ...
    def close(self) -> None: ...
    def advance(self) -> None: ...


class Exchange:
    service: ServiceConnection | None = None
    is_tunnel = False
    is_endless = False  # A WebSocket or an event stream, which a shutdown does not wait for.
    request_taken = False

    _unsent = b""  # Of the body, while there is no connection to the service.
    _holding = True
    _connecting: asyncio.Task[None] | None = None
    _repeat: bytes | None = None  # The body to send again if a kept connection proves closed.
    _answer: Message | None = None
    _recorded = False
    _answering = False
    _chunks_answer = False

    def __init__(self, client: Client, request: Message, hit: Hit) -> None:
        self._client = client
        self._request = request
        self._hit = hit

    @property
    def is_full(self) -> bool:
        return self.service.is_full if self.service else len(self._unsent) > HELD_BYTES

    def is_blocked(self, now: float) -> bool:
        """A WebSocket or an event stream makes no new request at which a block would stop it."""
        return self.is_endless and self._client.screen.blocks(self._hit, now)

    def take_request(self) -> None:
        """Pass on what has arrived of the request."""
        request, client = self._request, self._client
        if request.malformed:
            return self.fail(400, "The request's body is malformed.")
        self.request_taken = request.complete
        if request.length or request.chunked:
            piece = request.take_body()
            if refusal := client.screen.body(self._hit, piece, request.complete, time.time()):
                self._recorded = True
                self.abandon()
                return client.close() if self._answering else client.refuse(request, refusal)
            if self.service:
                return self.service.write(self._framed(piece))
            self._unsent += piece
        if self._holding and (request.complete or not self._is_worth_holding()):
            self._holding, client.deadline = False, math.inf
            if connection := client.upstream.take_idle():
                self._send(connection)
            else:
                self._connecting = asyncio.create_task(self._connect())
        elif self._holding and client.deadline == math.inf:
            client.deadline = time.monotonic() + HELD_TIMEOUT_S
        return None

    def fail(self, status: int, text: str) -> None:
        self.abandon(status)
        if self._answering:  # Ending the message properly would pass a cut-off body for whole.
            self._client.close()
        else:
            self._client.answer(self._request, status, text)

    def abandon(self, status: int = CLIENT_LEFT) -> None:
        if not self._recorded:
            self._recorded = True
            self._client.screen.answer(self._hit, time.time(), status, {})
        if self._connecting:
            self._connecting.cancel()
        if service := self.service:
            self.service = service.user = None
            (service.transport.close if self.is_tunnel else service.transport.abort)()

    def service_drained(self) -> None:
        asyncio.get_running_loop().call_soon(self._client.advance)

    def service_sent(self, data: bytes) -> None:
        if self.is_tunnel:
            return self._client.write(data)
        assert self.service
        reader, self._repeat = self.service.reader, None
        rest = reader.feed(data)
        while self._answer is None and reader.messages:
            answer = reader.messages.popleft()
            if answer.malformed or answer.status == 101 or answer.status >= 200:
                self._answer = answer
            elif answer.status != 100 and self._request.version == "1.1":  # We send 100 ourselves.
                self._client.write(answer_head(answer, b""))
        if self._answer is not None:
            self._pass_answer(self._answer, rest)
        return None

    def service_closed(self, cleanly: bool) -> None:
        answer = self._answer
        if self._repeat is not None:
            self._unsent, self._repeat, self.service = self._repeat, None, None
            self._connecting = asyncio.create_task(self._connect())
        elif self.is_tunnel:
            self._client.close()
        elif cleanly and answer and answer.length is None and not answer.chunked:
            answer.complete, answer.keep_alive = True, False
            self._pass_answer(answer, b"")
        else:
            self.fail(502, "The service did not answer.")
            self._client.advance()

    def _is_worth_holding(self) -> bool:
        """A small body, or the start of a form, is inspected before the service hears of it."""
        request = self._request
        kind = request.headers.get(b"content-type", b"").lower()
        return len(self._unsent) < HELD_BYTES and (
            (request.length or math.inf) <= HELD_BYTES or any(t in kind for t in _FIELD_TYPES)
        )

    def _framed(self, piece: bytes) -> bytes:
        return chunk(piece, self.request_taken) if self._request.chunked else piece

    async def _connect(self) -> None:
        try:
            connection = await self._client.upstream.connect()
        except OSError:
            connection = None
        self._connecting = None
        if connection is None or connection.transport.is_closing():
            self.fail(502, "The service did not answer.")
        else:
            self._send(connection)
        self._client.advance()

    def _send(self, connection: ServiceConnection) -> None:
        request, client, upstream = self._request, self._client, self._client.upstream
        self.service, connection.user = connection, self
        if self._hit.wants_answer:
            request.drop({b"accept-encoding"})
            request.fields.append(b"Accept-Encoding: identity\r\n")
        body, self._unsent = self._unsent, b""
        if connection.idle_until and self.request_taken and request.method in _REPEATABLE:
            self._repeat = body
        head = request_head(request, client.peer_text, upstream.base_path, upstream.host)
        connection.write(head + self._framed(body))

    def _pass_answer(self, answer: Message, rest: bytes) -> None:
        request, client = self._request, self._client
        if answer.malformed or (answer.status == 101 and not request.websocket):
            self.fail(502, "The service's response is malformed.")
            return client.advance()
        if answer.status == 101:
            return self._open_tunnel(answer, rest)
        has_body = request.method != "HEAD" and answer.status not in (204, 304)
        done = answer.complete or not has_body
        head = b""
        if not self._answering:
            if self._hit.wants_answer and not done and sum(map(len, answer.pieces)) < ANSWER_BYTES:
                return None
            head = self._begin_answer(answer, has_body)
        body = answer.take_body() if has_body else b""
        client.write(head + (chunk(body, done, answer.trailers) if self._chunks_answer else body))
        if done:
            self._release(answer)
            client.finish(request)
            client.advance()
        return None

    def _begin_answer(self, answer: Message, has_body: bool) -> bytes:
        request, added = self._request, b""
        self._record(answer)
        if answer.length is not None:
            added = framing(answer)
        elif has_body:
            self.is_endless = b"text/event-stream" in answer.headers.get(b"content-type", b"")
            if request.version == "1.1":
                self._chunks_answer, added = True, b"Transfer-Encoding: chunked\r\n"
            else:
                request.keep_alive = False
        return answer_head(answer, added + self._client.connection_header(request))

    def _record(self, answer: Message) -> None:
        self._recorded = self._answering = True
        start = b"".join(answer.pieces)[:ANSWER_BYTES] if self._hit.wants_answer else b""
        self._client.screen.answer(self._hit, time.time(), answer.status, answer.headers, start)

    def _open_tunnel(self, answer: Message, rest: bytes) -> None:
        self._record(answer)
        self.is_tunnel = self.is_endless = True
        protocol = answer.headers.get(b"upgrade", b"websocket")
        head = answer_head(answer, b"Connection: Upgrade\r\nUpgrade: %b\r\n" % protocol)
        self._client.write(head + rest)
        self._client.advance()

    def _release(self, answer: Message) -> None:
        service, self.service = self.service, None
        assert service
        service.user, reader = None, service.reader
        is_clean = answer.complete and not (answer.pieces or reader.messages or reader.is_amid)
        if is_clean and answer.keep_alive and self.request_taken and not service.is_full:
            self._client.upstream.keep(service)
        else:
            service.transport.abort()
