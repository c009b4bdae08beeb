"""Who else would suffer if an address were blocked."""

from collections import Counter
from dataclasses import dataclass

from redhand.sentinel.anomaly.finding import Finding
from redhand.sentinel.guard.logins import route_of
from redhand.sentinel.guard.traffic import Hit
from redhand.sentinel.records import Attack

_AGENTS_KEPT = 20
_PATHS_KEPT = 10
_PAST_REQUESTS, _PAST_S = 5, 2.0
_ONE_PATH = 0.8  # Of a user agent's requests.


@dataclass(frozen=True)
class Offender:
    attack: Attack
    since: float  # When its offences began.
    last: float
    agents: frozenset[str]  # The user agents that made the offences.
    paths: frozenset[str]  # The commonest ones of its offences.
    forwards: bool  # Its offences say that they were forwarded for other clients.
    claims: frozenset[str]  # If it is a proxy, the clients behind it that made them.
    cross_site: bool  # Somebody else's page may have made its browser do it.
    blockable: bool
    doubtful: bool
    repeats: bool
    rate: float  # Of its offences, a second.
    in_flight: int

    @property
    def is_only_heavy(self) -> bool:
        """All that is held against it is the load of requests that may well be wanted."""
        return self.attack is Attack.FLOOD and not (self.blockable or self.repeats)

    @classmethod
    def of(cls, finding: Finding, client: str, now: float, known: "Offender | None") -> "Offender":
        offences = finding.suspects[client]
        agents = Counter(hit.agent for hit in offences).most_common(_AGENTS_KEPT)
        if agents[0][1] >= 0.6 * len(offences):
            del agents[1:]
        began = min(hit.at for hit in offences)
        paths = Counter(hit.path for hit in offences)
        return cls(
            attack=finding.attack,
            since=known.since if known else began,
            last=now,
            agents=frozenset(dict(agents)),
            paths=frozenset(dict(paths.most_common(_PATHS_KEPT))),
            # Not all of them: a proxy's own health check may be the very request of the flood.
            forwards=2 * sum(bool(hit.claims) for hit in offences) > len(offences),
            claims=_guilty_claims(offences, finding.attack),
            cross_site=any(hit.cross_site for hit in offences),
            blockable=client in finding.blockable,
            doubtful=client in finding.doubtful,
            repeats=client in finding.repeaters,
            rate=len(offences) / max(now - began, 0.1),
            in_flight=max(sum(not hit.status for hit in offences), known.in_flight if known else 0),
        )


def _guilty_claims(offences: list[Hit], attack: Attack) -> frozenset[str]:
    """None where they do not stand out, as with a forger who takes several addresses in turn."""
    counts = Counter(hit.claims for hit in offences if hit.claims)
    # Among many users behind a proxy, some always mistype a password.
    bar = len(offences) / (2 if attack is Attack.BRUTE_FORCE else 5)
    guilty = frozenset(claim for claim, count in counts.items() if count > bar)
    others = (count for claim, count in counts.items() if claim not in guilty)
    stands_out = guilty and 3 * max(others, default=0) < min(counts[claim] for claim in guilty)
    return guilty if stands_out else frozenset()


def bystander_agents(own: list[Hit], offender: Offender) -> set[str]:
    """The user agents of people who share the offender's address. `own` is that address's hits."""
    if len(offender.agents) == 1:
        others = (hit for hit in own if hit.agent not in offender.agents)
    else:
        # A flood's requests are clean one by one, so where its agent varies only history tells.
        is_flood = offender.attack is Attack.FLOOD
        others = (hit for hit in own if hit.at < offender.since or not is_flood)
    clean = [hit for hit in others if hit.clean]
    agents = {agent for agent, count in Counter(h.agent for h in clean).items() if count >= 2}
    # One other agent may be the attacker's own disguise, unless it was at work well before.
    before = [hit.at for hit in clean if hit.agent in agents and hit.at < offender.since]
    has_past = len(before) >= _PAST_REQUESTS and before[-1] - before[0] >= _PAST_S
    return agents if len(agents) >= 2 or (has_past and len(offender.agents) == 1) else set()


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
