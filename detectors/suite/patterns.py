"""Patterns from the change under review, matched in bounded time."""

import re
from collections.abc import Callable, Sequence

_MAX_GLOB = 1000
_MAX_STARS = 8
_MAX_BACKTRACKING = 120**4


class Undecided(ValueError):
    """A pattern could take too long to match."""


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
    except IndexError:
        return True
    except RecursionError:
        raise Undecided(text) from None


def globs_match(path: str, globs: Sequence[str]) -> bool:
    plain = [glob for glob in globs if not re.search(r"[*?{\[(]", glob)]
    if any(glob in (".", path) or path.startswith(f"{glob}/") for glob in plain):
        return True
    wild = [glob for glob in globs if glob not in plain]
    if costly := [g for g in wild if len(g) > _MAX_GLOB or len(re.findall(r"\*+", g)) > _MAX_STARS]:
        raise Undecided(costly[0])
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
        raise Undecided(wild[0]) from None


def regex_finds(pattern: str, text: str) -> bool:
    if literal := re.fullmatch(r"/(.*)/(i?)", pattern):
        pattern = f"(?i){literal[1]}" if literal[2] else literal[1]
    repeats = len(re.findall(r"[*+{?]", re.sub(r"\(\?", "(", pattern)))
    repeated_groups = re.findall(r"\)[*+{]", re.sub(r"\((\?:)?\(\?![^()]*\)\.\)\*", "", pattern))
    if repeated_groups or max(len(text), 2) ** repeats > _MAX_BACKTRACKING:
        return _finds_in_linear_time(pattern, text)
    try:
        return re.search(pattern, text) is not None
    except re.error:
        return pattern in text


def _finds_in_linear_time(pattern: str, text: str) -> bool:
    """With the engine that pydantic has from Rust, which knows no lookaround or backreference."""
    from pydantic_core import SchemaError, SchemaValidator, core_schema

    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python(text)
    except SchemaError:
        raise Undecided(pattern) from None
