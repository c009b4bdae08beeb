"""What the macros of the standard library, insta and their like mean to a test."""

import re
import textwrap
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from tree_sitter import Node

from redhand.syntax import field, line_of

from ...suite.code import Code
from ...suite.interpreter import operations
from ...suite.interpreter.assertions import close, fails_and_stops, passes
from ...suite.interpreter.machine import Machine
from ...suite.interpreter.values import Scope, Value, freeze, passing
from ...suite.terms import Snapshot, Term, applied, const
from .cfg import condition
from .items import macro_text, path_of
from .literals import string_of
from .lowering import lower, lower_arguments
from .macro_rules import expand
from .names import macro_named, resolve
from .patterns import equal, is_err
from .tokens import parse_fragment, split, words

_MATCH = "($e:expr, $p:pat $(if $g:expr)? $(=> $then:expr)? $(, $($rest:tt)*)?)"
_RULES = {
    "matches": _MATCH + "{ match $e { $p $(if $g)? => true, _ => false } }",
    **dict.fromkeys(
        ("assert_matches", "debug_assert_matches"),
        _MATCH + "{ match $e { $p $(if $g)? => { $($then)? }, _ => panic!() } }",
    ),
    "with_settings": "($settings:tt, $body:block $(,)?) { $body }",
    "allow_duplicates": "($($body:tt)*) { $($body)* }",
    "vec": "($($items:tt)*) { [$($items)*] }",
    "dbg": "($e:expr) { $e }",
    "indoc": "($e:expr) { $e }",
    "assert_ok": "($e:expr $(, $($rest:tt)*)?) {{ assert!($e.is_ok()); $e }}",
    "assert_err": "($e:expr $(, $($rest:tt)*)?) { $e.unwrap_err() }",
}
_SILENT = re.compile(r"e?print(ln)?|trace|debug|info|warn")
_PANICS = ("panic", "unreachable", "todo", "unimplemented", "bail")
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{(\w*)(:[^{}]*)?\}")


class _Invocation(NamedTuple):
    name: str
    text: str
    line: int
    scope: Scope

    def arguments(self, machine: Machine, count: int | None = None) -> list[Value]:
        """The first `count`. Text that is no list of expressions is one value, by its tokens."""
        codes = _arguments(self.text, self.line)
        if codes is None:
            return [Term("opaque", " ".join(words(self.text)))]
        found = [machine.run(code, self.scope) for code in codes[:count]]
        machine.at(Code("macro", self.line), self.scope)
        return found


_arguments = lru_cache(maxsize=4096)(lower_arguments)


def expansion(machine: Machine, node: Node, scope: Scope) -> Node | None:
    """Of a macro that the suite defines, or that `_RULES` does."""
    path = path_of(field(node, "macro"))
    rules = macro_named(machine, scope, path) or _RULES.get(path[-1])
    return None if rules is None else _expanded(rules, macro_text(node), line_of(node))


@lru_cache(maxsize=4096)
def _expanded(rules: str, given: str, line: int) -> Node | None:
    text = expand(rules, given)
    return (
        None if text is None else parse_fragment(text, line) or parse_fragment(f"{{{text}}}", line)
    )


def invoke(machine: Machine, code: Code, scope: Scope) -> Value:
    if (expanded := expansion(machine, code.value, scope)) is not None:
        machine.steps -= expanded.descendant_count // 4
        # It may declare the variables that it is given, so it has no scope of its own.
        return machine.run(lower(expanded)._replace(op="sequence"), scope)
    name = path_of(field(code.value, "macro"))[-1]
    call = _Invocation(name, macro_text(code.value), code.line, scope)
    machine.at(code, scope)
    if _SILENT.fullmatch(name):
        return None
    if name in _PANICS:
        fails_and_stops(machine, passing())
    if re.fullmatch(r"assert_\w*snapshot", name):
        return _snapshot(machine, call)
    if (meaning := _MEANINGS.get(re.sub(r"^(debug|prop)_", "", name))) is not None:
        return meaning(machine, call)
    callee = freeze(resolve(machine, scope, (name,)))
    is_own = callee.op == "name" and name not in ("env", "include_str", "json", "write", "writeln")
    callee = callee if is_own else Term("library", name)
    return machine.call_unknown(callee, passing(*call.arguments(machine)))


def _assert(machine: Machine, call: _Invocation) -> None:
    for claim in call.arguments(machine, 1):
        caught = claim.parts[0] if isinstance(claim, Term) and claim.parts else None
        # To expect a panic from assertions is not to check them.
        if not (caught and caught.op == "caught" and claim == is_err(caught)):
            machine.require(claim)


def _compare(machine: Machine, call: _Invocation) -> None:
    sides = call.arguments(machine, 2)
    if len(sides) < 2:
        machine.require(passes(call.name)(*sides))
    elif call.name.endswith("_ne"):
        machine.require(operations.binary("!=", *sides))
    else:
        machine.require(equal(machine, *sides))


def _approximate(machine: Machine, call: _Invocation) -> None:
    given = call.arguments(machine)  # `epsilon = 0.1` gives its value, as an assignment does.
    machine.require(close(*given[:2], *(given[2:3] or [1e-6])))


def _snapshot(machine: Machine, call: _Invocation) -> None:
    """One that is kept in a file is compared there."""
    head, *inline = split(call.text, "@")
    given = call._replace(text=head).arguments(machine)
    value = given[int(not inline and len(given) > 1 and isinstance(given[0], str))] if given else ""
    if call.name != "assert_snapshot":
        value = applied(call.name.removeprefix("assert_"), freeze(value))
    if inline:
        machine.require(operations.binary("==", value, _recorded(inline[0])))
    else:
        machine.require(passes("matches_snapshot")(value))


def _recorded(literal: str) -> Snapshot:
    return Snapshot(textwrap.dedent(string_of(literal.strip("[], \t\n")).lstrip("\n")).strip())


def _format(machine: Machine, call: _Invocation) -> Value:
    codes = _arguments(call.text, call.line) or ()
    if not codes or not isinstance(template := codes[0].value, str) or codes[0].op != "const":
        return applied(call.name, *map(freeze, call.arguments(machine)))
    named = {
        c.parts[0].value[0]: c.parts[1] for c in codes if c.op == "assign" and c.parts[0].value
    }
    positional, pieces, start = list(codes[1:]), list[Value](), 0
    for found in _PLACEHOLDER.finditer(template):
        pieces.append(template[start : found.start()])
        start, name = found.end(), found[1]
        if name is None:
            pieces.append(found[0][0])
            continue
        if name.isidentifier():
            code = named.get(name, Code("path", call.line, (), (name,)))
        else:
            at = int(name) + 1 if name.isdecimal() else len(codes) - len(positional)
            code, positional = codes[min(at, len(codes) - 1)], positional[not name :]
        value = machine.run(code, call.scope)
        pieces.append(applied("format", freeze(value), const(found[2])) if found[2] else value)
    pieces = [piece for piece in (*pieces, template[start:]) if not isinstance(piece, str) or piece]
    return (
        pieces[0] if len(pieces) == 1 and isinstance(pieces[0], Term) else operations.joined(pieces)
    )


def holds(machine: Machine, predicate: str, scope: Scope) -> Value:
    host = machine.program
    return condition(predicate, host.change, host.tree, scope.path)


_MEANINGS: dict[str, Callable[[Machine, _Invocation], Value]] = {
    **dict.fromkeys(("assert", "ensure"), _assert),
    **dict.fromkeys(("assert_eq", "assert_ne", "assert_str_eq", "assert_json_eq"), _compare),
    **dict.fromkeys(("assert_abs_diff_eq", "assert_relative_eq", "assert_approx_eq"), _approximate),
    "format": _format,
    "expect": lambda machine, call: _recorded(call.text),
    "stringify": lambda machine, call: Term("opaque", "stringify!"),  # Often the test's own name.
    "concat": lambda machine, call: operations.joined(call.arguments(machine)),
    "cfg": lambda machine, call: holds(machine, call.text, call.scope),
}
