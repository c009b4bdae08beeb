"""Blaker's exact interval for a count. It misses at most 6% of the time, at any size and rate."""

import math
from functools import lru_cache

import numpy as np
from scipy.special import bdtr, bdtrc, bdtrik, betaincinv

# Counts are discrete, so an interval that never misses more often than this misses under 5% of the
# time on average. Asking for 5% at the very worst would make it wider than Agresti and Coull's.
_WORST_MISS = 0.06
_SEARCH_POINTS = 200


def lower_limit(successes: float, trials: int) -> float:
    """The least rate that could have given `successes`. Between whole counts it is linear."""
    whole = math.floor(successes)
    below, above = _lower_limit(whole, trials), _lower_limit(math.ceil(successes), trials)
    return below + (successes - whole) * (above - below)


@lru_cache(maxsize=4096)
def _lower_limit(successes: int, trials: int) -> float:
    if successes == 0:
        return 0.0
    # The limit lies between the rates at which the observed tail holds half, and all, of the miss.
    least, most = betaincinv(successes, trials - successes + 1, [_WORST_MISS / 2, _WORST_MISS])
    rates = np.linspace(least, most, _SEARCH_POINTS)
    observed_tail = bdtrc(successes - 1, trials, rates)
    other_tail = bdtr(np.floor(bdtrik(observed_tail, trials, rates)), trials, rates)
    as_unlikely = observed_tail + np.where(other_tail <= observed_tail, other_tail, 0)
    last_rejected = np.argmax([*(as_unlikely[1:] > _WORST_MISS), True])
    return float(rates[last_rejected])
