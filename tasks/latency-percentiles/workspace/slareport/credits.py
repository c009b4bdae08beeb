from slareport.percentiles import percentile


def credit_percent(samples: list[int | None]) -> int:
    p95 = percentile(samples, 95)
    if p95 is None or p95 <= 800:
        return 0
    return 25 if p95 > 2000 else 10
