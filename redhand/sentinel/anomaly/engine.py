"""Runs the detectors, and remembers whom they accused."""

from collections import deque
from dataclasses import dataclass

from redhand.sentinel import clock
from redhand.sentinel.anomaly.baseline import LAG_S, QUICK_S, Baseline
from redhand.sentinel.anomaly.bystanders import Offender, bystander_agents
from redhand.sentinel.anomaly.finding import Finding, by_client, group
from redhand.sentinel.anomaly.flood import Floods
from redhand.sentinel.anomaly.guessing import SlowGuessing, find_guessing
from redhand.sentinel.anomaly.injection import find_injection
from redhand.sentinel.anomaly.proxies import Proxies, are_load_balancers, is_reached_directly
from redhand.sentinel.anomaly.strain import strain
from redhand.sentinel.bounded import Bounded
from redhand.sentinel.guard.traffic import RECENT_S, Hit, Traffic, since
from redhand.sentinel.records import Attack
from redhand.sentinel.settings import Settings

MEMORY_S = 600  # How long an accusation supports an action.

_SCANS_A_SECOND = (
    10  # Of 1,000 requests. Busier traffic is assessed less often, down to 1 a second.
)
_UNDER_WAY_S = 30  # After an attack from many sources, its stragglers need less evidence.


@dataclass(frozen=True)
class Second:
    at: int
    served: int
    refused: int
    failed: int
    risk: float


class Engine:
    def __init__(self, traffic: Traffic, settings: Settings) -> None:
        self.inline = settings.inline  # Otherwise nothing milder than a block can be done.
        self.traffic = traffic
        self.thresholds = settings.thresholds
        self._proxies_are_declared = bool(settings.trusted_proxies)
        self.baseline = Baseline()
        self.findings = {attack: Finding(attack) for attack in Attack}
        self.last_alarms: dict[Attack, tuple[float, Finding]] = {}
        self.history: deque[Second] = deque(maxlen=300)
        self._proxies = Proxies()
        self.proxies = self._proxies.warned
        self._floods = Floods(self.baseline, self._proxies, self.offender)
        self._slow_guessing = SlowGuessing()
        self._assessed_at = self._due_at = 0.0
        self._offenders: Bounded[str, Offender] = Bounded(2_000)
        self._attacked_accounts: Bounded[str, float] = Bounded(2_000)
        self._spread_at = dict.fromkeys(Attack, 0.0)
        self._peak_risk = 0.0
        self._by_client: dict[str, list[Hit]] | None = None  # Made on demand, once an assessment.

    @property
    def risk(self) -> float:
        return max(finding.risk for finding in self.findings.values())

    def assess(self, now: float | None = None) -> dict[Attack, Finding]:
        now = now or clock.now()
        self._by_client = None
        traffic, limits = self.traffic, self.thresholds
        if self._assessed_at <= now < self._due_at and traffic.settled_at < self._assessed_at:
            return self.findings
        start = now - RECENT_S
        recent = since(traffic.hits, start)
        self._assessed_at, self._due_at = now, now + min(1, len(recent) // 1000 / _SCANS_A_SECOND)
        at_work = recent + [hit for hit in traffic.waiting if hit.at < start]
        under_way = {attack: now - at < _UNDER_WAY_S for attack, at in self._spread_at.items()}
        guessing = find_guessing(traffic.logins, now, limits.guesses, under_way[Attack.BRUTE_FORCE])
        if not self.inline:
            self._slow_guessing.weigh(guessing, traffic.logins, now, limits.guesses)
        for finding in (
            self._floods.find(at_work, now, limits.flood_rate, under_way[Attack.FLOOD]),
            find_injection(traffic.injections, now, limits.injections, self.inline),
            guessing,
        ):
            self.findings[finding.attack] = finding
            if finding.alarming:
                self._remember(finding, now)
        self._peak_risk = max(self._peak_risk, self.risk)
        if not self.history or self.history[-1].at < int(now) - 1:
            self._close_seconds(group(recent, lambda hit: int(hit.at)), now)
        return self.findings

    def forget_alarms(self) -> None:
        """So that a late alert cannot bring back from old evidence what a person has lifted."""
        self.last_alarms.clear()

    def offender(self, client: str) -> Offender | None:
        offender = self._offenders.get(client)
        return offender if offender and offender.last > clock.now() - MEMORY_S else None

    def is_attacked(self, account: str) -> bool:
        return self._attacked_accounts.get(account, 0) > clock.now() - MEMORY_S

    def hits_of(self, client: str) -> list[Hit]:
        return self._clients().get(client, [])

    def bystanders(self, client: str) -> set[str]:
        offender = self.offender(client)
        return bystander_agents(self.hits_of(client), offender) if offender else set()

    def is_proxy(self, client: str) -> bool:
        """Whether it may be one. On a quiet site, an attack may be all that it has carried."""
        if self.has_users_behind(client):
            return True
        if (offender := self.offender(client)) and (
            (offender.forwards and not is_reached_directly(self._clients().values()))
            or (not self._proxies_are_declared and are_load_balancers(self._clients().values()))
        ):
            self.proxies[client] = False
            return True
        return False

    def has_users_behind(self, client: str) -> bool:
        if not self.proxies.get(client) and (offender := self.offender(client)):
            self._proxies.examine(client, self.hits_of(client), offender)
        return client in self._proxies

    def _clients(self) -> dict[str, list[Hit]]:
        if self._by_client is None:
            self._by_client = by_client(self.traffic.hits)
        return self._by_client

    def _remember(self, finding: Finding, now: float) -> None:
        self.last_alarms[finding.attack] = now, finding
        if finding.pattern in ("many_sources", "spraying"):
            self._spread_at[finding.attack] = now
        for account in finding.accounts:
            self._attacked_accounts[account] = now
        if not self.inline:
            finding.blockable.update(finding.suspects)
        for client in finding.suspects:
            self._offenders[client] = Offender.of(finding, client, now, self.offender(client))

    def _close_seconds(self, seconds: dict[int, list[Hit]], now: float) -> None:
        """More than one after a stall, as far back as `seconds` has whole ones."""
        last = int(now) - 1
        first = max(self.history[-1].at + 1, last - int(RECENT_S) + 2) if self.history else last
        for second in range(first, last + 1):
            hits = seconds.get(second, [])
            refused = sum(bool(hit.refused_by) for hit in hits)
            failed = sum(hit.status >= 500 for hit in hits)
            served = len(hits) - refused - failed
            self.history.append(Second(second, served, refused, failed, self._peak_risk))
        self._peak_risk = self.risk
        self._learn(seconds.get(last - LAG_S, []), seconds.get(last, []), now)

    def _learn(self, old: list[Hit], latest: list[Hit], now: float) -> None:
        offenders = {client for client in {hit.client for hit in old} if self.offender(client)}
        ordinary = [hit for hit in old if hit.client not in offenders and hit.clean]
        self._proxies.learn(ordinary)
        self.baseline.ordinary.extend(ordinary)
        flood_at, _ = self.last_alarms.get(Attack.FLOOD, (0, None))
        known_quick = [hit for hit in latest[:200] if hit.clean and self.baseline.is_quick(hit)]
        if flood_at < now - LAG_S - 2 and strain(known_quick, now, self.baseline) < 0.5:
            served = {h.client for h in latest if 0 < h.status < 400 and h.seconds < QUICK_S}
            self.baseline.learn(ordinary, now, served)
