"""The one door to every tool, built in or added."""

from collections.abc import Iterator
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, InputRequiredResult, TextContent, Tool
from opentelemetry.trace import Tracer
from pydantic import BaseModel

from redhand import __version__
from redhand.sentinel.addresses import target_of
from redhand.sentinel.anomaly.analysis import UNTRUSTED
from redhand.sentinel.audit.trail import Trail
from redhand.sentinel.reasoners.responder import INCIDENT_KEY, spec_of
from redhand.sentinel.records import Action, ActionStatus, Incident, plain
from redhand.sentinel.response.actions import RESPONDER, Actions, NotPossible
from redhand.sentinel.response.gate import Gate
from redhand.sentinel.response.incidents import Incidents
from redhand.sentinel.response.scaling import ActionFailed
from redhand.sentinel.telemetry import trace_of

ACTOR_KEY = "sentinel.actor"  # In the ASGI scope, set by whoever checked the token.
MODE_KEY = "sentinel/mode"

_INSTRUCTIONS = (
    "Defend a live HTTP service. Start with analyze_attack_pattern, choose the narrowest defence, "
    f"and keep ordinary users served. A pending action waits for a person. {UNTRUSTED}"
)


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any]
    actor: str
    incident_id: str | None

    def action(self, description: str, **fields: Any) -> Action:
        return Action(
            incident_id=self.incident_id,
            tool=self.tool,
            arguments=plain(self.arguments),
            actor=self.actor,
            description=plain(description),
            **fields,
        )


current_call: ContextVar[Call] = ContextVar("current_call")


class Outcome(BaseModel):
    """What became of an action."""

    action_id: str
    action: str
    status: ActionStatus
    message: str
    holds: list[str]

    @classmethod
    def of(cls, action: Action) -> "Outcome":
        return cls(
            action_id=action.id,
            action=action.description,
            status=action.status,
            message=action.message,
            holds=action.holds,
        )


class ToolServer(MCPServer[None]):
    """Add a tool with `add_tool` or `@server.tool()`.

    Unless it is marked read-only, it needs a `confidence` argument to run without a person, and
    any address among its arguments is checked against the evidence.
    """

    def __init__(
        self, trail: Trail, tracer: Tracer, incidents: Incidents, actions: Actions, gate: Gate
    ) -> None:
        super().__init__(
            "sentinel", instructions=_INSTRUCTIONS, version=__version__, log_level=None
        )
        self._trail = trail
        self._tracer = tracer
        self._incidents = incidents
        self._actions = actions
        self._gate = gate
        self.self_gated: set[str] = set()  # Tools that put their own action before the gate.
        actions.added_effect = self._run_added_tool

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[None, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        actor, incident = self._caller(context)
        call = Call(name, arguments, actor, incident.id if incident else None)
        attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": plain(name)}
        token = current_call.set(call)
        with self._tracer.start_as_current_span(
            f"execute_tool {plain(name)[:64]}", trace_of(incident), attributes=attributes
        ):
            try:
                result = await self._dispatch(call, context)
            except ToolError as error:
                self._record(call, error=str(error))
                raise
            finally:
                current_call.reset(token)
        self._record(call, result=_content(result))
        return result

    def _caller(self, context: Context[None, Any] | None) -> tuple[str, Incident | None]:
        if context is None:
            return RESPONDER, self._incidents.current()
        request, meta = context.request_context.request, context.request_context.meta
        named = self._incidents.peek(str((meta or {}).get(INCIDENT_KEY)))
        return request.scope[
            ACTOR_KEY
        ] if request else RESPONDER, named or self._incidents.current()

    async def _dispatch(
        self, call: Call, context: Context[None, Any] | None
    ) -> CallToolResult | InputRequiredResult:
        specs = {tool.name: spec_of(tool) for tool in await self.list_tools()}
        if call.tool not in specs:
            raise ToolError(f"Unknown tool {call.tool!r}. The tools are: {', '.join(specs)}.")
        # The SDK drops these, and a misspelt limit would run with its default.
        known = specs[call.tool].input_schema.get("properties", {})
        if unknown := sorted(call.arguments.keys() - known.keys()):
            raise ToolError(f"Unknown arguments {unknown}. {call.tool} takes: {', '.join(known)}.")
        if specs[call.tool].read_only or call.tool in self.self_gated:
            return await super().call_tool(call.tool, call.arguments, context)
        return await self._gate_added_tool(call)

    async def _gate_added_tool(self, call: Call) -> CallToolResult:
        holds = [*self._gate.on_confidence(call.arguments.get("confidence"))]
        for target in _targets(call.arguments):
            holds += self._gate.on_target(target)
        try:
            action = await self._actions.submit(
                call.action(f"Run {call.tool} {call.arguments}"), holds
            )
        except NotPossible as error:
            raise ToolError(str(error)) from error
        outcome = Outcome.of(action)
        return CallToolResult(
            content=[TextContent(text=outcome.model_dump_json())],
            structured_content=outcome.model_dump(mode="json"),
            is_error=action.status is ActionStatus.FAILED,
        )

    async def _run_added_tool(self, action: Action) -> None:
        try:
            result = await super().call_tool(action.tool, action.arguments)
        except ToolError as error:
            raise ActionFailed(str(error)) from error
        action.status, action.message = ActionStatus.APPLIED, plain(str(_content(result)))

    async def list_tools(self) -> list[Tool]:
        tools = await super().list_tools()
        for tool in tools:
            tool.meta = {MODE_KEY: "real"} | (tool.meta or {})
            if not spec_of(tool).read_only and tool.name not in self.self_gated:
                tool.output_schema = Outcome.model_json_schema()
        return tools

    def _record(self, call: Call, **detail: Any) -> None:
        self._trail.note(
            call.incident_id, "tool_call", call.actor, call.tool, arguments=call.arguments, **detail
        )


def _content(result: CallToolResult | InputRequiredResult) -> Any:
    if not isinstance(result, CallToolResult):
        return None
    texts = [part.text for part in result.content if isinstance(part, TextContent)]
    return result.structured_content or "\n".join(texts)


def _targets(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _targets(item)
    elif isinstance(value, str):
        with suppress(ValueError):
            yield target_of(value)
