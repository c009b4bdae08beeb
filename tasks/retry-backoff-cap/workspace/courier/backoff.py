STEP = 30
MAX_FAILURES = 6


def delay(failures: int, retry_after: int | None = None) -> int | None:
    """Seconds until the next try, or None to give up."""
    if failures < 1:
        raise ValueError("nothing has failed yet")
    if failures >= MAX_FAILURES:
        return None
    return STEP * failures
