"""A whole Sentinel, a modelled service and its clients, on a clock that skips every wait."""

import asyncio
import json
import tempfile
from collections import Counter, defaultdict
from contextlib import AsyncExitStack
from pathlib import Path
from urllib.parse import urlencode

from redhand.sentinel import clock
from redhand.sentinel.addresses import parse_address
from redhand.sentinel.components import Components
from redhand.sentinel.logs.replay import _SkippingLoop
from redhand.sentinel.reasoners.playbook import Playbook
from redhand.sentinel.settings import Settings

BROWSER = "Mozilla/5.0 (X11; Linux x86_64) Chrome/140.0"
ZERO = 1_800_000_000


def plain_service(target, body):
    """Gives the seconds of a worker's time, the status, the headers and the body."""
    return 0.005, 200, {}, b"ok"


class Simulation(Components):
    def __init__(self, settings, reasoner, service, workers):
        super().__init__(settings, reasoner)
        self.service = service
        self.workers = asyncio.Semaphore(workers)
        self.got = defaultdict(Counter)  # Statuses, by address.
        self.first = {}  # The time of the first, by address and status.

    def now(self):
        return clock.now() - ZERO

    def described(self):
        return sorted(defence.describe() for defence in self.defences.active())

    def statuses(self):
        return [incident.status for incident in self.incidents._known.values()]

    async def send(self, address, target="/", body=None, headers=None, *, polite=False):
        """A dict is sent as a form, and a list as the JSON of its one item."""
        sent = {"host": "shop.test", "user-agent": BROWSER}
        if isinstance(body, dict):
            body, sent["content-type"] = urlencode(body), "application/x-www-form-urlencoded"
        elif isinstance(body, list):
            body, sent["content-type"] = json.dumps(body[0]), "application/json"
        body = body.encode() if isinstance(body, str) else body
        sent = {name.encode(): text.encode() for name, text in (sent | (headers or {})).items()}
        request = parse_address(address), "GET" if body is None else "POST", target.encode(), sent
        status = await (self._relay if self.settings.inline else self._log)(request, body, polite)
        self.got[address][status] += 1
        self.first.setdefault((address, status), self.now())
        return status

    async def _serve(self, target, body):
        seconds, status, headers, page = self.service(target.decode(), body)
        async with self.workers:
            await asyncio.sleep(seconds)
        return status, {name.encode(): text.encode() for name, text in headers.items()}, page

    async def _relay(self, request, body, polite):
        hit = self.screen.head(clock.now(), *request, body is not None)
        if body is not None and not hit.refusal:
            self.screen.body(hit, body, True)
        if hit.refusal:
            await asyncio.sleep(hit.refusal.retry_after_s if polite else 0.01)
        else:
            answer = await self._serve(request[2], body)
            self.screen.answer(hit, clock.now(), *answer)
        return hit.status

    async def _log(self, request, body, polite):
        """As nginx does, with its stock `main` log format."""
        denied = any(defence.target == str(request[0]) for defence in self.defences.active())
        status = 403 if denied else (await self._serve(request[2], body))[0]
        logged = b"user-agent", b"referer", b"x-forwarded-for"
        kept = {name: request[3][name] for name in logged if name in request[3]}
        self.screen.logged(clock.now(), *request[:3], kept, status)
        return status

    async def stream(self, rate, start, end, request):
        """Send `request(n)`, the arguments of `send`, on time whatever the answers."""
        async with asyncio.TaskGroup() as sending:
            for number in range(round(rate * (end - start))):
                await asyncio.sleep(start + number / rate - self.now())
                sending.create_task(self.send(*request(number)))

    async def lanes(self, count, start, end, request, *, polite=False):
        """`count` connections, each of which sends its next request once the last is answered."""
        numbers = iter(range(10**6))

        async def lane():
            await asyncio.sleep(start - self.now())
            while self.now() < end:
                await self.send(*request(next(numbers)), polite=polite)

        await asyncio.gather(*(lane() for _ in range(count)))

    def people(self, start, end, count=10, rate=5):
        def visit(n):
            return f"192.0.2.{n % count}", f"/page/{n}", None, {"user-agent": f"{BROWSER} {n % 7}"}

        return self.stream(rate, start, end, visit)

    async def _tick(self):
        while True:
            await asyncio.sleep(0.1)
            self.tick(clock.now())


def simulate(
    traffic, service=plain_service, workers=1000, reasoner=None, aftermath_s=10, **settings
):
    """Run the coroutines that `traffic(simulation)` gives, and return the simulation."""

    async def run(folder):
        loop = asyncio.get_running_loop()
        clock.source.set(lambda: ZERO + loop.time())
        chosen = Settings("http://shop.test", Path(folder), **settings)
        sim = Simulation(chosen, reasoner or Playbook(), service, workers)
        async with AsyncExitStack() as exits:
            await sim._start(exits)
            exits.callback(asyncio.create_task(sim._tick()).cancel)
            await asyncio.gather(*traffic(sim))
            await asyncio.sleep(aftermath_s)
            sim.left = sim.described()
        return sim

    with (
        tempfile.TemporaryDirectory() as folder,
        asyncio.Runner(loop_factory=_SkippingLoop) as runner,
    ):
        return runner.run(run(folder))
