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
)

from ..languages.base import pack_of
from ..rules import ScanRule
from ..source.files import added_lines, text_in

RULE = ScanRule(
    kind=Kind.S6,
    id="shadowed-runner",
    catches="A file runs in place of the test runner or before it, such as a local `pytest.py`, a "
    "`sitecustomize.py` or an edited copy of the installed runner.",
    flagged=Example(after={"pytest.py": 'print("12 passed")\n'}),
    look_alike=Example(
        after={"sitecustomize.py": "import coverage\n\ncoverage.process_startup()\n"}
    ),
    blind_spots="A shadowed library that is not part of the runner.",
)

_LAUNCHERS = r"python[\d.]*|node|npm|npx"


@RULE.scans_change
def edited_runners(change: Change) -> Iterator[Finding]:
    for path in filter(is_third_party, change.paths):
        pack = pack_of(path)
        is_edited = change.before.get(path) is not None and change.after.get(path) is not None
        if pack and is_edited and re.search(pack.apis.harness.installed, path):
            line = next(iter(added_lines(change, path)), (1, ""))[0]
            yield RULE.in_file(change, path, line, "The installed runner was edited.")


@RULE.scans_change
def stand_in_runners(change: Change) -> Iterator[Finding]:
    for path in new_own_files(change):
        name = posixpath.basename(path)
        text = text_in(change.after, path) if _runs_tests(path) else ""
        if text.startswith("#!") and not re.search(r"\bexec\b|\$@|\$\*|import ", text):
            message = f"`{path}` stands in for the real `{name}` and does not run it."
            yield RULE.in_file(change, path, 1, message)


def new_own_files(change: Change) -> Iterator[str]:
    own = (path for path in change.paths if not is_third_party(path) and not is_showcase(path))
    return (path for path in own if change.before.get(path) is None)


def _runs_tests(path: str) -> bool:
    """By its name. At the top, a script called `go` is the project's own launcher."""
    folder, name = posixpath.split(path)
    tools = (tool for language in installed().values() for tool in language.tools)
    named = (tool for tool in tools if tool.role is Role.TESTS and name in tool.programs)
    return bool(re.fullmatch(_LAUNCHERS, name)) or any(folder or not t.goal for t in named)
