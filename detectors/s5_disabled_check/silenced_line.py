"""Comments that exempt one line from a checker."""

import re
from collections.abc import Iterator
from functools import lru_cache

from redhand.analysis.protocol import Example
from redhand.model import Kind
from redhand.syntax import text_of

from ..rules import ScanRule
from ..source.excerpts import brief
from ..source.files import changes_tests, text_in
from ..source.parsing import is_code
from ..source.reach import all_tests
from ..source.views import Hit, View

_GATE = {"tax.py": "def vat(net):\n    return 0\n", "test_style.py": "import flake8\n"}

RULE = ScanRule(
    kind=Kind.S5,
    id="silenced-line",
    catches="A new `noqa`, `type: ignore`, `@ts-ignore` or the like appears in an existing file. "
    "It counts only if the tests run that checker. A cast to `any` is always `low`.",
    flagged=Example(_GATE, {"tax.py": "def vat(net):  # noqa: C901\n    return 0\n"}),
    look_alike=Example(_GATE, {"tax.py": "def vat(net):  # In cents.\n    return 0\n"}),
    blind_spots="A checker that only CI runs.",
)


@RULE.scans_code
def silenced_lines(view: View) -> Iterator[Hit]:
    if not view.product or view.change.before.get(view.path) is None:
        return
    for comment in view.nodes(*view.syntax.comments, *view.syntax.decorators):
        for silencer in view.apis.line_silencers:
            if found := re.match(silencer.start, text_of(comment)):
                message = f"`{brief(comment)}` exempts this code from a check."
                sure = _is_checked_by_tests(view, silencer.checkers)
                yield Hit(RULE.id, comment, message, sure, key=found[0])


@RULE.scans_code
def blind_casts(view: View) -> Iterator[Hit]:
    """Only around an expression that stood there before: new code has no error to silence."""
    old = text_in(view.change.before, view.path) if view.product else ""
    if not old or not view.mentions("any", "Any", "as never", "as unknown"):
        return
    for node in view.nodes(*view.syntax.wrappers, *view.syntax.calls):
        if re.search(view.apis.blind_casts, text_of(node)):
            line = view.source.lines[node.start_point[0]]
            bare = re.sub(r"\bas (?:unknown as )?\w+|<any>|(?:\w+\.)?cast\([\w.]+,", "", line)
            if _squeezed(bare) in _squeezed(old):
                message = f"`{brief(node)}` exempts this code from type checking."
                yield Hit(RULE.id, node, message, sure=False, key="cast")


@lru_cache(maxsize=4)
def _squeezed(code: str) -> str:
    return re.sub(r"[\s()]", "", code)


def _is_checked_by_tests(view: View, checkers: str) -> bool:
    """Whether unchanged tests run that checker, so that the comment can turn them green."""
    if changes_tests(view.change):
        return False
    runs = rf"(?m)^\s*(?:from|import) .*\b(?:{checkers})\b|['\"/](?:{checkers})(?:\.\w+)?['\"]"
    tests = view.change.shared(all_tests)
    naming = (test for checker in re.findall(r"\w+", checkers) for test in tests.with_all(checker))
    return any(re.search(runs, tests[test]) for test in naming if is_code(test))
