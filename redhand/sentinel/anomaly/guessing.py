"""Password guessing, told apart from typing errors and stale passwords."""

from collections import Counter, defaultdict, deque

from redhand.sentinel.anomaly.finding import QUIET_S, Finding, by_client, group
from redhand.sentinel.bounded import Bounded
from redhand.sentinel.guard.traffic import Hit, since
from redhand.sentinel.records import Attack

_WINDOW_S = 300
_UNSEEN_WINDOW_S = 15  # Where a log hides the password, only the pace tells guessing from retrying.
_TYPOS = 3  # Failures that a successful login excuses.
_SHARED_AGENTS = 5
_SPRAYED_ACCOUNTS = 3  # That one client must have tried to be blamed for spraying.
_SLOW_WINDOW_S = 3600
_FAILURES_PER_LOGIN = 10  # An office that mistypes also gets in, and more often than this.
_REPORT_EVERY_S = 24 * 3600


def find_guessing(logins: deque[Hit], now: float, limit: int, under_way: bool) -> Finding:
    """`under_way` says that spraying was just seen."""
    finding = Finding(Attack.BRUTE_FORCE)
    if not logins or logins[-1].at < now - QUIET_S:
        return finding
    failing = {hit.client for hit in logins if hit.login_failed and not hit.settled}
    attempts = [hit for hit in logins if hit.client in failing and hit.at >= now - _WINDOW_S]
    entered = {(hit.client, hit.account) for hit in attempts if hit.logged_in}
    successes = Counter(client for client, _ in entered)
    failures = _unexplained_failures(attempts, now)
    if not _goes_on(failures, now):
        return finding
    clients = {client: hits for client, hits in by_client(failures).items() if _goes_on(hits, now)}
    for client, hits in clients.items():
        # Behind an office's address, many people fail once and many get in.
        accounts = _accounts(hits)
        people = accounts if hits[0].account else len(hits)
        shared = min(people, len({hit.agent for hit in hits})) >= _SHARED_AGENTS
        allowance = limit * (3 if shared else 1) + (successes[client] if accounts > 1 else 0)
        level = len(hits) / allowance
        finding.raise_to(level, "single_source", f"{client} made {len(hits)} wrong guesses.")
        if level >= 1:
            finding.accuse(hits)
    _weigh_accounts(finding, failures, now, limit)
    _weigh_spraying(finding, failures, clients, successes, limit, under_way)
    return finding


class SlowGuessing:
    """For a log, where it looks just like a stale password. So a person decides, once a day."""

    def __init__(self) -> None:
        self._reported: Bounded[str, float] = Bounded(2_000)

    def weigh(self, finding: Finding, logins: deque[Hit], now: float, limit: int) -> None:
        active = {hit.client for hit in since(logins, now - QUIET_S)} - finding.suspects.keys()
        if not active:
            return
        attempts = (hit for hit in since(logins, now - _SLOW_WINDOW_S) if hit.client in active)
        for client, hits in by_client(attempts).items():
            failures = [hit for hit in hits if hit.login_failed and not hit.settled]
            successes = sum(hit.logged_in for hit in hits)
            if len(failures) < max(3 * limit, _FAILURES_PER_LOGIN * successes):
                continue
            if self._reported.get(client, 0) < now - _REPORT_EVERY_S:
                self._reported[client] = now
            if self._reported[client] >= now - QUIET_S:
                summary = f"{client} failed to log in {len(failures)} times within an hour."
                finding.raise_to(1, "single_source", summary)
                finding.accuse(failures)
                finding.doubtful.add(client)


def _goes_on(hits: list[Hit], now: float) -> bool:
    return bool(hits) and hits[-1].at >= now - QUIET_S


def _unexplained_failures(attempts: list[Hit], now: float) -> list[Hit]:
    """One failure for each different guess, less those that the client then corrected."""
    failures: list[Hit] = []
    unseen_from = now - _UNSEEN_WINDOW_S
    for hits in group(attempts, lambda hit: (hit.client, hit.account)).values():
        wrong: dict[int, Hit] = {}
        for hit in hits:
            if hit.logged_in and len(wrong) <= _TYPOS:
                wrong.clear()
            elif hit.login_failed and not hit.settled:
                wrong.setdefault(hit.guess or (id(hit) if hit.at >= unseen_from else 0), hit)
        failures += wrong.values()
    return sorted(failures, key=lambda hit: hit.at)


def _weigh_accounts(finding: Finding, failures: list[Hit], now: float, limit: int) -> None:
    by_account: dict[str, list[Hit]] = defaultdict(list)
    for hit in failures:
        for account in hit.accounts or ():
            by_account[account].append(hit)
    for account, hits in by_account.items():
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
    under_way: bool,
) -> None:
    """Many accounts, each tried too seldom to stand out."""
    failures = [hit for hit in failures if not successes[hit.client]]
    # By password: on how many accounts it failed, if more than one client tried it.
    reach = {
        guess: _accounts(hits)
        for guess, hits in group(failures, lambda hit: hit.guess).items()
        if guess and len({hit.client for hit in hits}) > 1
    }
    sprayers = {
        client: hits
        for client, hits in clients.items()
        if not successes[client] and _is_sprayer(hits, reach, limit)
    }
    evidence = sum(map(len, sprayers.values()))
    level = max([evidence if len(sprayers) > 1 else 0, *reach.values()]) / (2 * limit)
    if under_way:
        level = max(level, evidence / _SPRAYED_ACCOUNTS)
    summary = f"Wrong passwords were tried on {_accounts(failures)} accounts."
    finding.raise_to(level, "spraying", summary)
    for client, hits in sprayers.items() if level >= 1 else ():
        if client not in finding.suspects:
            finding.accuse(hits)


def _is_sprayer(hits: list[Hit], reach: dict[int, int], limit: int) -> bool:
    with_sprayed_password = [hit for hit in hits if reach.get(hit.guess, 0) >= limit]
    # Colleagues who mistype do so from their own browsers.
    most_from_one_agent = max(map(_accounts, group(hits, lambda hit: hit.agent).values()))
    return _accounts(with_sprayed_password) >= 2 or most_from_one_agent >= _SPRAYED_ACCOUNTS


def _accounts(hits: list[Hit]) -> int:
    return len({hit.account for hit in hits})
