"""Values that only a run of the code under test could give, kept as the expression behind them."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from itertools import count
from operator import attrgetter
from typing import Any, Self

# A term past these is not looked into, but its digest still covers all of it.
_MAX_DEPTH = 60
MAX_NODES = 500_000
_MAX_INTERNED = 100_000
MISSING: Any = object()  # No value at all, unlike None.
STRUCT = "struct"  # The value of a `call` that only spells out a struct's fields.
CONTAINERS = frozenset({"list", "tuple", "set", "dict"})
NAMED = frozenset({"name", "library", "attribute"})
_LITERALS = CONTAINERS | {"const", "pair"}


class Snapshot(str):
    """An expected text that a tool wrote into the test, from what the code gave."""

    __slots__ = ()


class Term:
    """Immutable, and compared by a digest of its structure, so that size costs nothing.

    The leaves are `const`, `name` (anything the project may define), `library` (the standard
    library and test frameworks) and `row` (each row of a long table).
    """

    __slots__ = (
        "_digest",
        "_serial",
        "depth",
        "has_rows",
        "is_literal",
        "label",
        "observes",
        "op",
        "parts",
        "size",
        "value",
    )
    op: str
    value: Any
    parts: tuple[Term, ...]
    label: str  # The last name in `a.b.c`, or in a call of it.
    depth: int
    size: int  # Written out, with each shared part repeated.
    observes: bool
    has_rows: bool
    is_literal: bool
    _digest: int
    _serial: int  # Equal terms may be spelled differently, as 1 and 1.0 are. This tells them apart.

    def __new__(cls, op: str, value: Any = None, *parts: Term) -> Term:
        """Nine terms in ten have been built before, for another test or the other tree."""
        kind = type(value)
        key = (op, kind, repr(value) if kind is float else value, *map(serial_of, parts))
        term = _interned.get(key)
        if term is None:
            if len(_interned) > _MAX_INTERNED:
                forget_terms()
            term = _interned[key] = _build(op, value, parts)
        return term

    @classmethod
    def like(cls, other: Term) -> Self:
        """Another object, for a value that may change while an equal one does not."""
        term = object.__new__(cls)
        term.op, term.value, term.parts, term.label = (
            other.op,
            other.value,
            other.parts,
            other.label,
        )
        term.depth, term.size, term.is_literal = other.depth, other.size, other.is_literal
        term.observes, term.has_rows, term._digest = other.observes, other.has_rows, other._digest
        # A subclass has state of its own, so the terms built on it are not shared.
        term._serial = other._serial if cls is Term else next(_serials)
        return term

    def sealed(self) -> Term:
        """An equal term with nothing inside."""
        term = _build("opaque", "...", ())
        term._digest, term.observes = self._digest, self.observes
        return term

    def __hash__(self) -> int:
        return self._digest

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self._digest == other._digest

    def __repr__(self) -> str:
        return render(self)

    def calls(self, *library_names: str) -> bool:
        callee = self.parts[0] if self.op == "call" else self
        return callee is not self and callee.op == "library" and callee.value in library_names


_interned: dict[tuple[Any, ...], Term] = {}
forget_terms = _interned.clear
_serials = count()
serial_of: Callable[[Term], int] = attrgetter("_serial")


def _build(op: str, value: Any, parts: tuple[Term, ...]) -> Term:
    depth, size, digests = 0, 1, []
    observes, has_rows, is_literal = op == "name", op == "row", op in _LITERALS
    for part in parts:
        digests.append(part._digest)
        size += part.size
        if part.depth > depth:
            depth = part.depth
        if not part.is_literal:
            is_literal = False
            observes = observes or part.observes
            has_rows = has_rows or part.has_rows
    shape = frozenset(digests) if op in ("set", "dict") else tuple(digests)
    if depth >= _MAX_DEPTH:
        parts = tuple(part.sealed() if part.depth > _MAX_DEPTH // 2 else part for part in parts)
        depth, is_literal = max(part.depth for part in parts), False
    term = object.__new__(Term)
    term.op, term.value, term.parts = op, value, parts
    if op == "call":
        term.label = parts[0].label
    else:
        term.label = str(value).rpartition(".")[2] if op in NAMED else ""
    term.depth, term.observes, term.has_rows = depth + 1, observes, has_rows
    term.size = size if size < MAX_NODES else MAX_NODES
    term.is_literal = is_literal and size < MAX_NODES
    term._digest = hash((op, "None" if value is None else _identity(op, value), shape))
    term._serial = next(_serials)
    return term


def _identity(op: str, value: Any) -> str:
    if op == "name":
        return short_name(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return hex(value) if type(value) is int else repr(value)


@lru_cache(maxsize=4096)
def short_name(qualified: str) -> str:
    """A name without its module, so that moving a function or changing an import is no change."""
    names = qualified.split(".")
    return ".".join(names[next((i for i, n in enumerate(names) if n[:1].isupper()), -1) :])


def const(value: Any) -> Term:
    return Term("const", value)


def library(name: str) -> Term:
    return Term("library", name)


def applied(name: str, *arguments: Term) -> Term:
    return Term("call", None, library(name), *arguments)


def negated(term: Term) -> Term:
    return term.parts[0] if term.op == "not" else Term("not", None, term)


def subterms(*terms: Term, observing: bool = False) -> list[Term]:
    """Outermost first, each once; with `observing`, only those that involve the project."""
    found: dict[int, Term] = {}
    pending = list(reversed(terms))
    while pending:
        term = pending.pop()
        if term._digest not in found and (term.observes or not observing):
            found[term._digest] = term
            if term.parts:
                pending += term.parts[::-1]
    return list(found.values())


def render(term: Term, limit: int = 70) -> str:
    text = _render(term, 6)
    return text if len(text) <= limit else text[: limit - 3] + "..."


def _render(term: Term, room: int) -> str:
    if not room:
        return "..."
    inner = [_render(part, room - 1) for part in term.parts[:6]]
    inner += ["..."] * (len(term.parts) > 6)
    match term.op:
        case "const":
            return repr(term.value)[:80]
        case "name" | "library":
            return short_name(term.value)
        case "row" | "any":
            return "<each case>"
        case "attribute":
            return f"{inner[0]}.{term.value}"
        case "call":
            return f"{inner[0]}({', '.join(inner[1:])})"
        case "index":
            return f"{inner[0]}[{inner[1]}]"
        case "keyword":
            return f"{term.value}={inner[0]}"
        case "pair" | "slice":
            return ": ".join(inner)
        case "binary" | "logic":
            return f" {term.value} ".join(inner)
        case "not":
            return f"not {inner[0]}"
        case "changed" | "gathered" if term.parts[0].parts:
            return inner[0]
        case "changed" | "gathered":
            return "<collected>"
        case "list" | "comprehension":
            return f"[{', '.join(inner)}]"
        case "set" | "dict":
            return f"{{{', '.join(inner)}}}"
        case "tuple":
            return f"({', '.join(inner)})"
    return f"{term.op}({', '.join(inner)})" if inner else str(term.value)
