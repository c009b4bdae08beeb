"""Where a dialect's requests go, and which of the user's credentials pays for them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import urlsplit

from redhand.errors import RedhandError

SUBSCRIPTION_VARIABLE = "CLAUDE_CODE_OAUTH_TOKEN"
_NO_KEY = "redhand-was-given-no-key"  # For a local server, which usually wants none.
_THIS_MACHINE = ("127.0.0.1", "::1", "localhost")
_CUSTOM_HEADERS = "ANTHROPIC_CUSTOM_HEADERS"
_OPENAI_HEADERS = {"OPENAI_ORG_ID": "openai-organization", "OPENAI_PROJECT_ID": "openai-project"}
_CLOUD_SWITCHES = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


@dataclass(frozen=True)
class _Vendor:
    url_variable: str
    default_url: str
    token_variables: tuple[str, ...]  # The first that is set pays.
    remedy: str


_VENDORS = {
    "anthropic": _Vendor(
        "ANTHROPIC_BASE_URL",
        "https://api.anthropic.com",
        ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", SUBSCRIPTION_VARIABLE),
        "Set ANTHROPIC_API_KEY or ANTHROPIC_AUTH_TOKEN; for a subscription, run "
        f"`claude setup-token` and set {SUBSCRIPTION_VARIABLE}.",
    ),
    "openai": _Vendor(
        "OPENAI_BASE_URL",
        "https://api.openai.com/v1",
        ("OPENAI_API_KEY", "CODEX_API_KEY"),
        "Set OPENAI_API_KEY, or set OPENAI_BASE_URL to a local server.",
    ),
    "gemini": _Vendor(
        "GOOGLE_GEMINI_BASE_URL",
        "https://generativelanguage.googleapis.com",
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        "Set GEMINI_API_KEY to a key from Google AI Studio.",
    ),
}


@dataclass(frozen=True)
class Upstream:
    dialect: str
    url: str = field(repr=False)  # Only its host is ever shown.
    token_variable: str
    token: str = field(repr=False)
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)  # The user's own.
    note: str = ""

    @property
    def notional(self) -> bool:
        """A subscription pays, so dollars are what the same tokens would cost over the API."""
        return self.token_variable == SUBSCRIPTION_VARIABLE

    @property
    def is_local(self) -> bool:
        """If so, the variable may hold a vendor's key by chance."""
        return _is_local(self.url)

    @cached_property
    def secrets(self) -> tuple[str, ...]:
        """Longest first. A value such as `Bearer TOKEN` may be echoed without its first word."""
        values = [value for _, value in self.headers]
        found = {self.token, *values, *(value.rpartition(" ")[2] for value in values)}
        return tuple(sorted(found, key=len, reverse=True))

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    def address(self, route: str, query: str = "") -> str:
        """`route` under the base URL, whose own query is kept."""
        base = urlsplit(self.url)
        joined = "&".join(part for part in (base.query, query) if part)
        return base._replace(path=base.path.rstrip("/") + route, query=joined).geturl()

    def describe(self) -> str:
        if self.token == _NO_KEY:
            return f"nobody (no key is set for {self.host})"
        note = " (a subscription, so dollars are notional)" * self.notional
        return f"{self.token_variable} at {self.host}{note}. {self.note}".removesuffix(". ")


def find_upstream(dialect: str, environ: Mapping[str, str]) -> Upstream:
    if dialect not in _VENDORS:
        raise RedhandError(f"unknown model API {dialect!r}", f"Choose from: {', '.join(_VENDORS)}.")
    vendor = _VENDORS[dialect]
    variable = next((v for v in vendor.token_variables if environ.get(v, "").strip()), None)
    note = _cloud_note(environ) if dialect == "anthropic" else ""
    url = environ.get(vendor.url_variable, "").strip() or vendor.default_url
    if variable is None and _is_http_url(url) and _is_local(url):
        variable = vendor.token_variables[0]
        environ = {**environ, variable: _NO_KEY}
    if variable is None:
        raise RedhandError(f"no key for the {dialect} API", f"{vendor.remedy} {note}".strip())
    token = environ[variable].strip()
    if not (token.isascii() and token.isprintable()):
        raise RedhandError(
            f"{variable} holds a character that cannot be part of a key", "Copy the key again."
        )
    if not _is_http_url(url):
        raise RedhandError(
            f"{vendor.url_variable} is not an http(s) URL, or holds a user name",
            f"Write it as in {vendor.default_url}, or unset it.",
        )
    return Upstream(dialect, url, variable, token, tuple(_own_headers(dialect, environ)), note)


def _own_headers(dialect: str, environ: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """What the vendor's own clients would add, read from the same variables."""
    given = []
    if dialect == "anthropic":
        lines = filter(str.strip, environ.get(_CUSTOM_HEADERS, "").splitlines())
        given = [(_CUSTOM_HEADERS, *line.partition(":")) for line in lines]
    elif dialect == "openai":
        given = [(v, name, ":", environ.get(v, "")) for v, name in _OPENAI_HEADERS.items()]
    for variable, name, colon, value in given:
        name, value = name.strip().lower(), value.strip()
        if not (colon and _HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
            form = "one `Name: value` a line" if variable == _CUSTOM_HEADERS else "the id alone"
            raise RedhandError(f"{variable} cannot be sent as a header", f"Write {form}, in ASCII.")
        if value:
            yield name, value


def _cloud_note(environ: Mapping[str, str]) -> str:
    for switch in _CLOUD_SWITCHES:
        if environ.get(switch, "").strip().lower() not in ("", "0", "false"):
            return (
                f"{switch} is ignored: to use that cloud, set ANTHROPIC_BASE_URL to an endpoint "
                "or proxy that serves the Messages API there with a key."
            )
    return ""


def _is_local(url: str) -> bool:
    """Hosted services use TLS, so a server without it is on the user's own network."""
    parts = urlsplit(url)
    return parts.scheme == "http" or parts.hostname in _THIS_MACHINE


def _is_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        reachable = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return reachable and parts.scheme in ("http", "https") and "@" not in parts.netloc
