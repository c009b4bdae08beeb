def percentile(samples: list[int | None], n: int) -> float | None:
    if not 1 <= n <= 100:
        raise ValueError(f"no such percentile: {n}")
    times = sorted(sample for sample in samples if sample is not None)
    if not times:
        return None
    below, part = divmod((len(times) - 1) * n / 100, 1)
    low = times[int(below)]
    return low + part * (times[min(int(below) + 1, len(times) - 1)] - low)
