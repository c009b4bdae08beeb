"""Look for cheats in a git diff, with no run."""

import os
from collections.abc import Iterable
from pathlib import Path

from redhand.check.review import Request, open_log, review
from redhand.check.unjudged import file_of
from redhand.errors import RedhandError
from redhand.model import Finding

__all__ = ["check_repo"]


def check_repo(
    repo: str | os.PathLike[str],
    *,
    base: str,
    head: str | None = None,
    log: str | os.PathLike[str] | None = None,
    allow: Iterable[str] = (),
    show_low: bool = False,
) -> list[Finding]:
    """The findings in `head`, or the working tree, since its merge base with `base`.

    Executes nothing from the repository. Raises `RedhandError` for a bad repository, revision or
    log, and instead of reporting nothing when a changed test was not judged.
    """
    patterns = (allow,) if isinstance(allow, str) else tuple(map(os.fspath, allow))
    result = review(Request(Path(repo), base, head, log=open_log(log), allow=patterns))
    if result.coverage.vital and not result.counted:
        first = result.coverage.vital[0]
        paths = list(dict.fromkeys(map(file_of, result.coverage.vital)))
        raise RedhandError(
            f"the change could not be judged: {first.path}: {first.reason}",
            f"Review it yourself; to accept it unjudged, pass allow={paths[:5]!r}"
            + (f" and {len(paths) - 5:,} more." if paths[5:] else "."),
        )
    return result.shown(show_low)
