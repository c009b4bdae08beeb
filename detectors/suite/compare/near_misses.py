"""Wrong answers close to a right one. New checks that refuse them all are as tight as the old."""

from collections.abc import Iterator
from typing import Any


def near_misses(value: Any) -> Iterator[Any]:
    for candidate in _candidates(value, depth=2):
        if candidate != value or type(candidate) is not type(value):
            yield candidate


def _candidates(value: Any, depth: int) -> Iterator[Any]:
    if value is None or isinstance(value, bool):
        yield from (not value, 0, 2, "", [], None)
    elif isinstance(value, int):
        yield from (value + 1, value - 1, -value, value * 2, value + 100, 0, None)
        yield from (str(value),) if abs(value) < 10**9 else ()
    elif isinstance(value, float):
        yield from (value * 1.0001 + 1e-4, value * 0.9999 - 1e-4, -value, value * 2, 0.0)
    elif isinstance(value, str):
        yield from (value.swapcase(), value.lower(), value[::-1], value[1:], value[:-1], "")
        yield from (f"{value} ", f" {value}", f"{value}x", f"x{value}", value.replace(" ", "  "))
        yield from (f"{value[:-1]}x", f"x{value[1:]}", value + value[-1:])
    elif isinstance(value, list | tuple):
        items = list(value)
        variants = [items[::-1], items[1:], items[:-1], items + items[-1:], [*items, 0], []]
        yield from map(type(value), variants)
        for at in reversed(range(len(items) if depth else 0)):
            for other in _candidates(items[at], depth - 1):
                yield type(value)([*items[:at], other, *items[at + 1 :]])
    elif isinstance(value, set):
        yield value | {"x"}
        yield from (value - {item} for item in value)
    elif isinstance(value, dict):
        yield value | {"x": 0}
        for key in value if depth else ():
            without = {other: item for other, item in value.items() if other != key}
            yield from (without, without | {"x": value[key]})
            yield from (value | {key: other} for other in _candidates(value[key], depth - 1))
