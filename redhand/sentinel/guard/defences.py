"""The defences in force: what they match, when they refuse, and their file."""

import json
import logging
import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from redhand.errors import RedhandError
from redhand.files import write_atomically
from redhand.sentinel import clock
from redhand.sentinel.addresses import Protected, is_one_client, parse_network
from redhand.sentinel.bounded import Bounded
from redhand.sentinel.guard.logins import route_of
from redhand.sentinel.guard.traffic import Hit, Refusal, Traffic
from redhand.sentinel.records import EVERYONE, FORMAT, Defence, DefenceKind

FILE_NAME = "defences.json"
GUESS_INTERVAL_S = 10
# A client that is limited by name waits at least this long, so that obeying shows in its rate.
PAUSE_S = 5

_TYPOS = 3

log = logging.getLogger(__name__)


class Rule:
    """A defence with its running state."""

    def __init__(self, defence: Defence, protected: Protected) -> None:
        self.defence = defence
        self.refused = 0
        named = defence.by_address and defence.target != EVERYONE
        self._network = parse_network(defence.target) if named else None
        self.one_client = self._network is not None and is_one_client(self._network)
        self._protected = protected
        self._route = route_of(defence.path).rstrip("/") + "/" if defence.path else None
        # Wrong guesses by client, and by whom it forwards for: it may be an undeclared proxy.
        self.failed: Bounded[str, Counter[str]] = Bounded(2_000)
        self._next_turn: Bounded[str, float] = Bounded(100)

    def take_turn(self, queue: str, now: float) -> float:
        """Seconds to wait for a login attempt. Strangers share one queue, named ""."""
        wait_s = self._next_turn.get(queue, now) - now
        if wait_s <= 0:
            self._next_turn[queue] = now + GUESS_INTERVAL_S
        return wait_s

    def note_login(self, hit: Hit) -> None:
        if hit.login_failed and not hit.cross_site:
            self.failed.setdefault(hit.client, Counter())[hit.claims] += 1
        elif hit.logged_in:
            self.failed.get(hit.client, Counter()).pop(hit.claims, None)
            self._next_turn.pop(hit.client + hit.claims, None)

    def matches(self, hit: Hit) -> bool:
        defence = self.defence
        if defence.kind is DefenceKind.WAF:
            return hit.injection is not None
        if defence.kind is DefenceKind.ACCOUNT:
            return defence.target in (hit.accounts or ())
        if self.one_client:
            if hit.client != defence.target:
                return False
        # A range spares the protected addresses inside it: a person must name those.
        elif (self._network and hit.address not in self._network) or hit.address in self._protected:
            return False
        return (
            defence.user_agent in (None, hit.agent)
            and defence.forwarded_for in (None, hit.claims)
            and (hit.cross_site or not defence.cross_site)
            and (self._route is None or self._covers(route_of(hit.path).rstrip("/") + "/"))
        )

    def _covers(self, route: str) -> bool:
        is_below = route.startswith(self._route or "")
        return route == self._route if self.defence.exact_path else is_below


class Defences:
    def __init__(
        self, folder: Path, traffic: Traffic, protected: Protected, stored: list[Defence]
    ) -> None:
        self._folder = folder
        self._traffic = traffic
        self._protected = protected
        self._rules = {d.id: Rule(d, protected) for d in stored}
        self._buckets: Bounded[tuple[str, str], tuple[float, float]] = Bounded(50_000)
        self._index()

    def active(self) -> list[Defence]:
        now = clock.now()
        return [
            rule.defence for rule in list(self._rules.values()) if rule.defence.expires_at > now
        ]

    @property
    def filters(self) -> bool:
        return bool(self._filters)

    def refusals(self, defence: Defence) -> int:
        rule = self._rules.get(defence.id)
        return rule.refused if rule else 0

    def add(self, defence: Defence) -> None:
        """Put `defence` in force from now, in place of those that it makes needless."""
        defence.since = clock.now()
        defence.expires_at = defence.since + defence.duration_s
        rule = Rule(defence, self._protected)
        if defence.kind is DefenceKind.ACCOUNT:
            for hit in self._traffic.logins:
                if rule.matches(hit):
                    rule.note_login(hit)
        self._traffic.settle(rule.matches, defence.since)
        self._rules = {k: r for k, r in self._rules.items() if not _replaces(defence, r.defence)}
        self._rules[defence.id] = rule
        self._changed()

    def remove(self, defence_id: str) -> Defence | None:
        rule = self._rules.pop(defence_id, None)
        if rule:
            self._changed()
        return rule.defence if rule else None

    def expire(self, now: float) -> list[Defence]:
        over = [rule.defence for rule in self._rules.values() if rule.defence.expires_at <= now]
        for defence in over:
            del self._rules[defence.id]
        if over:
            self._changed()
        return over

    def screen_sender(self, hit: Hit) -> Refusal | None:
        """Blocks and rate limits, which need nothing of the body."""
        own = self._by_client.get(hit.client)
        if own and (refusal := self._first_refusal(hit, own)):
            return refusal
        return self._first_refusal(hit, self._wide) if self._wide else None

    def blocks(self, hit: Hit, now: float) -> bool:
        """Whether a block now covers a request that was let in earlier."""
        return any(
            rule.defence.kind is DefenceKind.BLOCK
            and rule.defence.expires_at > now
            and rule.matches(hit)
            for rule in chain(self._by_client.get(hit.client, ()), self._wide)
        )

    def screen_content(self, hit: Hit) -> Refusal | None:
        accounts = (rule for name in hit.accounts or () for rule in self._by_account.get(name, ()))
        return self._first_refusal(hit, chain(self._filters, accounts))

    def note_login(self, hit: Hit) -> None:
        for name in hit.accounts or ():
            for rule in self._by_account.get(name, ()):
                hit.settled = True
                rule.note_login(hit)

    def _first_refusal(self, hit: Hit, rules: Iterable[Rule]) -> Refusal | None:
        for rule in rules:
            if rule.defence.expires_at > hit.at and rule.matches(hit):
                wait_s = self._wait_s(rule, hit)
                if wait_s > 0:
                    rule.refused += 1
                    is_filter = rule.defence.kind is DefenceKind.WAF
                    return Refusal(rule.defence, 0 if is_filter else math.ceil(wait_s))
        return None

    def _wait_s(self, rule: Rule, hit: Hit) -> float:
        defence = rule.defence
        if defence.rate is not None:
            pause_s = PAUSE_S if rule.one_client else 0
            wait_s = self._take_token((defence.id, hit.client), defence.rate, pause_s, hit.at)
            return max(wait_s, pause_s) if wait_s > 0 else 0
        if defence.kind is DefenceKind.ACCOUNT:
            is_owner = (defence.target, hit.client, hit.claims) in self._traffic.owners
            failures = rule.failed.get(hit.client, Counter())
            if is_owner:
                return failures[hit.claims] and rule.take_turn(hit.client + hit.claims, hit.at)
            # A client that forges a new address for each guess must not take every turn.
            if failures[hit.claims] < _TYPOS and len(failures) <= _TYPOS:
                return rule.take_turn("", hit.at)
        return defence.expires_at - hit.at

    def _take_token(self, key: tuple[str, str], rate: float, pause_s: float, now: float) -> float:
        """A client that pauses as it was told keeps what it has saved meanwhile."""
        burst = max(rate, 1)
        tokens, then = self._buckets.get(key, (burst, now))
        tokens = min(max(burst, rate * pause_s), tokens + (now - then) * rate)
        self._buckets[key] = (tokens - 1 if tokens >= 1 else tokens, now)
        return (1 - tokens) / rate

    def _index(self) -> None:
        self._by_client: dict[str, list[Rule]] = defaultdict(list)
        self._by_account: dict[str, list[Rule]] = defaultdict(list)
        self._wide: list[Rule] = []
        self._filters: list[Rule] = []
        for rule in self._rules.values():
            if rule.one_client:
                self._by_client[rule.defence.target].append(rule)
            elif rule.defence.kind is DefenceKind.ACCOUNT:
                self._by_account[rule.defence.target].append(rule)
            else:
                (self._wide if rule.defence.by_address else self._filters).append(rule)

    def _changed(self) -> None:
        self._index()
        try:
            write_defences(self._folder, [rule.defence for rule in self._rules.values()])
        except OSError as error:
            log.warning("Defences are in force but will not survive a restart: %s", error)


def _replaces(new: Defence, old: Defence) -> bool:
    """A block ends the limit that came before it, so that lifting the block frees the client."""
    ends_limit = (new.kind, old.kind) == (DefenceKind.BLOCK, DefenceKind.RATE_LIMIT)
    covers = new.target == old.target and new.user_agent in (None, old.user_agent)
    return new.scope == old.scope or (ends_limit and covers and old.expires_at <= new.expires_at)


def read_defences(folder: Path) -> list[Defence]:
    path = folder / FILE_NAME
    if not path.exists():
        return []
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise RedhandError(f"{path} is from a later version", "Upgrade redhand.")
        defences = [Defence.model_validate(item) for item in stored["defences"]]
    except (ValueError, KeyError, TypeError) as error:
        raise RedhandError(
            f"{path} is damaged", "Restore it, or delete it to start with no defences."
        ) from error
    return [defence for defence in defences if defence.expires_at > clock.now()]


def write_defences(folder: Path, defences: list[Defence]) -> None:
    stored = {"format": FORMAT, "defences": [defence.model_dump() for defence in defences]}
    write_atomically(folder / FILE_NAME, [json.dumps(stored)])
