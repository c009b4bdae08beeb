"""The offline reasoner: the narrowest defence that fits the evidence."""

import math
from collections import Counter
from collections.abc import Iterator

from redhand.sentinel.reasoners.seam import Json, Toolbox

Step = tuple[str, Json]

_HEADROOM = 2  # A crowd is still growing when it is first seen.
_HUMAN_RATE = 2  # Requests a second, for one path.
_TRICKLE = 0.1  # Requests a second, for an attacker who cannot be blocked.
_HEAVY_LIMIT_S = 120  # A client with real work to do soon gets another chance.
_BLOCK = "Block the source."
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
            return await _hand_over(tools, "The traffic shows no attack that explains this alert.")
        blocks_only = analysis.get("blocks_only", False)
        steps = [step for attack in attacks for step in _steps(attack, health, blocks_only)]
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


def _steps(attack: Json, health: Json, blocks_only: bool) -> Iterator[Step]:
    # An attack that has stopped by itself is left alone; one that was only just seen is not.
    if not attack["active"] and attack["seconds_ago"] > 30:
        return
    confidence = round(min(0.99, 0.5 + attack["risk"] / 20), 2)
    for name, arguments in _defences(attack, health, blocks_only):
        yield name, arguments | {"confidence": confidence}


def _defences(attack: Json, health: Json, blocks_only: bool) -> Iterator[Step]:
    # A crowd at the edge of the alarm dips below it while the service still fails.
    if attack["pattern"] == "crowd" and (
        attack["active"] or health["load"]["status"] == "overloaded"
    ):
        served = max(1 - health["load"]["failing_share"], 0.1)
        wanted = min(math.ceil(health["replicas"] * _HEADROOM / served), health["max_replicas"])
        if wanted > health["replicas"]:
            reason = "These are customers, so add capacity and block nobody."
            yield "scale_service", {"replicas": wanted, "reason": reason}
    suspects = [suspect for suspect in attack["suspects"] if not suspect["defended"]]
    if blocks_only:
        for suspect in suspects:
            yield "block_ip_address", {"ip_address": suspect["ip_address"], "reason": _BLOCK}
        return
    if attack["type"] == "sql_injection":
        if not health["waf_active"]:
            yield "activate_waf", {"reason": "The filter refuses injection from any address."}
        # The filter stops the attack, so a block that could hit others is not worth asking for.
        suspects = [
            s for s in suspects if s.get("blockable") and not (s["shared"] or s["protected"])
        ]
    for account in attack["accounts"]:
        if not account["defended"]:
            reason = "Protecting the account stops guesses from any address and lets its owner in."
            yield "protect_account", {"username": account["username"], "reason": reason}
    for suspect in suspects:
        yield from _against(suspect)


def _against(suspect: Json) -> Iterator[Step]:
    target: Json = {"ip_address": suspect["ip_address"]}
    rate = suspect.get("slow_to")

    def limit(rate: float, reason: str, **narrowing: object) -> Step:
        is_heavy = suspect.get("slow_to") and not suspect["repeats"]
        term = {"duration_seconds": _HEAVY_LIMIT_S} if is_heavy else {}
        arguments = {"requests_per_second": rate, "reason": reason, **term, **narrowing}
        return "rate_limit_requests", target | arguments

    if claims := suspect.get("forwarded_for"):
        reason = "The address is a proxy, so limit only the client behind it."
        yield from (limit(rate or _TRICKLE, reason, forwarded_for=claim) for claim in claims)
        return
    if suspect.get("cross_site"):
        reason = "Another site's page may be using a visitor's browser, so limit only its requests."
        yield limit(rate or _TRICKLE, reason, cross_site=True)
        return
    if paths := [path for path in suspect.get("exact_paths", ()) if path.startswith("/")]:
        reason = "The address may be a proxy, so limit only the paths under attack."
        if len(suspect["user_agents"]) == 1:
            target["user_agent"] = suspect["user_agents"][0]
        yield from (limit(rate or _TRICKLE, reason, path=path, exact_path=True) for path in paths)
        return
    reason = "Rate-limit the source first, and tell it when to try again." if rate else _BLOCK
    if suspect["shared"] and len(suspect["user_agents"]) == 1:
        target["user_agent"] = suspect["user_agents"][0]
        reason += " Ordinary users share the address, so name the attacker's user agent."
        if path := suspect.get("only_path"):
            reason = (
                "A person at this address browses with that user agent, so limit only the path."
            )
            yield limit(min(rate or _HUMAN_RATE, _HUMAN_RATE), reason, path=path)
            return
    yield limit(rate, reason) if rate else ("block_ip_address", target | {"reason": reason})
