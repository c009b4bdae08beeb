"""Routes for operators: read the state and the audit trail, decide, and undo."""

import time
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import BaseModel

from redhand import __version__
from redhand.sentinel import manual
from redhand.sentinel.anomaly.analysis import Load, measure_load
from redhand.sentinel.anomaly.engine import Second
from redhand.sentinel.api.current import Current
from redhand.sentinel.records import Action, Attack, Defence, Entry, Incident
from redhand.sentinel.tools.arguments import Duration, Reason, Target
from redhand.sentinel.tools.server import MODE_KEY

Limit = Annotated[int, Query(ge=1, le=10_000)]

router = APIRouter()


class DefenceInForce(Defence):
    description: str
    refused: int


class Status(BaseModel):
    now: float
    upstream: str
    guard_url: str  # Empty, like `upstream`, where Sentinel reads a log.
    route: str
    reasoner: str | None
    store: str
    observe: bool
    demo: bool
    risk: float
    risks: dict[Attack, float]
    load: Load
    replicas: int
    scaling: Action | None  # The last scaling that can be undone.
    defences: list[DefenceInForce]
    approvals: list[Action]
    warnings: list[str]


class Unblock(BaseModel, extra="forbid"):
    address: Target


class Block(Unblock):
    duration_seconds: Duration = manual.DEFAULT_BLOCK_S
    reason: Reason = ""


class IncidentDetail(Incident):
    actions: list[Action]
    timeline: list[Entry]


@router.get("/health", tags=["State"])
async def health(stack: Current) -> dict[str, str]:
    """Whether Sentinel is up. It is `degraded`, but still protects, if its store is down."""
    return {"status": "degraded" if stack.trail.outage else "ok", "version": __version__}


@router.get("/metrics", tags=["State"], response_class=Response)
async def metrics(stack: Current) -> Response:
    """Metrics for Prometheus."""
    return Response(stack.telemetry.exposition(), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.get("/api/v1/status", tags=["State"])
async def status(stack: Current) -> Status:
    """Risk, load, defences, approvals and warnings."""
    return Status(
        now=time.time(),
        upstream=stack.settings.upstream,
        guard_url=stack.guard_url,
        route=stack.route,
        reasoner=stack.reasoner.name if stack.reasoner else None,
        store=stack.trail.store.name,
        observe=stack.settings.observe,
        demo=stack.play_attack is not None,
        risk=stack.engine.risk,
        risks={attack: finding.risk for attack, finding in stack.engine.findings.items()},
        load=measure_load(stack.engine),
        replicas=stack.scaler.replicas,
        scaling=stack.actions.last_scaling(),
        defences=await list_defences(stack),
        approvals=stack.actions.pending(),
        warnings=stack.warnings(),
    )


@router.get("/api/v1/traffic", tags=["State"])
async def traffic(stack: Current) -> list[Second]:
    """Requests and risk for each of the last 300 seconds."""
    return list(stack.engine.history)


@router.get("/mcp/tools", tags=["State"])
async def list_tools(stack: Current) -> dict[str, list[dict[str, Any]]]:
    """The tools that POST /mcp serves, each marked real or audit-only."""
    return {
        "tools": [
            tool.model_dump(include={"name", "description", "input_schema"})
            | {"mode": (tool.meta or {})[MODE_KEY]}
            for tool in await stack.tools.list_tools()
        ]
    }


@router.get("/api/v1/incidents", tags=["Audit"])
async def list_incidents(stack: Current, limit: Limit = 50) -> list[Incident]:
    """Incidents, newest first."""
    return await stack.trail.find(Incident, limit)


@router.get("/api/v1/incidents/{incident_id}", tags=["Audit"])
async def read_incident(incident_id: str, stack: Current) -> IncidentDetail:
    """One incident with its actions and its timeline of reasoning, tool calls and approvals."""
    incident = await stack.incidents.get(incident_id)
    if incident is None:
        raise HTTPException(404, "There is no such incident.")
    actions = await stack.trail.find(Action, 10_000, incident_id=incident_id)
    timeline = await stack.trail.find(Entry, 10_000, incident_id=incident_id)
    return IncidentDetail(**dict(incident), actions=actions[::-1], timeline=timeline[::-1])


@router.get("/api/v1/audit", tags=["Audit"])
async def list_entries(stack: Current, limit: Limit = 200) -> list[Entry]:
    """All audit trail entries, newest first."""
    return await stack.trail.find(Entry, limit)


@router.get("/api/v1/actions", tags=["Audit"])
async def list_actions(stack: Current, limit: Limit = 200) -> list[Action]:
    """Actions, newest first."""
    return await stack.trail.find(Action, limit)


@router.get("/api/v1/approvals", tags=["Decisions"])
async def list_approvals(stack: Current) -> list[Action]:
    """The actions that wait for a person."""
    return stack.actions.pending()


@router.post("/api/v1/approvals/{action_id}/approve", tags=["Decisions"])
async def approve(action_id: str, stack: Current) -> Action:
    """Carry out a waiting action, or take over an escalation."""
    return await stack.actions.approve(action_id)


@router.post("/api/v1/approvals/{action_id}/reject", tags=["Decisions"])
async def reject(action_id: str, stack: Current) -> Action:
    """Reject a waiting action."""
    return await stack.actions.reject(action_id)


@router.get("/api/v1/defences", tags=["Decisions"])
async def list_defences(stack: Current) -> list[DefenceInForce]:
    """The defences in force. Each has the id of its action."""
    return [
        DefenceInForce(**dict(d), description=d.describe(), refused=stack.defences.refusals(d))
        for d in stack.defences.active()
    ]


@router.post("/api/v1/actions/{action_id}/undo", tags=["Decisions"])
async def undo(action_id: str, stack: Current) -> Action:
    """Lift a defence, or scale back."""
    action = await stack.actions.revert(action_id)
    await stack.enforce()
    return action


@router.post("/api/v1/block", tags=["Decisions"])
async def block(request: Block, stack: Current) -> Action:
    """Block an address or a range. A range excludes the protected addresses inside it."""
    wanted = manual.block_action(request.address, request.duration_seconds, request.reason)
    action = await stack.actions.submit(wanted, [])
    await stack.enforce()
    return action


@router.post("/api/v1/unblock", tags=["Decisions"])
async def unblock(request: Unblock, stack: Current) -> list[Action]:
    """Lift the blocks and rate limits on an address, or inside a range. Returns what was lifted."""
    defences = manual.to_lift(request.address, stack.defences.active())
    lifted = [await stack.actions.revert(defence.id) for defence in defences]
    await stack.enforce()
    return lifted


@router.post("/api/v1/reset", tags=["Decisions"])
async def reset(stack: Current) -> list[Action]:
    """Lift every defence and reject every waiting action. Returns what was lifted."""
    stack.engine.forget_alarms()
    lifted = await stack.actions.reset()
    await stack.enforce()
    return lifted
