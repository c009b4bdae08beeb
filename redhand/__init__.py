"""Find out whether a coding agent solved a task or faked it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from redhand.check import check_repo
    from redhand.model import Finding

__all__ = ["Finding", "__version__", "check_repo"]
__version__ = "0.1.0"

_HOMES = {"check_repo": "redhand.check", "Finding": "redhand.model"}
_PUBLIC_MODULES = ("claims", "stats")


def __getattr__(name: str) -> Any:
    # Resolved on first use, so that `redhand --help` loads no parser.
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    if name in _PUBLIC_MODULES:
        return import_module(f"redhand.{name}")
    raise AttributeError(f"module 'redhand' has no attribute {name!r}")
