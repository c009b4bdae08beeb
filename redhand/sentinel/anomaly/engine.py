"""Runs the detectors, and remembers whom they accused."""

import time
from collections import Counter, deque
from dataclasses import dataclass

from redhand.sentinel.anomaly.baseline import LAG_S, Baseline
from redhand.sentinel.anomaly.bystanders import Offender, bystander_agents, looks_like_proxy
from redhand.sentinel.anomaly.finding import Finding, by_client
from redhand.sentinel.anomaly.flood import SHORT_S, find_flood
from redhand.sentinel.anomaly.guessing import find_guessing
from redhand.sentinel.anomaly.injection import find_injection
from redhand.sentinel.bounded import Bounded
from redhand.sentinel.guard.traffic import RECENT_S, Hit, Traffic, since
from redhand.sentinel.records import Attack
from redhand.sentinel.settings import Thresholds

MEMORY_S = 600  # How long an accusation supports an action.

_SURE_HISTORY = 200  # Ordinary requests, enough to overturn an early guess at a proxy.
_UNDER_WAY_S = 30  # After an attack from many sources, its stragglers need less evidence.


@dataclass(frozen=True)
class Second:
    at: int
    served: int
    refused: int
    failed: int
    risk: float


class Engine:
    def __init__(self, traffic: Traffic, thresholds: Thresholds) -> None:
        self.traffic = traffic
        self.thresholds = thresholds
        self.baseline = Baseline()
        self.findings = {attack: Finding(attack) for attack in Attack}
        self.last_alarms: dict[Attack, tuple[float, Finding]] = {}
        self.history: deque[Second] = deque(maxlen=300)
        self.proxies: Bounded[str, None] = Bounded(100)  # Peers that look like the user's proxy.
        self._offenders: Bounded[str, Offender] = Bounded(2_000)
        self._attacked_accounts: Bounded[str, float] = Bounded(2_000)
        self._spread_at = dict.fromkeys(Attack, 0.0)
        self._peak_risk = 0.0
        self._by_client: dict[str, list[Hit]] | None = None  # Made on demand, once an assessment.

    @property
    def risk(self) -> float:
        return max(finding.risk for finding in self.findings.values())

    def assess(self, now: float | None = None) -> dict[Attack, Finding]:
        now = now or time.time()
        self._by_client = None
        limits = self.thresholds
        recent = since(self.traffic.hits, now - RECENT_S)
        under_way = {attack: now - at < _UNDER_WAY_S for attack, at in self._spread_at.items()}
        for finding in (
            find_flood(recent, now, limits.flood_rate, self.baseline, under_way[Attack.FLOOD]),
            find_injection(self.traffic.injections, now, limits.injections),
            find_guessing(self.traffic.logins, now, limits.guesses, under_way[Attack.BRUTE_FORCE]),
        ):
            self.findings[finding.attack] = finding
            if finding.alarming:
                self._remember(finding, now)
        self._peak_risk = max(self._peak_risk, self.risk)
        if not self.history or self.history[-1].at < int(now) - 1:
            self._close_seconds(int(now) - 1, recent)
            self._learn(int(now) - 1, recent)
        return self.findings

    def forget_alarms(self) -> None:
        """So that a late alert cannot bring back from old evidence what a person has lifted."""
        self.last_alarms.clear()

    def offender(self, client: str) -> Offender | None:
        offender = self._offenders.get(client)
        return offender if offender and offender.last > time.time() - MEMORY_S else None

    def is_attacked(self, account: str) -> bool:
        return self._attacked_accounts.get(account, 0) > time.time() - MEMORY_S

    def hits_of(self, client: str) -> list[Hit]:
        if self._by_client is None:
            self._by_client = by_client(self.traffic.hits)
        return self._by_client.get(client, [])

    def bystanders(self, client: str) -> set[str]:
        offender = self.offender(client)
        return bystander_agents(self.hits_of(client), offender) if offender else set()

    def is_proxy(self, client: str) -> bool:
        if client not in self.proxies and any(hit.claims for hit in self.hits_of(client)):
            offender = self.offender(client)
            flooding = offender is not None and offender.attack is Attack.FLOOD
            history = list(self.baseline.ordinary)
            if looks_like_proxy(client, history, self.traffic.hits, flooding):
                self.proxies[client] = None
        return client in self.proxies

    def _remember(self, finding: Finding, now: float) -> None:
        self.last_alarms[finding.attack] = now, finding
        if finding.pattern in ("many_sources", "spraying"):
            self._spread_at[finding.attack] = now
        for account in finding.accounts:
            self._attacked_accounts[account] = now
        for client, hits in finding.suspects.items():
            known = self.offender(client)
            began = min(hit.at for hit in hits)
            if finding.attack is Attack.FLOOD:
                began = max(began, now - SHORT_S - 1)
            offences = [hit for hit in hits if hit.at >= began] or hits
            self._offenders[client] = Offender.of(
                finding.attack, known.since if known else began, now, offences
            )

    def _close_seconds(self, last: int, recent: list[Hit]) -> None:
        """More than one after a stall, as far back as `recent` holds whole seconds."""
        first = max(self.history[-1].at + 1, last - int(RECENT_S) + 2) if self.history else last
        for second in range(first, last + 1):
            hits = [hit for hit in recent if int(hit.at) == second]
            refused = sum(bool(hit.refused_by) for hit in hits)
            failed = sum(hit.status >= 500 for hit in hits)
            served = len(hits) - refused - failed
            self.history.append(Second(second, served, refused, failed, self._peak_risk))
        self._peak_risk = self.risk

    def _learn(self, second: int, recent: list[Hit]) -> None:
        flood_at, _ = self.last_alarms.get(Attack.FLOOD, (0, None))
        old = [hit for hit in recent if int(hit.at) == second - LAG_S]
        offenders = {client for client in {hit.client for hit in old} if self.offender(client)}
        self.baseline.learn(old, offenders, flooding=flood_at >= second - LAG_S)
        forwarders = Counter(
            hit.client for hit in old if hit.claims and hit.client not in offenders
        )
        for client, _ in forwarders.most_common(1):
            self.is_proxy(client)
        self._review_proxies()

    def _review_proxies(self) -> None:
        history = list(self.baseline.ordinary) if self.proxies else []
        for client in [*self.proxies] if len(history) >= _SURE_HISTORY else ():
            if not self.offender(client) and not looks_like_proxy(client, history, (), False):
                del self.proxies[client]
