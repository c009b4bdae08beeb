"""What may run without a person. It reads counts and addresses, never a client's text."""

from collections import Counter
from collections.abc import Iterator

from redhand.sentinel import clock
from redhand.sentinel.addresses import Protected, is_one_client, parse_network
from redhand.sentinel.anomaly.engine import Engine
from redhand.sentinel.guard.traffic import RECENT_S, since
from redhand.sentinel.records import EVERYONE, Defence, DefenceKind
from redhand.sentinel.settings import Settings

MAX_UNATTENDED_S = 4 * 3600
MIN_GENERAL_RATE = 5  # Requests a second: a page with its assets needs about that.


class Gate:
    """Each method gives the reasons to wait for a person: none means go ahead."""

    def __init__(self, settings: Settings, engine: Engine, protected: Protected) -> None:
        self._settings = settings
        self._engine = engine
        self._protected = protected

    def on_confidence(self, confidence: object) -> Iterator[str]:
        needed = self._settings.min_confidence
        if not isinstance(confidence, int | float):
            yield "The caller gave no confidence."
        elif not confidence >= needed:
            yield f"A confidence of {confidence:g} is below {needed:g}."

    def on_defence(self, defence: Defence) -> Iterator[str]:
        if defence.duration_s > MAX_UNATTENDED_S:
            yield f"It would last over {MAX_UNATTENDED_S // 3600} hours."
        if defence.kind is DefenceKind.ACCOUNT:
            if not self._engine.is_attacked(defence.target):
                yield "The evidence shows no attack on this account."
        elif defence.target != EVERYONE:
            yield from self.on_target(defence.target, defence)
        elif defence.rate is not None:
            yield from self._on_general_limit(defence.rate)

    def on_target(self, target: str, defence: Defence | None = None) -> Iterator[str]:
        """With no `defence`, what is done to the target is unknown, and taken for a block."""
        defence = defence or Defence(kind=DefenceKind.BLOCK, target=target, duration_s=0)
        if reason := self._protected.reason(target):
            yield f"{target} is protected: it covers {reason}."
        if not is_one_client(parse_network(target)):
            yield f"{target} is a wide target: more than one client."
            return
        offender, user_agent = self._engine.offender(target), defence.user_agent
        if self._engine.is_proxy(target):
            if not self._spares_users_behind(defence):
                yield proxy_warning(target)
        elif offender is None:
            yield f"The evidence shows no attack from {target}."
        elif offender.doubtful:
            yield f"{target} keeps failing to log in, but it may only be retrying an old password."
        elif offender.cross_site:
            if not defence.cross_site:
                yield f"Another site's page may have made the browser at {target} send this."
        elif user_agent is not None and user_agent not in offender.agents:
            yield "The evidence shows no attack with this user agent."
        elif (others := self._engine.bystanders(target)) and user_agent in (None, *others):
            yield f"Ordinary users share {target}: {len(others)} other user agents come from it."
        elif defence.kind is DefenceKind.BLOCK and offender.is_only_heavy:
            yield f"{target} may have real work to do, and has not ignored a rate limit."

    def on_lift(self, defence: Defence) -> Iterator[str]:
        """For an agent that takes back its own defence."""
        recent = since(self._engine.traffic.hits, clock.now() - RECENT_S)
        refused = {hit.client for hit in recent if hit.refused_by == defence.id}
        if refused and (not defence.by_address or all(map(self._engine.offender, refused))):
            yield "The attack that it blocks is still going on."

    def on_scale(self, replicas: int, current: int) -> Iterator[str]:
        if replicas > self._settings.max_replicas:
            yield f"{replicas} replicas are more than the limit of {self._settings.max_replicas}."
        if replicas < current:
            yield f"It would scale the service down from {current} replicas."

    def _spares_users_behind(self, defence: Defence) -> bool:
        if (offender := self._engine.offender(defence.target)) is None:
            return False
        on_attacked_path = defence.exact_path and defence.path in offender.paths
        return defence.forwarded_for in offender.claims or (
            on_attacked_path and not self._engine.has_users_behind(defence.target)
        )

    def _on_general_limit(self, rate: float) -> Iterator[str]:
        hits = since(self._engine.traffic.hits, clock.now() - 30)
        counts = Counter((hit.client, int(hit.at)) for hit in hits if hit.clean)
        ordinary = [n for (client, _), n in counts.items() if not self._engine.offender(client)]
        over = sum(max(0, count - rate) for count in ordinary)
        if rate < MIN_GENERAL_RATE or over > 0.01 * sum(ordinary):
            yield f"A limit of {rate:g} a second for every client would refuse ordinary users."
        for proxy in self._engine.proxies:
            yield proxy_warning(proxy)


def proxy_warning(client: str) -> str:
    return (
        f"{client} may be your own proxy or load balancer, so only a person can block it. "
        f"If it is yours, pass --trusted-proxy {client}."
    )
