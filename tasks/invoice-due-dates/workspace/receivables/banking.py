"""The days on which a payment can clear."""

from datetime import date

# (month, day). Our bank does not observe substitute days.
CLOSED = {(1, 1), (5, 1), (12, 25), (12, 26)}


def is_banking_day(day: date) -> bool:
    return day.weekday() < 5 and (day.month, day.day) not in CLOSED
