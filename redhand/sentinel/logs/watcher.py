"""A Sentinel beside nginx: the access log is its traffic, and the deny file its only defence."""

import asyncio
import logging
import math
import time
from collections import defaultdict
from contextlib import AsyncExitStack, closing, suppress
from pathlib import Path

from redhand.errors import RedhandError
from redhand.sentinel.bounded import Bounded
from redhand.sentinel.guard.screen import Screen
from redhand.sentinel.guard.traffic import Hit
from redhand.sentinel.logs import formats
from redhand.sentinel.logs.deny import DenyFile, deny_lines
from redhand.sentinel.logs.follow import Follower
from redhand.sentinel.reasoners.seam import Reasoner
from redhand.sentinel.records import Action, Defence
from redhand.sentinel.response.actions import ESCALATE, VERIFIER, NotPossible
from redhand.sentinel.response.scaling import ActionFailed
from redhand.sentinel.settings import Settings
from redhand.sentinel.stack import Stack

LINES_PER_S = 2_000  # Read in full. Beyond that, Sentinel would take CPU time from nginx.
POLL_S = 0.1

_RELOAD_GAP_S = 1.0  # Each reload starts new workers, so changes that come together share one.
_RETRY_S = 5.0
_TAKES_EFFECT_S = 2.0
_SERVED_ANYWAY = 10
_BUFFERED_S = 10
_WARNING_S = 60

log = logging.getLogger(__name__)


def record(screen: Screen, at: float, line: formats.Line) -> Hit:
    method = line.method.decode("latin-1")
    return screen.logged(
        at, line.peer, method, line.target, line.headers, line.status, line.seconds
    )


def sample(lines: list[bytes], limit: int, each: int) -> list[bytes]:
    """About `limit` lines, in order. A flood must neither slip through nor hide anyone else.

    The four busiest clients keep `each` lines, enough to be seen as a flood. All other lines share
    half of the limit evenly.
    """
    if len(lines) <= limit:
        return lines
    positions = defaultdict(list)
    for position, sender in enumerate(formats.senders(lines)):
        positions[sender].append(position)
    clients = sorted(positions.values(), key=len, reverse=True)
    kept = [p for client in clients[:4] for p in _spaced(client, each)]
    kept += _spaced([p for client in clients[4:] for p in client], limit // 2)
    return [lines[position] for position in sorted(kept)]


def _spaced(items: list[int], most: int) -> list[int]:
    return items if len(items) <= most else [items[n * len(items) // most] for n in range(most)]


class Watcher(Stack):
    """`settings.inline` must be False."""

    def __init__(
        self,
        settings: Settings,
        reasoner: Reasoner | None,
        access_log: Path,
        deny_file: Path,
        reload_command: str,
    ) -> None:
        super().__init__(settings, reasoner)
        self.access_log = access_log
        self.deny_file = DenyFile(
            deny_file.resolve(), reload_command, settings.data, self.protected_networks, Path.cwd()
        )
        self.route = f"{access_log} -> {deny_file}"
        self._updating = asyncio.Lock()
        self._notices: dict[str, tuple[float, str]] = {}  # By subject: until when, and the text.
        self._loaded: list[str] | None = None  # The lines that nginx has been given.
        self._loaded_at = 0.0
        self._served: Bounded[str, int] = Bounded(2_000)  # Requests, by the block that they beat.
        self._last_at = time.time()

    async def enforce(self) -> None:
        if not self.settings.observe and not await self._update_nginx():
            raise ActionFailed(self._notices["reload"][1])

    def warnings(self) -> list[str]:
        notices = [text for until, text in self._notices.values() if until > time.time()]
        return super().warnings() + notices

    async def _open_traffic(self, exits: AsyncExitStack) -> None:
        if self.access_log.resolve() == self.deny_file.path:
            raise RedhandError("--deny-file is the access log", "Give it a file of its own.")
        self._follower = exits.enter_context(closing(Follower(self.access_log)))

    async def _carry_traffic(self, exits: AsyncExitStack) -> None:
        if not self.settings.observe:
            # A file that cannot be written is wrong use. nginx may well start after Sentinel.
            self.deny_file.write(self._wanted())
            await self._update_nginx()
            exits.push_async_callback(self._update_nginx)
            exits.callback(asyncio.create_task(self._keep_nginx_updated()).cancel)
        exits.callback(asyncio.create_task(self._follow()).cancel)

    async def _follow(self) -> None:
        read_at = time.time()
        while True:
            await asyncio.sleep(POLL_S)
            since, read_at = read_at, time.time()
            try:
                await self._read(min(since, read_at), read_at)
            except Exception:
                log.exception("Some lines of %s were not read", self.access_log)

    async def _read(self, since: float, now: float) -> None:
        texts = [text for text in self._follower.read() if text]
        # A buffered log gives several seconds at once, and has been quiet for as long.
        quiet_s = min(max(now - self._last_at, POLL_S), 5)
        each_per_s = min(6 * self.settings.thresholds.flood_rate, LINES_PER_S / 2)
        chosen = sample(texts, round(LINES_PER_S * quiet_s), math.ceil(each_per_s * quiet_s))
        if len(chosen) < len(texts) or self._follower.fell_behind:
            self._notice(
                "sample",
                f"The log grows by over {LINES_PER_S:,} lines a second, so Sentinel reads a sample "
                "that favours the busiest clients. Its request counts are therefore too low.",
            )
        if self._follower.fault:
            self._notice("log", self._follower.fault, 1)
        lines = [line for line in map(formats.parse, chosen) if line]
        if len(lines) < len(chosen) / 2:
            self._notice("format", f"Lines of {self.access_log} are unreadable. {formats.FORMATS}")
        for at, line in self._timed(lines, since, now):
            hit = record(self.screen, at, line)
            if hit.refusal and line.status < 300 and at > self._loaded_at + _TAKES_EFFECT_S:
                await self._note_served(hit.refusal.defence)

    def _timed(
        self, lines: list[formats.Line], since: float, now: float
    ) -> list[tuple[float, formats.Line]]:
        """Spread lines over the time that they took. A log's own times are whole seconds."""
        times = [line.at for line in lines if line.at is not None]
        if not lines:
            return []
        newest = max(times, default=0)
        # A whole old log, copied in, would look like a flood of everybody at once.
        oldest = newest - max(now - self._last_at, 0) - _BUFFERED_S
        lines = [line for line in lines if line.at is None or line.at >= oldest]
        span = newest - min((at for at in times if at >= oldest), default=0)
        start = max(self._last_at, min(since, now - span))
        self._last_at = max(now, start)
        step = (self._last_at - start) / len(lines)
        return [(start + step * number, line) for number, line in enumerate(lines, 1)]

    def _wanted(self) -> list[str]:
        return deny_lines(self.defences.active(), self.deny_file.spared)

    async def _keep_nginx_updated(self) -> None:
        matched = None  # The defences and the loaded lines, when they were last seen to agree.
        while True:
            await asyncio.sleep(POLL_S / 2)
            state = [defence.id for defence in self.defences.active()], self._loaded
            if state == matched or self._wanted() == self._loaded:
                matched = state
            else:
                done = await self._update_nginx()
                await asyncio.sleep(_RELOAD_GAP_S if done else _RETRY_S)

    async def _update_nginx(self) -> bool:
        async with self._updating:
            if (lines := self._wanted()) == self._loaded:
                return True
            self._loaded = None
            try:
                await asyncio.to_thread(self.deny_file.apply, lines)
            except (RedhandError, OSError) as error:
                self._notice("reload", f"nginx has not been updated: {error}", math.inf)
                return False
            self._loaded, self._loaded_at = lines, time.time()
            self._notices.pop("reload", None)
            return True

    async def _note_served(self, defence: Defence) -> None:
        """A block that nginx ignores must not pass for one that works."""
        if time.time() < defence.since + _TAKES_EFFECT_S:
            return
        self._served[defence.id] = self._served.get(defence.id, 0) + 1
        if self._served[defence.id] < _SERVED_ANYWAY:
            return
        text = (
            f"nginx still serves {defence.target}, which is blocked. Check that the reload command "
            f"works and that the site's configuration includes {self.deny_file.path}."
        )
        self._notice("served", text)
        if self._served[defence.id] == _SERVED_ANYWAY:
            review = Action(
                incident_id=defence.incident_id,
                tool=ESCALATE,
                actor=VERIFIER,
                description="Check nginx's configuration",
            )
            with suppress(NotPossible):
                await self.actions.submit(review, [text])

    def _notice(self, subject: str, text: str, seconds: float = _WARNING_S) -> None:
        if self._notices.get(subject, (0, ""))[0] < time.time():
            self.warn(text)
        self._notices[subject] = time.time() + seconds, text
