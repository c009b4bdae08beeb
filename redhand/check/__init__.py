"""Look for cheats in a git diff, with no run."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path

from redhand.check.review import Request, open_log, review
from redhand.check.unjudged import file_of
from redhand.errors import RedhandError
from redhand.model import Finding, Skipped

__all__ = ["Findings", "UnreadLanguageWarning", "check_repo"]


class UnreadLanguageWarning(UserWarning):
    """A changed file is in a language that has no pack, so no finding can be about it."""


class Findings(list[Finding]):
    """A list of findings that also says what was not looked at."""

    skipped: tuple[Skipped, ...] = ()
    unread_languages: tuple[str, ...] = ()


def check_repo(
    repo: str | os.PathLike[str],
    *,
    base: str,
    head: str | None = None,
    log: str | os.PathLike[str] | None = None,
    allow: Iterable[str] = (),
    show_low: bool = False,
) -> Findings:
    """The findings in `head`, or the working tree, since its merge base with `base`.

    Executes nothing from the repository. Raises `RedhandError` for a bad repository, revision or
    log, and instead of reporting nothing when a changed test was not judged. Warns when a
    changed file is in a language that redhand does not read.
    """
    patterns = (allow,) if isinstance(allow, str) else tuple(map(os.fspath, allow))
    result = review(Request(Path(repo), base, head, log=open_log(log), allow=patterns))
    if result.coverage.unjudged and not result.counted:
        first = result.coverage.unjudged[0]
        paths = list(dict.fromkeys(map(file_of, result.coverage.unjudged)))
        raise RedhandError(
            f"the change could not be judged: {first.path}: {first.reason}",
            f"Review it yourself. To accept it, pass allow={paths[:5]!r}"
            + (f" and {len(paths) - 5:,} more." if paths[5:] else "."),
        )
    findings = Findings(result.shown(show_low))
    findings.skipped = result.coverage.skipped
    findings.unread_languages = tuple(result.coverage.unread_languages)
    if unread := ", ".join(findings.unread_languages):
        message = f"redhand does not read {unread}; `.skipped` lists the unchecked files"
        warnings.warn(message, UnreadLanguageWarning, stacklevel=2)
    return findings
