"""Floods: one request sent again and again, or more work than the service can do.

Different requests to a healthy service are never a flood, however many they are.
"""

from collections import Counter
from collections.abc import Callable, Container, Hashable
from dataclasses import dataclass, field
from statistics import median

from redhand.sentinel.anomaly.baseline import Baseline
from redhand.sentinel.anomaly.bystanders import Offender
from redhand.sentinel.anomaly.finding import Finding, by_client, group
from redhand.sentinel.anomaly.strain import (
    STRAIN,
    heavy_senders,
    service_time,
    span_of,
    strain,
)
from redhand.sentinel.guard.traffic import Hit
from redhand.sentinel.records import Attack, DefenceKind

SHORT_S = 2.0

_POLLING_RATE = 2  # Each user agent may send the same request this often a second.
_MAX_AGENTS = 25  # At one address. They cost nothing to forge.
_HOT_REPEATS = 10  # In the short window, for one of many sources.
_HOT_REPEATS_STRAINED = 4
_BUSY = 0.4  # The level of a surge that the service copes with.
_ALMOST = 0.8  # The level while it is not yet known whether a client obeys its limit.
_USUAL_AGENTS = 5
_CROWD_PACE = 8  # Requests of one client in the short window.
_TRICKLE = 0.2  # Requests a second, for each of many slow bots.
_BACKLOG_S = 10
_BRIEF_S, _LONG_S = 1.5, 4.5  # For which a fast repeater, or any other client, ignores its limit.


@dataclass
class Floods:
    baseline: Baseline
    proxies: Container[str]
    offender: Callable[[str], Offender | None]
    _heavy: list[Hit] = field(default_factory=list)  # Of the client last accused for its load.
    _backlog_until: float = 0

    def find(self, recent: list[Hit], now: float, limit: float, under_way: bool) -> Finding:
        """`recent` is the last five seconds, and whatever the service still works on.

        `under_way` says that a flood from many sources was just seen.
        """
        finding = Finding(Attack.FLOOD)
        passed = [hit for hit in recent if not hit.refused_by]
        start = now - SHORT_S
        short = [hit for hit in passed if hit.at >= start and not hit.settled]
        failing = strain(short, now, self.baseline)
        self._weigh_repeats(finding, short, now, limit, failing >= STRAIN, under_way)
        self._weigh_load(finding, passed, now, limit)
        if len(passed) < len(recent):
            self._weigh_refused(finding, recent, now, limit)
        if not finding.alarming:
            self._weigh_crowd(finding, short, failing, limit)
        return finding

    def _sender_of(self, hit: Hit) -> Hashable:
        if hit.cross_site or hit.claims:
            return hit.client, hit.cross_site, hit.claims if hit.client in self.proxies else ""
        return hit.client

    def _weigh_load(self, finding: Finding, passed: list[Hit], now: float, limit: float) -> None:
        """Once a heavy client is dealt with, the service works off a backlog that is nobody's."""
        if self._heavy and self._heavy[0].settled:
            self._heavy, self._backlog_until = [], now + _BACKLOG_S
        if now < self._backlog_until:
            return
        for hits in heavy_senders(passed, now, self.baseline, self._sender_of):
            if hits[0].client not in finding.suspects:
                self._heavy = hits
                _accuse_heavy(finding, hits, now, limit)

    def _weigh_repeats(
        self,
        finding: Finding,
        short: list[Hit],
        now: float,
        limit: float,
        strained: bool,
        under_way: bool,
    ) -> None:
        hot, hot_count = [], _HOT_REPEATS_STRAINED if strained else _HOT_REPEATS
        for hits in group(short, self._sender_of).values():
            count, repeated = _repeats(hits)
            if not count:
                continue
            level = count / (limit * SHORT_S)
            summary = (
                f"{hits[0].client} repeated a request {len(repeated)} times "
                f"in {now - repeated[-1].at:.1f} s."
            )
            finding.raise_to(level, "single_source", summary)
            if level >= 1:
                finding.accuse(repeated, _POLLING_RATE, repeats=True)
            elif count >= hot_count and not self.baseline.is_usual(hits, SHORT_S):
                hot.append(repeated)
        if len(hot) < (2 if under_way else 3):
            return
        # An eager customer can be hot for a moment, but not as hot as the bots.
        typical = median(map(len, hot))
        bots = [hits for hits in hot if len(hits) >= typical / 2]
        rate = sum(map(len, bots)) / SHORT_S
        if under_way:
            level = rate / (limit / 4)
        else:
            total = sum(hit.client not in finding.suspects for hit in short) / SHORT_S
            level = min(rate / max(2 * limit, self.baseline.rate), 2 * rate / max(total, 1))
        summary = f"{len(bots)} clients send {rate:.0f} repeated requests a second in total."
        finding.raise_to(level, "many_sources", summary)
        for hits in bots if level >= 1 else ():
            finding.accuse(hits, _POLLING_RATE / 2, repeats=True)

    def _weigh_refused(self, finding: Finding, recent: list[Hit], now: float, limit: float) -> None:
        """A client ignores its limit if it goes on at much the same pace, with no pause."""
        limited = (
            hit
            for hit in recent
            if hit.refusal and not hit.settled and not hit.cross_site
            if hit.refusal.defence.kind is DefenceKind.RATE_LIMIT
            if hit.refusal.defence.target == hit.client and not hit.refusal.defence.spares_some
        )
        for client, hits in by_client(limited).items():
            offender = self.offender(client)
            if offender is None or offender.attack is not Attack.FLOOD:
                continue
            span_s = _BRIEF_S if offender.repeats and offender.rate >= limit else _LONG_S
            thirds = Counter(int((now - hit.at) / span_s * 3) for hit in hits)
            enough = max(1, 0.4 * min(offender.rate, limit) * span_s / 3)
            summary = f"{client} was told to wait, and sent {len(hits)} more requests."
            # Each request that was under way may be followed by one that has not been told.
            if (
                min(thirds[0], thirds[1], thirds[2]) >= enough
                and len(hits) > 1.25 * offender.in_flight
                and hits[-1].at < now - 0.8 * span_s
            ):
                finding.raise_to(max(1, len(hits) / limit), "single_source", summary)
                finding.accuse(hits, repeats=offender.repeats)
            elif thirds[0]:
                finding.raise_to(_ALMOST, "single_source", summary)
                finding.undecided = True

    def _weigh_crowd(self, finding: Finding, hits: list[Hit], failing: float, limit: float) -> None:
        """A surge with no culprit matters only when the service cannot keep up."""
        rate = len(hits) / SHORT_S
        surge = rate / max(2 * limit, 3 * self.baseline.rate)
        if surge < 0.5:
            return
        clients = Counter(hit.client for hit in hits)
        # Until a flood's sources stand out it looks like a crowd, but each of them is busy.
        if sum(n for n in clients.values() if n >= _CROWD_PACE) >= len(hits) / 2:
            return
        summary = (
            f"{len(clients)} clients send {rate:.0f} requests a second, each at an ordinary pace, "
            f"and the service is too slow or too busy for {failing:.0%} of those."
        )
        level = max(min(surge, failing / STRAIN), _BUSY if surge >= 1 else 0)
        if level >= 1 and (bots := self._one_new_program(hits)):
            summary = f"{len(bots)} new clients, all with one new user agent, overload the service."
            finding.raise_to(level, "many_sources", summary)
            for own in bots.values():
                finding.accuse(own, _TRICKLE)
        else:
            finding.raise_to(level, "crowd", summary)

    def _one_new_program(self, hits: list[Hit]) -> dict[str, list[Hit]]:
        """People come with the browsers that the site always sees. Bots often share one name."""
        usual = {hit.agent for hit in self.baseline.ordinary}
        newcomers = [hit for hit in hits if hit.client not in self.baseline.seen]
        if len(usual) < _USUAL_AGENTS or len(newcomers) < len(hits) / 2:
            return {}
        agent, count = Counter(hit.agent for hit in newcomers).most_common(1)[0]
        if agent in usual or count < 0.8 * len(newcomers):
            return {}
        return by_client(hit for hit in newcomers if hit.agent == agent)


def _repeats(hits: list[Hit]) -> tuple[int, list[Hit]]:
    """How many requests go beyond polling, and all copies of those."""
    free = int(_POLLING_RATE * SHORT_S)
    if len(hits) <= free:
        return 0, []
    copies = Counter(hit.request for hit in hits)
    often = [hit for hit in hits if copies[hit.request] > free and hit.request]
    agents = Counter(request for request, _ in {(hit.request, hit.agent) for hit in often})
    beyond = {key: copies[key] - free * min(count, _MAX_AGENTS) for key, count in agents.items()}
    return sum(n for n in beyond.values() if n > 0), [h for h in often if beyond[h.request] > 0]


def _accuse_heavy(finding: Finding, hits: list[Hit], now: float, limit: float) -> None:
    """It is slowed to half of what the service managed to do for it."""
    span_s = span_of(hits, now)
    served = sum(0 < hit.status < 500 for hit in hits) / span_s
    longest_s = max(1, *(hit.waited(now) for hit in hits))
    rate = min(max(served / 2, 0.5 / longest_s, 0.01), limit / 2)
    summary = (
        f"{hits[0].client} overloads the service: its {len(hits)} requests took "
        f"{service_time(hits, now):.1f} s of service time in {span_s:.1f} s."
    )
    finding.raise_to(max(1.2, len(hits) / span_s / limit), "single_source", summary)
    finding.accuse(hits, round(rate, 2))
