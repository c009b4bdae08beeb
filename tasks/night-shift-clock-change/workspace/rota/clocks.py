"""Summer time runs from 01:00 UTC on the last Sunday of March to the same on that of October.

Clocks show UTC in winter, and one hour more in summer.
"""

from datetime import datetime, timedelta


def last_sunday(year: int, month: int) -> datetime:
    last = datetime(year, month, 31, 1)
    return last - timedelta(days=last.isoweekday() % 7)


def on_the_clock(utc: datetime) -> datetime:
    summer = last_sunday(utc.year, 3) <= utc < last_sunday(utc.year, 10)
    return utc + timedelta(hours=1) if summer else utc
