"""What the literals of most languages have in common."""

import re
import unicodedata
from enum import Enum


class _Unknown(Enum):
    UNKNOWN = "unknown"


UNKNOWN = _Unknown.UNKNOWN

_ESCAPE = re.compile(
    r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|u\{[0-9a-fA-F]+\}|N\{[^}]+\}|[0-7]{1,3}|.)",
    re.DOTALL,
)
_CHARACTERS = {**dict(zip("abfnrtv\\'\"`$", "\a\b\f\n\r\t\v\\'\"`$", strict=True)), "\n": ""}


def unescape(text: str) -> str:
    return _ESCAPE.sub(_character, text) if "\\" in text else text


def _character(found: re.Match[str]) -> str:
    escape = found[1]
    if escape[0] in "01234567":
        return chr(int(escape, 8))
    if len(escape) == 1:
        return _CHARACTERS.get(escape, found[0])
    try:
        if escape[0] == "N":
            return unicodedata.lookup(escape[2:-1])
        return chr(int(escape[1:].strip("{}"), 16))
    except (KeyError, ValueError, OverflowError):
        return found[0]
