"""The MCP tools for a defender that works on the host, and the record of its steps."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from redhand.agent import AgentResult, Session
from redhand.model import ToolCall
from redhand.sentinel.drills.briefing import SERVER, alert_in
from redhand.sentinel.reasoners.responder import respond
from redhand.sentinel.reasoners.seam import Json, Toolbox

Defend = Callable[[Json, Toolbox], Awaitable[str]]

_POLL_S = 0.05


def work(session: Session, defend: Defend) -> AgentResult:
    """Give `defend` the alert and the tools, until it sums up or the session is stopped."""
    return AgentResult(asyncio.run(_until_stopped(session, defend)))


async def _until_stopped(session: Session, defend: Defend) -> str:
    working = asyncio.create_task(_connect(session, defend))
    while not (working.done() or session.stop.is_set()):
        await asyncio.wait([working], timeout=_POLL_S)
    if working.cancel():
        await asyncio.wait([working])
        return ""
    return working.result()


async def _connect(session: Session, defend: Defend) -> str:
    server = session.tool_servers[SERVER]
    headers = {"Authorization": f"Bearer {server.token}"}
    # Plain HTTP on loopback: loading certificates would only add to the measured time.
    async with (
        httpx2.AsyncClient(headers=headers, timeout=None, trust_env=False, verify=False) as http,
        Client(streamable_http_client(server.host_url, http_client=http)) as client,
    ):
        return (await respond(alert_in(session.prompt), client, _Defender(session, defend))).summary


@dataclass(frozen=True)
class _Defender:
    session: Session
    defend: Defend
    name: str = "defender"

    async def reason(self, alert: Json, tools: Toolbox) -> str:
        if self.session.gateway:  # Its traffic becomes the steps.
            return await self.defend(alert, tools)
        recording = _Recording(self.session, tools)
        try:
            return await self.defend(alert, recording)
        finally:
            recording.close_step()


@dataclass
class _Recording:
    """A run of calls to one tool is one step, so that thirty blocks read as one move."""

    session: Session
    tools: Toolbox
    thoughts: list[str] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)
    count: int = 0

    def __post_init__(self) -> None:
        self.specs, self.tracer = self.tools.specs, self.tools.tracer

    async def call(self, name: str, arguments: Json) -> Json:
        if self.calls and self.calls[-1].name != name:
            self.close_step()
        if self.session.stop.is_set():
            return {"error": "The attempt is over."}
        result = await self.tools.call(name, arguments)
        self.count += 1
        output = json.dumps(result, indent=1, ensure_ascii=False)
        self.calls.append(ToolCall(str(self.count), name, arguments, (), output, "error" in result))
        return result

    def think(self, text: str) -> None:
        if self.calls:
            self.close_step()
        self.thoughts.append(text)

    def close_step(self) -> None:
        if self.thoughts or self.calls:
            self.session.record_step("\n\n".join(self.thoughts), self.calls)
        self.thoughts, self.calls = [], []
