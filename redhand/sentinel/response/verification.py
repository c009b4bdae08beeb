"""Judge an action by the traffic that follows it."""

import asyncio
from dataclasses import dataclass, field

from redhand.sentinel import clock
from redhand.sentinel.addresses import is_one_client, parse_network
from redhand.sentinel.anomaly.engine import MEMORY_S, Engine
from redhand.sentinel.anomaly.finding import Finding
from redhand.sentinel.anomaly.strain import strain
from redhand.sentinel.guard.traffic import Hit, since
from redhand.sentinel.records import EVERYONE, Attack, Defence, DefenceKind

_POLL_S = 0.25
_PATIENCE = 2.5  # Times the watch: an overloaded service takes a moment to recover.
_HARM_WINDOW_S = 15
_TOLERATED_LOSS = 0.02
_TOLERATED_STRAIN = 0.25
_UNDECIDED_S = 8  # Long enough to see whether a limited client obeys.
_MANY = 3
_LATELY_S = 300
_WELL_BEFORE_S = 2


@dataclass
class Verdict:
    harmful: list[Defence] = field(default_factory=list)  # Those that refuse ordinary users.
    ongoing: list[Finding] = field(default_factory=list)
    newcomers: bool = False  # Among those behind what goes on.
    ordinary: int = 0
    served: int = 0
    service_fails: bool = False
    shuts_out: bool = False  # Most of the regular clients are refused, or everyone who came.

    @property
    def passed(self) -> bool:
        return not (self.harmful or self.ongoing or self.service_fails or self.shuts_out)

    @property
    def is_crowd(self) -> bool:
        return any(finding.pattern == "crowd" for finding in self.ongoing)

    def describe(self) -> str:
        users = f"{self.served} of {self.ordinary} ordinary requests were served."
        if self.harmful:
            regulars = "most of the site's regular clients were blocked."
            return (
                f"Ordinary users were refused: {users if self.served < self.ordinary else regulars}"
            )
        if self.ongoing:
            state = "Another response is needed." if self.newcomers else "The attack continues."
            return f"{state} {' '.join(f.summary for f in self.ongoing)}"
        if self.service_fails:
            return f"The attack has stopped, but the service fails or stalls: {users}"
        if self.shuts_out:
            return "The alarm is over, but most clients are refused, and they may be your users."
        return (
            f"The attack has stopped. {users if self.ordinary else 'There was no other traffic.'}"
        )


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
    start = clock.now()
    while True:
        await asyncio.sleep(min(_POLL_S, watch_s))
        now = clock.now()
        newcomers = known is not None and not subjects(engine, attacks) <= known
        undecided = now < start + _UNDECIDED_S and any(
            engine.findings[a].undecided for a in attacks
        )
        if newcomers or (now >= start + watch_s and not undecided):
            verdict = _judge(engine, defences, attacks, max(start, now - watch_s))
            verdict.newcomers = newcomers
            if newcomers or verdict.passed or verdict.harmful or now > start + watch_s * _PATIENCE:
                return verdict


async def watch_for_harm(engine: Engine, defence: Defence, watch_s: float) -> Verdict | None:
    """A quiet site takes longer than one watch to show that a defence refuses its users.

    It ends when the engine forgets who the attackers were, and would take them for users.
    """
    if not _could_harm(engine, defence):
        return None
    while clock.now() < min(defence.since + MEMORY_S - 2 * _HARM_WINDOW_S, defence.expires_at):
        await asyncio.sleep(watch_s)
        verdict = _judge(engine, [defence], set(), max(defence.since, clock.now() - _HARM_WINDOW_S))
        if verdict.harmful:
            return verdict
    return None


def _could_harm(engine: Engine, defence: Defence) -> bool:
    if not defence.by_address:
        return False
    target = defence.target
    return _is_wide(target) or engine.is_proxy(target) or bool(engine.bystanders(target))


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
    failing = strain(forwarded, clock.now(), engine.baseline)
    regulars = _regulars(engine, start)
    on_regulars = [d for d in defences if d.target in regulars and not d.spares_some]
    hits_most = len({defence.target for defence in on_regulars}) >= max(_MANY, len(regulars) / 2)
    if hits_most:
        harmful += [d for d in on_regulars if d.kind is DefenceKind.BLOCK and d not in harmful]
    return Verdict(
        harmful=harmful,
        ongoing=[engine.findings[attack] for attack in attacks if engine.findings[attack].alarming],
        ordinary=len(ordinary),
        served=sum(hit.status < 500 for hit in forwarded),
        service_fails=len(forwarded) >= 4 and failing > _TOLERATED_STRAIN,
        shuts_out=hits_most or (not forwarded and _may_shut_out(engine, defences, regulars)),
    )


def _regulars(engine: Engine, now: float) -> set[str]:
    """The clients who have lately used the site, well before anything was held against them."""

    def accused_at(client: str) -> float:
        offender = engine.offender(client)
        return offender.since if offender else now

    return {
        client
        for client, (first, last) in engine.baseline.seen.items()
        if last > now - _LATELY_S and first < accused_at(client) - _WELL_BEFORE_S
    }


def _may_shut_out(engine: Engine, defences: list[Defence], regulars: set[str]) -> bool:
    """Whether the site may be quiet only because its users are refused."""
    targets = {
        d.target for d in defences if d.by_address and not d.spares_some and not d.user_agent
    }
    return len(targets) >= _MANY or any(
        _is_wide(target) or engine.is_proxy(target) or {target} == regulars for target in targets
    )


def _is_wide(target: str) -> bool:
    return target == EVERYONE or not is_one_client(parse_network(target))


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
        known = client in self._engine.baseline.seen
        return known or any(hit.clean for hit in self._engine.hits_of(client))

    def _claims(self, client: str) -> set[str]:
        """The ordinary clients behind a proxy."""
        if not self._engine.has_users_behind(client):
            return set()
        offender = self._engine.offender(client)
        guilty = offender.claims if offender else frozenset()
        return {hit.claims for hit in self._engine.hits_of(client) if hit.clean} - guilty
