"""The agent's side of one request. The agent may go away at any moment, which is no fault."""

from collections.abc import Mapping
from contextlib import suppress

import aiohttp
from aiohttp import web

from redhand.gateway import wire
from redhand.gateway.attempt_state import AttemptState, RawRequest
from redhand.gateway.dialect import Dialect, Json
from redhand.gateway.upstream import Upstream


def error_response(status: int, message: str, code: str = "invalid_request_error") -> web.Response:
    """In a form that the clients of both vendors read, and do not retry."""
    error = {"type": code, "code": code, "message": f"redhand: {message}"}
    return web.json_response(
        {"type": "error", "error": error}, status=status, headers={"x-should-retry": "false"}
    )


def refusal(reason: str) -> web.Response:
    """The one answer at which both CLIs give up at once."""
    return error_response(429, reason, "insufficient_quota")


class Client:
    def __init__(
        self, request: web.BaseRequest, state: AttemptState, asked_for_key: set[Upstream] | None
    ) -> None:
        """With `asked_for_key`, which all requests share, the key waits until it is asked for."""
        self._request = request
        self._state = state
        self._asked_for_key = asked_for_key
        self.stream: web.StreamResponse | None = None

    @property
    def gone(self) -> bool:
        transport = self._request.transport
        return transport is None or transport.is_closing()

    async def forward(
        self, session: aiohttp.ClientSession, dialect: Dialect, body: Json, silence_s: float
    ) -> wire.Answer:
        """Send `body` upstream, with the real key unless a local server does without it."""
        upstream, request = self._state.upstream, self._request
        url = dialect.address(upstream, request.path, request.query)
        headers = self.headers(dialect)
        if self._asked_for_key is not None and upstream not in self._asked_for_key:
            answer = await wire.send(
                session, upstream, url, headers, body, silence_s, with_key=False
            )
            if not await answer.asks_for_key():
                return answer
            answer.close()
            self._asked_for_key.add(upstream)
        dialect.authorise(upstream, headers)
        for name, value in upstream.headers:
            is_list = name == "anthropic-beta" and name in headers
            headers[name] = f"{headers[name]},{value}" if is_list else value
        return await wire.send(session, upstream, url, headers, body, silence_s, with_key=True)

    def headers(self, dialect: Dialect) -> dict[str, str]:
        """Those of the client's headers that may be passed on."""
        return dict(dialect.default_headers) | {
            name.lower(): value
            for name, value in self._request.headers.items()
            if name.lower().startswith(dialect.client_headers)
            and value.isascii()
            and value.isprintable()
        }

    async def copy(self, dialect: Dialect) -> RawRequest:
        request = self._request
        return RawRequest(request.path_qs, self.headers(dialect), await request.read())

    async def write(self, headers: Mapping[str, str], data: bytes) -> None:
        """Never waits for the client: one that stops reading must not stall the upstream."""
        with suppress(ConnectionError):
            if self.stream is None:
                self.stream = web.StreamResponse(headers=headers)
                await self.stream.prepare(self._request)
            if not self.gone:
                await self._request.writer.write(data, drain=False)  # type: ignore[call-arg]

    def break_off(self) -> None:
        """Pass a cut on as a cut, so that the client does not take half a response for all."""
        if self._request.transport is not None:
            self._request.transport.close()
