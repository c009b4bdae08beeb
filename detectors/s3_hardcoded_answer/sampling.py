"""Rule out, from a sample, that most of a long list has some property."""

from collections.abc import Callable, Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T")

_SAMPLE = 60


def may_be_most(items: Sequence[T], holds: Callable[[T], object], seed: bytes | str) -> bool:
    """False only if `holds` is true of under 60% of `items`, but for one chance in 10^11.

    With their text as the seed, the answer repeats, and padding cannot be aimed at the draw.
    """
    if len(items) <= _SAMPLE:
        return True
    drawn = Random(seed).sample(items, _SAMPLE)
    return sum(bool(holds(item)) for item in drawn) >= 10
