"""Carry one exchange to the service and back, unchanged and in bounded memory."""

import asyncio
import re
from collections.abc import AsyncIterator
from typing import Any, cast

import aiohttp
from aiohttp import web
from aiohttp.http import StreamWriter
from multidict import CIMultiDict, CIMultiDictProxy
from yarl import URL

HEADER_LIMIT = 32 * 1024

_CHUNK = 64 * 1024
_UNDECODED = re.compile("[\udc80-\udcff]")
_HOP_BY_HOP = frozenset(
    {
        "connection",
        "keep-alive",
        "proxy-connection",
        "te",
        "trailer",
        "transfer-encoding",
        "upgrade",
    }
)
# What aiohttp would add to a message that lacks it.
_CLIENT_DEFAULTS = ("Accept", "Accept-Encoding", "Content-Type", "User-Agent")
_SERVER_DEFAULTS = ("Content-Type", "Server")


class Relayed(web.StreamResponse):
    """The service's answer, on its way to the client."""

    def __init__(self, answer: aiohttp.ClientResponse) -> None:
        headers = answer.headers if answer.status == 101 else _end_to_end(answer.headers)
        super().__init__(status=answer.status, reason=answer.reason, headers=headers)
        self.absent = [name for name in _SERVER_DEFAULTS if name not in headers]


async def drop_added_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name in response.absent if isinstance(response, Relayed) else ("Server",):
        response.headers.popall(name, None)


def _end_to_end(headers: CIMultiDictProxy[str]) -> CIMultiDict[str]:
    named = {name.strip() for name in headers.get("Connection", "").lower().split(",")}
    dropped = _HOP_BY_HOP | (named - {"content-length", "host"})
    return CIMultiDict((k, _sendable(v)) for k, v in headers.items() if k.lower() not in dropped)


def _sendable(value: str) -> str:
    """aiohttp writes headers as UTF-8 and would drop other bytes, so Latin-1 is transcoded."""
    if value.isascii() or not _UNDECODED.search(value):
        return value
    return value.encode(errors="surrogateescape").decode("latin-1")


def forwarded_headers(request: web.Request, chain: str) -> CIMultiDict[str]:
    headers = _end_to_end(request.headers)
    headers.popall("Expect", None)  # The guard has answered it.
    headers["X-Forwarded-For"] = f"{chain}, {request.remote}" if chain else str(request.remote)
    headers.setdefault("X-Forwarded-Proto", request.scheme)
    # Any other protocol, such as h2c, would carry requests past the defences.
    if request.headers.get("Upgrade", "").lower() == "websocket":
        headers["Connection"] = "Upgrade"
        headers["Upgrade"] = request.headers["Upgrade"]
    return headers


class Upstream:
    def __init__(self, url: str) -> None:
        self._base = url.rstrip("/")
        self._session = aiohttp.ClientSession(
            # Idle connections go before the service drops them: gunicorn does so after 2 s.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=1.5),
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=10),
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=_CLIENT_DEFAULTS,
            auto_decompress=False,
            max_line_size=HEADER_LIMIT,
            max_field_size=HEADER_LIMIT,
        )

    async def close(self) -> None:
        await self._session.close()

    async def send(
        self, request: web.Request, headers: CIMultiDict[str], prefix: bytes
    ) -> aiohttp.ClientResponse:
        """`prefix` is what has been read of the request's body."""
        body = (prefix or None) if request.content.at_eof() else _rest(prefix, request.content)
        # The raw target keeps every byte; that of an absolute-form request names another host.
        target = request.raw_path if request.raw_path[:1] == "/" else request.rel_url.raw_path_qs
        return await self._session.request(
            request.method,
            URL(self._base + "/" + target.removeprefix("/"), encoded=True),
            headers=headers,
            data=body,
            allow_redirects=False,
        )


async def _rest(prefix: bytes, content: aiohttp.StreamReader) -> AsyncIterator[bytes]:
    if prefix:
        yield prefix
    async for chunk in content.iter_any():
        yield chunk


async def read_prefix(content: aiohttp.StreamReader, size: int) -> bytes:
    try:
        return await content.readexactly(size)
    except asyncio.IncompleteReadError as short:
        return short.partial


async def relay(request: web.Request, answer: aiohttp.ClientResponse, prefix: bytes) -> Relayed:
    response = Relayed(answer)
    try:
        await response.prepare(request)
        if answer.status == 101:
            await _tunnel(request, answer)
            return response
        if prefix:
            await response.write(prefix)
        async for chunk in answer.content.iter_any():
            await response.write(chunk)
    except (aiohttp.ClientError, OSError):
        # Ending the message properly would pass a cut-off body for a whole one.
        if request.transport:
            request.transport.close()
    return response


class _RawBytes:
    """Stands where aiohttp expects a WebSocket parser, so that frames pass as they are."""

    def __init__(self, transport: asyncio.BaseTransport) -> None:
        self.reader = asyncio.StreamReader(_CHUNK)
        self.reader.set_transport(transport)

    def feed_data(self, data: bytes) -> tuple[bool, bytes]:
        self.reader.feed_data(data)
        return False, b""

    def feed_eof(self) -> None:
        self.reader.feed_eof()

    def is_eof(self) -> bool:
        return self.reader.at_eof()


async def _tunnel(request: web.Request, answer: aiohttp.ClientResponse) -> None:
    service = answer.connection.protocol if answer.connection else None
    if service is not None and service.transport and request.transport:
        from_client, from_service = _RawBytes(request.transport), _RawBytes(service.transport)
        request.protocol.set_parser(cast(Any, from_client))
        service.set_parser(from_service, from_service)
        loop = asyncio.get_running_loop()
        pumps = [
            loop.create_task(_pump(from_client.reader, StreamWriter(service, loop))),
            loop.create_task(_pump(from_service.reader, StreamWriter(request.protocol, loop))),
        ]
        try:
            await asyncio.wait(pumps, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for pump in pumps:
                pump.cancel()
            answer.close()
    if request.transport:
        request.transport.close()


async def _pump(source: asyncio.StreamReader, sink: StreamWriter) -> None:
    try:
        while data := await source.read(_CHUNK):
            await sink.write(data)
    except OSError:
        return
