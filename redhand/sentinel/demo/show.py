"""Play the three attacks beside ordinary traffic, and report."""

import asyncio
from collections.abc import Callable, Iterator
from itertools import cycle
from urllib.parse import quote

from redhand.errors import RedhandError
from redhand.sentinel.demo.attacks import Measured, attacker, customers, measure
from redhand.sentinel.demo.plan import MAX_SECONDS, addresses
from redhand.sentinel.demo.shop import ACCOUNTS
from redhand.sentinel.demo.testbed import Sent, Testbed
from redhand.sentinel.records import Attack, DefenceKind
from redhand.text import one_line

_REPLAY_S = 10

Print = Callable[[str], None]


async def run_demo(bed: Testbed, keep: bool, progress: Print, result: Print) -> None:
    async with bed, asyncio.TaskGroup() as tasks:
        stack = bed.stack
        await stack.actions.reset()  # A kept data folder may hold an earlier demo's defences.
        link = f"{stack.url}/dashboard#token={quote(stack.settings.token, safe='')}"
        progress(f"Shop, through the guard  {stack.guard_url}")
        progress(f"Dashboard                {link}")
        ordinary: list[Sent] = []
        browsing = tasks.create_task(bed.play(customers(MAX_SECONDS), ordinary))
        sources = cycle(addresses("203.0.113", 250))
        measured = await _play_all(bed, sources, progress)
        for line in _report(measured, ordinary):
            result(one_line(line))
        if keep:
            stack.play_attack = _Replays(bed, tasks, sources).play
            progress(f"\nRun the attacks again at {link}\nCtrl-C stops the demo.")
            await asyncio.Event().wait()
        browsing.cancel()
    if missed := [m.attack.title for m in measured if m.mitigated_s is None]:
        raise RedhandError(
            f"not stopped: {', '.join(missed)}", "Run it with --keep and look at the dashboard."
        )


async def _play_all(bed: Testbed, sources: Iterator[str], progress: Print) -> list[Measured]:
    measured = []
    for attack in Attack:
        if attack is Attack.SQL_INJECTION and bed.stack.screen.sql_filter.unavailable:
            progress(f"Skipping SQL injection. {bed.stack.screen.sql_filter.unavailable}")
            continue
        progress(f"{attack.title} ...")
        measured.append(await measure(bed, attack, next(sources)))
        if incident := measured[-1].incident:
            for text in filter(None, (incident.fallback, incident.summary, incident.verdict)):
                progress(one_line(f"  {text}"))
    return measured


def _report(measured: list[Measured], ordinary: list[Sent]) -> Iterator[str]:
    def seconds(value: float | None) -> str:
        return "never" if value is None else f"{value:.2f} s"

    row = "{:<15}{:>10}{:>11}{:>13}  {}"
    yield ""
    yield row.format("Attack", "Detection", "Mitigation", "Refused", "Outcome")
    for m in measured:
        outcome = f"{m.incident.status} by {m.incident.reasoner}" if m.incident else "missed"
        yield row.format(
            m.attack.title,
            seconds(m.detected_s),
            seconds(m.mitigated_s),
            f"{m.refused} of {m.sent}",
            outcome,
        )
    served = sum(sent.served for sent in ordinary)
    yield ""
    yield f"Ordinary requests served: {served} of {len(ordinary)} ({served / len(ordinary):.1%})"


class _Replays:
    """Attacks played from the dashboard: one of each kind at a time, each from a new address."""

    def __init__(self, bed: Testbed, tasks: asyncio.TaskGroup, sources: Iterator[str]) -> None:
        self._bed = bed
        self._tasks = tasks
        self._sources = sources
        self._victims = cycle(reversed(ACCOUNTS))
        self._playing: dict[Attack, asyncio.Task[None]] = {}

    def play(self, attack: Attack) -> None:
        if earlier := self._playing.get(attack):
            earlier.cancel()
        self._playing[attack] = self._tasks.create_task(self._play(attack))

    async def _play(self, attack: Attack) -> None:
        stack = self._bed.stack
        for defence in stack.defences.active():
            # With the filter still on, a second injection would be no incident.
            if attack is Attack.SQL_INJECTION and defence.kind is DefenceKind.WAF:
                await stack.actions.revert(defence.id, "demo")
        await self._bed.play(
            attacker(attack, next(self._sources), _REPLAY_S, account=next(self._victims))
        )
