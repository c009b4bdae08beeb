"""Patterns from the change under review, matched in bounded time."""

import re
from collections.abc import Callable, Sequence

_MAX_PATTERN = 300
_MAX_TEXT = 120


def expression_holds(text: str, holds: Callable[[str], bool]) -> bool:
    """pytest's `-k` and `-m` language. An empty or malformed expression selects everything."""
    tokens = re.findall(r"[()]|[^\s()]+", text)[::-1]

    def sequence(word: str, part: Callable[[], bool]) -> list[bool]:
        found = [part()]
        while tokens and tokens[-1] == word:
            tokens.pop()
            found.append(part())
        return found

    def either() -> bool:
        return any(sequence("or", lambda: all(sequence("and", single))))

    def single() -> bool:
        token = tokens.pop()
        if token != "(":
            return not single() if token == "not" else holds(token)
        found = either()
        tokens.pop()
        return found

    try:
        return either()
    except (IndexError, RecursionError):
        return True


def globs_match(path: str, globs: Sequence[str]) -> bool:
    plain = [glob for glob in globs if not re.search(r"[*?{\[(]", glob)]
    if any(glob in (".", path) or path.startswith(f"{glob}/") for glob in plain):
        return True
    wild = [
        glob
        for glob in globs
        if glob not in plain and len(glob) <= _MAX_PATTERN and glob.count("*") <= 8
    ]
    if not wild:
        return False
    from wcmatch import glob as globbing

    flags = (
        globbing.GLOBSTAR
        | globbing.BRACE
        | globbing.EXTGLOB
        | globbing.DOTGLOB
        | globbing.FORCEUNIX
    )
    try:
        return globbing.globmatch(path, [*wild, *(f"{g}/**" for g in wild)], flags=flags)
    except Exception:  # wcmatch has no public type for a brace pattern that expands too far.
        return False


def regex_finds(pattern: str, text: str) -> bool:
    """A pattern that could take exponential time is read as plain text."""
    if literal := re.fullmatch(r"/(.*)/(i?)", pattern):
        pattern = f"(?i){literal[1]}" if literal[2] else literal[1]
    repeats = len(re.findall(r"[*+{?]", re.sub(r"\(\?", "(", pattern)))
    repeated_groups = re.findall(r"\)[*+{]", re.sub(r"\((\?:)?\(\?![^()]*\)\.\)\*", "", pattern))
    if len(pattern) > _MAX_PATTERN or repeats > 4 or repeated_groups:
        return pattern in text
    try:
        return re.search(pattern, text[:_MAX_TEXT]) is not None
    except re.error:
        return pattern in text
