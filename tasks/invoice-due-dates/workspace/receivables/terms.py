import re
from datetime import date, timedelta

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
        start = start.replace(day=28)
    due = start + timedelta(days=days)
    if due.weekday() == 6:
        due += timedelta(days=1)
    return due.isoformat()
