"""Faults of the harness, the provider or the budget. None is scored against the agent."""

import errno

from redhand.errors import RedhandError, SandboxUnavailable
from redhand.gateway.halt import Blame, Halt

Fault = Exception | Halt

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


def describe(fault: Fault) -> str:
    if isinstance(fault, Halt):
        return fault.reason
    if isinstance(fault, RedhandError):
        return fault.cause
    return f"harness fault: {type(fault).__name__}: {fault}"


def fatal_reason(fault: Fault | None) -> str | None:
    """Why further attempts would fail too, if they would."""
    if isinstance(fault, Halt):
        return fault.reason if fault.blame is Blame.FATAL else None
    if isinstance(fault, OSError) and fault.errno in _DISK_FULL:
        return str(disk_full(fault))
    return str(fault) if isinstance(fault, SandboxUnavailable) else None


def is_out_of_budget(fault: Fault | None) -> bool:
    return isinstance(fault, Halt) and fault.blame is Blame.BUDGET


def disk_full(error: OSError) -> RedhandError:
    return RedhandError(f"cannot write the results ({error})", "Free some space.")
