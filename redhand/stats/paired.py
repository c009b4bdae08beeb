"""Two agents on the same tasks: what differs between tasks cancels."""

import math
from bisect import bisect_left
from collections.abc import Sequence

from scipy.special import ndtri

from redhand.stats.intervals import Estimate, Sample, checked

_POWER = 0.8
_MAX_TASKS = 1_000_000


def paired_difference(differences: Sequence[float]) -> Estimate:
    """The mean of one difference a shared task, on a scale where a solved task is worth 1.

    Bonett and Price's adjustment: each agent is given one imaginary task that it alone won.
    """
    sample, reach = _describe(differences)
    padded = sample.padded(-reach, reach, 1)
    return Estimate(sample.mean, padded.mean - padded.margin, padded.mean + padded.margin)


def tasks_needed(differences: Sequence[float], gap: float) -> int:
    """How many such tasks in all would show a true difference of `gap` four times in five."""
    sample, reach = _describe(differences)

    def enough(tasks: int) -> bool:
        padded = Sample(tasks, gap, sample.variance).padded(-reach, reach, 1)
        return abs(padded.mean) > padded.margin + float(ndtri(_POWER)) * padded.standard_error

    return bisect_left(range(_MAX_TASKS), True, lo=1, key=enough)


def _describe(differences: Sequence[float]) -> tuple[Sample, float]:
    values = checked(differences, -math.inf, math.inf)
    return Sample.of(values), max(1.0, float(abs(values).max()))
