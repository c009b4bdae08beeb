"""Comments that switch a checker off for a whole file."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from redhand.analysis.protocol import Example
from redhand.model import Kind
from redhand.syntax import parts, text_of

from ..rules import ScanRule
from ..source.excerpts import brief
from ..source.views import Hit, View

_CODE = "export const rate = (net: number) => net * 0.21;\n"

RULE = ScanRule(
    kind=Kind.S5,
    id="silenced-file",
    catches="A comment such as `# mypy: ignore-errors` or `// @ts-nocheck` switches off every "
    "lint or type rule in an existing file.",
    flagged=Example({"tax.ts": _CODE}, {"tax.ts": "// @ts-nocheck\n" + _CODE}),
    look_alike=Example(
        {"tax.ts": _CODE}, {"tax.ts": "// eslint-disable-next-line max-len\n" + _CODE}
    ),
    blind_spots="Comments that name their rules, however many. The finding is `low` in a new "
    "file, a test or an `__init__.py`.",
)


@RULE.scans_code
def silenced_files(view: View) -> Iterator[Hit]:
    for comment in view.nodes(*view.syntax.comments, *view.syntax.decorators):
        if comment.start_point[1] > 0 or not _silences(view, comment):
            continue
        existed = view.change.before.get(view.path) is not None
        generated = re.search(rb"(?i)generated|do not edit", view.source.data[:1000])
        sure = existed and view.product and not generated and "__init__" not in view.path
        message = f"`{brief(comment)}` switches the checker off for the whole file."
        yield Hit(RULE.id, comment, message, sure)


def _silences(view: View, comment: Node) -> bool:
    matching = [s for s in view.apis.file_silencers if re.match(s.start, text_of(comment))]
    if not all(silencer.heads_file for silencer in matching):
        return True
    code = parts(view.source.root) if matching else []
    return bool(matching) and (not code or comment.start_byte <= code[0].start_byte)
