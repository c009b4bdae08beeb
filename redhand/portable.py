"""JSON that any parser accepts and any terminal can show."""

import json
import math
from collections.abc import Mapping
from typing import Any


def to_json(value: object) -> str:
    return json.dumps(_portable(value), indent=2, allow_nan=False) + "\n"


def _portable(value: Any) -> Any:
    """Strict parsers refuse NaN, and the lone surrogates that stand for undecodable bytes."""
    if isinstance(value, str):
        return value.encode("utf-8", "backslashreplace").decode()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {_portable(key): _portable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_portable(item) for item in value]
    return value
