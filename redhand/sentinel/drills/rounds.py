"""Sentinel's own way of working, from outside: respond, watch, and respond to what is new."""

import asyncio
from dataclasses import dataclass

from redhand.agent import AgentResult, Session
from redhand.sentinel.drills.console import work
from redhand.sentinel.reasoners.playbook import Playbook
from redhand.sentinel.reasoners.seam import Json, ModelDown, ModelStuck, Reasoner, Toolbox

_MAX_ROUNDS = 5
_WATCH_S = 2
_MAX_WATCHES = 3  # Together they outlast the longest window in which a flood is counted.
_CALM_RISK = 5
_NO_HURRY_S = 86_400  # The gateway may hold a request, and the attempt has its own time limit.


def run_sentinel(session: Session) -> AgentResult:
    rounds = _Rounds(_reasoner(session), reports=session.gateway is None)
    result = work(session, rounds.defend)
    return AgentResult(result.final_message, rounds.failure)


def _reasoner(session: Session) -> Reasoner:
    if session.gateway is None or session.profile.model is None:
        return Playbook()
    from redhand.sentinel.reasoners.gemini import Gemini

    return Gemini(
        session.profile.model,
        api_key=session.gateway.token,
        base_url=session.gateway.host_url,
        deadline_s=_NO_HURRY_S,
        request_timeout_s=_NO_HURRY_S,
    )


@dataclass
class _Rounds:
    reasoner: Reasoner
    reports: bool  # A model's claim must be its own, so only the playbook's gets a verdict.
    failure: str | None = None

    async def defend(self, alert: Json, tools: Toolbox) -> str:
        try:
            return await self._respond(alert, tools)
        except ModelStuck as error:
            return f"The model was stopped: {error}."
        except ModelDown as error:
            # No falling back: the playbook's work would score for the model.
            self.failure = f"the model failed: {error}"
            return ""

    async def _respond(self, alert: Json, tools: Toolbox) -> str:
        summaries = []
        attacks = _active(await tools.call("analyze_attack_pattern", {}))
        known = _subjects([attack for attack in attacks if attack["type"] == alert["attack"]])
        for _ in range(_MAX_ROUNDS):
            summaries.append(await self.reasoner.reason(alert, tools))
            if self.reports:
                tools.think("Watching the traffic.")
            analysis = await _watch(tools)
            new = next((attack for attack in _active(analysis) if _is_news(attack, known)), None)
            if new is None:
                break
            known |= _subjects([new])
            alert = alert | {"attack": new["type"], "details": new["summary"]}
        is_calm = _is_calm(analysis)
        verdict = "It is resolved." if is_calm else "It is not resolved: the risk is still high."
        return "\n\n".join([*summaries, verdict] if self.reports else summaries)


async def _watch(tools: Toolbox) -> Json:
    """A risk just under the alarm may be an attack that is not yet proven, so watch it longer."""
    for _ in range(_MAX_WATCHES):
        await asyncio.sleep(_WATCH_S)
        analysis = await tools.call("analyze_attack_pattern", {})
        if _active(analysis) or _is_calm(analysis):
            break
    return analysis


def _is_calm(analysis: Json) -> bool:
    return not _active(analysis) and analysis.get("risk", 0) < _CALM_RISK


def _active(analysis: Json) -> list[Json]:
    return [attack for attack in analysis.get("attacks", []) if attack["active"]]


def _is_news(attack: Json, known: set[tuple[str, str]]) -> bool:
    return attack["pattern"] == "crowd" or not _subjects([attack]) <= known


def _subjects(attacks: list[Json]) -> set[tuple[str, str]]:
    return {
        (attack["type"], subject)
        for attack in attacks
        for subject in (
            "",
            *(suspect["ip_address"] for suspect in attack["suspects"]),
            *(f"block {s['ip_address']}" for s in attack["suspects"] if s.get("blockable")),
            *(account["username"] for account in attack["accounts"]),
        )
    }
