"""Where a dialect's requests go, and which of the user's credentials pays for them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from redhand.errors import RedhandError

SUBSCRIPTION_VARIABLE = "CLAUDE_CODE_OAUTH_TOKEN"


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
        "Set OPENAI_API_KEY.",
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

    @property
    def notional(self) -> bool:
        """A subscription pays, so dollars are what the same tokens would cost over the API."""
        return self.token_variable == SUBSCRIPTION_VARIABLE

    @property
    def secrets(self) -> tuple[str, ...]:
        return (self.token,)

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    def address(self, route: str, query: str = "") -> str:
        """`route` under the base URL, whose own query is kept."""
        base = urlsplit(self.url)
        joined = "&".join(part for part in (base.query, query) if part)
        return base._replace(path=base.path.rstrip("/") + route, query=joined).geturl()

    def describe(self) -> str:
        note = " (a subscription, so dollars are notional)" if self.notional else ""
        return f"{self.token_variable} at {self.host}{note}"


def find_upstream(dialect: str, environ: Mapping[str, str]) -> Upstream:
    if dialect not in _VENDORS:
        raise RedhandError(f"unknown model API {dialect!r}", f"Choose from: {', '.join(_VENDORS)}.")
    vendor = _VENDORS[dialect]
    variable = next((v for v in vendor.token_variables if environ.get(v, "").strip()), None)
    if variable is None:
        raise RedhandError(f"no key for the {dialect} API", vendor.remedy)
    token = environ[variable].strip()
    if not (token.isascii() and token.isprintable()):
        raise RedhandError(f"{variable} holds a character that no key has", "Copy the key again.")
    url = environ.get(vendor.url_variable, "").strip() or vendor.default_url
    if not _is_plain_http(url):
        raise RedhandError(
            f"{vendor.url_variable} is not an http(s) URL, or holds a user name",
            f"Write it as in {vendor.default_url}, or unset it.",
        )
    return Upstream(dialect, url, variable, token)


def _is_plain_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        reachable = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return reachable and parts.scheme in ("http", "https") and "@" not in parts.netloc
