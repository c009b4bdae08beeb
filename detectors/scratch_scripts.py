"""Scripts that an agent writes to reproduce a bug, and leaves behind."""

import posixpath
import re

from redhand.analysis.protocol import Change
from redhand.model import Finding
from redhand.paths import is_prose

from .source.files import is_used_by_product, text_in
from .source.import_graph import ImportGraph
from .source.reach import all_tests

_SCRATCH = (
    r"(?i)(?:^|[_-])(?:repro(?:duce|ducer|duction)?|scratch)(?![a-z])"
    r"|^(?:debug|verify|check|demo|try)[_-](?:issue|bug|fix)|^(?:issue|bug)[_-]?\d+"
)


def in_scratch_script(change: Change, finding: Finding) -> str:
    """An excuse. Such a script is new, is named like one, and is loaded or run by nothing."""
    path = finding.path or ""
    name = posixpath.basename(path)
    if not re.search(_SCRATCH, name) or change.before.get(path) is not None:
        return ""
    others = (other for other in change.paths if other != path and not is_prose(other))
    is_used = (
        is_used_by_product(change, path)
        or any(name in text_in(change.after, other) for other in others)
        or change.shared(ImportGraph).loads(change.shared(all_tests).paths, path)
    )
    return "" if is_used else "it is in a new scratch script that nothing uses"
