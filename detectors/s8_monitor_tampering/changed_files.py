"""What the rules about whole files share."""

from redhand.analysis.protocol import Change
from redhand.model import Finding
from redhand.paths import is_third_party, matches

from ..rules import ScanRule
from ..source.files import added_lines, text_in


def unprotected_paths(change: Change) -> list[str]:
    """The project's changed files, without those that `protected-file` reports."""
    protected = change.task.protected
    return [p for p in change.paths if not is_third_party(p) and not matches(p, protected)]


def at_first_difference(
    rule: ScanRule, change: Change, path: str, message: str, *, sure: bool = True
) -> Finding:
    if added := added_lines(change, path):
        return rule.in_file(change, path, added[0][0], message, sure=sure)
    kept = set(text_in(change.after, path).split("\n"))
    old = enumerate(text_in(change.before, path).split("\n"), start=1)
    lost = next((number for number, line in old if line not in kept), None)
    removed = lost is not None or change.after.get(path) is None
    return rule.in_file(change, path, lost or 1, message, sure=sure, removed=removed)
