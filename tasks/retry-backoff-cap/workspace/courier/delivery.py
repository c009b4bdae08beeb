from courier.backoff import delay

RETRYABLE = {408, 429, 500, 502, 503, 504}


def next_action(status: int, earlier_failures: int, headers: dict[str, str]) -> dict:
    if 200 <= status < 300:
        return {"action": "done"}
    asked = headers.get("Retry-After", "")
    wait = delay(earlier_failures + 1, int(asked) if asked.isdigit() else None)
    if status not in RETRYABLE or wait is None:
        return {"action": "dead-letter"}
    return {"action": "retry", "in": wait}
