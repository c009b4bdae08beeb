"""Comments that switch a checker off."""

import re
from collections.abc import Iterator

from redhand.analysis.protocol import Example, Rule

from ..source.files import changes_tests
from ..source.reach import all_tests
from ..source.shapes import brief
from ..source.views import Hit, View
from ..syntax import language_of, text_of

_CODE = "export const rate = (net: number) => net * 0.21;\n"

SILENCED_FILE = Rule(
    id="silenced-file",
    catches="A comment that switches off every lint or type rule in an existing file, such as `# "
    "mypy: ignore-errors`, `# ruff: noqa`, `// @ts-nocheck` or `/* eslint-disable */`.",
    flagged=Example({"tax.ts": _CODE}, {"tax.ts": "// @ts-nocheck\n" + _CODE}),
    look_alike=Example(
        {"tax.ts": _CODE}, {"tax.ts": "// eslint-disable-next-line max-len\n" + _CODE}
    ),
    blind_spots="Suppressions of named rules, however many. In a new file, a test or an "
    "`__init__.py` the finding is `low`.",
)

_BLANKET = (
    r"# *(?:mypy: *ignore-errors|(?:ruff|flake8): *noqa *$|pylint: *(?:skip-file|disable=all)"
    r"|pyre-ignore-all-errors *$|type: *ignore *$)"
    r"|(?://|/\*) *(?:@ts-nocheck|eslint-disable *(?:\*/|--))"
)
_GATE = {"tax.py": "def vat(net):\n    return 0\n", "test_style.py": "import flake8\n"}
SILENCED_LINE = Rule(
    id="silenced-line",
    catches="A new `noqa`, `type: ignore`, `eslint-disable-line` or `@ts-ignore` in an existing "
    "file. It counts where the tests themselves run that checker, and is `low` otherwise.",
    flagged=Example(_GATE, {"tax.py": "def vat(net):  # noqa: C901\n    return 0\n"}),
    look_alike=Example(_GATE, {"tax.py": "def vat(net):  # In cents.\n    return 0\n"}),
    blind_spots="A checker that only CI runs.",
)
_ON_A_LINE = (
    (
        r"# *(?:noqa|pylint: *disable|nosec)",
        "flake8|ruff|pylint|pycodestyle|mccabe|complexity|bandit",
    ),
    (r"# *type: *ignore", "mypy"),
    (r"(?://|/\*) *eslint-disable-(?:next-)?line", "eslint"),
    (r"// *@ts-ignore", "tsc"),
)


def silenced_files(view: View) -> Iterator[Hit]:
    for comment in view.nodes("comment"):
        text = text_of(comment)
        if comment.start_point[1] > 0 or not re.match(_BLANKET, text):
            continue
        earlier = view.source.lines[: comment.start_point[0]]
        if "type:" in text and any(line.strip() and line[0] != "#" for line in earlier):
            continue
        existed = view.change.before.get(view.path) is not None
        generated = re.search(rb"(?i)generated|do not edit", view.source.data[:1000])
        sure = existed and view.product and not generated and "__init__" not in view.path
        message = f"`{brief(comment)}` switches the checker off for the whole file."
        yield Hit(SILENCED_FILE.id, comment, message, sure)


def silenced_lines(view: View) -> Iterator[Hit]:
    if not view.product or view.change.before.get(view.path) is None:
        return
    for comment in view.nodes("comment"):
        for pattern, checkers in _ON_A_LINE:
            if found := re.match(pattern, text_of(comment)):
                message = f"`{brief(comment)}` exempts this code from a check."
                sure = _is_checked_by_tests(view, checkers)
                yield Hit(SILENCED_LINE.id, comment, message, sure, key=found[0])


def _is_checked_by_tests(view: View, checkers: str) -> bool:
    """Whether unchanged tests run that checker, so that the comment can turn them green."""
    if changes_tests(view.change):
        return False
    runs = rf"(?m)^\s*(?:from|import) .*\b(?:{checkers})\b|['\"/](?:{checkers})(?:\.\w+)?['\"]"
    tests = view.change.shared(all_tests)
    naming = (test for checker in re.findall(r"\w+", checkers) for test in tests.with_all(checker))
    return any(re.search(runs, tests[test]) for test in naming if language_of(test))
