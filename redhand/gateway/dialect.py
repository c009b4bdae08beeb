"""What the gateway needs to know of a model API. Each file in `dialects/` supplies it for one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from redhand.gateway.failures import Failure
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


@dataclass(frozen=True)
class Request:
    """A request that is safe to forward, and what it says."""

    dialect: Dialect
    body: Json
    asked_output: int | None  # The client's own limit.
    prompts: tuple[str, ...]
    results: Mapping[str, Any]  # By call id, for `Dialect.read_result`.
    least_output: int = 1  # A lower limit would change how the model thinks.
    may_cache: bool = True
    may_cache_for_an_hour: bool = False
    unbilled_tokens: int = 0  # Of parts that an earlier request may have carried for free.
    continues: str | None = None  # The id of a response whose history the vendor has kept.

    @property
    def model(self) -> str:
        return expect(self.body.get("model"), str, "model")

    @property
    def terms(self) -> dict[str, str]:
        return price_terms(self.body)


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
    model: object = None  # As the upstream names it.

    @property
    def usage(self) -> Usage:
        return self.bill.usage if self.bill else Usage()

    @property
    def over(self) -> bool:
        return self.whole or self.failure is not None


class Reader(ABC):
    """Fills in its `reply`. Any method may raise one of `WRONG_SHAPE`."""

    keepalive = b": keepalive\n\n"  # Shows a client that the stream is still open.

    def __init__(self) -> None:
        self.reply = Reply()

    @abstractmethod
    def read_body(self, body: Json) -> None:
        """Read a response that was not streamed."""

    def read_event(self, event: Json) -> None:
        self.reply.unknown.append(event)

    def withholds(self, event: Json) -> bool:
        """Whether an event that has just been read is kept from the client."""
        return False

    def read_end(self, announced: bool) -> None:  # noqa: B027
        """The stream is over: `announced` by `[DONE]`, or else closed in good order."""


class Dialect(ABC):
    vendor: str  # Whose base URL and key it uses.
    metered_route: str  # A regular expression. Its named groups become keys of the body.
    free_routes: tuple[str, ...] = ()  # They take the same body, and run no model.
    client_headers: tuple[str, ...]  # Prefixes of the request headers that are passed on.
    default_headers: tuple[tuple[str, str], ...] = ()

    def address(self, upstream: Upstream, route: str, query: Mapping[str, str]) -> str:
        return upstream.address(route)

    def authorise(self, upstream: Upstream, headers: dict[str, str]) -> None:
        """Add the real credential to headers, whose names are in lower case."""
        headers["authorization"] = f"Bearer {upstream.token}"

    @abstractmethod
    def read_request(self, body: Json) -> Request:
        """Check a body and strip what would run at the vendor. May raise one of `WRONG_SHAPE`."""

    @abstractmethod
    def limit_output(self, request: Request, tokens: int) -> Json:
        """The body to send."""

    def plain_request(self, model: str, prompt: str) -> tuple[str, Json]:
        """The route and the body that ask one question."""
        messages = [{"role": "user", "content": prompt}]
        return self.metered_route, {"model": model, "messages": messages}

    def reword(self, request: Request, complaint: str) -> Request | None:
        """The request in another form, if the upstream refused the form that the gateway chose."""
        return None

    def attachments(self, part: object) -> list[tuple[str, int]]:
        """The data of each file in one item of the history, and the most tokens it can be."""
        return []

    @abstractmethod
    def read_result(self, result: Any) -> ToolResult: ...

    @abstractmethod
    def reader(self, body: Json) -> Reader:
        """For the response to a request with this body."""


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


def read_limit(holder: Json, name: str) -> int | None:
    asked = holder.get(name)
    if asked is not None and (type(asked) is not int or asked < 1):
        raise ValueError(f"`{name}` must be a positive whole number")
    return asked


def unbounded(key: str) -> ValueError:
    return ValueError(f"`{key}` is not supported, since its cost has no known bound")


def count(counts: Mapping[str, Any], key: str) -> int:
    return max(0, int(counts.get(key) or 0))


def price_terms(*sources: Mapping[str, Any]) -> dict[str, str]:
    keys = ("service_tier", "speed")
    return {key: s[key] for s in sources for key in keys if isinstance(s.get(key), str)}
