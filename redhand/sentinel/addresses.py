"""Who sent a request, and which addresses must not be blocked."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address, ip_network

from redhand.sentinel.settings import Network

Address = IPv4Address | IPv6Address

_MAPPED = IPv6Network("::ffff:0:0/96")
_MAX_HOPS = 16


@lru_cache(maxsize=4096)
def parse_address(text: str) -> Address | None:
    """An address as sockets and proxies write it: perhaps mapped, bracketed or with a port."""
    if text.startswith("["):
        text = text[1:].partition("]")[0]
    elif text.count(":") == 1:
        text = text.partition(":")[0]
    try:
        address = ip_address(text.partition("%")[0])
    except ValueError:
        return None
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


def parse_network(text: str) -> Network:
    """An address or a CIDR range. Raises `ValueError`."""
    network = ip_network(text.strip(), strict=False)
    if isinstance(network, IPv6Network) and network.subnet_of(_MAPPED):
        return ip_network((int(network.network_address) & 0xFFFFFFFF, network.prefixlen - 96))
    return network


@lru_cache(maxsize=4096)
def client_of(address: Address) -> str:
    """The unit that is counted and blocked. One IPv6 subscriber holds a whole /64."""
    if address.version == 4:
        return str(address)
    return str(IPv6Network((int(address), 64), strict=False))


def is_one_client(network: Network) -> bool:
    return network.prefixlen >= (32 if network.version == 4 else 64)


def target_of(text: str) -> str:
    """The one spelling of a client or a network. Raises `ValueError`."""
    network = parse_network(text)
    return client_of(network.network_address) if is_one_client(network) else str(network)


def within(address: Address, networks: Iterable[Network]) -> bool:
    return any(address in network for network in networks)


def resolve(peer: Address, forwarded: str, trusted: Sequence[Network]) -> tuple[Address, str]:
    """The sender, and the client that it claims to forward for, which nobody vouches for.

    `X-Forwarded-For` is read from the right, and only as far as trusted proxies wrote it.
    """
    sender = peer
    for hop in reversed(forwarded.rsplit(",", _MAX_HOPS)):
        address = parse_address(hop.strip()[:64])
        if address is None:
            break
        if not within(sender, trusted):
            return sender, client_of(address)
        sender = address
    return sender, ""


class Protected:
    """Addresses that only a person may block, each with the reason."""

    def __init__(self) -> None:
        self._reasons: dict[Network, str] = {}

    def add(self, networks: Iterable[Network], reason: str) -> None:
        for network in networks:
            self._reasons.setdefault(network, reason)

    def __contains__(self, address: Address) -> bool:
        return within(address, self._reasons)

    def reason(self, target: str) -> str | None:
        network = parse_network(target)
        return next((why for own, why in self._reasons.items() if own.overlaps(network)), None)
