"""One request to the upstream and its response, with the real key taken out of all that returns."""

from __future__ import annotations

import asyncio
import json
import re
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

import aiohttp
from pydantic_core import to_json

from redhand.errors import RedhandError
from redhand.gateway.dialect import WRONG_SHAPE, Json, Reader
from redhand.gateway.echoes import EchoMask
from redhand.gateway.failures import Failure, FailureKind
from redhand.gateway.network import proxy_for, proxy_variable
from redhand.gateway.upstream import Upstream
from redhand.text import decode

_PASSED_BACK = ("content-type", "request-id", "x-request-id", "x-codex-turn-state")
_NAMES_A_KEY = re.compile(rb"(?i)authori[sz]ation|authenticat|api.?key|bearer")
_MAX_BYTES = 64 * 2**20
_CONNECT_S = 30

NEVER_SENT = (
    aiohttp.ClientConnectorError,
    aiohttp.ClientHttpProxyError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.InvalidURL,
    RedhandError,
)
BROKEN = (aiohttp.ClientError, TimeoutError, RedhandError)


@dataclass
class Answer:
    """An upstream response whose body is still to be read."""

    _response: aiohttp.ClientResponse
    _mask: EchoMask
    _body: bytes | None = None

    @property
    def status(self) -> int:
        return self._response.status

    @property
    def streamed(self) -> bool:
        return self._response.content_type == "text/event-stream"

    @property
    def headers(self) -> dict[str, str]:
        given = self._response.headers
        return {
            name: decode(self._mask.whole(given[name].encode("ascii", "replace")))
            for name in _PASSED_BACK
            if name in given
        }

    @property
    def retry_after_s(self) -> float | None:
        with suppress(ValueError):
            return max(0.0, float(self._response.headers.get("retry-after", "")))
        return None

    @property
    def allowance_spent(self) -> bool:
        """What Anthropic says of a subscription whose window is used up."""
        return self._response.headers.get("anthropic-ratelimit-unified-status") == "rejected"

    async def lines(self, on_data: Callable[[], None] = lambda: None) -> AsyncIterator[bytes]:
        """The body in runs of whole lines, so that no secret is split between two of them."""
        held, size = bytearray(), 0
        async for chunk in self._response.content.iter_any():
            on_data()
            if (size := size + len(chunk)) > _MAX_BYTES:
                raise aiohttp.ClientPayloadError
            head, newline, tail = chunk.rpartition(b"\n")
            if newline:
                yield self._mask.feed(bytes(held) + head + newline)
                held.clear()
            held += tail
        yield self._mask.feed(bytes(held)) + self._mask.flush()

    async def read(self) -> bytes:
        if self._body is None:
            self._body = b"".join([lines async for lines in self.lines()])
        return self._body

    async def asks_for_key(self) -> bool:
        """A small proxy may only say that a header is missing, with any status."""
        if self.status in (401, 403):
            return True
        return self.status >= 400 and _NAMES_A_KEY.search(await self.read()) is not None

    async def finish(self) -> None:
        """Read what follows the last event, so that the connection can be used again."""
        with suppress(*BROKEN):
            async with asyncio.timeout(1):
                await self._response.content.read(4096)

    def close(self) -> None:
        self._response.release()


async def send(
    session: aiohttp.ClientSession,
    upstream: Upstream,
    url: str,
    headers: Mapping[str, str],
    body: Json,
    silence_s: float,
    *,
    with_key: bool,
) -> Answer:
    response = await session.post(
        url,
        data=to_json(body, inf_nan_mode="null"),
        headers={**headers, "content-type": "application/json"},
        allow_redirects=False,  # A redirect would carry the key elsewhere.
        proxy=proxy_for(upstream.url),
        timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_S, sock_read=silence_s),
    )
    mask = EchoMask(upstream if with_key else None, in_error=response.status != 200)
    return Answer(response, mask)


def read_error(error: Exception, url: str) -> Failure:
    """In our own words, since the library's can quote the URL and a proxy's password."""
    if isinstance(error, RedhandError):
        return Failure(FailureKind.MACHINE, f"could not be reached: {error}")
    if not isinstance(error, NEVER_SENT):
        said = "stopped answering" if isinstance(error, TimeoutError) else "cut its response short"
        return Failure(FailureKind.PASSING, said)
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        why = getattr(error.certificate_error, "verify_message", "it could not be verified")
        return Failure(
            FailureKind.MACHINE,
            f"sent a certificate that this machine does not trust ({why}). Add your company's "
            "root certificate to the system's store, or set SSL_CERT_FILE to a file that holds it",
        )
    why, lasting = type(error).__name__, isinstance(error, aiohttp.InvalidURL)
    if isinstance(error, aiohttp.ClientHttpProxyError):
        why, lasting = f"it answered {error.status}", error.status in (403, 407)
    elif isinstance(error, aiohttp.ClientConnectorError):
        why = error.os_error.strerror or why
    way = f" through the proxy in {proxy_variable(url)}" if proxy_for(url) else ""
    kind = FailureKind.MACHINE if lasting else FailureKind.PASSING
    return Failure(kind, f"could not be reached{way} ({why})")


class EventStream:
    """Feeds server-sent events to a reader. One that it cannot read is kept as unknown."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._lines: list[bytes] = []

    def feed(self, lines: bytes) -> bytes:
        """Returns the events that these lines complete, less those that the reader withholds."""
        passed = []
        for line in lines.splitlines(keepends=True):
            self._lines.append(line)
            if not line.strip(b"\r\n"):
                passed.append(self._dispatch())
        return b"".join(passed)

    def close(self) -> bytes:
        """Some servers leave out the blank line after the last event."""
        passed = self.feed(b"\n\n") if self._lines else b""
        if not self._reader.reply.over:
            self._reader.read_end(announced=False)
        return passed

    def _dispatch(self) -> bytes:
        lines, self._lines = self._lines, []
        data = b"\n".join(line[5:].strip() for line in lines if line.startswith(b"data:"))
        withheld = data and not self._reader.reply.over and self._read(decode(data))
        return b"" if withheld else b"".join(lines)

    def _read(self, data: str) -> bool:
        event: object = data
        try:
            if data == "[DONE]":
                self._reader.read_end(announced=True)
                return False
            event = parsed = json.loads(data)
            self._reader.read_event(parsed)
            return self._reader.withholds(parsed)
        except WRONG_SHAPE:
            self._reader.reply.unknown.append(event)
            return False
