"""The plain values in an expression, with named constants looked up and encodings undone.

A value is flattened to its atoms, so that a tuple in source matches a list in a test, and
`Decimal("2.62")` matches `"2.62"`.
"""

import operator
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from tree_sitter import Node

from redhand.syntax import parts, text_of

from ..languages.literals import UNKNOWN
from ..languages.syntax import Syntax
from .parsing import Source

Atom = str | int | float | bool | None
Atoms = tuple[Atom, ...]

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "^": operator.xor}
_LONG = 20_000  # Past this, repeats are dropped: values are matched as sets.


class Constants:
    """The names in one file that are bound once. Get it as `view.constants`."""

    def __init__(self, source: Source) -> None:
        self.syntax = syntax = source.syntax
        self._root = source.root
        self._scalars = {
            *(*syntax.numbers, *syntax.strings, *syntax.joined_strings),
            *(*syntax.keywords, *syntax.unary_operations),
        }
        self._containers = {*syntax.sequences, *syntax.mappings, *syntax.spreads, *syntax.awaits}
        self._scopes: dict[int, dict[str, list[Node | None]]] = {}
        self._known: dict[int, Atoms | None] = {}

    def atoms(self, node: Node | None) -> Atoms | None:
        """None unless the whole expression is constant."""
        if node is None:
            return None
        if node.id not in self._known:
            self._known[node.id] = None  # For a name that is defined by itself.
            atoms = self._evaluate(self.syntax.unwrap(node))
            is_long = atoms is not None and len(atoms) > _LONG
            self._known[node.id] = tuple(dict.fromkeys(atoms or ())) if is_long else atoms
        return self._known[node.id]

    def text(self, node: Node | None) -> str | None:
        atoms = self.atoms(node)
        return atoms[0] if atoms and len(atoms) == 1 and isinstance(atoms[0], str) else None

    def collection(self, node: Node) -> Node:
        """The literal behind a name, or inside a call such as `frozenset([...])`."""
        syntax = self.syntax
        node = syntax.unwrap(self.value_of(node) or node)
        while self.reshapes(node) and len(values := syntax.given(node)) == 1:
            node = syntax.unwrap(values[0])
        return node

    def reshapes(self, call: Node) -> bool:
        """Whether it is a call that gives its arguments in another shape, as constructors do."""
        syntax = self.syntax
        listed = (*syntax.converting_calls, *syntax.mapping_calls)
        return syntax.is_construction(call) or syntax.is_call_to(call, listed)

    def value_of(self, node: Node) -> Node | None:
        """What `NAME`, `self.NAME` or `Class.NAME` stands for, if it is bound only once."""
        bound = self.bindings(node)
        return bound[0] if len(bound) == 1 else None

    def bindings(self, node: Node) -> list[Node | None]:
        """Each value that a name is given in the scope that binds it; None where unknown."""
        syntax = self.syntax
        if node.type in syntax.members:
            owner = text_of(syntax.owner_of(node))
            ours = owner in syntax.self_names or owner[:1].isupper()
            name = syntax.last_name(node)
            return self._scope(self._root).get(name, []) if ours and name.isupper() else []
        scope = syntax.function_around(node) if node.type in syntax.names else None
        while scope is not None and text_of(node) not in self._scope(scope):
            scope = syntax.function_around(scope)
        return self._scope(scope or self._root).get(text_of(node), [])

    def _scope(self, scope: Node) -> dict[str, list[Node | None]]:
        if scope.id not in self._scopes:
            bound = defaultdict(list)
            for name, value in _bound_in(self.syntax, scope):
                bound[name].append(value)
            self._scopes[scope.id] = dict(bound)
        return self._scopes[scope.id]

    def _evaluate(self, node: Node) -> Atoms | None:
        syntax = self.syntax
        kind = node.type
        if kind in self._scalars:
            value = syntax.literal(node)
            if isinstance(value, bytes):
                return (value.decode("latin-1"),)
            return None if value is UNKNOWN else (value,)
        if kind in self._containers:
            return self._joined(parts(node))
        if kind in syntax.pairs:
            key, value = syntax.sides(node)
            if (label := syntax.label_of(key)) is None:
                return self._joined(parts(node))
            atoms = self.atoms(value)
            return None if atoms is None else (label, *atoms)
        if kind in (*syntax.names, *syntax.members):
            return self.atoms(self.value_of(node))
        if kind in syntax.calls:
            return self._call(node)
        if kind in syntax.operations:
            left, right = syntax.sides(node)
            atoms = self.atoms(left)
            is_sequence = left is not None and left.type in syntax.sequences
            return _fold(
                syntax.operator_of(node), atoms, self.atoms(right), is_sequence=is_sequence
            )
        return None

    def _joined(self, nodes: list[Node]) -> Atoms | None:
        joined: list[Atom] = []
        for node in nodes:
            if (atoms := self.atoms(node)) is None:
                return None
            joined += atoms
        return tuple(joined)

    def _call(self, call: Node) -> Atoms | None:
        syntax = self.syntax
        if syntax.is_call_to(call, syntax.copying_calls) and (owner := syntax.receiver(call)):
            return self.atoms(owner)
        decodes = syntax.is_call_to(call, syntax.decoding_calls)
        builds = (*syntax.converting_calls, *syntax.sequence_calls, *syntax.mapping_calls)
        is_listed = syntax.is_call_to(call, builds)
        if not (decodes or is_listed or syntax.is_construction(call)):
            return None
        atoms = self._joined(syntax.given(call))
        if atoms and (decodes or atoms[1:] in (("base64",), ("hex",))):
            is_hex = "hex" in syntax.callee_text(call).lower() or atoms[1:] == ("hex",)
            return _decoded(str(atoms[0]), is_hex=is_hex)
        if atoms is not None and syntax.is_call_to(call, syntax.mapping_calls):
            return (*syntax.arguments(call)[1], *atoms)
        # `Cache()` is a fresh object, where `list()` is an empty value.
        return atoms if atoms or is_listed else None


def _bound_in(syntax: Syntax, scope: Node) -> Iterator[tuple[str, Node | None]]:
    yield from ((name, None) for name in syntax.parameters(scope))
    for node in syntax.own(scope, *syntax.assignments, *syntax.increments, *syntax.loops):
        for target, value in syntax.assigned(node):
            if target.type in syntax.names:
                yield text_of(target), value
            elif target.type not in syntax.members:
                # Filling a container, as in `table[key] = 1`, makes it no constant.
                names = syntax.own(syntax.container_of(target), *syntax.names)
                yield from ((text_of(name), None) for name in names)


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
