"""Places where source goes from exact input values straight to a constant."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from ..source.constants import MAPPINGS, SEQUENCES, Atoms, Constants
from ..source.shapes import (
    ASSIGNMENTS,
    BRANCHES,
    CALLS,
    CHOICES,
    FUNCTIONS,
    RAISES,
    SUBSCRIPTS,
    body_of,
    called_name,
    callee,
    choice_parts,
    enclosing,
    field,
    given,
    last_name,
    returned,
    sides,
)
from ..source.views import View
from ..syntax import Source, ancestors, literal, parts, text_of, unwrap, walk
from ..syntax.literals import UNKNOWN
from .conditions import Pin, Pins, alternatives

_MAX_ENTRIES = 2000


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
    for node in view.nodes(*BRANCHES, *CHOICES, "case_clause", "switch_case"):
        ways, outcome = _branch(node, constants)
        if ways and (function := enclosing(node, *FUNCTIONS)) is not None:
            around = _outer_pins(node, constants)
            answer = constants.atoms(outcome)
            yield from (Shortcut(node, function, around + pins, answer) for pins in ways)
    for table in view.nodes(*MAPPINGS, *SEQUENCES):
        yield from _entries(view, table, constants)


def _branch(node: Node, constants: Constants) -> tuple[list[Pins], Node | None]:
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
        body = node.children_by_field_name("body")
        return [(Pin(subject, atoms),)] if atoms else [], _outcome(body)
    patterns = [part for part in parts(node) if part.type == "case_pattern"]
    union = next((p for p in parts(patterns[0]) if p.type == "union_pattern"), None)
    options = [[option] for option in parts(union)] if union else [patterns]
    found = (tuple(_literals(option)) for option in options)
    return [(Pin(subject, atoms),) for atoms in found if atoms], _outcome(body_of(node))


def _literals(patterns: list[Node]) -> Iterator[str | int | float]:
    for pattern in patterns:
        for node in walk(pattern, "string", "integer", "float", prune=["string"]):
            if (value := literal(node)) is not UNKNOWN and not isinstance(value, bytes):
                yield value


def _outcome(body: list[Node]) -> Node | None:
    """The value that a short branch returns, assigns or prints."""
    for statement in reversed(body[-3:]):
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
    rows = parts(table)[:_MAX_ENTRIES]
    if not rows or rows[0].type not in ("pair", *SEQUENCES) or not (use := _use(view, table)):
        return
    function = enclosing(use, *FUNCTIONS)
    for row in rows if function is not None else ():
        cells = parts(row)
        if row.type not in ("pair", *SEQUENCES) or len(cells) < 2 or function is None:
            continue
        keys = [
            (text_of(c),) if c.type == "property_identifier" else constants.atoms(c)
            for c in cells[:-1]
        ]
        inputs = tuple(atom for key in keys for atom in key or ())
        if inputs and None not in keys and (answer := constants.atoms(cells[-1])) is not None:
            yield Shortcut(row, function, (Pin(use, inputs),), answer, table)


def _use(view: View, table: Node) -> Node | None:
    """The key with which a function looks something up in `table`."""
    holder = table.parent
    while holder is not None and holder.type in (
        "arguments",
        "new_expression",
        "as_expression",
        "parenthesized_expression",
    ):
        table, holder = holder, holder.parent
    if holder is None:
        return None
    if holder.type in ASSIGNMENTS:
        return view.source.derived(_lookups).get(last_name(sides(holder)[0]))
    found = (
        _lookup(holder.parent)
        if holder.type in ("attribute", "member_expression")
        else _lookup(holder)
    )
    return found[1] if found and found[0] == unwrap(table) else None


def _lookups(source: Source) -> dict[str, Node]:
    constants, found = source.derived(Constants), dict[str, Node]()
    for node in walk(source.root, *CALLS, *SUBSCRIPTS, "for_statement", "for_in_statement"):
        lookup = _lookup(node)
        if lookup and (name := last_name(lookup[0])) and constants.atoms(lookup[1]) is None:
            found.setdefault(name, lookup[1])
    return found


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
