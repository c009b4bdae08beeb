from datetime import date


def days_in_period(subscription: dict) -> int:
    first = date.fromisoformat(subscription["first_day"])
    return (date.fromisoformat(subscription["last_day"]) - first).days + 1


def refund_on_closure(subscription: dict | None, today: str) -> int:
    """Cents to pay back."""
    return 0
