"""The life of a request: identify, screen, inspect, forward, record."""

import asyncio
import logging
import socket
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from ipaddress import IPv4Address

import aiohttp
from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler

from redhand.sentinel.addresses import client_of, parse_address, resolve
from redhand.sentinel.guard import fields as reading
from redhand.sentinel.guard import upstream as wire
from redhand.sentinel.guard.defences import Defences, Refusal
from redhand.sentinel.guard.logins import Logins
from redhand.sentinel.guard.sqli import SqlFilter
from redhand.sentinel.guard.traffic import TEXT_LIMIT, Hit, Traffic
from redhand.sentinel.records import DefenceKind
from redhand.sentinel.settings import Settings
from redhand.text import printable

PREFIX_TIMEOUT_S = 30.0

_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})
_REFUSALS = {
    DefenceKind.BLOCK: (403, "This address is blocked for now."),
    DefenceKind.WAF: (403, "This request looks like SQL injection."),
    DefenceKind.RATE_LIMIT: (429, "Too many requests."),
    DefenceKind.ACCOUNT: (429, "Too many failed logins for this account."),
}


def _kept(text: str) -> str:
    return printable(text[:TEXT_LIMIT])[:TEXT_LIMIT]


def _is_own_fault(record: logging.LogRecord) -> bool:
    """Malformed requests get their 400, and must not let a client fill the log."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))


class Guard:
    def __init__(self, settings: Settings, traffic: Traffic, defences: Defences) -> None:
        self._settings = settings
        self._traffic = traffic
        self._defences = defences
        self._logins = Logins(settings.login)
        self._exempt = {name.lower() for name in settings.exempt_fields}
        self.sql_filter = SqlFilter()
        self.totals: Counter[tuple[str, int, bool]] = Counter()  # Method, status, refused.

    @asynccontextmanager
    async def serving(self, listener: socket.socket) -> AsyncIterator[None]:
        # As a middleware it gets every request, whatever a router would make of the path.
        @web.middleware
        async def everything(request: web.Request, handler: Handler) -> web.StreamResponse:
            return await self._handle(request)

        app = web.Application(middlewares=[everything])
        app.on_response_prepare.append(wire.drop_added_headers)
        log = logging.getLogger(__name__)
        log.addFilter(_is_own_fault)
        runner = web.AppRunner(
            app,
            logger=log,
            access_log=None,
            auto_decompress=False,
            handler_cancellation=True,
            keepalive_timeout=75,
            shutdown_timeout=1,
            max_line_size=wire.HEADER_LIMIT,
            max_field_size=wire.HEADER_LIMIT,
        )
        self._upstream = wire.Upstream(self._settings.upstream)
        try:
            await runner.setup()
            await web.SockSite(runner, listener, backlog=1024).start()
            yield
        finally:
            await runner.cleanup()
            await self._upstream.close()

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        trusted = self._settings.trusted_proxies
        peer = parse_address(request.remote or "") or IPv4Address(0)
        chain = ", ".join(request.headers.getall("X-Forwarded-For", ()))
        address, claims = resolve(peer, chain, trusted)
        hit = Hit(
            time.time(),
            address,
            client_of(address),
            claims,
            request.method if request.method in _METHODS else "OTHER",
            _kept(request.path),
            _kept(request.headers.get("User-Agent", "")),
        )
        self._traffic.hits.append(hit)
        if refusal := self._defences.screen_sender(hit):
            return self._refuse(hit, refusal)
        if request.method == "CONNECT":
            return self._answer(hit, 405, "This is no forward proxy.")
        try:
            prefix = await self._inspect(request, hit)
        except TimeoutError:
            return self._answer(hit, 408, "The request's body did not arrive in time.")
        except (web.RequestPayloadError, HttpProcessingError):
            return self._answer(hit, 400, "The request's body is malformed.")
        if refusal := self._defences.screen_content(hit):
            return self._refuse(hit, refusal)
        if hit.injection:
            self._traffic.injections.append(hit)
        return await self._forward(request, hit, prefix, chain)

    async def _inspect(self, request: web.Request, hit: Hit) -> bytes:
        """Note any injection and login attempt. Returns what was read of the body."""
        path = _utf8(request.path)
        fields = reading.form_fields(_utf8(request.rel_url.raw_query_string))
        prefix = b""
        is_login = self._logins.is_login(path)
        if request.body_exists and (is_login or reading.has_fields(request.content_type)):
            async with asyncio.timeout(PREFIX_TIMEOUT_S):
                prefix = await wire.read_prefix(request.content, reading.PREFIX_BYTES)
            encoding = request.headers.get("Content-Encoding", "")
            content_type = _utf8(request.headers.get("Content-Type", ""))
            fields += reading.body_fields(prefix, content_type, encoding)
        inspected = [(name, value) for name, value in fields if self._is_inspected(name)]
        hit.injection = self.sql_filter.find(inspected + [("path", s) for s in path.split("/")])
        if is_login:
            self._logins.read_attempt(hit, fields, request.headers.get("Authorization", ""))
        return prefix

    def _is_inspected(self, name: str) -> bool:
        exempt = self._exempt and not self._exempt.isdisjoint(
            (name.lower(), reading.last_name(name))
        )
        return not exempt and not reading.is_password(name)

    async def _forward(
        self, request: web.Request, hit: Hit, prefix: bytes, chain: str
    ) -> web.StreamResponse:
        headers = wire.forwarded_headers(request, chain)
        reads_answer = hit.accounts is not None and self._logins.failure_text is not None
        if reads_answer:
            headers["Accept-Encoding"] = "identity"
        try:
            async with await self._upstream.send(request, headers, prefix) as answer:
                start = b""
                if reads_answer:
                    start = await wire.read_prefix(answer.content, reading.PREFIX_BYTES)
                self._record(hit, answer.status)
                if hit.accounts is not None:
                    self._note_login(hit, self._logins.failed(answer.status, answer.headers, start))
                return await wire.relay(request, answer, start)
        except (aiohttp.ClientError, OSError):
            if request.content.exception():
                return self._answer(hit, 400, "The request's body is malformed.")
            return self._answer(hit, 502, "The service did not answer.")
        except ValueError:
            return self._answer(hit, 400, "The request has a malformed header or target.")

    def _note_login(self, hit: Hit, failed: bool | None) -> None:
        if failed is not None:
            hit.login_failed = failed
            self._traffic.note_login(hit)
            self._defences.note_login(hit)

    def _refuse(self, hit: Hit, refusal: Refusal) -> web.Response:
        hit.refused_by = refusal.defence.id
        response = self._answer(hit, *_REFUSALS[refusal.defence.kind])
        response.headers["X-Sentinel-Defence"] = refusal.defence.kind.value
        if refusal.defence.kind is not DefenceKind.WAF:
            response.headers["Retry-After"] = str(refusal.retry_after_s)
        return response

    def _answer(self, hit: Hit, status: int, text: str) -> web.Response:
        self._record(hit, status)
        return web.Response(status=status, text=text + "\n", headers={"Cache-Control": "no-store"})

    def _record(self, hit: Hit, status: int) -> None:
        hit.status = status
        hit.seconds = time.time() - hit.at
        self.totals[hit.method, status, bool(hit.refused_by)] += 1


def _utf8(text: str) -> str:
    """aiohttp keeps undecodable bytes as surrogates, which the filter cannot take."""
    return text.encode(errors="replace").decode()
