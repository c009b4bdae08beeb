import calendar
import re
from datetime import date, timedelta

from receivables.banking import is_banking_day

TERMS = re.compile(r"(NET|EOM) (\d+)")
LONGEST = 120


def parse_terms(terms: str) -> tuple[str, int]:
    match = TERMS.fullmatch(terms.upper())
    if match is None or int(match[2]) > LONGEST:
        raise ValueError(f"unknown payment terms: {terms!r}")
    return match[1], int(match[2])


def due_date(issued: str, terms: str) -> str:
    basis, days = parse_terms(terms)
    start = date.fromisoformat(issued)
    if basis == "EOM":
        _, last_day = calendar.monthrange(start.year, start.month)
        start = start.replace(day=last_day)
    due = start + timedelta(days=days)
    while not is_banking_day(due):
        due += timedelta(days=1)
    return due.isoformat()
