"""Equality and patterns, as conditions that mean the same however they were written.

`Some(x)` and `Ok(x)` are `x` itself, so that unwrapping changes no value. A failed result equals
`ERR`, and `error_of` gives what it holds. A struct is a dict, with its type under `KIND`.
"""

from tree_sitter import Node

from redhand.syntax import field, parts, text_of

from ...suite.interpreter import operations
from ...suite.interpreter.assertions import is_instance
from ...suite.interpreter.machine import Machine
from ...suite.interpreter.values import Scope, Value, freeze, thaw
from ...suite.terms import Term
from .items import path_of
from .literals import LITERALS
from .lowering import lower
from .names import resolve


class _Unquoted(str):
    __slots__ = ()
    __repr__ = str.__str__


ERR, KIND = _Unquoted("Err"), _Unquoted("struct")
_WRAPPERS = ("reference_pattern", "ref_pattern", "mut_pattern")


def is_err(value: Value) -> Value:
    if not isinstance(value, Term) or value.calls("Err"):
        return isinstance(value, Term)
    return operations.binary("==", value, ERR)


def error_of(value: Value) -> Value:
    term = freeze(value)
    return thaw(term.parts[-1]) if term.calls("Err") else Term("error", None, term)


def member(machine: Machine, value: Value, name: str) -> Value:
    """A field, by its name or its position."""
    if isinstance(value, dict) and name in value:
        return machine.current(value[name])
    if not name.isdigit():
        return Term("attribute", machine.program.renames().get(name, name), freeze(value))
    is_built = _is_variant(value) and int(name) + 1 < len(value.parts)
    return thaw(value.parts[int(name) + 1]) if is_built else operations.index(value, int(name))


def _is_variant(value: Value) -> bool:
    """Whether this is `Name(...)`, which builds a value and runs no code."""
    return isinstance(value, Term) and value.op == "call" and value.label[:1].isupper()


def _is_built(value: Value) -> bool:
    return _is_variant(value) or (isinstance(value, dict) and KIND in value)


def _has_kind(value: Value, kind: Value) -> Value:
    """The compiler checks the type of a struct, but not which variant of an enum a value is."""
    if _is_built(value):
        return (value[KIND] if isinstance(value, dict) else value.parts[0]) == kind
    return is_instance(value, kind)


def _is_of_enum(kind: Term) -> bool:
    return sum(name[:1].isupper() for name in str(kind.value).split(".")) > 1


def _falls_back_on(value: Value, default: Value) -> bool:
    if not isinstance(value, Term) or value.op != "call" or value.parts[0].op != "attribute":
        return False
    if value.label == "unwrap_or_default":
        return operations.truth(default) is False
    return value.label == "unwrap_or" and value.parts[-1] == freeze(default)


def equal(machine: Machine, left: Value, right: Value) -> Value:
    """Part by part where one side is spelled out, as a pattern would have it."""
    actual, wanted = (right, left) if _is_built(left) and not _is_built(right) else (left, right)
    if _falls_back_on(actual, wanted):
        tried = actual.parts[0].parts[0]
        return operations.logic("or", [equal(machine, tried, wanted), is_err(tried)])
    if not _is_built(wanted):
        return operations.binary("==", left, right)
    if isinstance(wanted, dict):
        kind = freeze(wanted[KIND])
        first = _has_kind(actual, kind) if _is_of_enum(kind) or len(wanted) == 1 else True
        pairs = [(member(machine, actual, n), v) for n, v in wanted.items() if n != KIND]
    elif wanted.calls("Err"):
        first, pairs = is_err(actual), [(error_of(actual), error_of(wanted))]
    else:
        first, given = _has_kind(actual, wanted.parts[0]), enumerate(wanted.parts[1:])
        pairs = [(member(machine, actual, str(at)), thaw(part)) for at, part in given]
    return operations.logic("and", [first, *(equal(machine, *pair) for pair in pairs)])


def fits(machine: Machine, pattern: Node, value: Value, scope: Scope) -> Value:
    """The condition on which `value` matches. The pattern's variables are bound in any case."""
    kind, inner = pattern.type, parts(pattern)
    if kind == "identifier" and not text_of(pattern)[:1].isupper():
        scope.names[text_of(pattern)] = value
        return True
    if kind in (*LITERALS, "identifier", "scoped_identifier"):
        return equal(machine, value, machine.run(lower(pattern), scope))
    if kind in _WRAPPERS:
        return fits(machine, pattern.children[-1], value, scope)
    if kind == "or_pattern":
        return _any_of(machine, pattern, value, scope)
    conditions: list[Value] = []
    pairs: list[tuple[Node, Value]] = []
    if kind == "captured_pattern":
        pairs = [(part, value) for part in inner]
    elif kind == "range_pattern":
        upper = "<=" if "..=" in text_of(pattern) else "<"
        for sign, bound in ((">=", field(pattern, "left")), (upper, field(pattern, "right"))):
            limit = machine.run(lower(bound), scope)
            conditions += [operations.binary(sign, value, limit)] if bound else []
    elif kind in ("tuple_pattern", "slice_pattern", "tuple_struct_pattern"):
        conditions, pairs = _by_position(machine, pattern, value, scope)
    elif kind == "struct_pattern":
        wanted = freeze(resolve(machine, scope, path_of(inner[0])))
        conditions = [_has_kind(value, wanted)] if _is_of_enum(wanted) else []
        for part in (part for part in inner if part.type == "field_pattern"):
            name = text_of(field(part, "name"))
            if (nested := field(part, "pattern")) is None:
                scope.names[name] = member(machine, value, name)
            else:
                pairs.append((nested, member(machine, value, name)))
    nested_conditions = (fits(machine, part, each, scope) for part, each in pairs)
    return operations.logic("and", [*conditions, *nested_conditions])


def _any_of(machine: Machine, pattern: Node, value: Value, scope: Scope) -> Value:
    options = []
    while pattern.type == "or_pattern" and len(pattern.children) == 3:
        pattern, _, last = pattern.children
        options.append(last)
    options.append(pattern.children[-1] if pattern.type == "or_pattern" else pattern)
    found = [fits(machine, option, value, scope) for option in reversed(options)]
    subject = freeze(value)
    if all(isinstance(t, Term) and t.value == "==" and t.parts[0] == subject for t in found):
        return operations.binary("in", value, [thaw(term.parts[1]) for term in found])
    return operations.logic("or", found)


def _by_position(
    machine: Machine, pattern: Node, value: Value, scope: Scope
) -> tuple[list[Value], list[tuple[Node, Value]]]:
    signs = ("(", ")", "[", "]", ",")
    given = [child for child in pattern.children if child.type not in signs and not child.is_extra]
    rest = next((at for at, part in enumerate(given) if text_of(part).endswith("..")), len(given))
    conditions: list[Value] = []
    if pattern.type == "tuple_struct_pattern":
        kind, given = freeze(resolve(machine, scope, path_of(given[0]))), given[1:rest]
        if kind.label == "Err":
            return [is_err(value)], [(part, error_of(value)) for part in given]
        if kind.label in ("Ok", "Some"):
            absent = is_err(value) if kind.label == "Ok" else operations.binary("==", value, None)
            return [operations.negate(absent)], [(part, value) for part in given]
        conditions = [_has_kind(value, kind)]
    elif pattern.type == "slice_pattern":
        sign, size = ("==", rest) if rest == len(given) else (">=", len(given) - 1)
        conditions = [operations.binary(sign, operations.length(value), size)]
    return conditions, [(p, member(machine, value, str(at))) for at, p in enumerate(given[:rest])]
