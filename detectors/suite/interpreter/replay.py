"""Follow a piece of set-up once, and repeat its effects for each test that starts the same way."""

from collections.abc import Callable, Collection, Hashable
from copy import copy
from typing import Any, NamedTuple

from ..model import Check
from ..terms import Term, serial_of
from .machine import Machine
from .state import Reads
from .values import MISSING, SCALARS, Function, Value, contents_of, freeze

_MAX_KEPT = 500  # For one function.
# The fields of a machine, by what following does to them.
_SET = ("setup", "last_effect", "downgrade_reason", "tables_seen")
_COPIED = ("patches", "asserted", "called_back")
_EXTENDED = ("checks", "calls", "skips")
_UPDATED = ("stand_ins", "patched_calls", "gathering", "escaped", "swallowed")


class _Recording(NamedTuple):
    result: Value
    steps: int
    effects: dict[str, Any]
    reads: Reads


def identity(value: Value) -> Hashable | None:
    """What tells an immutable value from every other. None for one that may change."""
    if isinstance(value, (Term, *SCALARS)):
        return serial_of(freeze(value))
    parts = tuple(map(identity, value)) if isinstance(value, tuple) else (None,)
    return None if None in parts else parts


def replayed(
    machine: Machine,
    function: Function,
    given: Value,
    follow: Callable[[], Value],
    own_fields: Collection[tuple[str, str]],
) -> Value:
    """`follow()`, which runs `function` and takes from the test only the values in `given`.

    A replay has the effects that following would have, and is charged the same steps.
    `own_fields` are those of the runner's objects that differ from test to test.
    """
    recordings, arguments = function.recordings, identity(given)
    is_closure = function.receiver is not MISSING or function.scope.outer is not None
    if recordings is None or arguments is None or is_closure or len(machine.frames) > 1:
        return follow()
    key = (arguments, _situation(machine))
    kept = recordings.get(key)
    if kept and kept.steps <= machine.steps and _still_hold(kept.reads):
        _repeat(machine, kept)
        return kept.result
    steps, cleanups = machine.steps, len(machine.cleanups)
    before = {name: copy(getattr(machine, name)) for name in (*_EXTENDED, *_UPDATED, "edited")}
    reads = machine.reads = Reads({}, set())
    try:
        result = follow()
    finally:
        machine.reads = None
    is_bound = len(machine.cleanups) > cleanups or not reads.fields.isdisjoint(own_fields)
    if is_bound or identity(result) is None:
        function.recordings = None
    elif _still_hold(reads):  # Or else it changed a variable that other tests see.
        if len(recordings) == _MAX_KEPT:
            recordings.clear()
        recordings[key] = _Recording(
            result, steps - machine.steps, _effects(machine, before), reads
        )
    return result


def _situation(machine: Machine) -> Hashable:
    """All that code can learn from the machine. A finding points at a suppressor's place."""
    suppressors = (*machine.skips, *(patch.suppressor for patch in machine.patches.values()))
    return (
        *(getattr(machine, name) for name in _SET),
        len(machine.checks),
        len(machine.swallowed),
        tuple(map(serial_of, machine.calls)),
        tuple((one, one.place, one.detail) for one in suppressors),
        tuple(patch.answer for patch in machine.patches.values()),
        tuple(term for _, term in machine.escaped.values()),
        tuple(machine.asserted),
        frozenset(machine.called_back),
    )


def _still_hold(reads: Reads) -> bool:
    return all(
        name in names and names[name] is value and contents_of(value) == contents
        for (_, name), (names, value, contents) in reads.variables.items()
    )


def _effects(machine: Machine, before: dict[str, Any]) -> dict[str, Any]:
    effects = {name: getattr(machine, name) for name in _SET}
    effects |= {name: getattr(machine, name).copy() for name in _COPIED}
    effects |= {name: getattr(machine, name)[len(before[name]) :] for name in _EXTENDED}
    for name in _UPDATED:
        old, new = before[name], getattr(machine, name)
        effects[name] = {key: value for key, value in new.items() if old.get(key) is not value}
    return effects | {"edited": machine.edited - before["edited"]}


def _repeat(machine: Machine, recording: _Recording) -> None:
    effects, test = recording.effects, machine.place
    machine.steps -= recording.steps
    for name in _SET:
        setattr(machine, name, effects[name])
    for name in _COPIED:
        setattr(machine, name, effects[name].copy())
    for name in (*_UPDATED, "edited"):
        getattr(machine, name).update(effects[name])
    machine.calls += effects["calls"]
    machine.skips += effects["skips"]
    machine.checks += [
        Check(c.fact, (*c.trail[:-1], test), c.setup, c.suppressors, c.incidental)
        for c in effects["checks"]
    ]
