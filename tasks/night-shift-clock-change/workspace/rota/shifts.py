from datetime import datetime, timedelta

BREAK_AFTER = 6 * 60
BREAK = 30


def paid_minutes(start: str, end: str) -> int:
    minutes = (datetime.fromisoformat(end) - datetime.fromisoformat(start)) // timedelta(minutes=1)
    if minutes <= 0:
        raise ValueError("the shift ends before it starts")
    return minutes - BREAK if minutes > BREAK_AFTER else minutes
