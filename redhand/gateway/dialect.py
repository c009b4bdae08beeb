"""What the gateway needs to know of a model API. Each file in `dialects/` supplies it for one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Protocol, TypeVar

from redhand.gateway.prices import Bill
from redhand.gateway.upstream import Upstream
from redhand.model import ToolCall, Usage
from redhand.trajectory.tools import ToolResult

Json = dict[str, Any]
_T = TypeVar("_T")

# What an attachment may cost, since its size in bytes does not say.
IMAGE_TOKENS = 16_000
DOCUMENT_TOKENS = 1_000_000

# What reading JSON of the wrong shape raises.
WRONG_SHAPE = (ValueError, TypeError, LookupError, AttributeError, RecursionError)


class FailureKind(Enum):
    REQUEST = auto()  # The request's own fault.
    OVERFLOW = auto()  # The conversation has outgrown the model's context.
    ACCESS = auto()  # No such model or route, or none for this key.
    ACCOUNT = auto()  # The key is bad, or its quota is spent.
    PASSING = auto()  # Another try may work.


@dataclass(frozen=True)
class Failure:
    kind: FailureKind
    reason: str


@dataclass(frozen=True)
class Request:
    """A request that is safe to forward, and what it says."""

    body: Json
    model: str
    max_output: int  # Within the run's cap.
    prompts: tuple[str, ...]
    results: Mapping[str, Any]  # By call id, for `Dialect.read_result`.
    terms: Mapping[str, str] = field(default_factory=dict)
    least_output: int = 1  # A lower `max_output` would change how the model thinks.
    may_cache: bool = True
    may_cache_for_an_hour: bool = False
    unbilled_tokens: int = 0  # Of parts that an earlier request may have carried for free.
    continues: str | None = None  # The id of a response whose history the vendor has kept.


@dataclass
class Reply:
    """One response, as far as it has arrived."""

    id: str = ""
    messages: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)
    unknown: list[Any] = field(default_factory=list)
    bill: Bill | None = None  # Its output is final only once the reply is `whole`.
    begun: bool = False  # The model has started on it, so it may be billed.
    whole: bool = False
    out_of_tokens: bool = False
    failure: Failure | None = None

    @property
    def usage(self) -> Usage:
        return self.bill.usage if self.bill else Usage()

    @property
    def over(self) -> bool:
        return self.whole or self.failure is not None


class Reader(Protocol):
    """Fills in its `reply`. Either method may raise one of `WRONG_SHAPE`."""

    reply: Reply

    def read_event(self, event: Json) -> None: ...

    def read_body(self, body: Json) -> None:
        """Read a response that was not streamed."""


class Dialect(Protocol):
    metered_route: str  # A regular expression. Its named groups become keys of the body.
    free_routes: tuple[str, ...]  # They take the same body, and run no model.
    client_headers: tuple[str, ...]  # Prefixes of the request headers that are passed on.

    def address(self, upstream: Upstream, route: str, query: Mapping[str, str]) -> str: ...

    def authorise(self, upstream: Upstream, headers: dict[str, str]) -> None:
        """Add the real credential to headers, whose names are in lower case."""

    def read_request(self, body: Json, output_cap: int) -> Request:
        """Check a body and strip what would run at the vendor. May raise one of `WRONG_SHAPE`."""

    def limit_output(self, request: Request, tokens: int) -> Json: ...

    def attachments(self, part: object) -> list[tuple[str, int]]:
        """The data of each file in one item of the history, and the most tokens it can be."""

    def read_result(self, result: Any) -> ToolResult: ...

    def reader(self) -> Reader: ...

    def read_failure(self, status: int, body: Json) -> Failure: ...


def expect(value: object, kind: type[_T], name: str) -> _T:
    if not isinstance(value, kind):
        raise ValueError(f"`{name}` must be a {kind.__name__}")
    return value


def objects(value: object, name: str) -> list[Json]:
    items = expect(value, list, name)
    for item in items:
        if not isinstance(item, dict):
            raise ValueError(f"`{name}` must hold objects")
    return items


def output_limit(asked: object, cap: int, name: str) -> int:
    if asked is None:
        return cap
    if type(asked) is not int or asked < 1:
        raise ValueError(f"`{name}` must be a positive whole number")
    return min(asked, cap)


def count(counts: Mapping[str, Any], key: str) -> int:
    return max(0, int(counts.get(key) or 0))


def price_terms(*sources: Mapping[str, Any]) -> dict[str, str]:
    keys = ("service_tier", "speed")
    return {key: s[key] for s in sources for key in keys if isinstance(s.get(key), str)}


def failure_kind(status: int) -> FailureKind:
    """For an error whose body says nothing more exact."""
    if status in (401, 402, 407):
        return FailureKind.ACCOUNT
    if status in (403, 404, 405) or 300 <= status < 400:
        return FailureKind.ACCESS
    return (
        FailureKind.REQUEST
        if status < 500 and status not in (408, 409, 429)
        else FailureKind.PASSING
    )


def error_in(body: Json) -> tuple[str, str]:
    """The code and the message of an error, in the form that the vendors share."""
    error = body.get("error") or body
    if not isinstance(error, dict):
        return "", str(error)
    return str(error.get("code") or error.get("type") or ""), str(error.get("message") or "")
