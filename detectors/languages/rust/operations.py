"""The meaning of the ops that only Rust's lowering has."""

import re
from collections.abc import Iterable

from tree_sitter import Node

from redhand.paths import inline_tests, is_suite_code
from redhand.syntax import field, line_of

from ...suite.code import Code
from ...suite.interpreter import operations
from ...suite.interpreter.machine import Machine, Operation
from ...suite.interpreter.statements import assign
from ...suite.interpreter.values import Module, Scope, Value, freeze, passing
from ...suite.terms import Term, applied, library
from .calls import UNWRAPS, call_method, succeeds
from .items import Item, items_in, macro_text
from .macros import expansion, holds, invoke
from .names import Namespace, declare, namespace_of, resolve
from .patterns import KIND, equal, fits, member
from .tokens import parse_fragment
from .units import unfollowed_in

_DROPS_ERROR = ("ok", "unwrap_or", "unwrap_or_default", "unwrap_or_else")


def declare_all(machine: Machine, items: Iterable[Item], scope: Scope) -> None:
    """Modules and macros come last, since they use what is around them."""
    later = []
    for item in items:
        is_inline = item.node.type == "mod_item" and field(item.node, "body") is not None
        if is_inline or item.node.type == "macro_invocation":
            later.append(item)
        elif item.has("test") or not _is_compiled_out(machine, item, scope):
            declare(machine, item, scope)
    space = namespace_of(scope)
    for item in later:
        attributes = space.attributes + item.attributes
        if item.node.type == "mod_item":
            inner = scope.inner()
            inner.names["mod"] = Namespace((*space.modules, item.name), attributes, space.tests)
            inner.names["super"], scope.names[item.name] = Module(scope), Module(inner)
            declare_all(machine, items_in(field(item.node, "body")), inner)
        else:
            body = expansion(machine, item.node, scope) or _items_of(item)
            machine.steps -= 10
            made = (
                each._replace(attributes=item.attributes + each.attributes)
                for each in items_in(body)
            )
            declare_all(machine, made, scope)


def _is_compiled_out(machine: Machine, item: Item, scope: Scope) -> bool:
    predicates = (a.text for a in item.attributes if a.name == "cfg")
    return any(holds(machine, text, scope) is False for text in predicates)


def _items_of(macro: Item) -> Node | None:
    """The tests that an unknown macro wraps, such as `proptest!`."""
    text = macro_text(macro.node)
    if "#[test]" not in text:
        return None
    plain = re.sub(r"(?s)(\bfn \w+)\((\s*\w+ in .*?)\)\s*\{", _with_inputs, text)
    return parse_fragment(plain, line_of(macro.node))


def _with_inputs(head: re.Match[str]) -> str:
    """`fn f(x in 0..9) {` becomes `fn f() { let x = proptest::one(0..9);`."""
    inputs = re.sub(r",\s*$", "", head[2])
    inputs = re.sub(r"(^|,)(\s*)(\w+) in ", r"\2); let \3 = proptest::one(", inputs)
    return f"{head[1]}() {{ ({inputs});"


def _file(machine: Machine, code: Code, scope: Scope) -> None:
    """Of a source file, only the tests and what they may need to resolve a name."""
    source = code.value
    spans = None if is_suite_code(scope.path) else inline_tests(scope.path, source.data)
    left_out = source.derived(unfollowed_in) if spans is None else ()

    def is_needed(item: Item) -> bool:
        node = item.node
        if spans is None or node.type in ("use_declaration", "mod_item"):
            return node.type != "function_item" or item.name not in left_out
        return any(start <= node.start_byte < end for start, end in spans)

    declare_all(machine, filter(is_needed, items_in(source.root)), scope)


def _step(machine: Machine, code: Code, scope: Scope) -> None:
    """A statement. One that only unwraps a call checks that it succeeds; `let _ =` does not."""
    inner = code.parts[0]
    method = inner.value if inner.op == "method" else ""
    if code.value is None and method not in (*UNWRAPS, *_DROPS_ERROR):
        machine.run(code._replace(op="statement"), scope)
        return
    result = machine.run(inner.parts[0] if method in _DROPS_ERROR else inner, scope)
    if not isinstance(result, Term) or result.op != "call" or not result.parts[0].observes:
        return
    machine.at(code, scope)
    start = len(machine.checks)
    if method not in UNWRAPS:
        machine.record(succeeds(result))
        machine.swallow(start, machine.place)
    elif result.parts[0].op == "name":  # A method most often sets the test up.
        machine.record(succeeds(result))
    machine.did(result)


def _method(machine: Machine, code: Code, scope: Scope) -> Value:
    target, *given = (machine.run(part, scope) for part in code.parts)
    machine.at(code, scope)
    return call_method(machine, scope, target, code.value, given)


def _changing(machine: Machine, code: Code, scope: Scope) -> Value:
    """A call that borrows variables with `&mut` decides what they hold from then on."""
    result = machine.run(code.parts[0], scope)
    for name in code.value if isinstance(result, Term) and result.op == "call" else ():
        holder = scope.holder(name)
        if holder is not None and operations.is_known(old := holder.names[name]):
            holder.names[name] = Term("changed", None, freeze(old), result)
    return result


def _probe(machine: Machine, code: Code, scope: Scope) -> Value:
    """What a function such as `git_available()` cannot be seen to decide is up to the machine."""
    found = machine.run(code.parts[0], scope)
    return applied("available", found) if isinstance(found, Term) else found


def _fits(machine: Machine, code: Code, scope: Scope) -> Value:
    return fits(machine, code.value, machine.run(code.parts[0], scope), scope)


def _equals(machine: Machine, code: Code, scope: Scope) -> Value:
    left, right = (machine.run(part, scope) for part in code.parts)
    same = equal(machine, left, right)
    return same if code.value == "==" else operations.negate(same)


def _struct(machine: Machine, code: Code, scope: Scope) -> Value:
    values = [machine.run(part, scope) for part in code.parts]
    return dict(zip((KIND, *code.value), values, strict=True))


def _range(machine: Machine, code: Code, scope: Scope) -> Value:
    start, stop = (machine.run(part, scope) for part in code.parts)
    if not (isinstance(start, int) and isinstance(stop, int)):
        return Term("opaque", "..=" if code.value else "..", freeze(start), freeze(stop))
    return machine.call(library("range"), passing(start, stop + code.value))


def _index(machine: Machine, code: Code, scope: Scope) -> Value:
    target, key = code.parts
    if key.op != "range":
        return machine.current(operations.index(*(machine.run(p, scope) for p in code.parts)))
    start, stop = (machine.run(part, scope) for part in key.parts)
    stop = operations.binary("+", stop, 1) if key.value else stop
    items, bounds = machine.run(target, scope), Term("slice", None, freeze(start), freeze(stop))
    return items if start is stop is None else operations.index(items, bounds)


def _assign(machine: Machine, code: Code, scope: Scope) -> Value:
    target, source = code.parts
    if target.op == "path":
        target = target._replace(op="name", value=target.value[-1])
    elif target.op == "member":
        target = target._replace(op="attribute")
    value = machine.run(source, scope)
    if code.op == "update":
        value = operations.binary(code.value[:-1], machine.run(code.parts[0], scope), value)
    assign(machine, target, value, scope, False)
    return value


OPERATIONS: dict[str, Operation] = {
    **dict.fromkeys(("assign", "update"), _assign),
    "scope": lambda machine, code, scope: machine.run(code._replace(op="sequence"), scope.inner()),
    "items": lambda machine, code, scope: declare_all(machine, code.value, scope),
    "path": lambda machine, code, scope: resolve(machine, scope, code.value),
    "cfg": lambda machine, code, scope: holds(machine, code.value, scope),
    "member": lambda machine, code, scope: member(
        machine, machine.run(code.parts[0], scope), code.value
    ),
    "file": _file,
    "macro": invoke,
    "step": _step,
    "method": _method,
    "changing": _changing,
    "probe": _probe,
    "fits": _fits,
    "equals": _equals,
    "struct": _struct,
    "range": _range,
    "index": _index,
}
