"""Peers that forward for others, though nobody declared them."""

from collections.abc import Collection
from dataclasses import dataclass
from ipaddress import ip_network

from redhand.sentinel.anomaly.bystanders import Offender
from redhand.sentinel.bounded import Bounded
from redhand.sentinel.guard.traffic import Hit

_ENOUGH_REQUESTS = 3
_STEADY_S = 2.0
_BALANCER_NODES = 4
_WARNINGS = 20  # A CDN has thousands of addresses. Beyond these, only accused ones draw a warning.
_PRIVATE = tuple(map(ip_network, ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7")))


@dataclass
class _Forwarding:
    first: float
    first_claim: str
    count: int = 0
    for_several: bool = False
    is_steady: bool = False


class Proxies:
    """Holds the peers that are known to have users behind them.

    Anyone can write the header, so only ordinary requests over some time count as evidence.
    """

    def __init__(self) -> None:
        self._peers: Bounded[str, _Forwarding] = Bounded(20_000)
        self.warned: Bounded[str, bool] = Bounded(100)  # Whether users are known to be behind it.

    def __contains__(self, client: object) -> bool:
        peer = self._peers.get(str(client))
        return self.warned.get(str(client), False) or (peer is not None and peer.is_steady)

    def learn(self, ordinary: list[Hit]) -> None:
        for hit in (hit for hit in reversed(ordinary) if hit.claims):
            peer = self._peers.get(hit.client) or _Forwarding(hit.at, hit.claims)
            self._peers[hit.client] = peer
            peer.count += 1
            peer.for_several = peer.for_several or hit.claims != peer.first_claim
            is_long = peer.count >= _ENOUGH_REQUESTS and hit.at - peer.first >= _STEADY_S
            if peer.for_several and is_long:
                peer.is_steady = True
                if len(self.warned) < _WARNINGS:
                    self.warned[hit.client] = True

    def examine(self, client: str, own: list[Hit], offender: Offender) -> None:
        """An accused peer cannot wait to be learned: look for others that it has forwarded for."""
        innocent = [h.at for h in own if h.claims and h.clean and _is_unrelated(h, offender)]
        # Where the offender behind it is known, that one is limited, so little rests on a mistake.
        needed_s = 0 if offender.claims else _STEADY_S / 2
        has_forwarded = len(innocent) >= 2 and innocent[-1] - innocent[0] >= needed_s
        if client in self or has_forwarded or (offender.forwards and _is_private(own)):
            self.warned[client] = True


def are_load_balancers(clients: Collection[list[Hit]]) -> bool:
    """Whether a few private peers send everything. Docker, and many logs, give no header."""
    return len(clients) <= _BALANCER_NODES and all(map(_is_private, clients))


def is_reached_directly(clients: Collection[list[Hit]]) -> bool:
    """Whether most visitors come through no proxy, so that a lone forwarding header is forged."""
    direct = sum(any(hit.clean and not hit.claims for hit in own) for own in clients)
    return direct > max(_BALANCER_NODES, len(clients) / 2)


def _is_unrelated(hit: Hit, offender: Offender) -> bool:
    if offender.claims:
        return hit.claims not in offender.claims
    return hit.at < offender.since or (hit.path not in offender.paths and not hit.settled)


def _is_private(own: list[Hit]) -> bool:
    return bool(own) and any(own[0].address in network for network in _PRIVATE)
