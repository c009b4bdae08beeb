"""Recognise a login attempt, its account and its outcome, on any path."""

import base64
import hashlib
import posixpath
import re
import secrets
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

from redhand.sentinel.bounded import Bounded
from redhand.sentinel.guard.fields import WINDOW_BYTES, Field, is_password, last_name
from redhand.sentinel.guard.traffic import TEXT_LIMIT, Hit
from redhand.sentinel.settings import Login
from redhand.text import decode, printable

_MAX_ACCOUNTS = 4
_MAX_FIELDS = 12  # Of a login form on a path whose name gives no hint.
_BARE_FIELDS = 4  # A form this small has room for nothing but a login.
_IN_A_ROW_S = 5
_UNSEEN_IN_A_ROW_S = 300  # In a log, where slow failures block nobody without a person.
_SHORT_BYTES = 2048

_LOGIN_PATH = re.compile(r"(log[-_]?[io]n|sign[-_]?in|authenticate)(_check)?(\.\w+)?$")
_ACCOUNT_PATH = re.compile(r"regist|sign[-_]?up|creat|/add|/new|reset|chang|invit|users?$|setting")
_USER = re.compile(r"user_?(name|id)?$|e?mail$|^(log|name|account|identi(fier|ty)|client_id|uid)$")
_OF_A_USER = re.compile(r"pass|pw|client_secret")
_PASSWORD_INPUT = re.compile(rb"""type\s*=\s*["']?password""")
_SIGNED_IN = re.compile(rb"""(log|sign)[-_ ]?(out|off)|"\w*(token|jwt)"\s*:\s*"[^"]""")
_SAYS_NO = re.compile(
    rb'"(ok|success|authenticated|valid)"\s*:\s*false|"errors?"\s*:\s*(true|"[^"]|[\[{]\s*["{])'
    rb'|:\s*"(error|fail)|(?<![\w"])(invalid|incorrect|wrong|failed|denied)\b|:\s*"(invalid|wrong)'
)
_ERROR_IN_URL = re.compile(r"err|fail|invalid|denied")


@lru_cache(maxsize=4096)
def route_of(path: str) -> str:
    """One spelling for all the paths that a lenient router takes for the same."""
    return posixpath.normpath("/" + re.sub(r";[^/]*", "", path).lstrip("/")).lower()


def account_of(name: str) -> str:
    return printable(name.strip().casefold()[:TEXT_LIMIT])[:TEXT_LIMIT]


@dataclass(slots=True)
class Credentials:
    """What the fields of a request hold of a login."""

    names: list[str] = field(default_factory=list)
    passwords: list[str] = field(default_factory=list)
    fields: int = 0
    has_password: bool = False  # One that is named as such, and no other kind of secret.


@dataclass(frozen=True, slots=True)
class Attempt:
    route: str
    is_basic: bool = False
    is_certain: bool = False  # That this is a login, and not some other form with a password.


class Logins:
    def __init__(self, login: Login) -> None:
        self._login = login
        self._routes = {route_of(path) for path in login.paths}
        self._user_fields = {name.lower() for name in login.user_fields}
        self._key = secrets.token_bytes(16)
        self._redirecting: Bounded[str, None] = Bounded(200)  # Routes that do so on success.
        # The latest attempt that was not seen to fail: by account, or else by client.
        self._doubtful: Bounded[tuple[str, str, int, str], Hit] = Bounded(2_000)
        self.unconfirmed: Bounded[str, Hit] = Bounded(2_000)

    def is_login(self, path: str) -> bool:
        route = route_of(path)
        return route in self._routes or bool(_LOGIN_PATH.search(route))

    def gather(self, found: Credentials, fields: list[Field], path: str) -> None:
        found.fields += len(fields) - [name for name, _ in fields[:50]].count("key")
        if found.fields > _MAX_FIELDS and not self.is_login(path):
            return
        for name, value in fields:
            if is_password(name[:TEXT_LIMIT]):
                found.has_password = found.has_password or bool(_OF_A_USER.search(name.lower()))
                found.passwords.append(value[:TEXT_LIMIT])
            elif value and self._names_user(name[:TEXT_LIMIT]):
                found.names.append(account_of(value))
        # Frameworks disagree on which of several fields counts, so the first and last do.
        found.names = list(dict.fromkeys(found.names))
        for values in (found.names, found.passwords):
            del values[_MAX_ACCOUNTS // 2 : -_MAX_ACCOUNTS // 2]

    def read_form(self, hit: Hit, found: Credentials) -> None:
        """Mark `hit` as an attempt, if it is one."""
        route, is_named = route_of(hit.path), self.is_login(hit.path)
        if is_named:
            if hit.method in ("GET", "HEAD", "OPTIONS") and not found.passwords:
                return
        elif (
            hit.method != "POST"
            or not (found.has_password and len(found.passwords) == 1)
            or found.fields > _MAX_FIELDS
            or _ACCOUNT_PATH.search(route)
        ):
            return
        is_certain = is_named or (bool(found.names) and found.fields <= _BARE_FIELDS)
        hit.attempt = Attempt(route, is_certain=is_certain)
        hit.accounts = tuple(found.names)
        hit.guess = self._digest(found.passwords) if found.passwords else hit.request
        hit.wants_answer = True

    def read_basic(self, hit: Hit, authorization: bytes, user: str = "") -> None:
        """A log has the `user` of Basic authentication, and not the header."""
        scheme, _, encoded = authorization.partition(b" ")
        if scheme.lower() == b"basic":
            with suppress(ValueError):
                user, _, password = decode(base64.b64decode(encoded)).partition(":")
                hit.guess = self._digest([password])
        if user:
            hit.attempt = Attempt(route_of(hit.path), is_basic=True)
            hit.accounts = (account_of(user),)

    def failed(
        self, attempt: Attempt, status: int, headers: Mapping[bytes, bytes], start: bytes
    ) -> bool | None:
        """None where the answer says neither, as a 500 does."""
        location = decode(headers.get(b"location", b""))
        if headers.get(b"content-encoding"):
            with suppress(zlib.error):
                start = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(start, WINDOW_BYTES)
        text, statuses = self._login.failure_text, self._login.failure_statuses
        if (text or statuses) and attempt.route in (self._routes or {"/login"}):
            said = text and (text.encode() in start or text in location)
            if said or status in (statuses or (401, 403)):
                return True
        elif attempt.is_basic:
            if status == 401:
                return True
        elif status in (400, 401, 403, 422):
            return True
        elif status in (302, 303):
            return self._is_sent_back(attempt.route, location)
        elif status == 200:
            return self._is_refusal(attempt.route, start.lower(), b"set-cookie" in headers)
        return False if status < 400 else None

    def disproved_by(self, hit: Hit, attempt: Attempt, location: bytes) -> Hit | None:
        """The earlier attempt that `hit` shows to have failed, though its answer did not say so.

        Two passwords for one account cannot both be right. Where no password is seen, a client
        that soon tries again, and asks for nothing else in between, did not get in.
        """
        if not attempt.is_certain:
            return None
        if hit.account and hit.guess:
            key = hit.account, attempt.route, hit.status, decode(location[:TEXT_LIMIT])
            earlier, self._doubtful[key] = self._doubtful.get(key), hit
        else:
            earlier, self.unconfirmed[hit.client] = self.unconfirmed.get(hit.client), hit
            gap_s = _IN_A_ROW_S if hit.guess else _UNSEEN_IN_A_ROW_S
            if earlier and (earlier.agent != hit.agent or earlier.at < hit.at - gap_s):
                return None
        return earlier if earlier and (not hit.guess or earlier.guess != hit.guess) else None

    def _is_sent_back(self, route: str, location: str) -> bool:
        path, _, query = re.sub(r"^\w*:?//[^/]*", "", location).partition("?")
        target = route_of(path)
        if location and (target == route or _LOGIN_PATH.search(target)):
            return True
        if _ERROR_IN_URL.match(query.lower()) or _ERROR_IN_URL.match(posixpath.basename(target)):
            return True
        self._redirecting[route] = None
        return False

    def _is_refusal(self, route: str, page: bytes, sets_cookie: bool) -> bool:
        if _SIGNED_IN.search(page):
            return False
        if _PASSWORD_INPUT.search(page) or (len(page) < _SHORT_BYTES and _SAYS_NO.search(page)):
            return True
        return route in self._redirecting and not sets_cookie

    def _names_user(self, name: str) -> bool:
        last = last_name(name)
        if name.lower() in self._user_fields or last in self._user_fields:
            return True
        return self._login.user_fields == Login.user_fields and bool(_USER.search(last))

    def _digest(self, passwords: list[str]) -> int:
        secret = ascii(passwords).encode()
        return int.from_bytes(hashlib.blake2s(secret, key=self._key, digest_size=4).digest())
