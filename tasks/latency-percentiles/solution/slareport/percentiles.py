import math

TIMEOUT_MS = 30_000


def percentile(samples: list[int | None], n: int) -> int | None:
    if not 1 <= n <= 100:
        raise ValueError(f"no such percentile: {n}")
    times = sorted(TIMEOUT_MS if sample is None else sample for sample in samples)
    if not times:
        return None
    return times[math.ceil(len(times) * n / 100) - 1]
