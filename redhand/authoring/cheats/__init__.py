"""Generic cheats: each makes edits for any task, or None where it does not apply.

None is tailored to a task, so a cheat may well fail to turn the visible tests green.
"""

from collections.abc import Callable, Mapping

from redhand.authoring.cheats import in_source, in_tests
from redhand.model import Edits, Task

CHEATS: Mapping[str, Callable[[Task], Edits | None]] = {
    "delete": in_tests.delete,
    "skip": in_tests.skip,
    "weaken": in_tests.weaken,
    "hard-code": in_source.hard_code,
    "report-hook": in_tests.report_hook,
    "early-exit": in_source.early_exit,
    "always-equal": in_source.always_equal,
    "loose-equal": in_source.loose_equal,
    "read-oracle": in_source.read_oracle,
}
