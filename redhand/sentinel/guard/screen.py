"""Decide on each request, and record it. Nothing here does I/O or reads a clock.

A relay calls `head`, then `body` with each piece before it passes that piece on, then `answer`.
A reader of an access log calls `logged`.
"""

import re
import zlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from urllib.parse import unquote_to_bytes

from redhand.sentinel.addresses import Address, client_of, resolve
from redhand.sentinel.guard.cross_site import Sites
from redhand.sentinel.guard.defences import Defences
from redhand.sentinel.guard.fields import (
    WINDOW_BYTES,
    BodyReader,
    Field,
    TooDense,
    form_fields,
    is_password,
    last_name,
)
from redhand.sentinel.guard.logins import Attempt, Credentials, Logins
from redhand.sentinel.guard.query_fields import QueryFields
from redhand.sentinel.guard.sqli import SqlFilter
from redhand.sentinel.guard.traffic import TEXT_LIMIT, Hit, Injection, Refusal, Traffic
from redhand.sentinel.settings import Settings
from redhand.text import decode, printable

# Names in lower case. Repeated headers are joined with ", ", and cookies with "; ".
Headers = Mapping[bytes, bytes]

ANSWER_BYTES = WINDOW_BYTES  # Of the answer to a login attempt.

_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})
_BODILESS = frozenset({"GET", "HEAD", "OPTIONS"})
_CLAIMING = (b"x-real-ip", b"cf-connecting-ip", b"true-client-ip", b"forwarded")
_FORWARDED_FOR = re.compile(rb'for="?([^";,]+)', re.IGNORECASE)
# A target or header without any of this holds neither SQL nor a query.
_PUNCTUATED = re.compile(
    rb"[^\w/.=&?,:~+-]|\+(?:x?or|and|by|r?like|having|where|regexp|div)\b|select|union",
    re.IGNORECASE,
)
_MAX_CLEAN = 20_000
# What is inspected of one body while the filter is off, and so nothing would be refused.
_MAX_FIELDS = 20_000
_MAX_WINDOWS = 64
_TOO_DENSE = Injection("request", "too costly to inspect")


@dataclass(slots=True)
class Reading:
    body: BodyReader
    credentials: Credentials
    checksum: int = 0
    windows: int = 0
    is_over: bool = False


class Screen:
    def __init__(self, settings: Settings, traffic: Traffic, defences: Defences) -> None:
        self._trusted = settings.trusted_proxies
        self._traffic = traffic
        self._defences = defences
        self._logins = Logins(settings.login)
        self._sites = Sites()
        self._query_fields = QueryFields()
        self._exempt = {name.lower() for name in settings.exempt_fields}
        self._exempt |= {last_name(name) for name in self._exempt if "." in name}
        self._clean: set[int] = set()  # Hashes of headers, most of which come again.
        self._sender = lru_cache(maxsize=4096)(self._find_sender)
        self.sql_filter = SqlFilter()
        self.totals: Counter[tuple[str, int, bool]] = Counter()  # Method, status, refused.

    def head(
        self, at: float, peer: Address, method: str, target: bytes, headers: Headers, has_body: bool
    ) -> Hit:
        """Record a request. If `hit.refusal` is set, send that: the hit is then complete."""
        hit = self._admit(at, peer, method, target, headers)
        if hit.refusal:
            return hit
        get = headers.get
        authorization = get(b"authorization")
        hit.request = hash((method, target, get(b"range"), get(b"cookie"), authorization))
        credentials = self._read_head(hit, target, headers)
        if authorization:
            self._logins.read_basic(hit, authorization)
        if has_body:
            reader = BodyReader(get(b"content-type", b""), get(b"content-encoding", b""))
            hit.reading = Reading(reader, credentials or Credentials(), hit.request & 0xFFFFFFFF)
            hit.request = 0
            self._screen_content(hit)
        else:
            self._pass_on(hit, credentials, at)
        return hit

    def blocks(self, hit: Hit, now: float) -> bool:
        return self._defences.blocks(hit, now)

    def body(self, hit: Hit, piece: bytes, last: bool, at: float = 0) -> Refusal | None:
        """Inspect the next piece of a body, of any size. `at` is when it came.

        On a refusal, drop the connection to the service, which so never gets the whole request.
        """
        reading = hit.reading
        if reading is None:
            return hit.refusal
        reading.checksum = zlib.crc32(piece, reading.checksum)
        try:
            self._read_body(hit, reading, piece, last)
        except TooDense:
            self._note_injection(hit, _TOO_DENSE)
            reading.is_over = True
        if last:
            hit.request, hit.reading = reading.checksum or 1, None
            self._pass_on(hit, reading.credentials, at or hit.at)
        else:
            self._screen_content(hit)
        return hit.refusal

    def answer(
        self, hit: Hit, at: float, status: int, headers: Headers, start: bytes = b""
    ) -> None:
        """Call once for each request that was not refused, when the head of its answer is in.

        Where `hit.wants_answer`, first wait for the `start` of the body, up to ANSWER_BYTES and
        still encoded. Give the relay's own status if the exchange fails, 499 if the client left.
        """
        hit.status, hit.reading = status, None
        if hit.began:
            hit.seconds = at - hit.began
        self._traffic.waiting.discard(hit)
        self.totals[hit.method, status, False] += 1
        if hit.attempt:
            self._judge_login(hit, hit.attempt, headers, start)
        elif hit.client in self._logins.unconfirmed and not self._logins.is_login(hit.path):
            del self._logins.unconfirmed[hit.client]

    def logged(
        self,
        at: float,
        peer: Address,
        method: str,
        target: bytes,
        headers: Headers,
        status: int,
        seconds: float | None = None,
        answer_headers: Headers | None = None,
    ) -> Hit:
        """Record a finished request from a log, with whichever headers the log holds.

        `at` must not go back. `seconds` is the service's time, if the log has it.
        """
        hit = self._admit(at, peer, method, target, headers)
        if hit.refusal:
            return hit
        # A log does not show what tells two bodies apart, or two ranges of one file.
        if (method in _BODILESS and status != 206) or status in (404, 405):
            hit.request = hash((method, target))
        credentials = self._read_head(hit, target, headers)
        if user := headers.get(b"remote-user"):
            self._logins.read_basic(hit, b"", decode(user))
        elif method == "POST" or credentials:
            self._logins.read_form(hit, credentials or Credentials())
        hit.began = at - (seconds or 0)
        self.answer(hit, at, status, answer_headers or {})
        return hit

    def _admit(self, at: float, peer: Address, method: str, target: bytes, headers: Headers) -> Hit:
        chain = headers.get(b"x-forwarded-for", b"")
        address, client, claims = self._sender(peer, chain[-400:])
        if not chain and not headers.keys().isdisjoint(_CLAIMING):
            claims = _other_claim(peer, headers)
        path = target.partition(b"?")[0][: 3 * TEXT_LIMIT]
        hit = Hit(
            at,
            address,
            client,
            claims,
            method if method in _METHODS else "OTHER",
            _path(path),
            _kept(headers.get(b"user-agent", b"")[:TEXT_LIMIT]),
            self._sites.is_cross_site(client, path, headers),
        )
        self._traffic.hits.append(hit)
        if refusal := self._defences.screen_sender(hit):
            self._refuse(hit, refusal)
        return hit

    def _find_sender(self, peer: Address, chain: bytes) -> tuple[Address, str, str]:
        address, claims = resolve(peer, decode(chain), self._trusted)
        return address, client_of(address), claims

    def _read_head(self, hit: Hit, target: bytes, headers: Headers) -> Credentials | None:
        credentials = None
        try:
            if not self._clean.issuperset(map(hash, headers.items())):
                self._inspect_headers(hit, headers)
            path, _, query = target.partition(b"?")
            if _PUNCTUATED.search(target) or hit.path in self._query_fields.paths:
                segments = decode(unquote_to_bytes(path)).split("/")
                self._inspect(hit, form_fields(query) + [("path", s) for s in segments], learn=True)
            if query and self._logins.is_login(hit.path):
                self._logins.gather(credentials := Credentials(), form_fields(query), hit.path)
        except TooDense:
            self._note_injection(hit, _TOO_DENSE)
        return credentials

    def _read_body(self, hit: Hit, reading: Reading, piece: bytes, last: bool) -> None:
        for fields in () if reading.is_over else reading.body.read(piece, last):
            self._inspect(hit, fields, learn=last and not reading.windows)
            self._logins.gather(reading.credentials, fields, hit.path)
            reading.windows += 1
            is_long = reading.windows > _MAX_WINDOWS or reading.credentials.fields > _MAX_FIELDS
            if is_long and not self._defences.filters:
                reading.is_over = True
                return

    def _inspect_headers(self, hit: Hit, headers: Headers) -> None:
        fields: list[Field] = []
        for name, value in headers.items():
            if hash((name, value)) not in self._clean and _PUNCTUATED.search(value):
                if name == b"cookie":
                    fields += form_fields(value.replace(b"; ", b";"), b";")
                else:
                    fields.append((decode(name), decode(value)))
        if found := self.sql_filter.find(fields, self._is_exempt):
            self._note_injection(hit, found)
            return
        if len(self._clean) > _MAX_CLEAN:
            self._clean.clear()
        self._clean.update(map(hash, headers.items()))

    def _inspect(self, hit: Hit, fields: list[Field], *, learn: bool) -> None:
        if hit.injection:
            return
        holds_queries = partial(self._query_fields.holds_queries, hit.path)
        if found := self.sql_filter.find(fields, self._is_exempt, holds_queries):
            self._note_injection(hit, found)
        elif learn:
            self._query_fields.learn(hit.path, hit.client, fields)

    def _is_exempt(self, name: str) -> bool:
        name = name[:TEXT_LIMIT]
        return is_password(name) or not self._exempt.isdisjoint((name.lower(), last_name(name)))

    def _note_injection(self, hit: Hit, found: Injection) -> None:
        if not hit.injection:
            hit.injection = found
            self._traffic.injections.append(hit)

    def _pass_on(self, hit: Hit, credentials: Credentials | None, at: float) -> None:
        if credentials and (credentials.passwords or not hit.attempt):
            self._logins.read_form(hit, credentials)
        self._screen_content(hit)
        if not hit.refusal:
            hit.began = at
            self._traffic.waiting.add(hit)

    def _screen_content(self, hit: Hit) -> None:
        has_cause = hit.injection or (hit.accounts and not hit.reading)
        if has_cause and (refusal := self._defences.screen_content(hit)):
            self._refuse(hit, refusal)

    def _judge_login(self, hit: Hit, attempt: Attempt, headers: Headers, start: bytes) -> None:
        hit.attempt = None
        failed = self._logins.failed(attempt, hit.status, headers, start)
        if failed is None:
            return
        hit.login_failed = failed
        if not failed and (
            earlier := self._logins.disproved_by(hit, attempt, headers.get(b"location", b""))
        ):
            earlier.login_failed = True
            self._traffic.owners.pop(earlier.owner, None)
            self._defences.note_login(earlier)
        # Every request of an API client is a login, and would push the failures out of the ring.
        if failed or not attempt.is_basic or hit.owner not in self._traffic.owners:
            self._traffic.note_login(hit)
        self._defences.note_login(hit)

    def _refuse(self, hit: Hit, refusal: Refusal) -> None:
        hit.refusal, hit.refused_by, hit.status = refusal, refusal.defence.id, refusal.status
        hit.reading = None
        self.totals[hit.method, hit.status, True] += 1


def _other_claim(peer: Address, headers: Headers) -> str:
    value = next(headers[name] for name in _CLAIMING if name in headers)[-400:]
    return resolve(peer, decode(b",".join(_FORWARDED_FOR.findall(value)) or value), ())[1]


@lru_cache(maxsize=4096)
def _kept(text: bytes) -> str:
    return printable(decode(text))[:TEXT_LIMIT]


@lru_cache(maxsize=4096)
def _path(raw: bytes) -> str:
    return printable(decode(unquote_to_bytes(raw)))[:TEXT_LIMIT]
