"""The records of the audit trail. They are stored, so a field is never renamed or removed.

Times are seconds since the epoch.
"""

import math
import secrets
from enum import StrEnum
from typing import Any, ClassVar

from pydantic import BaseModel, Field

from redhand.sentinel import clock
from redhand.text import printable

FORMAT = 1
EVERYONE = "*"


class Attack(StrEnum):
    FLOOD = "flood"
    SQL_INJECTION = "sql_injection"
    BRUTE_FORCE = "brute_force"

    @property
    def title(self) -> str:  # type: ignore[override]
        return (
            "SQL injection" if self is Attack.SQL_INJECTION else self.replace("_", " ").capitalize()
        )


def new_id(prefix: str) -> str:
    return f"{prefix}-{secrets.token_hex(6)}"


def plain(value: Any, depth: int = 12) -> Any:
    """An outsider's JSON value, cut to a size and shape that every store and page accepts."""
    if isinstance(value, dict | list | tuple) and depth == 0:
        return "…"
    if isinstance(value, dict):
        return {plain(str(key)): plain(item, depth - 1) for key, item in list(value.items())[:200]}
    if isinstance(value, list | tuple):
        return [plain(item, depth - 1) for item in value[:200]]
    if (
        value is None
        or isinstance(value, int)
        or (isinstance(value, float) and math.isfinite(value))
    ):
        return value
    return printable(str(value)[:4000])


class Alert(BaseModel):
    """One problem from any monitor, in one shape."""

    source: str
    key: str  # Unique within the source.
    open: bool = True
    title: str
    attack: Attack | None = None
    severity: str = ""
    service: str = ""
    url: str = ""
    payload: dict[str, Any] = {}


class Record(BaseModel):
    table: ClassVar[str]

    id: str
    at: float = Field(default_factory=clock.now)
    incident_id: str | None = None


class IncidentStatus(StrEnum):
    OPEN = "open"
    VERIFYING = "verifying"
    AWAITING_APPROVAL = "awaiting_approval"
    ESCALATED = "escalated"
    RESOLVED = "resolved"
    OBSERVED = "observed"
    CLOSED = "closed"


class Incident(Record):
    table = "incidents"

    alert: Alert
    status: IncidentStatus = IncidentStatus.OPEN
    reasoner: str = ""
    summary: str = ""
    fallback: str = ""  # Why the playbook stood in for the model.
    verdict: str = ""
    mitigated_at: float | None = None
    trace_id: str = ""
    span_id: str = ""


class DefenceKind(StrEnum):
    BLOCK = "block"
    RATE_LIMIT = "rate_limit"
    ACCOUNT = "account"
    WAF = "waf"


class Defence(BaseModel):
    """A rule of the guard. It has the id of the action that made it."""

    id: str = ""
    kind: DefenceKind
    target: str = EVERYONE  # A client, a network or an account.
    user_agent: str | None = None
    path: str | None = None
    exact_path: bool = False  # Not the paths below it.
    cross_site: bool = False  # Only the requests that another site's page may have caused.
    forwarded_for: str | None = None  # Only those that the target forwards for this client.
    rate: float | None = None
    duration_s: float
    since: float = 0
    expires_at: float = 0
    incident_id: str | None = None

    @property
    def scope(self) -> tuple[object, ...]:
        narrowing = self.user_agent, self.path, self.exact_path, self.cross_site, self.forwarded_for
        return self.kind, self.target, *narrowing, self.rate

    @property
    def spares_some(self) -> bool:
        """Whether it leaves alone some requests of the very program that it is aimed at."""
        return bool(self.path or self.cross_site or self.forwarded_for)

    @property
    def by_address(self) -> bool:
        return self.kind in (DefenceKind.BLOCK, DefenceKind.RATE_LIMIT)

    def describe(self) -> str:
        who = "every client" if self.target == EVERYONE else self.target
        if self.forwarded_for:
            who = f"{self.forwarded_for} behind {who}"
        if self.cross_site:
            who = f"cross-site requests from {who}"
        if self.user_agent is not None:
            who += f" with the user agent {self.user_agent!r}"
        if self.path:
            who += f" on {'exactly ' * self.exact_path}{self.path}"
        match self.kind:
            case DefenceKind.BLOCK:
                return f"Block {who}"
            case DefenceKind.RATE_LIMIT:
                return f"Limit {who} to {self.rate:g} requests a second"
            case DefenceKind.ACCOUNT:
                return f"Protect the account {self.target!r}"
            case DefenceKind.WAF:
                return "Filter SQL injection"


class ActionStatus(StrEnum):
    PENDING = "pending"  # Waits for a person.
    APPLIED = "applied"
    RECORDED = "recorded"  # An audit-only tool: nothing changed.
    OBSERVED = "observed"  # Would have run, but for `--observe`.
    ACKNOWLEDGED = "acknowledged"  # A person took over an escalation.
    REJECTED = "rejected"
    EXPIRED = "expired"  # Nobody decided in time.
    REVERTED = "reverted"
    FAILED = "failed"


class Action(Record):
    """A call of a tool that changes something, and what became of it."""

    table = "actions"

    id: str = Field(default_factory=lambda: new_id("act"))
    tool: str
    arguments: dict[str, Any] = {}
    actor: str
    description: str
    status: ActionStatus = ActionStatus.PENDING
    holds: list[str] = []  # Why the gate wants a person.
    decide_by: float | None = None
    decided_by: str | None = None
    overrules_until: float = 0  # Once lifted or rejected, no agent may repeat it before this.
    defence: Defence | None = None
    previous_replicas: int | None = None
    undoes: list[str] = []  # Ids of actions.
    message: str = ""

    @property
    def mitigates(self) -> bool:
        return self.status is ActionStatus.APPLIED and not self.undoes


class Entry(Record):
    """One line of an incident's timeline."""

    table = "entries"

    id: str = Field(default_factory=lambda: new_id("ent"))
    kind: str  # alert, reasoning, tool_call, approval, undo, verification, escalation or warning
    actor: str
    text: str
    detail: dict[str, Any] = {}
