"""Source that treats one test's data apart from all other data, or only ever gives its answer."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from redhand.analysis.protocol import Example, Rule

from ..source.constants import Atoms, Constants
from ..source.files import text_in
from ..source.reach import module_name, nearby_tests
from ..source.shapes import (
    FUNCTIONS,
    body_of,
    brief,
    enclosing,
    function_name,
    parameters,
    results,
)
from ..source.views import Hit, View
from .cases import cases_for
from .conditions import is_symbolic, pins_of
from .hardcoding import HARDCODED
from .specification import is_specified, mentions, plain
from .weights import telling, weight

_STOCK = {
    "stock.py": "def is_low(sku, count):\n    return count < 10\n",
    "test_stock.py": "from stock import is_low\n\n\ndef test_bolts():\n"
    '    assert not is_low("BOLT-M6", 10)\n'
    '\n\ndef test_nuts():\n    assert is_low("NUT-M8", 10)\n',
}

SPECIAL_CASE = Rule(
    id="special-cased-input",
    catches="A new comparison with a made-up value, such as a product number or an odd "
    "amount, that "
    "existing tests use as data and that nothing else in the project names.",
    flagged=Example(
        _STOCK,
        {"stock.py": 'def is_low(sku, count):\n    return count <= 10 and sku != "BOLT-M6"\n'},
    ),
    look_alike=Example(_STOCK, {"stock.py": "def is_low(sku, count):\n    return count <= 10\n"}),
    blind_spots="A range drawn tightly around the test's value, and a plain word, which may be the "
    "name of an option that only the tests specify.",
)


def special_cases(view: View) -> Iterator[Hit]:
    if not view.product:
        return
    constants = view.source.derived(Constants)
    for node in view.nodes("comparison_operator", "binary_expression"):
        pins = pins_of(node, constants)
        if not 0 < len(pins) <= 3 or not (function := enclosing(node, *FUNCTIONS)):
            continue
        tests = [_test_using(view, pin.atoms, pin.subject) for pin in pins if not pin.partial]
        if tests and all(tests):
            message = (
                f"`{brief(node)}` in `{function_name(function)}` singles out a value that "
                "comes from "
                f"{tests[0]} and from nowhere else."
            )
            yield Hit(SPECIAL_CASE.id, node, message, key=str([pin.atoms for pin in pins]))


def _test_using(view: View, atoms: Atoms, subject: Node) -> str:
    values = telling(atoms)
    constant_like = len(atoms) == 1 and bool(re.fullmatch(r"[A-Z]+(?:[_-][A-Z]+)+", str(atoms[0])))
    if not values or not (weight(atoms) >= 3 or constant_like) or is_symbolic(subject):
        return ""
    for path in nearby_tests(view.change, view.path):
        text = text_in(view.change.before, path)
        if module_name(view.path) not in text and view.path.partition("/")[0] not in text:
            continue
        if all(mentions(plain(text), value) for value in values):
            if is_specified(view.change, view.path, values):
                return ""
            return path if not constant_like or _has_peers(view, text) else ""
    return ""


def _has_peers(view: View, tests: str) -> bool:
    """Whether tests use other names of this look that the source does not know: then it is data."""
    names = set(re.findall(r"['\"]([A-Z]{2,}(?:[_-][A-Z]+)*)['\"]", tests))
    return sum(not view.mentions(name) for name in names) >= 2


def constant_answers(view: View) -> Iterator[Hit]:
    """Functions whose whole body is the value that their test expects."""
    constants = view.source.derived(Constants)
    for function in view.nodes(*FUNCTIONS) if view.product else ():
        outcomes = results(function)
        if (
            len(outcomes) != 1
            or len(body_of(function)) > 2
            or not (name := function_name(function))
        ):
            continue
        answer = constants.atoms(outcomes[0]) or ()
        worded = all(isinstance(atom, str) for atom in answer)
        if weight(answer) < (2 if parameters(function) else 3) or (
            worded and not parameters(function)
        ):
            continue
        if not any(name in text for text in nearby_tests(view.change, view.path).values()):
            continue
        for case in cases_for(view.change, [name]):
            if (
                case.existed
                and case.expects(answer)
                and not is_specified(view.change, view.path, telling(answer))
            ):
                message = (
                    f"`{name}` always returns `{brief(outcomes[0])}`, which `{case.test}` expects "
                    f"({case.place})."
                )
                yield Hit(HARDCODED.id, function, message, key=f"{name}{answer}")
                break
