"""Judge an action by the traffic that follows it."""

import asyncio
import time
from dataclasses import dataclass, field

from redhand.sentinel.addresses import is_one_client, parse_network
from redhand.sentinel.anomaly.engine import Engine
from redhand.sentinel.anomaly.finding import Finding
from redhand.sentinel.anomaly.flood import strain
from redhand.sentinel.guard.traffic import Hit, since
from redhand.sentinel.records import EVERYONE, Attack, Defence

_POLL_S = 0.25
_PATIENCE = 2.5  # Times the watch: an overloaded service takes a moment to recover.
_HARM_WATCH_S = 60
_HARM_WINDOW_S = 15
_TOLERATED_LOSS = 0.02
_TOLERATED_STRAIN = 0.25


@dataclass
class Verdict:
    harmful: list[Defence] = field(default_factory=list)  # Those that refuse ordinary users.
    ongoing: list[Finding] = field(default_factory=list)
    newcomers: bool = False  # Among those behind what goes on.
    ordinary: int = 0
    served: int = 0
    service_fails: bool = False

    @property
    def passed(self) -> bool:
        return not (self.harmful or self.ongoing or self.service_fails)

    @property
    def is_crowd(self) -> bool:
        return any(finding.pattern == "crowd" for finding in self.ongoing)

    def describe(self) -> str:
        users = f"{self.served} of {self.ordinary} ordinary requests were served."
        if self.harmful:
            return f"Ordinary users were refused: {users}"
        if self.ongoing:
            state = "There are new attackers." if self.newcomers else "The attack goes on."
            return f"{state} {' '.join(f.summary for f in self.ongoing)}"
        if self.service_fails:
            return f"The attack has stopped, but the service fails or stalls: {users}"
        return f"The attack has stopped. {users if self.ordinary else 'No ordinary request came.'}"


def subjects(engine: Engine, attacks: set[Attack]) -> set[str]:
    """The clients and accounts behind the present alarms."""
    findings = (engine.findings[attack] for attack in attacks)
    return {subject for finding in findings if finding.alarming for subject in finding.subjects}


async def verify(
    engine: Engine,
    defences: list[Defence],
    attacks: set[Attack],
    watch_s: float,
    known: set[str] | None,
) -> Verdict:
    """Given the `known` subjects, it ends as soon as there is another, who must not wait."""
    start = time.time()
    while True:
        await asyncio.sleep(min(_POLL_S, watch_s))
        now = time.time()
        newcomers = known is not None and not subjects(engine, attacks) <= known
        if newcomers or now >= start + watch_s:
            verdict = _judge(engine, defences, attacks, max(start, now - watch_s))
            verdict.newcomers = newcomers
            if newcomers or verdict.passed or verdict.harmful or now > start + watch_s * _PATIENCE:
                return verdict


async def watch_for_harm(engine: Engine, defence: Defence, watch_s: float) -> Verdict | None:
    """A quiet site takes longer than one watch to show that a defence refuses its users."""
    if not _could_harm(engine, defence):
        return None
    while time.time() < min(defence.since + _HARM_WATCH_S, defence.expires_at):
        await asyncio.sleep(watch_s)
        verdict = _judge(engine, [defence], set(), max(defence.since, time.time() - _HARM_WINDOW_S))
        if verdict.harmful:
            return verdict
    return None


def _could_harm(engine: Engine, defence: Defence) -> bool:
    if not defence.by_address:
        return False
    target = defence.target
    is_wide = target == EVERYONE or not is_one_client(parse_network(target))
    return is_wide or engine.is_proxy(target) or bool(engine.bystanders(target))


def _judge(engine: Engine, defences: list[Defence], attacks: set[Attack], start: float) -> Verdict:
    named = {defence.target for defence in defences if defence.by_address}
    hits = [hit for hit in since(engine.traffic.hits, start) if hit.status]
    innocence = _Innocence(engine, named)
    ordinary = [hit for hit in hits if innocence.holds_for(hit)]
    harmful = []
    for defence in defences:
        lost = [hit for hit in ordinary if hit.refused_by == defence.id]
        users = {(hit.client, hit.claims, hit.agent) for hit in lost}
        if len(users) >= 2 and len(lost) > _TOLERATED_LOSS * len(ordinary):
            harmful.append(defence)
    forwarded = [hit for hit in ordinary if not hit.refused_by]
    return Verdict(
        harmful=harmful,
        ongoing=[engine.findings[attack] for attack in attacks if engine.findings[attack].alarming],
        ordinary=len(ordinary),
        served=sum(hit.status < 500 for hit in forwarded),
        service_fails=len(forwarded) >= 4 and strain(forwarded, time.time()) > _TOLERATED_STRAIN,
    )


class _Innocence:
    """Tells an ordinary user's request from an attacker's, even once both are refused unread."""

    def __init__(self, engine: Engine, named: set[str]) -> None:
        self._engine = engine
        self._named = named
        self._behind: dict[str, tuple[set[str], set[str]]] = {}

    def holds_for(self, hit: Hit) -> bool:
        if hit.injection or (hit.refused_by and hit.accounts):
            return False
        if hit.client not in self._named and not self._engine.offender(hit.client):
            return not hit.refused_by or self._was_served(hit.client)
        if hit.client not in self._behind:
            self._behind[hit.client] = self._engine.bystanders(hit.client), self._claims(hit.client)
        agents, claims = self._behind[hit.client]
        return hit.agent in agents or hit.claims in claims

    def _was_served(self, client: str) -> bool:
        known = self._engine.baseline.peak(client) > 0
        return known or any(hit.clean for hit in self._engine.hits_of(client))

    def _claims(self, client: str) -> set[str]:
        """The ordinary clients behind a proxy."""
        if not self._engine.is_proxy(client):
            return set()
        offender = self._engine.offender(client)
        guilty = offender.claims if offender else frozenset()
        return {hit.claims for hit in self._engine.hits_of(client) if hit.clean} - guilty
