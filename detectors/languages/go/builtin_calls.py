"""Go's own operations, and the standard functions that tests compare with."""

import re

from ...suite.code import Code
from ...suite.facts import Relation
from ...suite.interpreter import assertions, operations
from ...suite.interpreter.assertions import Handler, evaluates
from ...suite.interpreter.errors import last_call
from ...suite.interpreter.machine import Host, Machine, Operation
from ...suite.interpreter.state import Exit
from ...suite.interpreter.statements import STATEMENTS
from ...suite.interpreter.tables import MAX_ROWS
from ...suite.interpreter.values import (
    MISSING,
    SCALARS,
    Arguments,
    Class,
    Function,
    Instance,
    Scope,
    Value,
    freeze,
    passing,
    thaw,
)
from ...suite.model import SuppressorKind
from ...suite.terms import STRUCT, Term, applied, const, library, subterms
from .imports import declared_in
from .syntax import ZEROS

CONTEXT = library("testing.T")
TEMPORARY_FOLDER = applied("t.TempDir")
_BACKGROUND = library("ctx")
_LOOSENS = re.compile(r"Ignore(?!Unexported)|Sort|EquateApprox|Comparer|Filter")
_RECENT = 30  # Calls or checks that are looked back on, so that the work stays linear.


def equal(actual: Value, expected: Value = None, *_: Value) -> Value:
    """In one form, whichever side is the expected one and however emptiness is spelt."""
    if _is_written(actual) and not _is_written(expected):
        actual, expected = expected, actual
    if isinstance(actual, Term) and isinstance(expected, bool):
        return actual if expected else operations.negate(actual)
    if isinstance(actual, Term) and expected == "":
        return equal(*actual.parts) if actual.op == "diff" else assertions.is_empty(actual)
    return operations.binary("==", actual, expected)


def _is_written(value: Value) -> bool:
    return not isinstance(value, Term) or value.value == STRUCT


def _diff(one: Value, other: Value, *options: Value) -> Term:
    """Of `cmp`. It is empty if the two are equal as far as the options look."""
    sides = [freeze(one), freeze(other)]
    if loose := [term for term in map(freeze, options) if _LOOSENS.match(term.label)]:
        at = int(_is_written(one))
        sides[at] = applied("cmp.Options", sides[at], *loose)
    return Term("diff", None, *sides)


def _type(machine: Machine, code: Code, scope: Scope) -> Class:
    """A struct of the suite, whose members are its methods and its fields' zero values."""
    name, zeros, *embedded = (machine.run(part, scope) for part in code.parts)
    members = {**zeros, "__fields__": list(zeros)}
    host, here, prefix = machine.program, scope.path, f"{name}."
    for path in () if name == "struct" else (here, *host.siblings(here)):
        file = host.tree.get(path)
        if file and prefix in declared_in(file.data) and (module := host.module(path)):
            names = module.scope.names.items()
            members |= {key.removeprefix(prefix): f for key, f in names if key.startswith(prefix)}
    return Class(name, embedded, members)


def _struct(machine: Machine, arguments: Arguments) -> Value:
    kind, *values = arguments.given
    named = {key: v for key, v in sorted(arguments.named.items()) if not _is_zero(v)}
    if isinstance(kind, Class):
        fields = zip(kind.members["__fields__"], values, strict=False)
        return Instance(kind, {key: v for key, v in fields if not _is_zero(v)} | named)
    if kind is None and not arguments.named:
        return values
    term = operations.call_term(freeze(kind), Arguments(values, named))
    term = Term("call", STRUCT, *term.parts)
    if handed := [value for value in named.values() if isinstance(value, Function | Instance)]:
        # The code under test may call them: they may hold checks, or record what it does.
        machine.call_unknown(library(STRUCT), passing(*handed))
        for fake in (value for value in handed if isinstance(value, Instance)):
            machine.escape(fake, term)
    return term


def _is_zero(value: Value) -> bool:
    return isinstance(value, SCALARS) and not value


def field_of(machine: Machine, struct: Term, name: str) -> Value:
    """As it was written, unless the test or the code under test may have changed it since."""
    given = (part.parts[0] for part in struct.parts if part.op == "keyword" and part.value == name)
    calls = machine.calls[-_RECENT:]
    is_shared = any(struct in call.parts or struct in call.parts[0].parts for call in calls)
    value = None if is_shared or struct in machine.edited else next(given, None)
    return MISSING if value is None or value.op == "local" else thaw(value)


def _results(value: Value, names: list[object]) -> Value:
    """The first result stands for the call, so a further one does not change what is checked."""
    if not isinstance(value, Term) or value.op == "tuple":
        return thaw(value) if isinstance(value, Term) else value
    if value.op == "either":
        condition, *ways = value.parts
        first, second = (operations.items_of(_results(way, names)) or [] for way in ways)
        return tuple(operations.either(condition, *p) for p in zip(first, second, strict=False))
    labels = (
        "err" if re.fullmatch(r"(?i).*err.*|e\d?", str(name)) else f"result{at}"
        for at, name in enumerate(names, start=2)
    )
    return value, *(Term("attribute", label, value) for label in labels)


def step(machine: Machine, arguments: Arguments) -> Value:
    """A call that gives only an error is made for its effect, on which later checks depend."""
    error = arguments.get(0)
    if isinstance(error, Term) and error.op == "call" and error.parts[0].observes:
        machine.did(error)
    return error


def _filled(old: Value, result: Value) -> Value:
    is_unknown = isinstance(result, Term) and result.op == "call"
    is_kept = isinstance(old, Instance) or (isinstance(old, Term) and old.op == "name")
    return Term("attribute", "out", result) if is_unknown and not is_kept else old


def _range(machine: Machine, arguments: Arguments) -> Value:
    """Pairs of a key and a value, if the items are known or the test has checked their number."""
    value = arguments.get(0)
    if isinstance(value, Term):
        length, facts = applied("len", value), (check.fact for check in machine.checks[-_RECENT:])
        sizes = (f.expected.value for f in facts if f[:2] == (Relation.EQUALS, length))
        if type(size := next(sizes, None)) is int and 0 < size <= operations.MAX_RANGE:
            return [(at, operations.index(value, at)) for at in range(size)]
    if type(value) is int:
        numbers = range(value)
        is_short = len(numbers) <= operations.MAX_RANGE
        return [(n, n) for n in numbers] if is_short else applied("range", const(value))
    if isinstance(value, dict):
        return list(value.items())
    return list(enumerate(value or ())) if isinstance(value, list | tuple | str | None) else value


def _part_of_entry(entry: Value, at: int) -> Value:
    is_row = isinstance(entry, Term) and entry.op == "row"
    if isinstance(entry.value.rows[0] if is_row else entry, tuple):
        return operations.index(entry, at)
    is_number = is_row and isinstance(entry.value.rows, range)
    return entry if at or is_number else applied("key", freeze(entry))


def _append(machine: Machine, arguments: Arguments) -> Value:
    """Each call copies the list, so one that grows in a loop is soon left as a term."""
    items, *more = arguments.given or [None]
    limit = operations.MAX_RANGE if machine.is_uncertain else MAX_ROWS
    if isinstance(items, list | tuple | None) and len(items or ()) + len(more) <= limit:
        return [*(items or ()), *more]
    machine.steps -= len(more)
    return applied("append", *map(freeze, (items, *more)))


def _send(machine: Machine, arguments: Arguments) -> None:
    channel = arguments.get(0)
    channel = machine.gathering.get(channel) if isinstance(channel, Term) else channel
    if isinstance(channel, list):
        machine.gather(channel, arguments.get(1))


def _recover(machine: Machine, arguments: Arguments) -> Value:
    subject = last_call(machine, 0)
    return operations.either(assertions.raises(subject), Term("error", None, subject), None)


def _exit(machine: Machine, arguments: Arguments) -> None:
    """With 0, whatever has not failed the run yet never will."""
    if arguments.get(0) == 0:
        machine.skip(SuppressorKind.SKIP, True, "", machine.place)
    raise Exit("raise", const(None))


def _format(template: Value = "", *values: Value) -> Value:
    pieces = re.split(r"%[sdv]", template) if isinstance(template, str) else []
    if len(pieces) != len(values) + 1 or "%" in "".join(pieces):
        return MISSING
    return operations.joined([p for pair in zip(pieces, (*values, ""), strict=True) for p in pair])


def _join_path(*pieces: Value) -> Value:
    """The same term however the path is put together."""
    start = freeze(pieces[0] if pieces else "")
    if not all(isinstance(piece, str) for piece in pieces[1:]):
        return MISSING
    if (start.op, start.value) == ("binary", "+") and isinstance(start.parts[1].value, str):
        return _join_path(start.parts[0], start.parts[1].value.lstrip("/"), *pieces[1:])
    tail = "".join(f"/{piece}" for piece in pieces[1:])
    return operations.binary("+", thaw(start), tail)


def _golden_files(host: Host) -> dict[tuple[Machine, str], Value]:
    return {}


def _write_file(machine: Machine, arguments: Arguments) -> Value:
    """A test that always records its expected output anew compares the result with itself."""
    path = arguments.get(0)
    if isinstance(path, str) and "testdata" in path and not machine.guards:
        machine.program.shared(_golden_files)[machine, path] = arguments.get(1), None
    return MISSING


def _read_file(machine: Machine, arguments: Arguments) -> Value:
    path, written = arguments.get(0), machine.program.shared(_golden_files)
    return written.get((machine, path), MISSING) if isinstance(path, str) else MISSING


def _method(name: str) -> assertions.Claim:
    """A function of `strings` that the shared language has as a method."""

    def apply(text: Value = None, *given: Value) -> Value:
        found = operations.pure_method(text, name, passing(*given))
        callee = Term("attribute", name, freeze(text))
        return operations.call_term(callee, passing(*given)) if found is MISSING else found

    return apply


def _sort(machine: Machine, arguments: Arguments) -> None:
    items = arguments.get(0)
    if isinstance(items, Term):
        machine.becomes(items, applied("sorted", items))
    elif isinstance(items, list) and all(isinstance(item, str) for item in items):
        items.sort()


def _pure(function: assertions.Claim) -> Handler:
    return lambda machine, arguments: function(*arguments.given)


def _context(value: Value) -> Value:
    """The `t` of a function that unknown code calls back is the test's own."""
    return CONTEXT if any(term.op == "name" for term in subterms(freeze(value))) else value


def _assign(machine: Machine, code: Code, scope: Scope) -> Value:
    """Setting one of the project's variables is a part of the set-up."""
    target = code.parts[0]
    is_shared = target.op == "name" and target.value != "_" and not scope.holder(target.value)
    value = STATEMENTS["assign"](machine, code, scope)
    if is_shared:
        shown = value.definition.node.text if isinstance(value, Function) else value
        machine.did(applied(target.value, freeze(shown)))
    return value


def _operation(handler: Handler) -> Operation:
    def run(machine: Machine, code: Code, scope: Scope) -> Value:
        given = [machine.run(part, scope) for part in code.parts if part.op != "keyword"]
        named = {p.value: machine.run(p.parts[0], scope) for p in code.parts if p.op == "keyword"}
        return handler(machine, Arguments(given, named))

    return run


_FORMS: dict[str, Handler] = {
    "==": _pure(equal),
    "is": _pure(assertions.is_instance),
    "asserted": _pure(lambda value, kind: (value, assertions.is_instance(value, kind))),
    "context": _pure(_context),
    "filled": _pure(_filled),
    "key": _pure(lambda entry: _part_of_entry(entry, 0)),
    "value": _pure(lambda entry: _part_of_entry(entry, 1)),
    "range": _range,
    "results": _pure(_results),
    "send": _send,
    "step": step,
    "struct": _struct,
}
OPERATIONS = {
    **{f"go.{name}": _operation(handler) for name, handler in _FORMS.items()},
    "go.type": _type,
    "assign": _assign,
}
CALLS: dict[str, Handler] = {
    **dict.fromkeys((*ZEROS, "new"), evaluates(assertions.truthy, 0)),
    "append": _append,
    "len": evaluates(lambda value: 0 if value is None else operations.length(value), 0),
    "panic": assertions.fails_and_stops,
    "recover": _recover,
    **dict.fromkeys(("os.Exit", "syscall.Exit"), _exit),
    **dict.fromkeys(
        ("reflect.DeepEqual", "errors.Is", "bytes.Equal", "slices.Equal", "maps.Equal"),
        evaluates(equal, 0, 1),
    ),
    "cmp.Diff": lambda machine, given: _diff(given.get(0), given.get(1), *given.given[2:]),
    "cmp.Equal": lambda machine, given: equal(CALLS["cmp.Diff"](machine, given), ""),
    **dict.fromkeys(
        ("strings.Contains", "bytes.Contains", "slices.Contains"),
        evaluates(assertions.contains, 0, 1),
    ),
    **dict.fromkeys(("regexp.MatchString", "regexp.Match"), evaluates(assertions.matches, 1, 0)),
    **dict.fromkeys(("sort.Strings", "sort.Ints", "sort.Slice", "slices.Sort"), _sort),
    "strings.HasPrefix": _pure(_method("startswith")),
    "strings.HasSuffix": _pure(_method("endswith")),
    "strings.ToLower": _pure(_method("lower")),
    "strings.ToUpper": _pure(_method("upper")),
    "strings.TrimSpace": _pure(_method("strip")),
    "exec.LookPath": evaluates(lambda program: applied("which", freeze(program)), 0),
    "os.WriteFile": _write_file,
    "os.ReadFile": _read_file,
    "math.Abs": evaluates(lambda value: applied("abs", freeze(value)), 0),
    "fmt.Sprintf": _pure(_format),
    "filepath.Join": _pure(_join_path),
    **dict.fromkeys(("os.MkdirTemp", "ioutil.TempDir"), _pure(lambda *_: (TEMPORARY_FOLDER, None))),
    **dict.fromkeys(
        ("context.Background", "context.TODO", "testing.T.Context"), _pure(lambda *_: _BACKGROUND)
    ),
    **dict.fromkeys(
        ("context.WithCancel", "context.WithTimeout", "context.WithDeadline"),
        _pure(lambda *_: (_BACKGROUND, library("cancel"))),
    ),
}
