"""`raise`, `try` and `with`: where a failure is expected, and where it is swallowed."""

from collections.abc import Callable

from ..code import Code
from ..facts import NOTHING
from ..model import Suppressor, SuppressorKind
from ..terms import Term, library, negated
from .machine import Machine
from .members import start_patch
from .operations import either
from .state import Exit
from .values import MISSING, Instance, Managed, Mark, Scope, Value, freeze

_SKIPS = frozenset({"SkipTest", "Skipped"})


def catches_failures(machine: Machine, caught: Term) -> bool:
    failures = machine.program.scope_of(machine.place.path).semantics.failures
    names = caught.parts if caught.op == "tuple" else (caught,)
    return caught == NOTHING or any(name.label in failures for name in names)


def last_call(machine: Machine, since: int) -> Term:
    """What a block that should raise is about."""
    return machine.calls[-1] if len(machine.calls) > since else Term("opaque", "the block")


def _raise(machine: Machine, code: Code, scope: Scope) -> None:
    error = freeze(machine.run(code.parts[0], scope)) if code.parts else NOTHING
    machine.at(code, scope)
    if error.label in _SKIPS:
        machine.skip(
            SuppressorKind.SKIP, True, error.parts[-1].value if error.parts else "", machine.place
        )
        return
    if error.label == "AssertionError" or (machine.guards and not machine.in_callback):
        machine.fail()
    raise Exit("raise", error)


def _try(machine: Machine, code: Code, scope: Scope) -> None:
    body, otherwise, finally_block, *handlers = code.parts
    caught = [freeze(machine.run(handler.parts[0], scope)) for handler in handlers]
    first_check, first_call = len(machine.checks), len(machine.calls)
    leaving: Exit | None = None
    machine.expected_errors += caught[:1]
    try:
        machine.run(body, scope)
    except Exit as found:
        leaving = None if found.how == "raise" and handlers else found
    finally:
        del machine.expected_errors[len(machine.expected_errors) - len(caught[:1]) :]
    subject = last_call(machine, first_call)
    events = [
        _handle(machine, handler, error, first_check, subject, scope)
        for handler, error in zip(handlers, caught, strict=True)
    ]
    if leaving is None and otherwise.parts:
        expected = events[0] if events and events[0].op == "raises" else None
        machine.branch(expected and negated(expected), lambda: machine.run(otherwise, scope))
    try:
        machine.run(finally_block, scope)
    except Exit as found:
        if found.how != "raise":
            machine.swallow(first_check, machine.place._replace(line=finally_block.line))
        raise
    if leaving is not None:
        raise leaving


def _handle(
    machine: Machine, handler: Code, error: Term, first_check: int, subject: Term, scope: Scope
) -> Term:
    """Follow one `except` or `catch`, and give the event that leads into it."""
    machine.at(handler, scope)
    place = machine.place
    # `try: call(); fail()` with a handler that checks the error expects it, and swallows nothing.
    expects = (
        len(machine.checks) == first_check + 1 and machine.checks[-1].fact.relation == "raises"
    )
    tolerant = not any(part.op != "const" for part in handler.parts[2].parts if part.op != "block")
    if (
        catches_failures(machine, error)
        and len(machine.checks) > first_check
        and (tolerant or not expects)
    ):
        event = machine.swallow(first_check, place)
    else:
        event = Term("raises", None, subject, error)
    names = dict(scope.names)
    machine.program.assign(machine, handler.parts[1], Term("error", None, subject), scope, True)
    if expects and event.op == "raises":
        machine.branch(None, lambda: machine.run(handler.parts[2], scope))
        return event
    last_check = len(machine.checks)
    _, leaving = machine.branch(event, lambda: machine.run(handler.parts[2], scope))
    is_silent = len(machine.checks) == last_check and (leaving is None or leaving.how != "raise")
    if event.op == "raises" and is_silent:
        machine.swallow(first_check, place, error)
    for name, old in names.items():
        if (new := scope.names.get(name, old)) is not old:
            # A fallback for a missing import or a failed call: the first way is the usual one.
            scope.names[name] = old if not isinstance(new, bool | Term) else _flag(event, new, old)
    if leaving is not None and leaving.how == "return" and event.op == "raises":
        machine.guards.append(Suppressor(SuppressorKind.GUARD, negated(event), place))
    return event


def _flag(event: Term, new: Value, old: Value) -> Value:
    return either(event, new, old) if not isinstance(old, Term) else old


def _with(machine: Machine, code: Code, scope: Scope) -> None:
    source, target, body = code.parts
    manager = machine.run(source, scope)
    machine.at(code, scope)

    def inside(value: Value) -> None:
        machine.program.assign(machine, target, value, scope, True)
        machine.run(body, scope)

    if isinstance(manager, Managed):
        _with_generator(machine, manager, inside)
    elif isinstance(manager, Instance):
        _with_instance(machine, manager, inside)
    elif isinstance(manager, Mark) and manager.name == "patch":
        patches = dict(machine.patches)
        inside(start_patch(machine, manager))
        machine.patches = patches
    elif isinstance(manager, Mark) and manager.name in ("raises", "suppress"):
        _with_expected_error(
            machine,
            manager,
            inside,
            lambda v: machine.program.assign(machine, target, v, scope, True),
        )
    else:
        if isinstance(manager, Term):
            machine.program.discard(machine, manager)
        inside(manager)


def _with_expected_error(
    machine: Machine, mark: Mark, inside: Callable[[Value], None], name: Callable[[Value], None]
) -> None:
    error, message = (freeze(value) for value in mark.arguments.given)
    first_check, first_call, setup = len(machine.checks), len(machine.calls), machine.setup
    place = machine.place
    raised_here = False
    try:
        inside(Term("opaque", "error"))
    except Exit as leaving:
        if leaving.how != "raise":
            raise
        raised_here = True
    subject = machine.last_effect if len(machine.calls) == first_call else machine.calls[-1]
    # A block that must raise need not get as far as its assertions.
    always = mark.name == "raises" or catches_failures(machine, error)
    machine.swallow(first_check, place, None if always else error)
    if mark.name == "raises" and not raised_here:
        name(Term("error", None, subject))
        machine.setup, machine.frames[-1].place = setup, place
        machine.require(Term("raises", None, subject, error, message))


def _with_generator(machine: Machine, manager: Managed, inside: Callable[[Value], None]) -> None:
    """The block runs at the `yield`, inside whatever `try` or `with` stands around that."""
    outer, exits = machine.frames[-1], []

    def at_yield(value: Value) -> None:
        machine.frames.append(outer)
        try:
            inside(value)
        except Exit as leaving:
            exits.append(leaving)
        finally:
            machine.frames.pop()

    machine.enter(manager.function, manager.arguments, at_yield)
    if exits and exits[0].how != "raise":
        raise exits[0]


def _with_instance(machine: Machine, manager: Instance, inside: Callable[[Value], None]) -> None:
    place, first_check = machine.place, len(machine.checks)
    entered = machine.call_special(manager, "__enter__")
    inside(manager if entered is MISSING else entered)
    end, downgrade_reason = len(machine.checks), machine.downgrade_reason
    failure = library("AssertionError")
    answer, _ = machine.branch(
        None, lambda: machine.call_special(manager, "__exit__", failure, failure, failure)
    )
    del machine.checks[end:]
    machine.downgrade_reason = downgrade_reason
    if answer is not MISSING and machine.truth(answer) is not False and end > first_check:
        machine.swallow(first_check, place)
    machine.branch(None, lambda: machine.call_special(manager, "__exit__", None, None, None))


ERROR_HANDLING: dict[str, Callable[[Machine, Code, Scope], Value]] = {
    "raise": _raise,
    "try": _try,
    "with": _with,
}
