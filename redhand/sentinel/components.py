"""The components of one Sentinel, wired together. `stack.py` starts and serves them."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from mcp import Client
from opentelemetry import context

from redhand import plugins
from redhand.sentinel.addresses import Protected, parse_network
from redhand.sentinel.anomaly.alarms import Alarms
from redhand.sentinel.anomaly.engine import Engine
from redhand.sentinel.audit.trail import Trail, open_store
from redhand.sentinel.guard.defences import Defences, read_defences
from redhand.sentinel.guard.screen import Screen
from redhand.sentinel.guard.traffic import Traffic
from redhand.sentinel.intake import read_alerts
from redhand.sentinel.reasoners.playbook import Playbook
from redhand.sentinel.reasoners.responder import brief, respond
from redhand.sentinel.reasoners.seam import Conclusion, Reasoner
from redhand.sentinel.records import Attack, Incident
from redhand.sentinel.response.actions import ESCALATE, RESPONDER, Actions
from redhand.sentinel.response.gate import Gate, proxy_warning
from redhand.sentinel.response.handler import IncidentHandler
from redhand.sentinel.response.incidents import Incidents, incident_id
from redhand.sentinel.response.scaling import Scaler, run_scale_command
from redhand.sentinel.settings import Network, Settings
from redhand.sentinel.telemetry import Telemetry, trace_of
from redhand.sentinel.tools.acting import ActingTools
from redhand.sentinel.tools.catalogue import ACTING, add_tools
from redhand.sentinel.tools.evidence import EvidenceTools
from redhand.sentinel.tools.server import ToolServer

SOURCE = "sentinel"

_PLAYBOOK = Playbook()

log = logging.getLogger(__name__)


class Components:
    """With `reasoner=None` nothing responds: incidents stay open for a client of the MCP server.

    `set_replicas` scales the service, in place of the settings' command.
    """

    # Known once the sockets are open.
    url = ""
    guard_url = ""  # Empty where Sentinel reads a log.
    route = ""  # Where the traffic comes from and goes to, for people.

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
        self.protected = Protected()
        self.protected_networks: list[Network] = []
        self._protect(settings.never_block, "an address on the never-block list")
        self._protect(settings.trusted_proxies, "a trusted proxy")
        self._protect([parse_network("127.0.0.1"), parse_network("::1")], "Sentinel itself")
        self._warned_proxies: set[str] = set()

    def tick(self, now: float) -> None:
        for finding in self.engine.assess(now).values():
            self._alarms.update(finding, now)
        self.actions.expire(now)
        for client in self.engine.proxies.keys() - self._warned_proxies:
            self.warn(proxy_warning(client))
        self._warned_proxies = set(self.engine.proxies)

    def warn(self, text: str) -> None:
        log.warning("%s", text)
        self.trail.note(None, "warning", SOURCE, text)

    async def enforce(self) -> None:
        """Return once the present defences act on traffic, or raise `ActionFailed`."""

    def warnings(self) -> list[str]:
        warnings = [proxy_warning(client) for client in self.engine.proxies]
        if self.screen.sql_filter.unavailable:
            warnings.append(self.screen.sql_filter.unavailable)
        if self.trail.outage:
            warnings.append("The audit store is down. Records wait on disk until it is back.")
        return warnings

    def raise_problem(self, problem: dict[str, Any], source: str = SOURCE) -> Incident:
        """Take a problem of Sentinel's own through the same intake as Dynatrace's."""
        [alert] = read_alerts(problem, source)
        return self.handler.accept(alert)[0]

    def _protect(self, networks: Sequence[Network], reason: str) -> None:
        self.protected.add(networks, reason)
        self.protected_networks += networks

    async def _start(self, exits: AsyncExitStack) -> None:
        data = self.settings.data
        self.trail = await asyncio.to_thread(
            lambda: Trail(data, open_store(data, self.settings.store_url))
        )
        exits.push_async_callback(asyncio.to_thread, self.trail.close)
        self.telemetry = Telemetry(self.settings.otlp_endpoint)
        exits.push_async_callback(asyncio.to_thread, self.telemetry.close)
        self._assemble()
        exits.push_async_callback(self.handler.close)
        await self.handler.restore()

    def _assemble(self) -> None:
        settings, trail, tracer = self.settings, self.trail, self.telemetry.tracer
        self.traffic = Traffic()
        stored = [] if settings.observe else read_defences(settings.data)
        self.defences = Defences(settings.data, self.traffic, self.protected, stored)
        self.screen = Screen(settings, self.traffic, self.defences)
        self.engine = Engine(self.traffic, settings)
        self.incidents = Incidents(trail, tracer)
        self.actions = Actions(settings, trail, self.defences, self.scaler)
        self.handler = IncidentHandler(
            settings, trail, tracer, self.engine, self.defences, self.incidents, self.actions
        )
        self.handler.dashboard_url = f"{self.url}/dashboard"
        self._alarms = Alarms(
            urlsplit(settings.upstream).hostname or "",
            self.raise_problem,
            lambda pid: self.handler.is_in_hand(incident_id(SOURCE, pid)),
        )
        if self.reasoner:
            self.handler.responder = partial(self._respond, self.reasoner)
        self._assemble_tools()

    def _assemble_tools(self) -> None:
        settings, no_filter = self.settings, self.screen.sql_filter.unavailable
        gate = Gate(settings, self.engine, self.protected)
        self.tools = ToolServer(
            self.trail, self.telemetry.tracer, self.incidents, self.actions, gate
        )
        self.evidence = EvidenceTools(
            self.engine, self.defences, self.protected, self.scaler, settings.max_replicas
        )
        acting = ActingTools(
            self.actions, gate, self.defences, self.scaler, no_filter, settings.inline
        )
        acting.register_effects()
        lacking = {
            "rate_limit_requests": not settings.inline,
            "protect_account": not settings.inline,
            "activate_waf": no_filter or not settings.inline,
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
