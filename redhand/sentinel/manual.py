"""A person's own blocks and unblocks, which need no evidence and do not pass the gate.

Those made while the server is stopped reach its store at the next start.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from redhand.errors import RedhandError
from redhand.sentinel import folder
from redhand.sentinel.addresses import parse_network
from redhand.sentinel.audit import spool
from redhand.sentinel.audit.store import row_of
from redhand.sentinel.guard.defences import read_defences, write_defences
from redhand.sentinel.logs.deny import DenyFile, deny_lines
from redhand.sentinel.records import (
    EVERYONE,
    Action,
    ActionStatus,
    Defence,
    DefenceKind,
    Entry,
    Record,
    plain,
)
from redhand.sentinel.response.actions import LIFTED_S, OPERATOR, RESET, NotPossible

DEFAULT_BLOCK_S = 24 * 3600


def block_action(target: str, duration_s: float, reason: str) -> Action:
    block = Defence(kind=DefenceKind.BLOCK, target=target, duration_s=duration_s)
    action = Action(
        tool="block_ip_address",
        arguments=plain({"ip_address": target, "duration_seconds": duration_s, "reason": reason}),
        actor=OPERATOR,
        description=block.describe(),
        defence=block,
    )
    block.id = action.id
    return action


def to_lift(target: str, defences: Iterable[Defence]) -> list[Defence]:
    """The blocks and limits on `target`, or on addresses inside it."""
    network, inside = parse_network(target), []
    for defence in defences:
        if not defence.by_address or defence.target == EVERYONE:
            continue
        named = parse_network(defence.target)
        if named.overlaps(network) and named.prefixlen >= network.prefixlen:
            inside.append(defence)
        elif named.overlaps(network) and defence.kind is DefenceKind.BLOCK:
            raise NotPossible(f"{target} is inside the blocked range {named}. Unblock that first.")
    return inside


def block_stopped(data: Path, target: str, duration_s: float, reason: str) -> Action:
    action = block_action(target, duration_s, reason)
    block = action.defence
    assert block
    block.since, block.expires_at = time.time(), time.time() + duration_s
    action.status = ActionStatus.APPLIED
    with _changing(data) as (defences, records):
        defences[:] = [*(other for other in defences if other.scope != block.scope), block]
        when = "" if DenyFile.last_used(data) else ", once Sentinel starts"
        action.message = f"In force for {duration_s:g} s{when}."
        records.append(action)
    return action


def unblock_stopped(data: Path, target: str) -> list[str]:
    with _changing(data) as (defences, records):
        try:
            lifted = to_lift(target, defences)
        except NotPossible as error:
            raise RedhandError(str(error)) from error
        for defence in lifted:
            defences.remove(defence)
            records += [_undone(defence, OPERATOR), _overruling(defence)]
    return [defence.describe() for defence in lifted]


def reset_stopped(data: Path) -> list[str]:
    with _changing(data) as (defences, records):
        lifted, defences[:] = defences[:], []
        records += [_undone(defence, RESET) for defence in lifted]
    return [defence.describe() for defence in lifted]


@contextmanager
def _changing(data: Path) -> Iterator[tuple[list[Defence], list[Record]]]:
    """Gives the stored defences to edit, and a list for the records that tell of it."""
    with folder.locked(data), closing(spool.Spool(data / spool.FILE_NAME)) as waiting:
        deny_file = DenyFile.last_used(data)
        defences = read_defences(data)
        records: list[Record] = []
        yield defences, records
        write_defences(data, defences)
        for record in records:
            waiting.append(row_of(record))
        if deny_file:  # nginx goes on enforcing it while Sentinel is stopped.
            deny_file.apply(deny_lines(defences, deny_file.spared))


def _undone(defence: Defence, by: str) -> Entry:
    return Entry(
        incident_id=defence.incident_id,
        kind="undo",
        actor=by,
        text=f"Undone: {defence.describe()}",
        detail={"action_id": defence.id},
    )


def _overruling(defence: Defence) -> Action:
    """The record that keeps a lifted defence from coming back by itself."""
    return Action(
        incident_id=defence.incident_id,
        tool="unblock_ip_address",
        actor=OPERATOR,
        description=defence.describe(),
        status=ActionStatus.REVERTED,
        decided_by=OPERATOR,
        overrules_until=max(defence.expires_at, time.time() + LIFTED_S),
        defence=defence,
        message="Undone.",
    )
