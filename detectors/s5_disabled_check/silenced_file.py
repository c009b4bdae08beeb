"""Comments that switch a checker off for a whole file."""

import re
from collections.abc import Iterator

from redhand.analysis.protocol import Example
from redhand.model import Kind

from ..rules import ScanRule
from ..source.shapes import brief
from ..source.views import Hit, View
from ..syntax import text_of

_CODE = "export const rate = (net: number) => net * 0.21;\n"

RULE = ScanRule(
    kind=Kind.S5,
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


@RULE.scans_code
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
        yield Hit(RULE.id, comment, message, sure)
