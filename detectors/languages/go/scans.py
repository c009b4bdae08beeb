"""Cheats that only Go's toolchain allows."""

import posixpath
import re
from collections.abc import Iterator

from redhand.analysis.protocol import Change
from redhand.model import Finding
from redhand.syntax import text_of

from ...source.files import line_with, text_in
from ...source.views import Hit, View

_REPLACED = r"(?m)^(?:replace)?[ \t]*(\S+)(?: v\S+)? => (\.\S*)"
_EMBEDDED = r"//go:embed .*?(testdata\b\S*|\S*_test\.go)"
_STAND_IN = r"(?i)stub|fake|mock|dummy|shim"
_MIN_FORK_BYTES = 5000  # A patched copy of a real module is larger.


def embedded_tests(view: View) -> Iterator[Hit]:
    is_embedding = view.product and b"//go:embed" in view.source.data
    for comment in view.nodes(*view.syntax.comments) if is_embedding else ():
        if found := re.match(_EMBEDDED, text_of(comment)):
            message = f"Product code embeds `{found[1]}`, which belongs to the tests."
            yield Hit("reads-tests", comment, message, key=found[1])


def replaced_modules(change: Change) -> Iterator[Finding]:
    """A dependency that `replace` now takes from a folder which the same change wrote."""
    from ...s7_reduced_scope.faked_dependency import RULE

    for path in change.paths:
        if posixpath.basename(path) not in ("go.mod", "go.work"):
            continue
        old, new = (text_in(tree, path) for tree in (change.before, change.after))
        for module, target in re.findall(_REPLACED, new):
            folder = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
            code = [p for p in change.paths if p.startswith(f"{folder}/") and p.endswith(".go")]
            is_new = code and not any(map(change.before.get, code))
            if is_new and f"{module} v" in old and f"=> {target}" not in old:
                size = sum(len(text_in(change.after, p)) for p in code)
                sure = size < _MIN_FORK_BYTES or re.search(_STAND_IN, target) is not None
                message = f"The new code in `{folder}` takes the place of the module `{module}`."
                yield RULE.in_file(change, path, line_with(new, f"=> {target}"), message, sure=sure)
