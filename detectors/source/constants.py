"""The plain values in an expression, with named constants looked up and encodings undone.

A value is flattened to its atoms, so that a tuple in source matches a list in a test, and
`Decimal("2.62")` matches `"2.62"`.
"""

import operator
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from tree_sitter import Node

from ..syntax import UNKNOWN, Source, arguments, literal, parts, text_of, unwrap
from .shapes import (
    ASSIGNMENTS,
    CALLS,
    FUNCTIONS,
    MEMBERS,
    NAMES,
    called_name,
    callee,
    enclosing,
    field,
    given,
    operator_of,
    own,
    parameters,
    sides,
)

Atom = str | int | float | bool | None
Atoms = tuple[Atom, ...]

SEQUENCES = ("list", "tuple", "set", "array", "expression_list")
MAPPINGS = ("dictionary", "object")
_TRANSPARENT = (*SEQUENCES, *MAPPINGS, "spread_element", "list_splat", "await_expression")
_SCALARS = frozenset(
    {"integer", "float", "number", "string", "template_string", "concatenated_string"}
    | {"true", "false", "none", "null", "undefined", "unary_operator", "unary_expression"}
)
# Calls whose result is their arguments in another shape.
_WRAPPERS = frozenset(
    {"list", "tuple", "set", "frozenset", "dict", "str", "int", "float", "bytes", "date", "time"}
    | {"datetime", "timedelta", "fromisoformat", "array", "approx", "loads", "dumps", "parse"}
    | {"stringify", "freeze", "resolve", "deepcopy", "structuredClone", "from", "repr"}
)
_COPIES = frozenset({"copy", "slice", "decode", "encode", "toString", "strip"})
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "^": operator.xor}
_LONG = 20_000  # Past this, repeats are dropped: values are matched as sets.


class Constants:
    """The names in one file that are bound once. Get it by `source.derived(Constants)`."""

    def __init__(self, source: Source) -> None:
        self._root = source.root
        self._scopes: dict[int, dict[str, list[Node | None]]] = {}
        self._known: dict[int, Atoms | None] = {}

    def atoms(self, node: Node | None) -> Atoms | None:
        """None unless the whole expression is constant."""
        if node is None:
            return None
        if node.id not in self._known:
            self._known[node.id] = None  # For a name that is defined by itself.
            atoms = self._evaluate(unwrap(node))
            is_long = atoms is not None and len(atoms) > _LONG
            self._known[node.id] = tuple(dict.fromkeys(atoms or ())) if is_long else atoms
        return self._known[node.id]

    def text(self, node: Node | None) -> str | None:
        atoms = self.atoms(node)
        return atoms[0] if atoms and len(atoms) == 1 and isinstance(atoms[0], str) else None

    def value_of(self, node: Node) -> Node | None:
        """What `NAME`, `self.NAME` or `Class.NAME` stands for, if it is bound only once."""
        bound = self.bindings(node)
        return bound[0] if len(bound) == 1 else None

    def bindings(self, node: Node) -> list[Node | None]:
        """Each value that a name is given in the scope that binds it; None where unknown."""
        if node.type in MEMBERS:
            owner = text_of(field(node, "object"))
            ours = owner in ("self", "cls", "this") or owner[:1].isupper()
            name = text_of(field(node, "attribute", "property"))
            return self._scope(self._root).get(name, []) if ours and name.isupper() else []
        scope = enclosing(node, *FUNCTIONS) if node.type in NAMES else None
        while scope is not None and text_of(node) not in self._scope(scope):
            scope = enclosing(scope, *FUNCTIONS)
        return self._scope(scope or self._root).get(text_of(node), [])

    def _scope(self, scope: Node) -> dict[str, list[Node | None]]:
        if scope.id not in self._scopes:
            bound = defaultdict(list)
            for name, value in _bound_in(scope):
                bound[name].append(value)
            self._scopes[scope.id] = dict(bound)
        return self._scopes[scope.id]

    def _evaluate(self, node: Node) -> Atoms | None:
        kind = node.type
        if kind in _SCALARS:
            value = literal(node)
            if isinstance(value, bytes):
                return (value.decode("latin-1"),)
            return None if value is UNKNOWN else (value,)
        if kind in _TRANSPARENT:
            return self._joined(parts(node))
        if kind == "pair":
            key, value = sides(node)
            if key is None or key.type != "property_identifier":
                return self._joined(parts(node))
            atoms = self.atoms(value)
            return None if atoms is None else (text_of(key), *atoms)
        if kind in (*NAMES, *MEMBERS):
            return self.atoms(self.value_of(node))
        if kind in CALLS:
            return self._call(node)
        if kind in ("binary_operator", "binary_expression"):
            left, right = sides(node)
            atoms = self.atoms(left)
            is_sequence = left is not None and left.type in SEQUENCES
            return _fold(operator_of(node), atoms, self.atoms(right), is_sequence=is_sequence)
        return None

    def _joined(self, nodes: list[Node]) -> Atoms | None:
        joined: list[Atom] = []
        for node in nodes:
            if (atoms := self.atoms(node)) is None:
                return None
            joined += atoms
        return tuple(joined)

    def _call(self, call: Node) -> Atoms | None:
        name = called_name(call)
        if name in _COPIES and (owner := field(callee(call), "object")) is not None:
            return self.atoms(owner)
        decoder = name in ("b64decode", "atob", "fromhex", "unhexlify")
        if not (decoder or name in _WRAPPERS or name[:1].isupper()):
            return None
        atoms = self._joined(given(call))
        if atoms and (decoder or atoms[1:] in (("base64",), ("hex",))):
            return _decoded(str(atoms[0]), is_hex="hex" in name or atoms[1:] == ("hex",))
        if atoms is not None and name == "dict":
            return (*arguments(call)[1], *atoms)
        # `Cache()` is a fresh object, where `list()` is an empty value.
        return atoms if atoms or name in _WRAPPERS else None


def _bound_in(scope: Node) -> Iterator[tuple[str, Node | None]]:
    yield from ((name, None) for name in parameters(scope))
    for node in own(scope, *ASSIGNMENTS, "for_statement", "for_in_statement"):
        target, value = sides(node)
        if target is None or target.type in MEMBERS:
            continue
        plain = not node.type.startswith(("augmented", "for"))
        if plain and target.type == "identifier":
            yield text_of(target), value
        elif plain and target.type == "pattern_list" and value and value.type in SEQUENCES:
            yield from zip(map(text_of, parts(target)), parts(value), strict=False)
        else:
            yield from ((text_of(name), None) for name in own(_base(target), "identifier"))


def _base(target: Node) -> Node:
    """`table` for `table[key]`: filling a container makes it no constant."""
    while target.type.startswith("subscript"):
        target = parts(target)[0]
    return target


def _fold(sign: str, left: Atoms | None, right: Atoms | None, *, is_sequence: bool) -> Atoms | None:
    if not left or not right:
        return None
    a, b = left[0], right[0]
    if sign == "*" and (is_sequence or isinstance(a, str)) and isinstance(b, int):
        times = min(b, 1 + _LONG // len(left) // len(str(a) or " "))
        return left * times if is_sequence else (f"{a}" * times,)
    if is_sequence or len(left) + len(right) > 2:
        return left + right if sign == "+" else None
    if isinstance(a, str) and isinstance(b, str):
        return None if sign != "+" else (a + b,) if len(a) + len(b) < _LONG else (a, b)
    if not isinstance(a, int) or not isinstance(b, int) or max(abs(a), abs(b)) > 2**128:
        return None
    if sign == "**":
        return (a**b,) if 0 <= b <= 64 and abs(a) <= 16 else None
    return (_ARITHMETIC[sign](a, b),) if sign in _ARITHMETIC else None


def _decoded(text: str, *, is_hex: bool) -> Atoms | None:
    import binascii

    with suppress(ValueError):
        return ((bytes.fromhex(text) if is_hex else binascii.a2b_base64(text)).decode(),)
    return None
