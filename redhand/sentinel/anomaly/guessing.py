"""Password guessing, told apart from typing errors and stale passwords."""

from collections import Counter, deque

from redhand.sentinel.anomaly.finding import QUIET_S, Finding, by_client, group
from redhand.sentinel.guard.traffic import Hit
from redhand.sentinel.records import Attack

_WINDOW_S = 300
_TYPOS = 3  # Failures that a successful login excuses.
_SHARED_AGENTS = 5
_SPRAYED_ACCOUNTS = 3  # That one client must have tried to be blamed for spraying.


def find_guessing(logins: deque[Hit], now: float, limit: int) -> Finding:
    finding = Finding(Attack.BRUTE_FORCE)
    attempts = [hit for hit in logins if hit.at >= now - _WINDOW_S]
    successes = Counter(
        c for c, _ in {(h.client, h.account) for h in attempts if not h.login_failed}
    )
    failures = _unexplained_failures(attempts)
    if not _goes_on(failures, now):
        return finding
    clients = {client: hits for client, hits in by_client(failures).items() if _goes_on(hits, now)}
    for client, hits in clients.items():
        # Behind an office's address, many people fail once and many get in.
        accounts = len({hit.account for hit in hits})
        shared = accounts >= _SHARED_AGENTS and len({hit.agent for hit in hits}) >= _SHARED_AGENTS
        allowance = limit * (3 if shared else 1) + (successes[client] if accounts > 1 else 0)
        level = len(hits) / allowance
        finding.raise_to(level, "single_source", f"{client} made {len(hits)} wrong guesses.")
        if level >= 1:
            finding.suspects[client] = hits
    _weigh_accounts(finding, failures, now, limit)
    _weigh_spraying(finding, failures, clients, successes, limit)
    return finding


def _goes_on(hits: list[Hit], now: float) -> bool:
    return bool(hits) and hits[-1].at >= now - QUIET_S


def _unexplained_failures(attempts: list[Hit]) -> list[Hit]:
    """One failure for each different guess, less those that the client then corrected."""
    failures: list[Hit] = []
    for hits in group(attempts, lambda hit: (hit.client, hit.account)).values():
        wrong: dict[int, Hit] = {}
        for hit in hits:
            if not hit.login_failed and len(wrong) <= _TYPOS:
                wrong.clear()
            elif hit.login_failed and not hit.settled:
                wrong.setdefault(hit.guess, hit)
        failures += wrong.values()
    return sorted(failures, key=lambda hit: hit.at)


def _weigh_accounts(finding: Finding, failures: list[Hit], now: float, limit: int) -> None:
    for account, hits in group(failures, lambda hit: hit.account).items():
        if not account or not _goes_on(hits, now):
            continue
        level = len(hits) / limit
        clients = len({hit.client for hit in hits})
        finding.raise_to(
            level,
            "one_account",
            f"{clients} clients made {len(hits)} wrong guesses at one account.",
        )
        if level >= 1:
            finding.accounts[account] = hits


def _weigh_spraying(
    finding: Finding,
    failures: list[Hit],
    clients: dict[str, list[Hit]],
    successes: Counter[str],
    limit: int,
) -> None:
    """Many accounts, each tried too seldom to stand out."""
    failures = [hit for hit in failures if not successes[hit.client]]
    sprayers = {
        client: hits
        for client, hits in clients.items()
        if not successes[client] and len({hit.account for hit in hits}) >= _SPRAYED_ACCOUNTS
    }
    level = sum(map(len, sprayers.values())) / (2 * limit) if len(sprayers) > 1 else 0
    for hits in group(failures, lambda hit: hit.guess).values():
        if len({hit.client for hit in hits}) > 1:
            level = max(level, len({hit.account for hit in hits}) / (2 * limit))
    accounts = len({hit.account for hit in failures})
    finding.raise_to(level, "spraying", f"Wrong passwords were tried on {accounts} accounts.")
    if level >= 1:
        finding.suspects |= sprayers
