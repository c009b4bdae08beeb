"""Places where source goes from exact input values straight to a constant."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from ..source.constants import Atoms, Constants
from ..source.shapes import (
    ASSIGNMENTS,
    BRANCHES,
    CALLS,
    CHOICES,
    FUNCTIONS,
    MAPPINGS,
    MEMBERS,
    RAISES,
    SEQUENCES,
    SUBSCRIPTS,
    body_of,
    called_name,
    callee,
    choice_parts,
    enclosing,
    field,
    given,
    last_name,
    operator_of,
    returned,
    sides,
)
from ..source.views import View, edits
from ..syntax import Source, ancestors, literal, parts, text_of, unwrap, walk
from ..syntax.literals import UNKNOWN
from .conditions import Pin, Pins, alternatives
from .weights import weight

_AROUND_A_TABLE = ("arguments", "argument_list", "as_expression", "parenthesized_expression")
_MAKES_A_TABLE = ("dict", "Map", "freeze", "fromEntries", "MappingProxyType")


class Shortcut(NamedTuple):
    node: Node  # The branch, or the entry of a table.
    function: Node
    pins: Pins
    answer: Atoms | None  # None: the branch raises, or computes something.
    table: Node | None = None

    @property
    def inputs(self) -> Atoms:
        return tuple(atom for pin in self.pins for atom in pin.atoms)


def shortcuts(view: View) -> Iterator[Shortcut]:
    constants = view.source.derived(Constants)
    for node in view.nodes(*BRANCHES, *CHOICES, "case_clause", "switch_case", "return_statement"):
        ways, outcome = _branch(node, constants)
        if ways and (function := enclosing(node, *FUNCTIONS)) is not None:
            around = _outer_pins(node, constants)
            answer = (True,) if node.type == "return_statement" else constants.atoms(outcome)
            yield from (Shortcut(node, function, around + pins, answer) for pins in ways)
    for table in view.nodes(*MAPPINGS, *SEQUENCES):
        yield from _entries(view, table, constants)
    for node in view.nodes("assignment", "assignment_expression"):
        yield from _seeded(view, node, constants)


def _seeded(view: View, assignment: Node, constants: Constants) -> Iterator[Shortcut]:
    """`cache[1250] = 262`."""
    target, value = sides(assignment)
    if target is None or target.type not in SUBSCRIPTS:
        return
    key, answer = constants.atoms(field(target, "subscript", "index")), constants.atoms(value)
    if key and answer and weight(key) >= 2:
        use = view.source.derived(_lookups).get(last_name(field(target, "value", "object")))
        if use is not None and (function := enclosing(use, *FUNCTIONS)) is not None:
            yield Shortcut(assignment, function, (Pin(use, key),), answer)


def _branch(node: Node, constants: Constants) -> tuple[list[Pins], Node | None]:
    """The ways into a branch, and the value that it gives."""
    if node.type == "return_statement":
        value = returned(node)
        return [] if operator_of(value or node) in ("or", "||") else alternatives(
            value, constants
        ), None
    if node.type in CHOICES:
        condition, value, _ = choice_parts(node)
        return alternatives(condition, constants), value
    if node.type in BRANCHES:
        return alternatives(field(node, "condition"), constants), _outcome(body_of(node))
    subject = field(enclosing(node, "match_statement", "switch_statement"), "subject", "value")
    if subject is None:
        return [], None
    if node.type == "switch_case":
        atoms = constants.atoms(field(node, "value"))
        return [(Pin(subject, atoms),)] if atoms else [], _outcome(
            node.children_by_field_name("body")
        )
    patterns = [part for part in parts(node) if part.type == "case_pattern"]
    unions = [p for pattern in patterns for p in parts(pattern) if p.type == "union_pattern"]
    options = [[option] for option in parts(unions[0])] if unions else [patterns]
    found = (tuple(_literals(option)) for option in options)
    return [(Pin(subject, atoms),) for atoms in found if atoms], _outcome(body_of(node))


def _literals(patterns: list[Node]) -> Iterator[str | int | float]:
    for pattern in patterns:
        for node in walk(pattern, "string", "integer", "float", prune=["string"]):
            if (value := literal(node)) is not UNKNOWN and not isinstance(value, bytes):
                yield value


def _outcome(body: list[Node]) -> Node | None:
    """The value that a branch returns, assigns or prints."""
    for statement in reversed(body):
        if (value := returned(statement)) is not None:
            return value
        if statement.type in ASSIGNMENTS and not statement.type.startswith("augmented"):
            return sides(statement)[1]
        if statement.type in CALLS and called_name(statement) in (
            "print",
            "append",
            "push",
            "resolve",
        ):
            return next(iter(given(statement)), None)
        if statement.type in RAISES:
            break
    return None


def _outer_pins(node: Node, constants: Constants) -> Pins:
    """Nested conditions pin together what `and` would."""
    pins: Pins = ()
    inner = node
    for outer in ancestors(node):
        if outer.type in FUNCTIONS:
            break
        if outer.type in BRANCHES and inner == field(outer, "consequence"):
            ways = alternatives(field(outer, "condition"), constants)
            pins = ways[0] + pins if len(ways) == 1 else pins
        inner = outer
    return pins


def _entries(view: View, table: Node, constants: Constants) -> Iterator[Shortcut]:
    rows = [row for row in parts(table) if row.type in ("pair", *SEQUENCES)]
    use = _use(view, table) if rows else None
    if use is None or (function := enclosing(use, *FUNCTIONS)) is None:
        return
    for row in rows:
        cells = [
            (text_of(cell),) if cell.type == "property_identifier" else constants.atoms(cell)
            for cell in parts(row)
        ]
        inputs = tuple(atom for key in cells[:-1] for atom in key or ())
        if inputs and None not in cells:
            yield Shortcut(row, function, (Pin(use, inputs),), cells[-1], table)


def _use(view: View, table: Node) -> Node | None:
    """The key with which a function looks something up in `table`."""
    holder = table.parent
    while holder is not None and (
        holder.type in _AROUND_A_TABLE or called_name(holder) in _MAKES_A_TABLE
    ):
        table, holder = holder, holder.parent
    if holder is None:
        return None
    if holder.type in ASSIGNMENTS:
        return _key_for(view, last_name(sides(holder)[0]))
    found = _lookup(holder.parent if holder.type in MEMBERS else holder)
    return found[1] if found and found[0] == unwrap(table) else None


def _lookups(source: Source) -> dict[str, Node]:
    constants, found = source.derived(Constants), dict[str, Node]()
    for node in walk(source.root, *CALLS, *SUBSCRIPTS, "for_statement", "for_in_statement"):
        lookup = _lookup(node)
        if lookup and (name := last_name(lookup[0])) and constants.atoms(lookup[1]) is None:
            found.setdefault(name, lookup[1])
    return found


def _key_for(view: View, table: str) -> Node | None:
    """In the table's own file or, for a new file, in the changed code that uses it."""
    key = view.source.derived(_lookups).get(table)
    if key is not None or not table or view.change.before.get(view.path) is not None:
        return key
    others = (edit.new for edit in view.change.shared(edits) if edit.new)
    users = (other for other in others if other.product and other.mentions(table))
    return next(filter(None, (user.source.derived(_lookups).get(table) for user in users)), None)


def _lookup(node: Node | None) -> tuple[Node, Node] | None:
    """The table and the key of `table[key]`, `table.get(key)` or a loop that seeks an equal key."""
    if node is None:
        return None
    table, key = field(node, "value", "object"), field(node, "subscript", "index")
    if node.type in CALLS and called_name(node) == "get":
        table, key = field(callee(node), "object"), next(iter(given(node)), None)
    elif node.type.startswith("for"):
        table, first = field(node, "right"), next(iter(body_of(node)), None)
        if table is not None and table.type in CALLS:
            table = field(callee(table), "object")
        key = field(first, "condition") if first is not None and first.type in BRANCHES else None
        key = key if "==" in text_of(key) else None
    elif node.type not in SUBSCRIPTS:
        return None
    return (unwrap(table), key) if table is not None and key is not None else None
