"""The demo's traffic, and the times measured from the sender's side."""

import asyncio
import time
from dataclasses import dataclass

from redhand.sentinel.demo.plan import BROWSERS, Actor, Behaviour, Plan, addresses
from redhand.sentinel.demo.testbed import Sent, Testbed
from redhand.sentinel.records import Attack, Incident, IncidentStatus

_LIMIT_S = 45
_POLL_S = 0.05


@dataclass(frozen=True)
class Measured:
    attack: Attack
    incident: Incident | None
    detected_s: float | None  # From the first hostile request to the incident.
    mitigated_s: float | None  # From then to the first of an unbroken run of refusals.
    sent: int
    refused: int
    rate: float


def customers(duration_s: float, seed: int = 0) -> Plan:
    people = Actor(
        "customers", Behaviour.BROWSE, addresses("192.0.2", 40), 30, duration_s, agents=BROWSERS
    )
    return Plan((people,), seed)


def attacker(
    attack: Attack, address: str, duration_s: float, flood_rate: float = 120, account: str = "admin"
) -> Plan:
    behaviour, rate, agent = {
        Attack.FLOOD: (Behaviour.FETCH, flood_rate, "loadgen/2.1"),
        Attack.SQL_INJECTION: (Behaviour.INJECT, 10, "probe/1.8"),
        Attack.BRUTE_FORCE: (Behaviour.GUESS, 15, "python-requests/2.32"),
    }[attack]
    actor = Actor(
        attack,
        behaviour,
        (address,),
        rate,
        duration_s,
        hostile=True,
        agents=(agent,),
        accounts=(account,),
    )
    return Plan((actor,))


async def measure(bed: Testbed, attack: Attack, address: str, flood_rate: float = 120) -> Measured:
    """Attack until Sentinel has finished with the incident, or the time is up."""
    log: list[Sent] = []
    start = time.time()
    playing = asyncio.create_task(bed.play(attacker(attack, address, _LIMIT_S, flood_rate), log))
    incident = None
    try:
        while not playing.done():
            await asyncio.sleep(_POLL_S)
            latest = bed.stack.incidents.current()
            if incident is None and latest and latest.at >= start and latest.alert.attack is attack:
                incident = latest
            if incident and incident.status not in (IncidentStatus.OPEN, IncidentStatus.VERIFYING):
                break
    finally:
        playing.cancel()
        await asyncio.wait([playing])
    return _times(attack, incident, sorted(log, key=lambda sent: sent.at))


def _times(attack: Attack, incident: Incident | None, log: list[Sent]) -> Measured:
    last_through = max((sent.at for sent in log if not sent.refused), default=0)
    stopped_at = next((sent.at for sent in log if sent.at > last_through), None)
    return Measured(
        attack,
        incident,
        detected_s=incident.at - log[0].at if incident else None,
        mitigated_s=max(0, stopped_at - incident.at) if incident and stopped_at else None,
        sent=len(log),
        refused=sum(sent.refused for sent in log),
        rate=len(log) / max(log[-1].at - log[0].at, _POLL_S),
    )
