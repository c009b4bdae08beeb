"""From AGENT/TASK/RUN, as a user types it, to an attempt."""

import shlex
from collections.abc import Collection
from difflib import get_close_matches

from redhand.errors import RedhandError
from redhand.store.layout import AttemptKey

_MAX_LISTED = 10


def choose_attempt(name: str, keys: Collection[AttemptKey]) -> AttemptKey:
    """Agents and tasks can have slashes in their names, so `name` is compared and never split."""
    found = [key for key in keys if name == key.relative_path.as_posix()]
    found = found or [key for key in keys if name == key.name]
    if len(found) == 1:
        return found[0]
    if found:
        folders = ", ".join(shlex.quote(key.relative_path.as_posix()) for key in found)
        raise RedhandError(f"{name} matches {len(found)} attempts", f"Write one of: {folders}")
    if not keys:
        raise RedhandError("there is no finished attempt", "Try `redhand resume`.")
    nearest = get_close_matches(name, [key.name for key in keys], _MAX_LISTED, cutoff=0)
    rest = len(keys) - len(nearest)
    raise RedhandError(
        f"there is no attempt {name} among the finished ones",
        f"Name one as AGENT/TASK/RUN: {', '.join(map(shlex.quote, nearest))}"
        + (f", or one of {rest:,} more in `redhand report --format csv`" if rest else ""),
    )
