"""The offline reasoner: the narrowest defence that fits the evidence."""

import math
from collections import Counter
from collections.abc import Iterator

from redhand.sentinel.reasoners.seam import Json, Toolbox

Step = tuple[str, Json]

_HEADROOM = 2  # A crowd is still growing when it is first seen.
_HUMAN_RATE = 2  # Requests a second, for one path.
_OUTCOMES = {
    "applied": "applied",
    "pending": "waiting for a person",
    "proposed": "proposed",
    "recorded": "recorded only",
    "observed": "not applied, as Sentinel only observes",
}


class Playbook:
    name = "playbook"

    async def reason(self, alert: Json, tools: Toolbox) -> str:
        analysis = await tools.call("analyze_attack_pattern", {})
        health = await tools.call("get_service_health", {})
        attacks = _relevant(analysis.get("attacks", []), alert.get("attack"))
        if not attacks:
            return await _hand_over(tools, "The guard's traffic shows no attack behind this alert.")
        steps = [step for attack in attacks for step in _steps(attack, health)]
        findings = " ".join(attack["summary"] for attack in attacks)
        if not steps and not any(attack["active"] for attack in attacks):
            tools.think(f"{findings} That has stopped or is being refused: nothing more is needed.")
            return f"{findings} It has stopped or is being refused already."
        if not steps:
            return await _hand_over(tools, f"{findings} No defence fits without harming users.")
        tools.think(" ".join([findings, *dict.fromkeys(step[1]["reason"] for step in steps)]))
        results = [await tools.call(name, arguments) for name, arguments in steps]
        await tools.call("collect_forensic_logs", {"limit": 20, "suspects_only": True})
        outcomes = Counter(_OUTCOMES.get(result.get("status", ""), "failed") for result in results)
        done = "; ".join(result["action"] for result in results[:3] if "action" in result)
        more = f" and {len(results) - 3} more" if len(results) > 3 else ""
        tally = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items())
        return f"{findings} {done}{more} ({tally})."


def _relevant(attacks: list[Json], named: str | None) -> list[Json]:
    """The attack that the alert names, or else any that is under way, or else any at all."""
    matching = [attack for attack in attacks if attack["type"] == named]
    active = [attack for attack in attacks if attack["active"]]
    return matching or active or ([] if named else attacks)


async def _hand_over(tools: Toolbox, reason: str) -> str:
    tools.think(reason)
    await tools.call("escalate_to_humans", {"reason": reason})
    return f"{reason} Handed over to a person."


def _steps(attack: Json, health: Json) -> Iterator[Step]:
    # An attack that has stopped by itself is left alone; one that was only just seen is not.
    if not attack["active"] and attack["seconds_ago"] > 30:
        return
    confidence = round(min(0.99, 0.5 + attack["risk"] / 20), 2)
    for name, arguments in _defences(attack, health):
        yield name, arguments | {"confidence": confidence}


def _defences(attack: Json, health: Json) -> Iterator[Step]:
    # A crowd at the edge of the alarm dips below it while the service still fails.
    if attack["pattern"] == "crowd" and (
        attack["active"] or health["load"]["status"] == "overloaded"
    ):
        served = max(1 - health["load"]["failing_share"], 0.1)
        wanted = min(math.ceil(health["replicas"] * _HEADROOM / served), health["max_replicas"])
        if wanted > health["replicas"]:
            reason = "These are customers, so add capacity and block nobody."
            yield "scale_service", {"replicas": wanted, "reason": reason}
    filtered = attack["type"] == "sql_injection"
    if filtered and not health["waf_active"]:
        yield "activate_waf", {"reason": "The filter refuses injection from any address."}
    for account in attack["accounts"]:
        if not account["defended"]:
            reason = "Protecting the account stops guesses from any address and lets its owner in."
            yield "protect_account", {"username": account["username"], "reason": reason}
    for suspect in attack["suspects"]:
        # Where the filter stops the attack, a block that could hit others is not worth asking for.
        if not suspect["defended"] and not (
            filtered and (suspect["shared"] or suspect["protected"])
        ):
            yield _against(suspect)


def _against(suspect: Json) -> Step:
    arguments = {"ip_address": suspect["ip_address"], "reason": "Block the source."}
    if suspect["shared"] and len(suspect["user_agents"]) == 1:
        reason = "Ordinary users share the address, so block only the attacker's user agent."
        arguments |= {"user_agent": suspect["user_agents"][0], "reason": reason}
        if path := suspect.get("only_path"):
            reason = (
                "A person at this address browses with that user agent, so limit only the path."
            )
            limit = {"path": path, "requests_per_second": _HUMAN_RATE, "reason": reason}
            return "rate_limit_requests", arguments | limit
    return "block_ip_address", arguments
