"""Recognise a login attempt, its account and its outcome."""

import base64
import hashlib
import posixpath
import re
import secrets
from collections.abc import Mapping

from redhand.sentinel.guard.fields import Field, is_password, last_name
from redhand.sentinel.guard.traffic import TEXT_LIMIT, Hit
from redhand.sentinel.settings import Login
from redhand.text import decode, printable

_MAX_ACCOUNTS = 4


def route_of(path: str) -> str:
    """One spelling for all the paths that a lenient router takes for the same."""
    return posixpath.normpath("/" + re.sub(r";[^/]*", "", path).lstrip("/")).lower()


def account_of(name: str) -> str:
    return printable(name.strip().casefold()[:TEXT_LIMIT])[:TEXT_LIMIT]


class Logins:
    def __init__(self, login: Login) -> None:
        self._login = login
        self._route = route_of(login.path)
        self._user_fields = {name.lower() for name in login.user_fields}
        self._key = secrets.token_bytes(16)
        self.failure_text = login.failure_text.encode() if login.failure_text else None

    def is_login(self, path: str) -> bool:
        return route_of(path) == self._route

    def read_attempt(self, hit: Hit, fields: list[Field], authorization: str) -> None:
        """Fill in the account and the guess, unless the request only fetches the form."""
        fields = fields + _basic_credentials(authorization, self._login.user_fields[0])
        passwords = [value for name, value in fields if is_password(name)]
        if hit.method in ("GET", "HEAD", "OPTIONS") and not passwords:
            return
        # Frameworks disagree on which of several user fields counts, so the first and last do.
        names = [*dict.fromkeys(account_of(v) for n, v in fields if self._names_user(n) and v)]
        if len(names) > _MAX_ACCOUNTS:
            names = names[: _MAX_ACCOUNTS // 2] + names[-_MAX_ACCOUNTS // 2 :]
        hit.accounts = tuple(names)
        # A password that is out of sight, behind padding say, must not pass for a repeated one.
        secret = repr(passwords).encode() if passwords else secrets.token_bytes(8)
        hit.guess = int.from_bytes(hashlib.blake2s(secret, key=self._key, digest_size=4).digest())

    def failed(self, status: int, headers: Mapping[str, str], body: bytes) -> bool | None:
        """None where the answer says neither, as a 500 does."""
        text = self.failure_text
        if text and (text in body or decode(text) in headers.get("Location", "")):
            return True
        if status in self._login.failure_statuses:
            return True
        return False if status < 400 else None

    def _names_user(self, name: str) -> bool:
        return name.lower() in self._user_fields or last_name(name) in self._user_fields


def _basic_credentials(authorization: str, user_field: str) -> list[Field]:
    scheme, _, encoded = authorization.partition(" ")
    if scheme.lower() != "basic":
        return []
    try:
        user, _, password = decode(base64.b64decode(encoded)).partition(":")
    except ValueError:
        return []
    return [(user_field, user), ("password", password)]
