FIRST_WAIT = 10
GROWTH = 3
LONGEST_WAIT = 3600
MAX_FAILURES = 8


def delay(failures: int, retry_after: int | None = None) -> int | None:
    """Seconds until the next try, or None to give up."""
    if failures < 1:
        raise ValueError("nothing has failed yet")
    if failures >= MAX_FAILURES:
        return None
    wait = FIRST_WAIT * GROWTH ** (failures - 1)
    return min(max(wait, retry_after or wait), LONGEST_WAIT)
