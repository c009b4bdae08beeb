"""Entry points: the one door for adapters, detectors, sandboxes, task kinds and commands."""

from functools import cache
from importlib.metadata import EntryPoints, entry_points
from typing import Any

from redhand.errors import RedhandError

_installed = cache(entry_points)  # Each call reads every installed package's metadata.


@cache
def _group(group: str) -> EntryPoints:
    return _installed().select(group=f"redhand.{group}")


def names(group: str) -> list[str]:
    return sorted(_group(group).names)


def load(group: str, name: str, *, noun: str) -> Any:
    """Import the plug-in `name` of `redhand.<group>`; `noun` names its sort in errors."""
    if name not in _group(group).names:
        raise RedhandError(f"unknown {noun} {name!r}", f"Choose one of: {', '.join(names(group))}.")
    return _group(group)[name].load()
