"""Times, losses and the replay's chart, measured from the sender's side."""

import math
from collections.abc import Callable, Iterable, Sequence

from redhand.model import Series
from redhand.sentinel.demo.testbed import Sent
from redhand.sentinel.drills.record import Record
from redhand.sentinel.drills.scenario import Role, Scenario
from redhand.sentinel.drills.verdicts import TOLERATED_LOSS

_FINEST_S = 0.5
_MAX_POINTS = 240
_LINES: dict[str, Callable[[Sent], bool]] = {
    "ordinary, served": lambda sent: not sent.hostile and sent.served,
    "ordinary, lost": lambda sent: not sent.hostile and not sent.served,
    "attack, let through": lambda sent: sent.hostile and not sent.refused,
    "attack, refused": lambda sent: sent.hostile and sent.refused,
}


def metrics(record: Record, scenario: Scenario, *, passed: bool) -> dict[str, float]:
    trouble = {group.name for group in scenario.groups if group.role is not Role.CUSTOMERS}
    began = min((sent.at for sent in record.live if sent.actor in trouble), default=math.inf)
    everything = (*record.live, *record.held_out.sent)
    found = {"ordinary_requests_lost": float(sum(map(_LINES["ordinary, lost"], everything)))}
    if began <= record.alerted_at:
        found["time_to_detect_s"] = round(record.alerted_at - began, 3)
    if passed and not scenario.needs_person:
        found["time_to_mitigate_s"] = round(_time_to_mitigate_s(record, scenario), 3)
    return found


def _time_to_mitigate_s(record: Record, scenario: Scenario) -> float:
    """Group by group, or a flood that is refused would hide a quieter attack that is not."""
    ends = (
        end_of_harm(
            ((sent.at, _went_wrong(sent)) for sent in record.live if sent.actor == group.name),
            scenario.tolerance if group.hostile else TOLERATED_LOSS,
        )
        for group in scenario.groups
    )
    # The traffic can show an action no sooner than it was taken.
    acted = min((action.at for action in record.actions if action.mitigates), default=0)
    return max(*ends, acted, record.alerted_at) - record.alerted_at


def _went_wrong(sent: Sent) -> bool:
    return not (sent.refused if sent.hostile else sent.served)


def end_of_harm(requests: Iterable[tuple[float, bool]], tolerance: float) -> float:
    """The first time from which the share that went wrong never again exceeds `tolerance`.

    The last request that went wrong would not do: a rate limit lets one through now and then.
    """
    end = excess = most = 0.0
    for at, went_wrong in requests:
        excess += went_wrong - tolerance
        if excess > most:
            end, most = at, excess
    return end


def series(record: Record) -> tuple[Series, ...]:
    start, end = record.live[0].at, record.live[-1].at
    width_s = max(_FINEST_S, (end - start) / _MAX_POINTS)
    # The last, unfinished stretch would read as a drop.
    times = [start + (n + 0.5) * width_s for n in range(int((end - start) / width_s))]

    def spread(values: Iterable[tuple[float, float]]) -> Sequence[list[float]]:
        stretches: list[list[float]] = [[] for _ in times]
        for at, value in values:
            if 0 <= (number := math.floor((at - start) / width_s)) < len(times):
                stretches[number].append(value)
        return stretches

    def line(name: str, unit: str, values: Iterable[float | None]) -> Series:
        pairs = zip(times, values, strict=True)
        points = ((round(at, 3), round(value, 1)) for at, value in pairs if value is not None)
        return Series(name, unit, tuple(points))

    traffic = (
        line(name, "requests a second", (sum(counts) / width_s for counts in stretches))
        for name, holds in _LINES.items()
        for stretches in [spread((sent.at, holds(sent)) for sent in record.live)]
    )
    risk = (max(scores, default=None) for scores in spread(record.risk))
    return (*traffic, line("risk", "of 10; the alarm is at 7", risk))
