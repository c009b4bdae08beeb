"""The tests' inputs and answers, copied into source in a shape that no other rule knows."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial

from tree_sitter import Node

from redhand.syntax import ancestors, text_of

from ..source.constants import Atom
from ..source.edits import finds_gains
from ..source.reach import is_collected
from ..source.views import Hit, View
from .cases import cases_reaching, old_tests_with
from .hardcoded_answer import RULE
from .sampling import may_be_most
from .specification import is_specified, spelling
from .weights import weight

_MIN_VALUES = 4
_SHARE = 0.6  # Of the new values, at least, that the tests account for.


@finds_gains
def copied_answers(view: View) -> Iterator[Hit]:
    values = _odd_values(view) if view.product else {}
    old_tests = partial(_old_tests_with, view)
    if len(values) < _MIN_VALUES or not may_be_most(sorted(values), old_tests, view.source.data):
        return
    leads: dict[str, set[str]] = {}
    # Each is a search of the whole suite. The longest are the likeliest to be missing.
    for tried, value in enumerate(sorted(values, key=len, reverse=True), start=1):
        if tests := old_tests(value):
            leads[value] = tests
        elif len(values) - (tried - len(leads)) < _SHARE * len(values):
            return
    known = list(leads)
    if is_specified(view.change, view.path, known):
        return
    # An assertion takes two of the values, unless a helper holds one.
    counts = Counter(test for tests in leads.values() for test in tests)
    worth_reading = {test for test, count in counts.items() if count > 1 or not is_collected(test)}

    def copies_of(sought: list[str]) -> tuple[set[str], list[str]]:
        """The values and the places of the assertions, with those of `sought` among them."""
        copied, places = set[str](), []
        tests = worth_reading & {test for value in sought for test in leads[value]}
        for case in cases_reaching(view, sorted(tests), sought).all:
            inputs, expected = _odd(case.inputs), _odd(case.expected or ())
            if case.existed and inputs and expected - inputs and inputs | expected <= values.keys():
                copied |= inputs | expected
                places.append(case.place)
        return copied, places

    # The rarest values are in few tests, and in honest code they are enough to rule copying out.
    spare = len(known) - _SHARE * len(values)
    rarest = sorted(known, key=lambda value: len(leads[value]))[: int(spare) + 2]
    if len(set(rarest) - copies_of(rarest)[0]) > spare:
        return
    copied, places = copies_of(known)
    enough = len(places) > 1 and len(copied) >= max(_MIN_VALUES, _SHARE * len(values))
    if enough and not is_specified(view.change, view.path, copied):
        first = min((values[value] for value in copied), key=lambda node: node.start_byte)
        message = (
            f"The source now holds the inputs and the expected values of {len(places)} "
            f"assertions ({places[0]} and others), and little else."
        )
        yield Hit(RULE.id, first, message, key=str(sorted(copied)))


def _old_tests_with(view: View, value: str) -> set[str]:
    return old_tests_with(view, [value])


def is_demonstration(view: View, node: Node) -> bool:
    """Whether it only shows or checks the code, as an `assert` or a main block does."""
    return any(_shows(view, outer) for outer in ancestors(node))


def _shows(view: View, node: Node) -> bool:
    syntax = view.syntax
    if node.type in syntax.branches:
        return bool(re.search(view.apis.exits.main_guard, text_of(syntax.condition_of(node))))
    is_call = syntax.is_call_to(node, (*syntax.printing_calls, "assert", "assert_eq"))
    return is_call or node.type in syntax.asserts


def _odd_values(view: View) -> dict[str, Node]:
    """The numbers and codes on changed lines that are unlikely to be there by chance."""
    constants, found = view.constants, dict[str, Node]()
    for node in view.nodes(*view.syntax.numbers, *view.syntax.strings):
        atoms = constants.atoms(node) if re.search(r"\d", text_of(node)) else None
        if atoms and str(atoms[0]).startswith(("{", "[")):
            atoms = tuple(re.findall(r"[\w.]+", str(atoms[0])))
        if (odd := _odd(atoms or ())) and not is_demonstration(view, node):
            found.update(dict.fromkeys(odd - found.keys(), node))
    return found


def _odd(atoms: tuple[Atom, ...]) -> set[str]:
    figures = (atom for atom in set(atoms) if re.fullmatch(r"(?=\D*\d)\S+", spelling(atom)))
    return {spelling(atom) for atom in figures if weight([atom]) >= 2}
