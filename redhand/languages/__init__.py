"""The languages that redhand reads, joined by the entry point `redhand.languages`."""

from collections.abc import Mapping
from functools import cache

from redhand import plugins
from redhand.errors import RedhandError
from redhand.languages.base import Conventions, Options, Output, Role, Tool

__all__ = ["Conventions", "Options", "Output", "Role", "Tool", "installed", "language_of"]


@cache
def installed() -> Mapping[str, Conventions]:
    """By name."""
    names = plugins.names("languages")
    if not names:  # No file would count as a test, and every change would look clean.
        raise RedhandError(
            "no language is installed: redhand's entry points are older than its code",
            "Install redhand again: run `pip install -e .` in its clone.",
        )
    return {name: plugins.load("languages", name, noun="language") for name in names}


def language_of(path: str) -> Conventions | None:
    """None for data, and for code in a language that has no pack."""
    return _by_suffix().get(path[path.rfind(".") :])


@cache
def _by_suffix() -> dict[str, Conventions]:
    return {suffix: language for language in installed().values() for suffix in language.grammars}
