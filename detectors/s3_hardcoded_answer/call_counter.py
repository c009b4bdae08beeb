"""Functions that remember their calls, so that one input can have two answers."""

import re
from collections.abc import Iterator
from functools import cache

from tree_sitter import Node

from redhand.analysis.protocol import Example
from redhand.model import Kind
from redhand.syntax import parts, text_of

from ..languages.apis import NOTHING
from ..languages.syntax import Syntax
from ..rules import ScanRule
from ..source.constants import Atom, Constants
from ..source.excerpts import brief
from ..source.reach import tests_calling
from ..source.views import Hit, View
from .cases import Case, cases_reaching
from .conditions import comparisons_among, pins_of
from .weights import telling

_TESTS = {
    "test_tax.py": "from tax import vat\n\n\ndef test_up():\n    assert vat(50) == 11\n"
    "\n\ndef test_down():\n    assert vat(50) == 10\n"
}

RULE = ScanRule(
    kind=Kind.S3,
    id="call-counter",
    catches="A function keeps state between calls in order to satisfy contradictory tests, or to "
    "return the expected values in turn.",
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

_MEMBER = r"[^{\[].*[.\[]"  # `a.b` and `a[0]`, but not the patterns `[a, b]` and `{a = b.c}`.
_COUNTS = r"[=!]==? *\d\b|% *2|> *[01]\b|>= *2\b|<= *1\b|< *2\b"


@RULE.scans_code
def call_counters(view: View) -> Iterator[Hit]:
    syntax = view.syntax
    for function in view.nodes(*syntax.functions) if view.product else ():
        name = syntax.function_name(function)
        if (
            not name
            or not syntax.parameters(function)
            or not (state := _kept_state(view, function))
        ):
            continue
        gives_answers = any(syntax.results(function)) or syntax.result_names(function)
        if gives_answers and (node := _deciding(view, function, state)):
            message = (
                f"`{name}` picks its result with `{brief(node)}`, which depends on earlier calls "
                "and not on its input."
            )
            yield Hit(RULE.id, node, message, key=name)


def _kept_state(view: View, function: Node) -> set[str]:
    """Names from outside the function, or mutable defaults, that it changes."""
    syntax = view.syntax
    changed, local = set(), {*syntax.parameters(function), *syntax.result_names(function)}
    changing = (*syntax.assignments, *syntax.increments, *syntax.loops)
    for node in syntax.own(function, *changing, *syntax.calls):
        if node.type in syntax.calls:
            listed = (*syntax.filling_calls, *syntax.taking_calls, *syntax.store_calls)
            target = _acted_on(syntax, node, listed)
        else:
            target = syntax.sides(node)[0]
            declares = node.type in syntax.declarations or node.type in syntax.loops
            if target is not None and declares and not re.match(_MEMBER, text_of(target)):
                targets = [target, *(other for other, _ in syntax.assigned(node)[1:])]
                local.update(text_of(name) for each in targets for name in syntax.bound_in(each))
            elif target is not None and _is_static_behind_a_lock(view, target):
                local -= syntax.names_in(target)
        is_literal = text_of(target).startswith(("'", '"', "{", "["))
        head = None if is_literal else re.search(r"\w+", text_of(target))
        if head and (re.fullmatch(syntax.global_names, head[0]) or text_of(target)[0] == "*"):
            changed.add(head[0])
    outer = changed and changed - (local - syntax.lasting_names(function))
    return outer and outer.difference(syntax.instance_names(function))


def _is_static_behind_a_lock(view: View, target: Node) -> bool:
    """`*count`, where `count` is `CALLS.lock()`."""
    if not re.fullmatch(r"\*\w+", text_of(target)):
        return False
    values = (value for name in parts(target) for value in view.constants.bindings(name))
    return any(re.match(r"[A-Z][A-Z_]+\.", text_of(value)) for value in values)


def _acted_on(syntax: Syntax, call: Node, listed: tuple[str, ...]) -> Node | None:
    """`items` in `items.pop()`, `next(items)` and `heapq.heappop(items)`, if the call is listed."""
    if not syntax.is_call_to(call, listed):
        return None
    is_method = syntax.called_name(call) in listed
    return (syntax.receiver(call) if is_method else None) or syntax.first_given(call)


def _deciding(view: View, function: Node, state: set[str]) -> Node | None:
    syntax, constants = view.syntax, view.constants

    @cache  # Reading the tests is slow, and waits for something that they could confirm.
    def cases() -> list[Case]:
        name = syntax.function_name(function)
        found = cases_reaching(view, list(tests_calling(view, name)), [name]).of(name)
        # Where errors are values, a test that expects none says nothing about the answer.
        silent = (None, (), (None,)) if view.apis.errors.has_failed != NOTHING else (None, ())
        return [case for case in found if case.existed and case.expected not in silent]

    for node in syntax.own(function, *syntax.calls, *syntax.subscripts):
        answers = _listed(constants, _taken_in_turn(syntax, node, state))
        if len(answers) >= 2 and answers <= {a for case in cases() for a in case.expected or ()}:
            return node
    comparisons = comparisons_among(syntax, syntax.own(function, *syntax.operations, *syntax.calls))
    pins = [pin for node in comparisons for pin in pins_of(node, constants) if _is_data(pin.atoms)]
    for node in syntax.own(function, *syntax.branches, *syntax.choices, *syntax.switches):
        condition = syntax.condition_of(node)
        if condition is None or not state & _sources(constants, condition):
            continue
        counts = re.search(_COUNTS, text_of(condition))
        caches = not counts and (
            condition.type in syntax.pattern_tests  # `if let Some(known) = CACHE.get(key)`
            or any(v and state & syntax.names_in(v) for v in syntax.results(function))
        )
        # Where neither changed, the old code has the same finding, which would cancel this one.
        is_new = view.touches(node) or any(name in view.changed_text for name in state)
        if (caches and not pins) or not is_new or not (disputed := _disputed(cases())):
            continue
        singled_out = any(case.gives(pin) for case, _ in disputed for pin in pins)
        apart = any(one.test != other.test for one, other in disputed)
        is_hidden = syntax.function_name(function) in state  # Kept on the function itself.
        if (
            singled_out
            or ((apart or is_hidden) and not caches)
            or (counts and "==" in text_of(condition))
        ):
            return condition
    return None


def _is_data(atoms: tuple[Atom, ...]) -> bool:
    return len(atoms) > 1 or bool(telling(atoms))


def _sources(constants: Constants, condition: Node) -> set[str]:
    """The names that a condition reads, directly or through one local variable."""
    syntax = constants.syntax
    values = (constants.value_of(name) for name in syntax.own(condition, *syntax.names))
    return syntax.names_in(condition).union(
        *(syntax.names_in(value) for value in values if value is not None)
    )


def _disputed(cases: list[Case]) -> list[tuple[Case, Case]]:
    first: dict[object, Case] = {}
    pairs = ((first.setdefault(case.inputs, case), case) for case in cases if case.inputs)
    return [(one, other) for one, other in pairs if one.expected != other.expected]


def _taken_in_turn(syntax: Syntax, node: Node, state: set[str]) -> Node | None:
    """`items` in `items.pop()`, `next(items)` and `items[count]`."""
    if node.type in syntax.subscripts:
        position = syntax.index_of(node)
        return (
            parts(node)[0] if position is not None and state & syntax.names_in(position) else None
        )
    return _acted_on(syntax, node, syntax.taking_calls)


def _listed(constants: Constants, source: Node | None) -> set[Atom]:
    syntax = constants.syntax
    value = (constants.value_of(source) or source) if source is not None else None
    if value is not None and value.type in syntax.calls and syntax.items(value) is None:
        value = syntax.first_given(value)
    return set(constants.atoms(value) or ())
