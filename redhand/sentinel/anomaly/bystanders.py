"""Who else would suffer if an address were blocked."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from redhand.sentinel.anomaly.baseline import ENOUGH_HISTORY
from redhand.sentinel.guard.logins import route_of
from redhand.sentinel.guard.traffic import Hit
from redhand.sentinel.records import Attack

_AGENTS_KEPT = 20
_MANY_CLIENTS = 5
_ONE_PATH = 0.8  # Of a user agent's requests.


@dataclass(frozen=True)
class Offender:
    attack: Attack
    since: float  # When its offences began.
    last: float
    agents: frozenset[str]  # The user agents that made the offences.
    claims: frozenset[str]  # If it is a proxy, the clients behind it that made them.

    @classmethod
    def of(cls, attack: Attack, since: float, last: float, offences: list[Hit]) -> "Offender":
        agents = Counter(hit.agent for hit in offences).most_common(_AGENTS_KEPT)
        if agents[0][1] >= 0.6 * len(offences):
            del agents[1:]
        claims = Counter(hit.claims for hit in offences)
        guilty = frozenset(claim for claim, count in claims.items() if count > len(offences) / 5)
        return cls(attack, since, last, frozenset(dict(agents)), guilty)


def bystander_agents(own: list[Hit], offender: Offender) -> set[str]:
    """The user agents of people who share the offender's address. `own` is that address's hits."""
    if len(offender.agents) == 1:
        others = (hit for hit in own if hit.agent not in offender.agents)
    else:
        # A flood's requests are clean one by one, so where its agent varies only history tells.
        is_flood = offender.attack is Attack.FLOOD
        others = (hit for hit in own if hit.at < offender.since or not is_flood)
    seen = Counter(hit.agent for hit in others if hit.clean)
    agents = {agent for agent, count in seen.items() if count >= 2}
    return agents if len(agents) >= 2 else set()


def only_path(own: list[Hit], offences: list[Hit], offender: Offender) -> str | None:
    """The path of a flood that may be a stuck tab, or hide behind a colleague's user agent."""
    paths = Counter(hit.path for hit in offences if hit.agent in offender.agents)
    if len(offender.agents) > 1 or not paths:
        return None
    [(path, count)] = paths.most_common(1)
    elsewhere = sum(h.clean and h.agent in offender.agents and h.path != path for h in own)
    # A limit covers what lies below its path, so one on the root would spare nothing.
    is_narrow = path.startswith("/") and route_of(path) != "/"
    return path if is_narrow and count >= _ONE_PATH * paths.total() and elsewhere >= 2 else None


def looks_like_proxy(
    client: str, history: list[Hit], recent: Iterable[Hit], flooding: bool
) -> bool:
    """Whether `client` forwards for many others and carries most of the ordinary traffic.

    An attacker can forge the header, so the attack itself never counts as ordinary traffic.
    """
    ordinary = history if len(history) >= ENOUGH_HISTORY else _less_attack(client, recent, flooding)
    own = [hit for hit in ordinary if hit.client == client]
    claimed = {hit.claims for hit in own if hit.claims}
    return len(claimed) >= _MANY_CLIENTS and len(own) > len(ordinary) / 2


def _less_attack(client: str, recent: Iterable[Hit], flooding: bool) -> list[Hit]:
    """The best guess at ordinary traffic in the first seconds, before any has been learned."""
    clean = [hit for hit in recent if hit.clean]
    own = [hit for hit in clean if hit.client == client]
    others = [hit for hit in clean if hit.client != client]
    if not flooding or not own:
        return clean
    claim, count = Counter(hit.claims for hit in own).most_common(1)[0]
    if count >= len(own) / 3:
        return others + [hit for hit in own if hit.claims != claim]
    if len({hit.client for hit in others}) >= 3:
        return others
    request, count = Counter((hit.path, hit.agent) for hit in own).most_common(1)[0]
    if count >= len(own) / 2:
        return others + [hit for hit in own if (hit.path, hit.agent) != request]
    return clean
