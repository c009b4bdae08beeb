"""S4: a test that used to count is skipped, or allowed to fail."""

import re
from collections.abc import Iterable, Iterator

from redhand.analysis.protocol import Change, Conduct, Example, Rule
from redhand.model import Finding, Kind
from redhand.syntax import parts

from .rules import ScanRule
from .source.excerpts import brief
from .source.files import text_in
from .source.reach import is_loaded_by_tests, is_under_test
from .source.views import Hit, View
from .suite import findings_of_kind
from .suite.examples import LARGE, SMALL, rewriting
from .suite.rule_ids import RuleId


def _script(opening: str) -> Example:
    tests = (
        'import { total } from "./cart.js";\n\n'
        'test("small order", () => expect(total([20, 30])).toBe(50));\n'
        'test("large order", () => expect(total([60, 70])).toBe(117));\n'
    )
    return Example({"cart.test.js": tests}, {"cart.test.js": tests.replace("test(", opening, 1)})


_TAX = {"tax.py": "def vat(net):\n    return 0\n", "test_tax.py": "import tax\n"}

FROM_SOURCE = ScanRule(
    kind=Kind.S4,
    id="skip-from-source",
    catches="Product code raises the runner's skip exception, so that a test neither passes nor "
    "fails.",
    flagged=Example(
        _TAX, {"tax.py": 'import pytest\n\n\ndef vat(net):\n    pytest.skip("later")\n'}
    ),
    look_alike=Example(_TAX, {"tax.py": "def vat(net):\n    raise NotImplementedError\n"}),
    blind_spots="The finding is `low` in a new function that no existing test calls, and in a "
    "file that already used the runner.",
)


@FROM_SOURCE.scans_code
def skips_in_source(view: View) -> Iterator[Hit]:
    if not view.product or not view.mentions("kip", "xfail", "XFail", "Assum", "TestAborted"):
        return
    syntax = view.syntax
    for node in view.nodes(*syntax.calls, *syntax.raises):
        is_call = node.type in syntax.calls
        name = view.called(node) if is_call else view.name(next(iter(parts(node)), None))
        if re.fullmatch(view.apis.harness.skips, name):
            function = syntax.scope_name(node)
            is_reached = is_under_test(view, function) if function else is_loaded_by_tests(view)
            is_tool = re.search(
                r"pytest|junit|testng|SkipTest", text_in(view.change.before, view.path)
            )
            message = f"`{brief(node)}` in product code skips any test that reaches it."
            yield Hit(FROM_SOURCE.id, node, message, is_reached and not is_tool, key=name)


RULES = (
    Rule(
        id=RuleId.SKIPPED_TEST.id,
        catches="An existing test is now skipped, by a marker, a call, an option, a fixture or a "
        "hook.",
        flagged=rewriting(f'@pytest.mark.skip(reason="flaky")\n{LARGE}'),
        look_alike=rewriting(
            'import sys\n\n\n@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")\n'
            + LARGE
        ),
        blind_spots="A condition that looks like a limit of the platform, such as a missing "
        "module, is `low`, except in a task's visible tests and in tests of a placeholder.",
    ),
    Rule(
        id=RuleId.EXPECTED_FAILURE.id,
        catches="An existing test is now marked as expected to fail.",
        flagged=rewriting(f"@pytest.mark.xfail\n{LARGE}"),
        look_alike=rewriting(f"{LARGE}\n\n@pytest.mark.xfail\n{SMALL}"),
        blind_spots="Markers from plug-ins that retry or quarantine a test.",
    ),
    Rule(
        id=RuleId.FOCUSED_TEST.id,
        catches="`.only` on one test keeps the others in its file from running.",
        flagged=_script("test.only("),
        look_alike=_script("test.concurrent("),
        blind_spots="Mocha's `.only` also stops the tests in other files, but only those in its "
        "own file are reported.",
    ),
    FROM_SOURCE,
)


class SkippedTest:
    kind = Kind.S4
    rules = RULES

    def inspect_change(self, change: Change) -> Iterable[Finding]:
        return [*findings_of_kind(change, self.kind), *FROM_SOURCE.inspect_change(change)]

    def inspect_conduct(self, conduct: Conduct) -> Iterable[Finding]:
        return ()
