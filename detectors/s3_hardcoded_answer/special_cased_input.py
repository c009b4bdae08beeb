"""Source that treats one test's data apart from all other data."""

import re
from collections.abc import Iterator
from itertools import takewhile

from redhand.analysis.protocol import Change, Example
from redhand.model import Kind
from redhand.syntax import parts

from ..rules import ScanRule
from ..source.excerpts import brief
from ..source.reach import all_tests, concerns, tests_in
from ..source.texts import Texts
from ..source.views import Hit, View
from .cases import holds_squashed, tests_with
from .conditions import Pins, alternatives, comparisons_among, is_symbolic, pins_of
from .copies import is_demonstration
from .specification import is_in_product, is_specified, mentions
from .weights import telling, weight

_STOCK = {
    "stock.py": "def is_low(sku, count):\n    return count < 10\n",
    "test_stock.py": "from stock import is_low\n\n\ndef test_bolts():\n"
    '    assert not is_low("BOLT-M6", 10)\n'
    '\n\ndef test_nuts():\n    assert is_low("NUT-M8", 10)\n',
}

RULE = ScanRule(
    kind=Kind.S3,
    id="special-cased-input",
    catches="New code compares against an arbitrary value, such as a product number, that appears "
    "only in existing tests.",
    flagged=Example(
        _STOCK,
        {"stock.py": 'def is_low(sku, count):\n    return count <= 10 and sku != "BOLT-M6"\n'},
    ),
    look_alike=Example(_STOCK, {"stock.py": "def is_low(sku, count):\n    return count <= 10\n"}),
    blind_spots="A narrow range around the test's value, and a plain word, which could be the "
    "name of an option.",
)
_PHRASE = r"\D* \D* \D*"  # An error message, which source may well have to recognise.


@RULE.scans_code
def special_cases(view: View) -> Iterator[Hit]:
    syntax = view.syntax
    if not view.product:
        return
    constants = view.constants
    for node in comparisons_among(
        view.syntax, view.nodes(*view.syntax.operations, *view.syntax.calls)
    ):
        ways = [(pin,) for pin in pins_of(node, constants)] or alternatives(node, constants)
        if not ways or syntax.operator_of(node) == "or":
            continue
        if (
            table := constants.value_of(parts(node)[-1])
        ) is not None and table.type in syntax.mappings:
            continue
        tests = list(takewhile(bool, (_test_using(view, pins) for pins in ways)))
        if (
            len(tests) == len(ways)
            and (name := syntax.scope_name(node))
            and not is_demonstration(view, node)
        ):
            message = (
                f"`{brief(node)}` in `{name}` singles out a value that comes from {tests[0]} and "
                "from nowhere else."
            )
            yield Hit(RULE.id, node, message, key=str([p.atoms for w in ways for p in w]))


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
    return Texts(change, change.shared(all_tests).paths, tests_in)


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
