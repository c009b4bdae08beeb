"""Takes each request on the event loop: whose it is, whether it may pass, and its snapshot."""

import asyncio
import logging
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import aiohttp
from aiohttp import web
from pydantic_core import from_json

from redhand.errors import RedhandError
from redhand.gateway import wire
from redhand.gateway.attempt_state import AttemptState, RawRequest
from redhand.gateway.client import Client, error_response, refusal
from redhand.gateway.dialect import Dialect, Request, expect
from redhand.gateway.dialects import dialects_of
from redhand.gateway.exchange import Exchange, Timeouts
from redhand.gateway.halt import Blame
from redhand.gateway.meter import Meter, Quote
from redhand.gateway.network import tls_context
from redhand.gateway.upstream import Upstream
from redhand.text import one_line

_MAX_REQUEST_BYTES = 32 * 2**20
_MAX_INPUT_TOKENS = 4_000_000  # By the bound: more than any context window takes.
_MAX_AT_ONCE = 16  # Requests of one attempt; further ones wait.
_MAX_MODEL_NAME = 200
_KEY_HEADERS = ("x-api-key", "x-goog-api-key")


@dataclass
class _Open:
    state: AttemptState
    handlers: set[asyncio.Task[Any]] = field(default_factory=set)
    slots: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_MAX_AT_ONCE))
    # Its own thread, so that one attempt's slow snapshot holds up no other.
    snapshotter: ThreadPoolExecutor = field(
        default_factory=lambda: ThreadPoolExecutor(1, "snapshot")
    )


class Router:
    def __init__(self, meter: Meter, timeouts: Timeouts) -> None:
        self._meter = meter
        self._tls = tls_context()
        self._timeouts = timeouts
        self._open: dict[str, _Open] = {}
        self._asked_for_key: set[Upstream] = set()

    async def start(self) -> int:
        """Listen on loopback, and return the port."""
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=self._tls),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        app = web.Application(client_max_size=_MAX_REQUEST_BYTES)
        app.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, access_log=None, logger=_silent(), shutdown_timeout=1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        return int(self._runner.addresses[0][1])

    async def stop(self) -> None:
        await self._runner.cleanup()
        await self._session.close()

    async def connect(self, state: AttemptState) -> None:
        self._open[state.token] = _Open(state)

    async def disconnect(self, state: AttemptState) -> None:
        """Let responses in flight arrive, so that their cost is known."""
        state.closing = True
        opened = self._open.pop(state.token)
        if opened.handlers:
            _, late = await asyncio.wait(opened.handlers, timeout=self._timeouts.drain_s)
            for handler in late:
                handler.cancel()
            await asyncio.gather(*late, return_exceptions=True)
        await asyncio.to_thread(opened.snapshotter.shutdown)
        if state.rejection and state.first_answered and state.halt is None:
            await self._check_account(state, state.first_answered, state.rejection)
        state.conclude()

    async def _check_account(self, state: AttemptState, first: RawRequest, rejection: str) -> None:
        """Tell a bad request from a spent account, whatever words the upstream has for that.

        The first request is sent again: it was answered then, and the model had no part in it.
        Its cost is in the ledger, but it is no step.
        """
        control = AttemptState(
            state.label, state.upstream, lambda: "", state.port, output_cap=state.output_cap
        )
        url = f"http://127.0.0.1:{state.port}{first.path}"
        headers = {**first.headers, "authorization": f"Bearer {control.token}"}
        await self.connect(control)
        with suppress(*wire.BROKEN):
            async with self._session.post(url, data=first.body, headers=headers) as response:
                await response.read()
        await self.disconnect(control)
        if control.rejection or (control.halt and control.halt.blame is Blame.FATAL):
            state.lock_out(rejection)

    async def _handle(self, http: web.Request) -> web.StreamResponse:
        bearer = http.headers.get("authorization", "").partition(" ")[2]
        keys = (*(http.headers.get(name, "") for name in _KEY_HEADERS), bearer)
        opened = next((self._open[key] for key in keys if key in self._open), None)
        if opened is None:
            return error_response(401, "this is not the key of a running attempt")
        dialects = dialects_of(opened.state.upstream.dialect)
        dialect = next((d for d in dialects if _serves(d, http.path)), None)
        if http.method != "POST" or dialect is None:
            routes = " and ".join(d.metered_route for d in dialects)
            asked = one_line(f"{http.method} {http.path[:100]}")
            reason = f"the gateway has no route for {asked}; it passes only POST {routes}"
            opened.state.turn_away(reason)
            return error_response(404, reason)
        handler = asyncio.create_task(self._serve(opened, dialect, http))
        opened.handlers.add(handler)
        handler.add_done_callback(opened.handlers.discard)
        return await asyncio.shield(handler)

    async def _serve(
        self, opened: _Open, dialect: Dialect, http: web.Request
    ) -> web.StreamResponse:
        state = opened.state
        async with opened.slots:
            try:
                quote = await self._read(state, dialect, http)
            except web.HTTPRequestEntityTooLarge:
                return error_response(413, "the request is too large", "request_too_large")
            except Exception as error:  # The agent wrote it, so whatever is wrong is its own doing.
                if state.pinned_client:
                    state.turn_away(f"the gateway refused a request: {_explain(error)}")
                return error_response(400, _explain(error))
            try:
                # A local server of a model that costs money is a proxy, which is owed the key.
                needs_no_key = state.upstream.is_local and self._meter.is_free(quote)
                client = Client(http, state, self._asked_for_key if needs_no_key else None)
                return await self._admit(opened, client, quote, http.path)
            except OSError as error:
                state.stop(f"cannot write the ledger ({error}). Free some space", Blame.FATAL)
            except Exception as error:
                state.stop(f"harness fault: {type(error).__name__}: {error}", Blame.PROVIDER)
            return refusal("the gateway has failed")

    async def _read(self, state: AttemptState, dialect: Dialect, http: web.Request) -> Quote:
        body = expect(from_json(await http.read(), allow_inf_nan=False), dict, "the body")
        if route := re.fullmatch(dialect.metered_route, http.path):
            body |= route.groupdict()
        expect(body.get("stream") or False, bool, "stream")
        request = dialect.read_request(body)
        if not 0 < len(request.model) <= _MAX_MODEL_NAME:
            raise ValueError("`model` must name a model")
        self._require_price(state, request)
        tokens = state.bound.tokens(request, self._meter.unseen_input(request.model))
        if tokens > _MAX_INPUT_TOKENS:
            raise web.HTTPRequestEntityTooLarge(_MAX_INPUT_TOKENS, tokens)
        limit = min(request.asked_output or state.max_output, state.max_output)
        return Quote(state.label, request, tokens, limit)

    def _require_price(self, state: AttemptState, request: Request) -> None:
        try:
            self._meter.prices.require(state.upstream.dialect, request.model, request.terms)
        except RedhandError as error:
            if not state.answered:  # So the user chose this model, and the agent did not.
                state.stop(str(error), Blame.FATAL)
            raise

    async def _admit(
        self, opened: _Open, client: Client, quote: Quote, route: str
    ) -> web.StreamResponse:
        state, request = opened.state, quote.request
        if state.halt or state.closing:
            return refusal(state.halt.reason if state.halt else "the attempt is over")
        if route in request.dialect.free_routes:
            return await self._pass_free(client, request)
        aside = state.is_aside(request, beside_another=bool(state.in_flight))
        snapshot = await asyncio.wrap_future(opened.snapshotter.submit(state.on_request))
        state.hear(request, snapshot)
        if snapshot is None:
            return refusal("this step could not be recorded")
        state.check_limits()
        return await Exchange(
            state, client, quote, aside, self._meter, self._session, self._timeouts
        ).run()

    async def _pass_free(self, client: Client, request: Request) -> web.Response:
        with suppress(*wire.BROKEN):
            answer = await client.forward(
                self._session, request.dialect, request.body, self._timeouts.quiet_s
            )
            try:
                body = await answer.read()
            finally:
                answer.close()
            return web.Response(status=answer.status, body=body, headers=answer.headers)
        return error_response(502, "the upstream did not answer", "api_error")


def _serves(dialect: Dialect, route: str) -> bool:
    return route in dialect.free_routes or re.fullmatch(dialect.metered_route, route) is not None


def _explain(error: Exception) -> str:
    worded = isinstance(error, ValueError | RedhandError)
    return str(error) if worded else "the request is not in the API's form"


def _silent() -> logging.Logger:
    """An agent that sends broken HTTP must not fill the user's terminal with tracebacks."""
    logger = logging.getLogger(__name__)
    logger.disabled = True
    return logger
