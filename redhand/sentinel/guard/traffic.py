"""The evidence: recent requests, in rings of fixed size."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, takewhile
from typing import TYPE_CHECKING

from redhand.sentinel.addresses import Address
from redhand.sentinel.bounded import Bounded
from redhand.sentinel.records import Defence, DefenceKind

if TYPE_CHECKING:
    from redhand.sentinel.guard.logins import Attempt
    from redhand.sentinel.guard.screen import Reading

TEXT_LIMIT = 200  # Characters kept of anything that a client wrote.
RECENT_S = 5.0

Owner = tuple[str, str, str]  # An account, a client, and whom that client forwards for.

_REFUSALS = {
    DefenceKind.BLOCK: (403, "This address is blocked for now."),
    DefenceKind.WAF: (403, "This request looks like SQL injection."),
    DefenceKind.RATE_LIMIT: (429, "Too many requests."),
    DefenceKind.ACCOUNT: (429, "Too many failed logins for this account."),
}


@dataclass(slots=True)
class Refusal:
    defence: Defence
    retry_after_s: int  # 0 where waiting would not help: send no Retry-After.

    @property
    def status(self) -> int:
        return _REFUSALS[self.defence.kind][0]

    @property
    def text(self) -> str:
        return _REFUSALS[self.defence.kind][1]


@dataclass(frozen=True, slots=True)
class Injection:
    field: str
    sample: str  # From just before the place where the SQL begins.


@dataclass(slots=True, eq=False)
class Hit:
    """One request. Once answered, it holds no query string, cookie or password."""

    at: float
    address: Address
    client: str
    claims: str  # The client that an untrusted sender says it forwards for.
    method: str
    path: str
    agent: str
    cross_site: bool = False  # Somebody else's page may have made the browser send it.
    request: int = 0  # A digest that is equal for repeats of one request. 0 if the body is unseen.
    status: int = 0  # 0 until answered.
    began: float = 0  # When the service had the whole request.
    seconds: float = 0  # From then to the head of its answer.
    refusal: Refusal | None = None
    refused_by: str = ""  # The id of a defence.
    injection: Injection | None = None
    accounts: tuple[str, ...] | None = None  # None unless this is a login attempt.
    guess: int = 0  # A keyed digest that tells a repeated password from a new one. 0 if unseen.
    login_failed: bool = False
    settled: bool = False  # A defence has answered it, so it raises no further alarm.
    wants_answer: bool = False  # The start of the answer's body is needed to judge a login.
    reading: "Reading | None" = None  # While the body comes in.
    attempt: "Attempt | None" = None  # Until a login is answered.

    @property
    def account(self) -> str:
        return self.accounts[-1] if self.accounts else ""

    @property
    def owner(self) -> Owner:
        """Who has shown that the account is theirs, if this login succeeds."""
        return self.account, self.client, self.claims

    @property
    def logged_in(self) -> bool:
        """With several names in one attempt, nobody knows which of them got in."""
        return self.accounts is not None and len(self.accounts) <= 1 and not self.login_failed

    @property
    def clean(self) -> bool:
        return not (self.refused_by or self.injection or self.login_failed)

    def waited(self, now: float) -> float:
        """For the service, so far."""
        return self.seconds if self.status or not self.began else now - self.began


def since(ring: deque[Hit], start: float) -> list[Hit]:
    """Newest first."""
    return list(takewhile(lambda hit: hit.at >= start, reversed(ring)))


class Traffic:
    def __init__(self) -> None:
        self.hits: deque[Hit] = deque(maxlen=40_000)
        self.waiting: set[Hit] = set()  # For the service's answer.
        # Rings of their own, so that a flood cannot push a quieter attack out of sight.
        self.logins: deque[Hit] = deque(maxlen=4_000)
        self.injections: deque[Hit] = deque(maxlen=2_000)
        self.owners: Bounded[Owner, None] = Bounded(20_000)
        self.settled_at = 0.0

    def note_login(self, hit: Hit) -> None:
        self.logins.append(hit)
        if hit.logged_in:
            self.owners[hit.owner] = None

    def settle(self, answered: Callable[[Hit], bool], now: float) -> None:
        """Retire the evidence that a new defence answers. Lifting it then revives nothing."""
        self.settled_at = now
        recent = since(self.hits, now - RECENT_S)
        for hit in chain(recent, self.waiting, self.logins, self.injections):
            if not hit.settled and answered(hit):
                hit.settled = True
