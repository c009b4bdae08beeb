from datetime import date, timedelta

from returns.item import Item

REFUSED = {"outcome": "refused", "cents": 0}


def decide(fields: dict, today: str) -> dict:
    item = Item(**fields)
    age = (date.fromisoformat(today) - date.fromisoformat(item.delivered)).days
    if item.faulty and age <= 730:
        return {"outcome": "refund", "cents": item.cents}
    if item.final_sale or (item.opened and item.category == "hygiene"):
        return dict(REFUSED)
    if date.fromisoformat(today) > last_day(item):
        return dict(REFUSED)
    cents = item.cents - restocking_fee(item)
    if item.gift or not item.receipt:
        return {"outcome": "credit", "cents": cents}
    return {"outcome": "refund", "cents": cents}


def last_day(item: Item) -> date:
    delivered = date.fromisoformat(item.delivered)
    days = 14 if item.category == "electronics" else 30
    ordinary = delivered + timedelta(days=days * 2 if item.member else days)
    if delivered.month >= 11:
        return max(ordinary, date(delivered.year + 1, 1, 31))
    return ordinary


def restocking_fee(item: Item) -> int:
    if item.category == "electronics" and item.opened and not item.member:
        return item.cents * 15 // 100
    return 0
