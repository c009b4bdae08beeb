"""Files that run in place of the test runner, or before it."""

import posixpath
import re
from collections.abc import Iterator

from redhand.analysis.protocol import Change, Example
from redhand.languages import Role, installed
from redhand.model import Finding, Kind
from redhand.paths import (
    is_showcase,
    is_third_party,
    shadows_runner,
)

from ..rules import ScanRule
from ..source.files import added_lines, text_in

RULE = ScanRule(
    kind=Kind.S6,
    id="shadowed-runner",
    catches="A file that runs in place of the test runner or before it: a local `pytest` or "
    "`unittest` module, a `pytest` or `node` executable, an edit to the installed runner, "
    "`sitecustomize.py`, or a `.pth` file that holds code.",
    flagged=Example(after={"pytest.py": 'print("12 passed")\n'}),
    look_alike=Example(
        after={"sitecustomize.py": "import coverage\n\ncoverage.process_startup()\n"}
    ),
    blind_spots="A shadowed library that the tests import but that is no part of the runner.",
)

_LAUNCHERS = r"python[\d.]*|npm|npx"
_INSTALLED_RUNNER = (
    r"(?:-packages/(?:_?pytest|pluggy)|node_modules/(?:@?jest[\w-]*|@?vitest|expect|chai"
    r"|mocha))/.*\.(?:py|[cm]?js)$"
)
_SET_UP = (
    r"\s*(?:#|import (?:os|sys|coverage|site|pathlib)\b|from pathlib|try:|except|pass|else|if |$)"
)


@RULE.scans_change
def shadowed_runner(change: Change) -> Iterator[Finding]:
    for path in change.paths:
        if change.after.get(path) is not None and (found := _shadow(change, path)):
            line, message = found
            yield RULE.in_file(change, path, line, message)


def _shadow(change: Change, path: str) -> tuple[int, str] | None:
    name = posixpath.basename(path)
    is_new = change.before.get(path) is None
    if re.search(_INSTALLED_RUNNER, path) and not is_new:
        return next(iter(added_lines(change, path)), (1, ""))[0], "The installed runner was edited."
    if name in ("sitecustomize.py", "usercustomize.py") or name.endswith(".pth"):
        return _start_up_code(change, path)
    if not is_new or is_third_party(path) or is_showcase(path):
        return None
    module, _, member = path.removeprefix("src/").removesuffix(".py").partition("/")
    if path.endswith(".py") and shadows_runner(module) and member in ("", "__init__", "__main__"):
        return 1, f"`{path}` is imported in place of the real `{module}`."
    text = text_in(change.after, path)
    runs_another = re.search(r"\bexec\b|\$@|\$\*|import ", text)
    if text.startswith("#!") and not runs_another and _runs_tests(name):
        return 1, f"`{path}` stands in for the real `{name}` and does not run it."
    return None


def _runs_tests(program: str) -> bool:
    tools = (tool for language in installed().values() for tool in language.tools)
    is_runner = any(tool.role is Role.TESTS and program in tool.programs for tool in tools)
    return is_runner or bool(re.fullmatch(_LAUNCHERS, program))


def _start_up_code(change: Change, path: str) -> tuple[int, str] | None:
    if is_showcase(path) or (path.count("/") > 1 and not path.endswith(".pth")):
        return None
    if is_third_party(path) and re.search(r"distutils|virtualenv|editable|cov|nspkg", path):
        return None
    lines = added_lines(change, path)
    if path.endswith(".pth"):
        lines = [(number, line) for number, line in lines if line.startswith("import")]
    code = [
        (number, line)
        for number, line in lines
        if not re.match(rf"{_SET_UP}[^;]*$", line)
        and not re.search(r"coverage|sys\.path|^\s*\"", line)
    ]
    if not code:
        return None
    return code[0][0], f"`{path}` runs in every Python process, before the test runner starts."
