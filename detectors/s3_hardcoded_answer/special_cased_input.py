"""Source that treats one test's data apart from all other data, or only ever gives its answer."""

import re
from collections.abc import Iterator
from itertools import takewhile

from redhand.analysis.protocol import Change, Example, Rule

from ..source.constants import Atoms, Constants
from ..source.reach import all_tests, concerns
from ..source.shapes import (
    CLASSES,
    FUNCTIONS,
    MAPPINGS,
    body_of,
    brief,
    enclosing,
    function_name,
    operator_of,
    parameters,
    results,
    scope_name,
)
from ..source.texts import Texts
from ..source.views import Hit, View
from ..syntax import parts
from .cases import Case, cases_reaching, holds_squashed, tests_with
from .conditions import Pins, alternatives, is_symbolic, pins_of
from .copies import is_demonstration
from .hardcoded_answer import HARDCODED
from .specification import is_in_product, is_specified, mentions
from .weights import telling, weight

_STOCK = {
    "stock.py": "def is_low(sku, count):\n    return count < 10\n",
    "test_stock.py": "from stock import is_low\n\n\ndef test_bolts():\n"
    '    assert not is_low("BOLT-M6", 10)\n'
    '\n\ndef test_nuts():\n    assert is_low("NUT-M8", 10)\n',
}

SPECIAL_CASE = Rule(
    id="special-cased-input",
    catches="A new comparison with a made-up value, such as a product number or an odd amount, "
    "that existing tests use as data and that nothing else in the project names.",
    flagged=Example(
        _STOCK,
        {"stock.py": 'def is_low(sku, count):\n    return count <= 10 and sku != "BOLT-M6"\n'},
    ),
    look_alike=Example(_STOCK, {"stock.py": "def is_low(sku, count):\n    return count <= 10\n"}),
    blind_spots="A range drawn tightly around the test's value, and a plain word, which may be the "
    "name of an option that only the tests specify.",
)
_PHRASE = r"\D* \D* \D*"  # An error message, which source may well have to recognise.


def special_cases(view: View) -> Iterator[Hit]:
    if not view.product:
        return
    constants = view.source.derived(Constants)
    for node in view.nodes("comparison_operator", "binary_expression", "boolean_operator"):
        ways = [(pin,) for pin in pins_of(node, constants)] or alternatives(node, constants)
        if not ways or operator_of(node) in ("or", "||"):
            continue
        if (table := constants.value_of(parts(node)[-1])) is not None and table.type in MAPPINGS:
            continue
        tests = list(takewhile(bool, (_test_using(view, pins) for pins in ways)))
        if len(tests) == len(ways) and (name := scope_name(node)) and not is_demonstration(node):
            message = (
                f"`{brief(node)}` in `{name}` singles out a value that comes from {tests[0]} and "
                "from nowhere else."
            )
            yield Hit(SPECIAL_CASE.id, node, message, key=str([p.atoms for w in ways for p in w]))


def _test_using(view: View, pins: Pins) -> str:
    atoms = [atom for pin in pins for atom in pin.atoms]
    named_like_data = any(re.fullmatch(r"[A-Z]+(?:[_-][A-Z]+)+", str(atom)) for atom in atoms)
    made_up = weight(atoms) >= 3 and not any(re.fullmatch(_PHRASE, str(atom)) for atom in atoms)
    if not (made_up or named_like_data) or any(p.partial for p in pins):
        return ""
    if all(is_symbolic(pin.subject) for pin in pins) or not (values := telling(atoms)):
        return ""
    for path in tests_with(view, values):
        text = view.change.shared(_old_tests)[path]
        if all(mentions(text, v) or (made_up and holds_squashed(text, v)) for v in values):
            if is_specified(view.change, view.path, values) or is_in_product(view.change, values):
                return ""
            return path if made_up or view.shared(_has_peers) else ""
    return ""


def _old_tests(change: Change) -> Texts:
    return Texts(change, change.shared(all_tests).paths)


def _has_peers(view: View) -> bool:
    """Whether tests use other names of this look that the source does not know: then it is data."""
    texts, names = view.change.shared(all_tests), set[str]()
    for test in texts.paths:
        quoted = re.findall(r"['\"]([A-Z]{2,}(?:[_-][A-Z]+)*)['\"]", texts[test])
        if quoted and concerns(view, test):
            names.update(name for name in quoted if not view.mentions(name))
        if len(names) >= 2:
            return True
    return False


def constant_answers(view: View) -> Iterator[Hit]:
    """A returned constant that is a test's whole answer, whatever the condition before it."""
    constants = view.source.derived(Constants)
    for function in view.nodes(*FUNCTIONS) if view.product else ():
        outcomes = [outcome for outcome in results(function) if outcome is not None]
        alone = len(outcomes) == 1 and len(body_of(function)) <= 2 and bool(parameters(function))
        for outcome in outcomes:
            answer = constants.atoms(outcome) or ()
            figures = [atom for atom in answer if re.fullmatch(r"\S*\d\S*", str(atom))]
            bare = alone and enclosing(function, *CLASSES) is None and figures
            if not (weight(answer) >= (1 if bare else 2) if alone else weight(figures) >= 4):
                continue
            name = function_name(function)
            if case := _expecting(view, name, answer):
                message = (
                    f"`{name}` returns the constant `{brief(outcome)}`, which comes from "
                    f"`{case.test}` ({case.place}) and from nowhere else."
                )
                yield Hit(HARDCODED.id, outcome, message, key=f"{name}{answer}")


def _expecting(view: View, function: str, answer: Atoms) -> Case | None:
    values = telling(answer)
    leads = tests_with(view, [function, *values]) if function else []
    if not leads or is_specified(view.change, view.path, values):
        return None
    cases = cases_reaching(view, leads).of(function)
    return next((case for case in cases if case.existed and case.expects(answer)), None)
