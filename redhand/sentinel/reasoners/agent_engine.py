"""Hand each incident to a deployed `SentinelAgent`, and put its proposals before the gate."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any

from pydantic import BaseModel, Field

from redhand.sentinel.reasoners.google_settings import credentials_of, needed, project_of
from redhand.sentinel.reasoners.seam import Json, ModelDown, Toolbox, explain

DEFAULT_LOCATION = "us-central1"

_DEADLINE_S = 25


class _Proposal(BaseModel):
    tool: str
    arguments: Json = {}


class _Reply(BaseModel):
    summary: str = ""
    reasoning: list[str] = Field([], max_length=100)
    proposals: list[_Proposal] = Field(max_length=500)
    fallback: str = ""


@dataclass(frozen=True)
class RemoteAgent:
    """The agent cannot call back, so it is sent the tools' descriptions and the evidence."""

    query: Callable[..., object]  # Blocking, as `SentinelAgent.query`.
    name: str = "agent_builder"
    deadline_s: float = _DEADLINE_S

    async def reason(self, alert: Json, tools: Toolbox) -> str:
        evidence = {
            spec.name: await tools.call(spec.name, {})
            for spec in tools.specs
            if spec.read_only and not spec.input_schema.get("required")
        }
        incident = alert | {"evidence": evidence, "tools": [asdict(spec) for spec in tools.specs]}
        attributes = {"gen_ai.operation.name": "invoke_agent"}
        with tools.tracer.start_as_current_span("invoke_agent sentinel", attributes=attributes):
            try:
                asking = asyncio.to_thread(self.query, incident=incident)
                reply = _Reply.model_validate(await asyncio.wait_for(asking, self.deadline_s))
            except Exception as error:
                raise ModelDown(explain(error)) from error
        if reply.fallback:
            raise ModelDown(reply.fallback)
        for thought in reply.reasoning:
            tools.think(thought)
        for proposal in reply.proposals:
            await tools.call(proposal.tool, proposal.arguments)
        return reply.summary


def runtimes(environ: Mapping[str, str], timeout_s: float) -> Any:
    import agentplatform

    client = agentplatform.Client(
        project=project_of(environ),
        location=environ.get("VERTEX_LOCATION") or DEFAULT_LOCATION,
        credentials=credentials_of(environ),
        http_options={
            "base_url": environ.get("GOOGLE_VERTEX_BASE_URL"),
            "timeout": round(timeout_s * 1000),
        },
    )
    return client.runtimes


def deployed_agent(environ: Mapping[str, str]) -> RemoteAgent:
    name = needed(
        environ, "SENTINEL_AGENT_ENGINE", "the name that `redhand sentinel deploy` printed"
    )
    # The SDK takes seconds to import, which must not fall into the first incident.
    service = runtimes(environ, _DEADLINE_S)
    connect = cache(lambda: service.get(name=name))
    return RemoteAgent(lambda incident: connect().query(incident=incident))
