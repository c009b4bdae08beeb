"""The agent that runs on Vertex AI Agent Engine. It proposes, and never acts."""

import asyncio
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field

from opentelemetry.trace import NoOpTracer, Tracer

from redhand.sentinel.reasoners.choice import choose_reasoner
from redhand.sentinel.reasoners.responder import reason_or_fall_back, spec_of
from redhand.sentinel.reasoners.seam import Json, Reasoner, ToolSpec


class SentinelAgent:
    """With a project it reasons with Gemini on Vertex AI; without, as GEMINI_BACKEND says."""

    def __init__(
        self, model: str | None = None, project: str | None = None, location: str | None = None
    ) -> None:
        chosen = {
            "GEMINI_MODEL": model,
            "GOOGLE_CLOUD_PROJECT": project,
            "VERTEX_LOCATION": location,
        }
        self._chosen = {name: value for name, value in chosen.items() if value}
        self._reasoner: Reasoner | None = None

    def set_up(self) -> None:
        self._reasoner = self._choose()

    def query(self, *, incident: Json | str) -> Json:
        """Propose tool calls for an alert.

        `incident["evidence"]` holds the results of read-only tools by name, and `incident["tools"]`
        describes the tools if they are not the built-in ones. The answer has `proposals` (each a
        `tool` and its `arguments`), `reasoning`, `summary`, `reasoner` and `fallback`.
        """
        alert = {"title": incident} if isinstance(incident, str) else dict(incident)
        with ThreadPoolExecutor(1) as thread:  # The caller may have an event loop running.
            return thread.submit(asyncio.run, self._propose(alert)).result()

    def _choose(self) -> Reasoner:
        environ = {**os.environ, **self._chosen}
        if (
            "GOOGLE_CLOUD_PROJECT" in self._chosen
            or environ.get("GEMINI_BACKEND") == "agent_builder"
        ):
            environ["GEMINI_BACKEND"] = "vertex"
        return choose_reasoner(environ)

    async def _propose(self, alert: Json) -> Json:
        specs = [ToolSpec(**spec) for spec in alert.pop("tools", ())]
        if not specs:
            from redhand.sentinel.tools.catalogue import describe_tools

            specs = [spec_of(tool) for tool in await describe_tools()]
        tools = _Proposals(specs, alert.pop("evidence", {}))
        conclusion = await reason_or_fall_back(self._reasoner or self._choose(), alert, tools)
        return asdict(conclusion) | {"reasoning": tools.reasoning, "proposals": tools.proposals}


@dataclass
class _Proposals:
    specs: Sequence[ToolSpec]
    evidence: dict[str, Json]
    tracer: Tracer = field(default_factory=NoOpTracer)
    reasoning: list[str] = field(default_factory=list)
    proposals: list[Json] = field(default_factory=list)

    async def call(self, name: str, arguments: Json) -> Json:
        if any(spec.name == name and spec.read_only for spec in self.specs):
            return self.evidence.get(
                name, {"error": "This evidence did not come with the incident."}
            )
        self.proposals.append({"tool": name, "arguments": arguments})
        return {"status": "proposed", "action": name, "message": "The gate will decide."}

    def think(self, text: str) -> None:
        self.reasoning.append(text)
