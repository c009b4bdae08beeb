"""One whole Sentinel, on the running event loop."""

import asyncio
import logging
import time
from contextlib import AsyncExitStack, suppress
from typing import Self
from urllib.parse import urlsplit

from redhand.sentinel import folder
from redhand.sentinel.addresses import parse_network
from redhand.sentinel.api.app import serving
from redhand.sentinel.components import Components
from redhand.sentinel.guard.owners import keeping_owners
from redhand.sentinel.guard.proxy import guarding
from redhand.sentinel.listening import listen, url_of
from redhand.sentinel.measures import measures_of

TICK_S = 0.1

_SLOWEST_TICK_S = 0.5
_TICK_SHARE = 0.03  # Of a core. Ticks that cost more, as under a flood, come less often.

log = logging.getLogger(__name__)


class Stack(Components):
    """`async with Stack(settings) as stack:` serves the guard and the API until it ends."""

    async def __aenter__(self) -> Self:
        settings = self.settings
        async with AsyncExitStack() as exits:
            exits.enter_context(folder.locked(settings.data))
            api = exits.enter_context(listen(settings.host, settings.port))
            self.url = url_of(api)
            await self._open_traffic(exits)
            folder.publish_url(settings.data, self.url)
            await self._start(exits)
            for measure in measures_of(self):
                self.telemetry.add(measure)
            await exits.enter_async_context(serving(self, api))
            exits.callback(asyncio.create_task(self._keep_ticking()).cancel)
            await self._carry_traffic(exits)
            self._exits = exits.pop_all()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._exits.aclose()

    async def _open_traffic(self, exits: AsyncExitStack) -> None:
        """Fail here on wrong use, before anything has started."""
        settings = self.settings
        host = settings.guard_host or settings.host
        self._listener = exits.enter_context(listen(host, settings.guard_port, "--guard-port"))
        self.guard_url = url_of(self._listener)
        self.route = f"{self.guard_url} -> {settings.upstream}"
        self._protect([parse_network(self._listener.getsockname()[0])], "Sentinel itself")
        if service := urlsplit(settings.upstream).hostname:
            with suppress(OSError):  # The service's name may not resolve until it is up.
                found = await asyncio.get_running_loop().getaddrinfo(service, None)
                addresses = [parse_network(str(entry[4][0])) for entry in found]
                self._protect(addresses, "the protected service")

    async def _carry_traffic(self, exits: AsyncExitStack) -> None:
        exits.enter_context(keeping_owners(self.settings.data, self.traffic))
        await exits.enter_async_context(
            guarding(self._listener, self.screen, self.settings.upstream)
        )

    async def _keep_ticking(self) -> None:
        restored, cost_s = not self.trail.outage, 0.0
        while True:
            await asyncio.sleep(min(max(TICK_S, cost_s / _TICK_SHARE), _SLOWEST_TICK_S))
            try:
                began = time.thread_time()
                self.tick(time.time())
                cost_s = time.thread_time() - began
                if not restored and not self.trail.outage:
                    await self.handler.restore()
                    restored = not self.trail.outage
            except Exception:
                log.exception("The traffic analysis failed")
