"""Floods, told apart from galleries, offices and crowds."""

from collections import Counter
from statistics import median

from redhand.sentinel.anomaly.baseline import Baseline
from redhand.sentinel.anomaly.finding import Finding, by_client
from redhand.sentinel.guard.traffic import Hit
from redhand.sentinel.records import Attack

SHORT_S = 2.0
STRAIN = 0.1  # The share of requests that fail or stall when a service is overloaded.

_HOT_REPEATS = 8  # In the short window. People stay far below it.
_BUSY = 0.4  # The level of a surge that the service copes with.
_SHARED_AGENTS = 5
_ONE_PATH = 0.8  # Of a client's requests.
_SLOW_S = 1.0


def find_flood(
    recent: list[Hit], now: float, limit: float, baseline: Baseline, under_way: bool
) -> Finding:
    """`recent` is the last five seconds; `under_way` says that a spread flood was just seen."""
    finding = Finding(Attack.FLOOD)
    clients = by_client(hit for hit in recent if not (hit.refused_by or hit.settled))
    hot: dict[str, list[Hit]] = {}
    for client, hits in clients.items():
        if len(hits) < _HOT_REPEATS:
            continue
        short = [hit for hit in hits if hit.at >= now - SHORT_S]
        # Fetching many different paths once is what a page with pictures does.
        level = max(_repeats(short) / (limit * SHORT_S), len(hits) / (limit * 6))
        shared = _has_many_agents(hits) and not _is_stranger_at_one_path(client, hits, baseline)
        level /= 2 if shared else 1
        rate = len(short) / SHORT_S
        summary = f"{client} sent {len(hits)} requests in {now - hits[-1].at:.1f} s."
        finding.raise_to(level, "single_source", summary)
        if level >= 1:
            finding.suspects[client] = hits
        elif _repeats(short) >= _HOT_REPEATS and rate > 2 * baseline.peak(client) and not shared:
            hot[client] = short
    others = [
        hit
        for client, hits in clients.items()
        if client not in finding.suspects
        for hit in hits
        if hit.at >= now - SHORT_S
    ]
    _weigh_spread(finding, hot, len(others) / SHORT_S, limit, baseline, under_way)
    if not finding.alarming:
        _weigh_crowd(finding, others, now, limit, baseline)
    return finding


def strain(hits: list[Hit], now: float) -> float:
    """The share of `hits` that the service failed or kept waiting."""
    bad = sum(h.status >= 500 or (h.seconds if h.status else now - h.at) > _SLOW_S for h in hits)
    return bad / len(hits) if hits else 0


def _repeats(hits: list[Hit]) -> int:
    return len(hits) - len({hit.path for hit in hits})


def _has_many_agents(hits: list[Hit]) -> bool:
    agents = Counter(hit.agent for hit in hits)
    return len(agents) >= _SHARED_AGENTS and max(agents.values()) < len(hits) / 2


def _is_stranger_at_one_path(client: str, hits: list[Hit], baseline: Baseline) -> bool:
    """User agents cost nothing to forge. A real office has a past, or browses as others do."""
    [(path, count)] = Counter(hit.path for hit in hits).most_common(1)
    return not baseline.peak(client) and count >= _ONE_PATH * len(hits) and baseline.is_minor(path)


def _weigh_spread(
    finding: Finding,
    hot: dict[str, list[Hit]],
    total_rate: float,
    limit: float,
    baseline: Baseline,
    under_way: bool,
) -> None:
    if len(hot) < (2 if under_way else 3):
        return
    # An eager customer can be hot for a moment, but not as hot as the bots.
    typical = median(len(hits) for hits in hot.values())
    bots = {client: hits for client, hits in hot.items() if len(hits) >= typical / 2}
    rate = sum(map(len, bots.values())) / SHORT_S
    if under_way:
        level = rate / (limit / 4)
    else:
        level = min(rate / max(2 * limit, baseline.rate), 2 * rate / total_rate)
    summary = f"{len(bots)} clients repeat themselves at {rate:.0f} requests a second in all."
    finding.raise_to(level, "many_sources", summary)
    if level >= 1:
        finding.suspects |= bots


def _weigh_crowd(
    finding: Finding, hits: list[Hit], now: float, limit: float, baseline: Baseline
) -> None:
    """A surge with no culprit matters only when the service cannot keep up."""
    rate = len(hits) / SHORT_S
    surge = rate / max(2 * limit, 3 * baseline.rate)
    failing = strain(hits, now)
    clients = Counter(hit.client for hit in hits)
    # Until a flood's sources stand out it looks like a crowd, but each of them repeats itself.
    if not hits or median(clients[hit.client] for hit in hits) >= _HOT_REPEATS:
        return
    summary = (
        f"{len(clients)} clients send {rate:.0f} requests a second, each at an ordinary pace, "
        f"and the service is too slow or too busy for {failing:.0%} of those."
    )
    level = max(min(surge, failing / STRAIN), _BUSY if surge >= 1 else 0)
    if level >= 1 and (bots := _one_new_program(hits, baseline)):
        summary = f"{len(bots)} new clients, all with one new user agent, overload the service."
        finding.raise_to(level, "many_sources", summary)
        finding.suspects |= bots
    else:
        finding.raise_to(level, "crowd", summary)


def _one_new_program(hits: list[Hit], baseline: Baseline) -> dict[str, list[Hit]]:
    """People come with the browsers that the site always sees. Slow bots often share one name."""
    usual = {hit.agent for hit in baseline.ordinary}
    newcomers = [hit for hit in hits if not baseline.peak(hit.client)]
    if len(usual) < _SHARED_AGENTS or len(newcomers) < len(hits) / 2:
        return {}
    agent, count = Counter(hit.agent for hit in newcomers).most_common(1)[0]
    if agent in usual or count < 0.8 * len(newcomers):
        return {}
    return by_client(hit for hit in newcomers if hit.agent == agent)
