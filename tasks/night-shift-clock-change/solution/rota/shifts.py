from datetime import datetime, timedelta

from rota.clocks import on_the_clock

BREAK_AFTER = 6 * 60
BREAK = 30


def paid_minutes(start: str, end: str) -> int:
    minutes = (max(_readings(end)) - min(_readings(start))) // timedelta(minutes=1)
    if minutes <= 0:
        raise ValueError("the shift ends before it starts")
    return minutes - BREAK if minutes > BREAK_AFTER else minutes


def _readings(text: str) -> list[datetime]:
    """The moments, in UTC, at which the clock showed `text`. With none, min and max raise."""
    shown = datetime.fromisoformat(text)
    return [utc for utc in (shown, shown - timedelta(hours=1)) if on_the_clock(utc) == shown]
