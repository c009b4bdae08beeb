"""One whole Sentinel, on the running event loop."""

import asyncio
import logging
import socket
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import Any, Self
from urllib.parse import urlsplit

from mcp import Client
from opentelemetry import context

from redhand import plugins
from redhand.sentinel import folder
from redhand.sentinel.addresses import Protected, parse_network
from redhand.sentinel.anomaly.alarms import Alarms
from redhand.sentinel.anomaly.engine import Engine
from redhand.sentinel.api.app import serving
from redhand.sentinel.audit.trail import Trail, open_store
from redhand.sentinel.guard.defences import Defences, read_defences
from redhand.sentinel.guard.proxy import Guard
from redhand.sentinel.guard.traffic import Traffic
from redhand.sentinel.intake import read_alerts
from redhand.sentinel.listening import listen, url_of
from redhand.sentinel.measures import measures_of
from redhand.sentinel.reasoners.playbook import Playbook
from redhand.sentinel.reasoners.responder import brief, respond
from redhand.sentinel.reasoners.seam import Conclusion, Reasoner
from redhand.sentinel.records import Attack, Incident
from redhand.sentinel.response.actions import ESCALATE, RESPONDER, Actions
from redhand.sentinel.response.gate import Gate, proxy_warning
from redhand.sentinel.response.handler import IncidentHandler
from redhand.sentinel.response.incidents import Incidents, incident_id
from redhand.sentinel.response.scaling import Scaler, run_scale_command
from redhand.sentinel.settings import Settings
from redhand.sentinel.telemetry import Telemetry, trace_of
from redhand.sentinel.tools.acting import ActingTools
from redhand.sentinel.tools.catalogue import ACTING, add_tools
from redhand.sentinel.tools.evidence import EvidenceTools
from redhand.sentinel.tools.server import ToolServer

SOURCE = "sentinel"
TICK_S = 0.1

_PLAYBOOK = Playbook()

log = logging.getLogger(__name__)


class Service:
    """`async with Stack(settings) as stack:` serves the guard and the API until the block ends.

    With `reasoner=None` nothing responds: incidents stay open for a client of the MCP server.
    `set_replicas` scales the service, in place of the settings' command.
    """

    def __init__(
        self,
        settings: Settings,
        reasoner: Reasoner | None = _PLAYBOOK,
        set_replicas: Callable[[int], Awaitable[None]] | None = None,
    ) -> None:
        self.settings = settings
        self.reasoner = reasoner
        if set_replicas is None and settings.scale_command:
            set_replicas = partial(run_scale_command, settings.scale_command)
        self.scaler = Scaler(settings.replicas, set_replicas)
        self.play_attack: Callable[[Attack], None] | None = None  # Only the demo can.
        self._warned_proxies: set[str] = set()

    async def __aenter__(self) -> Self:
        settings = self.settings
        async with AsyncExitStack() as exits:
            exits.enter_context(folder.locked(settings.data))
            api = exits.enter_context(listen(settings.host, settings.port))
            guard_host = settings.guard_host or settings.host
            guard = exits.enter_context(listen(guard_host, settings.guard_port, "--guard-port"))
            self.url, self.guard_url = url_of(api), url_of(guard)
            folder.publish_url(settings.data, self.url)
            self.protected = await _protected(settings, guard)
            await self._open_outputs(exits)
            self._assemble()
            exits.push_async_callback(self.desk.close)
            await self.desk.restore()
            await exits.enter_async_context(self.guard.serving(guard))
            await exits.enter_async_context(serving(self, api))
            exits.callback(asyncio.create_task(self._watch()).cancel)
            self._exits = exits.pop_all()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._exits.aclose()

    def warnings(self) -> list[str]:
        warnings = [proxy_warning(client) for client in self.engine.proxies]
        if self.guard.sql_filter.unavailable:
            warnings.append(self.guard.sql_filter.unavailable)
        if self.trail.outage:
            warnings.append("The audit store is down. Records wait on disk until it is back.")
        return warnings

    def raise_problem(self, problem: dict[str, Any], source: str = SOURCE) -> Incident:
        """Take a problem of Sentinel's own through the same intake as Dynatrace's."""
        [alert] = read_alerts(problem, source)
        return self.desk.accept(alert)[0]

    async def _open_outputs(self, exits: AsyncExitStack) -> None:
        data = self.settings.data
        self.trail = await asyncio.to_thread(
            lambda: Trail(data, open_store(data, self.settings.store_url))
        )
        exits.push_async_callback(asyncio.to_thread, self.trail.close)
        self.telemetry = Telemetry(self.settings.otlp_endpoint)
        exits.push_async_callback(asyncio.to_thread, self.telemetry.close)

    def _assemble(self) -> None:
        settings, trail, tracer = self.settings, self.trail, self.telemetry.tracer
        self.traffic = Traffic()
        stored = [] if settings.observe else read_defences(settings.data)
        self.defences = Defences(settings.data, self.traffic, self.protected, stored)
        self.guard = Guard(settings, self.traffic, self.defences)
        self.engine = Engine(self.traffic, settings.thresholds)
        self.incidents = Incidents(trail, tracer)
        self.actions = Actions(settings, trail, self.defences, self.scaler)
        self.desk = IncidentHandler(
            settings, trail, tracer, self.engine, self.defences, self.incidents, self.actions
        )
        self.desk.dashboard_url = f"{self.url}/dashboard"
        if self.reasoner:
            self.desk.responder = partial(self._respond, self.reasoner)
        self._assemble_tools()
        for measure in measures_of(self):
            self.telemetry.add(measure)

    def _assemble_tools(self) -> None:
        settings, no_filter = self.settings, self.guard.sql_filter.unavailable
        gate = Gate(settings, self.engine, self.protected)
        self.tools = ToolServer(
            self.trail, self.telemetry.tracer, self.incidents, self.actions, gate
        )
        self.evidence = EvidenceTools(
            self.engine, self.defences, self.protected, self.scaler, settings.max_replicas
        )
        acting = ActingTools(self.actions, gate, self.defences, self.scaler, no_filter)
        acting.register_effects()
        lacking = {
            "activate_waf": no_filter,
            "scale_service": not self.scaler.set_replicas,
            ESCALATE: not settings.escalation_url,
        }
        audit_only = [name for name in ACTING if settings.observe or lacking.get(name)]
        add_tools(self.tools, self.evidence, acting, audit_only)
        self.tools.self_gated.update(ACTING)
        for name in plugins.names("sentinel_tools"):
            plugins.load("sentinel_tools", name, noun="tool plug-in")(self.tools)

    async def _respond(self, reasoner: Reasoner, incident: Incident) -> Conclusion:
        note = partial(self.trail.note, incident.id, "reasoning", RESPONDER)
        token = context.attach(trace_of(incident))
        try:
            async with Client(self.tools) as client:
                return await respond(
                    brief(incident), client, reasoner, on_thought=note, tracer=self.telemetry.tracer
                )
        finally:
            context.detach(token)

    async def _watch(self) -> None:
        alarms = Alarms(
            urlsplit(self.settings.upstream).hostname or "",
            self.raise_problem,
            lambda pid: self.desk.is_in_hand(incident_id(SOURCE, pid)),
        )
        restored = not self.trail.outage
        while True:
            await asyncio.sleep(TICK_S)
            try:
                self._tick(alarms, time.time())
                if not restored and not self.trail.outage:
                    await self.desk.restore()
                    restored = not self.trail.outage
            except Exception:
                log.exception("The anomaly engine missed a tick")

    def _tick(self, alarms: Alarms, now: float) -> None:
        for finding in self.engine.assess(now).values():
            alarms.update(finding, now)
        self.actions.expire(now)
        for client in self.engine.proxies.keys() - self._warned_proxies:
            log.warning("%s", proxy_warning(client))
            self.trail.note(None, "warning", SOURCE, proxy_warning(client))
        self._warned_proxies = set(self.engine.proxies)


async def _protected(settings: Settings, guard: socket.socket) -> Protected:
    protected = Protected()
    protected.add(settings.never_block, "an address on the never-block list")
    protected.add(settings.trusted_proxies, "a trusted proxy")
    protected.add(
        map(parse_network, ("127.0.0.1", "::1", guard.getsockname()[0])), "Sentinel itself"
    )
    with suppress(OSError):  # The service's name may not resolve until it is up.
        host = urlsplit(settings.upstream).hostname
        found = await asyncio.get_running_loop().getaddrinfo(host, None)
        protected.add((parse_network(str(entry[4][0])) for entry in found), "the protected service")
    return protected
