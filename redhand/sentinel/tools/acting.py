"""The eight tools that change something. Each puts an action before the gate."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from redhand.sentinel.guard.defences import Defences
from redhand.sentinel.guard.logins import account_of
from redhand.sentinel.logs.deny import can_deny
from redhand.sentinel.records import EVERYONE, Action, ActionStatus, Defence, DefenceKind
from redhand.sentinel.response.actions import OPERATOR, Actions, NotPossible
from redhand.sentinel.response.gate import Gate
from redhand.sentinel.response.scaling import Scaler
from redhand.sentinel.tools.arguments import Confidence, Duration, Reason, Target, UserAgent
from redhand.sentinel.tools.server import Outcome, current_call

DEFAULT_DURATION_S = 600

_ONLY_ADDRESSES = "Nothing changed: a deny file can only block whole addresses."


@dataclass
class ActingTools:
    actions: Actions
    gate: Gate
    defences: Defences
    scaler: Scaler
    filter_unavailable: str | None
    inline: bool  # False where a deny file is the only defence.

    def register_effects(self) -> None:
        self.actions.effects |= {
            "block_ip_address": self._record_only,
            "rate_limit_requests": self._record_only,
            "protect_account": self._record_only,
            "activate_waf": self._record_only,
            "scale_service": self._scale,
            "unblock_ip_address": self._undo,
            "revert_action": self._undo,
        }

    async def block_ip_address(
        self,
        ip_address: Target,
        confidence: Confidence,
        reason: Reason = "",
        duration_seconds: Duration = DEFAULT_DURATION_S,
        user_agent: UserAgent = None,
    ) -> Outcome:
        """Refuse every request from an address, with 403."""
        block = Defence(
            kind=DefenceKind.BLOCK,
            target=ip_address,
            user_agent=user_agent,
            duration_s=duration_seconds,
        )
        return await self._defend(block, confidence)

    async def rate_limit_requests(
        self,
        requests_per_second: Annotated[float, Field(ge=0.01, le=100_000)],
        confidence: Confidence,
        ip_address: Target | None = None,
        path: Annotated[str | None, Field(pattern="^/", max_length=200)] = None,
        reason: Reason = "",
        duration_seconds: Duration = DEFAULT_DURATION_S,
        user_agent: UserAgent = None,
        cross_site: bool = False,
        forwarded_for: Target | None = None,
        exact_path: bool = False,
    ) -> Outcome:
        """Answer 429 to a client above a rate.

        With no address, each client gets that allowance. `path` limits only that path and, unless
        `exact_path` is set, the paths below it. `cross_site` limits only the requests that another
        site's page may have caused, and `forwarded_for` only those that the address, a proxy,
        forwards for that client.
        """
        limit = Defence(
            kind=DefenceKind.RATE_LIMIT,
            target=ip_address or EVERYONE,
            user_agent=user_agent,
            path=path,
            exact_path=exact_path,
            cross_site=cross_site,
            forwarded_for=forwarded_for,
            rate=requests_per_second,
            duration_s=duration_seconds,
        )
        return await self._defend(limit, confidence)

    async def activate_waf(
        self, confidence: Confidence, reason: Reason = "", duration_seconds: Duration = 3600
    ) -> Outcome:
        """Refuse requests that carry SQL injection, from any address, with 403."""
        waf = Defence(kind=DefenceKind.WAF, duration_s=duration_seconds)
        return await self._defend(waf, confidence)

    async def protect_account(
        self,
        username: Annotated[str, Field(pattern=r"\S", max_length=200)],
        confidence: Confidence,
        reason: Reason = "",
        duration_seconds: Duration = DEFAULT_DURATION_S,
    ) -> Outcome:
        """Stop password guessing at one account from any address. Its owner can still log in."""
        protection = Defence(
            kind=DefenceKind.ACCOUNT, target=account_of(username), duration_s=duration_seconds
        )
        return await self._defend(protection, confidence)

    async def scale_service(
        self,
        replicas: Annotated[int, Field(ge=1, le=1000)],
        confidence: Confidence,
        reason: Reason = "",
    ) -> Outcome:
        """Set the number of replicas. This answers a crowd of real users, not an attack."""
        action = current_call.get().action(f"Scale the service to {replicas} replicas")
        action.arguments["replicas"] = replicas
        holds = [
            *self.gate.on_confidence(confidence),
            *self.gate.on_scale(replicas, self.scaler.replicas),
        ]
        return await self._submit(action, holds)

    async def unblock_ip_address(self, ip_address: Target, reason: Reason = "") -> Outcome:
        """Lift the blocks and rate limits on an address."""
        ids = [d.id for d in self.defences.active() if d.by_address and d.target == ip_address]
        if not ids:
            raise ToolError(f"No defence names {ip_address}. get_service_health lists them.")
        return await self._submit_undo(
            f"Unblock {ip_address}", [await self.actions.get(i) for i in ids]
        )

    async def revert_action(
        self, action_id: Annotated[str, Field(max_length=64)], reason: Reason = ""
    ) -> Outcome:
        """Undo an applied action: lift a defence, or scale back."""
        try:
            earlier = await self.actions.get(action_id)
            self.actions.require_undoable(earlier)
        except NotPossible as error:
            raise ToolError(str(error)) from error
        return await self._submit_undo(f"Undo: {earlier.description}", [earlier])

    async def escalate_to_humans(self, reason: Annotated[Reason, Field(min_length=1)]) -> Outcome:
        """Hand the incident to a person, when you are unsure or no tool fits."""
        return await self._submit(current_call.get().action("Review the incident"), [reason])

    async def _defend(self, defence: Defence, confidence: float) -> Outcome:
        lacks_filter = defence.kind is DefenceKind.WAF and self.filter_unavailable
        if lacks_filter or not (self.inline or can_deny(defence)):
            return await self._submit(current_call.get().action(defence.describe()), [])
        action = current_call.get().action(defence.describe(), defence=defence)
        defence.id, defence.incident_id = action.id, action.incident_id
        holds = [*self.gate.on_confidence(confidence), *self.gate.on_defence(defence)]
        return await self._submit(action, holds)

    async def _submit_undo(self, description: str, earlier: list[Action]) -> Outcome:
        call = current_call.get()
        action = call.action(description, undoes=[old.id for old in earlier])
        # Planted text could ask for an unblock, so an agent takes back only its own latest work.
        is_own = all(
            (old.actor, old.incident_id, old.decided_by) == (call.actor, call.incident_id, None)
            for old in earlier
        )
        holds = (
            []
            if is_own or call.actor == OPERATOR
            else ["It undoes an earlier action, or one that someone else took."]
        )
        if call.actor != OPERATOR:
            holds += [
                hold for old in earlier if old.defence for hold in self.gate.on_lift(old.defence)
            ]
        return await self._submit(action, holds)

    async def _submit(self, action: Action, holds: Iterable[str]) -> Outcome:
        try:
            return Outcome.of(await self.actions.submit(action, holds))
        except NotPossible as error:
            raise ToolError(str(error)) from error

    async def _undo(self, action: Action) -> None:
        for action_id in action.undoes:
            await self.actions.revert(action_id, action.decided_by or action.actor)
        action.status, action.message = ActionStatus.APPLIED, "Done."

    async def _scale(self, action: Action) -> None:
        if self.scaler.set_replicas is None:
            action.status = ActionStatus.RECORDED
            action.message = "Nothing was scaled: no scale command is configured."
            return
        before = self.scaler.replicas
        await self.scaler.scale(action.arguments["replicas"])
        action.previous_replicas = before
        action.status, action.message = ActionStatus.APPLIED, f"Scaled from {before} replicas."

    async def _record_only(self, action: Action) -> None:
        action.status = ActionStatus.RECORDED
        action.message = (self.filter_unavailable or "") if self.inline else _ONLY_ADDRESSES
