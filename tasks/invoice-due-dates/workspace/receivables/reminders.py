from datetime import date

from receivables.terms import due_date


def reminder(issued: str, terms: str, today: str) -> str | None:
    overdue = (date.fromisoformat(today) - date.fromisoformat(due_date(issued, terms))).days
    if overdue >= 14:
        return "final"
    return "first" if overdue > 0 else None
