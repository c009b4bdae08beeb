"""SQL injection. One hit is never enough: the filter has false alarms."""

from collections import deque

from redhand.sentinel.anomaly.finding import QUIET_S, Finding, by_client
from redhand.sentinel.guard.traffic import Hit, since
from redhand.sentinel.records import Attack

_WINDOW_S = 120


def find_injection(injections: deque[Hit], now: float, limit: int) -> Finding:
    finding = Finding(Attack.SQL_INJECTION)
    attempts = [hit for hit in since(injections, now - _WINDOW_S) if not hit.settled]
    if not attempts or attempts[0].at < now - QUIET_S:
        return finding
    clients = by_client(attempts)
    for client, hits in clients.items():
        if hits[0].at < now - QUIET_S:
            continue
        level = len(hits) / limit
        finding.raise_to(level, "single_source", f"{client} sent {len(hits)} injection attempts.")
        if level >= 1:
            finding.suspects[client] = hits
    summary = f"{len(clients)} clients sent {len(attempts)} injection attempts."
    finding.raise_to(len(attempts) / (2 * limit), "many_sources", summary)
    return finding
