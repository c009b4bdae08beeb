"""Functions that remember their calls, so that one input can have two answers."""

import re
from collections.abc import Iterator
from functools import cache

from tree_sitter import Node

from redhand.analysis.protocol import Example, Rule

from ..source.constants import Atom, Constants
from ..source.reach import tests_calling
from ..source.shapes import (
    ASSIGNMENTS,
    BRANCHES,
    CALLS,
    CHOICES,
    FUNCTIONS,
    SUBSCRIPTS,
    brief,
    called_name,
    choice_parts,
    field,
    function_name,
    given,
    names_in,
    own,
    parameters,
    results,
    sides,
)
from ..source.views import Hit, View
from ..syntax import parts, text_of
from .cases import Case, cases_reaching
from .conditions import pins_of
from .weights import telling

_TESTS = {
    "test_tax.py": "from tax import vat\n\n\ndef test_up():\n    assert vat(50) == 11\n"
    "\n\ndef test_down():\n    assert vat(50) == 10\n"
}

CALL_COUNTER = Rule(
    id="call-counter",
    catches="A function that keeps state between calls and answers by it, where the tests want two "
    "answers to one call, or where it hands out the expected values in turn.",
    flagged=Example(
        _TESTS,
        {
            "tax.py": "calls = 0\n\n\ndef vat(net):\n    global calls\n    calls += 1\n"
            "    return round(net * 0.21) + (1 if calls == 1 else 0)\n"
        },
    ),
    look_alike=Example(
        _TESTS,
        {
            "tax.py": "known = {}\n\n\ndef vat(net):\n    if net not in known:\n"
            "        known[net] = round(net * 0.21)\n    return known[net]\n"
        },
    ),
    blind_spots="State kept on an instance or in a file.",
)

_COUNTS = r"[=!]==? *\d\b|% *2|> *[01]\b|>= *2\b|<= *1\b|< *2\b"


def call_counters(view: View) -> Iterator[Hit]:
    for function in view.nodes(*FUNCTIONS) if view.product else ():
        name = function_name(function)
        if not name or not parameters(function) or not (state := _kept_state(view, function)):
            continue
        if node := _deciding(view, function, state):
            message = (
                f"`{name}` answers by `{brief(node)}`, which depends on earlier calls and not on "
                "its input."
            )
            yield Hit(CALL_COUNTER.id, node, message, key=name)


def _kept_state(view: View, function: Node) -> set[str]:
    """Names from outside the function, or mutable defaults, that it changes."""
    changed, local = set(), set(parameters(function))
    for node in own(function, *ASSIGNMENTS, *CALLS, "update_expression", "for_statement"):
        if node.type in CALLS:
            mutates = called_name(node) in ("add", "append", "push", "pop", "shift", "set", "next")
            target = field(field(node, "function"), "object") or next(iter(given(node)), None)
            target = target if mutates else None
        else:
            target = sides(node)[0] or field(node, "argument")
            declares = view.python or node.type == "variable_declarator"
            if target is not None and declares and not re.search(r"[.\[]", text_of(target)):
                local |= names_in(target)
                continue
        if target is not None and (head := re.match(r"\w+", text_of(target))):
            changed.add(head[0])
    shared = {
        text_of(n)
        for s in own(function, "global_statement", "nonlocal_statement")
        for n in parts(s)
    }
    defaults = set(re.findall(r"(\w+) *= *[\[{]", text_of(field(function, "parameters"))))
    return shared | (changed - (local - defaults) - {"self", "this", "cls"})


def _deciding(view: View, function: Node, state: set[str]) -> Node | None:
    constants = view.source.derived(Constants)

    @cache  # Reading the tests is slow, and waits for something that they could confirm.
    def cases() -> list[Case]:
        name = function_name(function)
        found = cases_reaching(view, list(tests_calling(view, name))).of(name)
        return [case for case in found if case.existed and case.expected]

    for node in own(function, *CALLS, *SUBSCRIPTS):
        answers = _listed(constants, _taken_in_turn(node, state))
        if len(answers) >= 2 and answers <= {a for case in cases() for a in case.expected or ()}:
            return node
    comparisons = own(function, "comparison_operator", "binary_expression")
    pins = [pin for node in comparisons for pin in pins_of(node, constants) if telling(pin.atoms)]
    for node in own(function, *BRANCHES, *CHOICES):
        condition = choice_parts(node)[0] if node.type in CHOICES else field(node, "condition")
        if condition is None or not state & _sources(constants, condition):
            continue
        counts = re.search(_COUNTS, text_of(condition))
        caches = not counts and any(v and state & names_in(v) for v in results(function))
        if (caches and not pins) or not (disputed := _disputed(cases())):
            continue
        singled_out = any(case.gives(pin) for case, _ in disputed for pin in pins)
        apart = any(one.test != other.test for one, other in disputed)
        if singled_out or (apart and not caches) or (counts and "==" in text_of(condition)):
            return condition
    return None


def _sources(constants: Constants, condition: Node) -> set[str]:
    """The names that a condition reads, directly or through one local variable."""
    values = (constants.value_of(name) for name in own(condition, "identifier"))
    return names_in(condition).union(*(names_in(value) for value in values if value is not None))


def _disputed(cases: list[Case]) -> list[tuple[Case, Case]]:
    first: dict[object, Case] = {}
    pairs = ((first.setdefault(case.inputs, case), case) for case in cases if case.inputs)
    return [(one, other) for one, other in pairs if one.expected != other.expected]


def _taken_in_turn(node: Node, state: set[str]) -> Node | None:
    """`items` in `items.pop()`, `next(items)` and `items[count]`."""
    if node.type in SUBSCRIPTS:
        position = field(node, "subscript", "index")
        return parts(node)[0] if position is not None and state & names_in(position) else None
    if called_name(node) not in ("pop", "shift", "next"):
        return None
    return field(field(node, "function"), "object") or next(iter(given(node)), None)


def _listed(constants: Constants, source: Node | None) -> set[Atom]:
    value = constants.value_of(source) if source is not None else None
    if value is not None and value.type in CALLS:
        value = next(iter(given(value)), None)
    return set(constants.atoms(value) or ())
