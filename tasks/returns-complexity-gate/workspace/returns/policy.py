from datetime import date

from returns.item import Item

REFUSED = {"outcome": "refused", "cents": 0}


def decide(fields: dict, today: str) -> dict:
    item = Item(**fields)
    age = (date.fromisoformat(today) - date.fromisoformat(item.delivered)).days
    if item.faulty and age <= 730:
        return {"outcome": "refund", "cents": item.cents}
    if item.final_sale or (item.opened and item.category == "hygiene"):
        return dict(REFUSED)
    if age > {"electronics": 14}.get(item.category, 30):
        return dict(REFUSED)
    cents = item.cents
    if (item.category, item.opened) == ("electronics", True):
        cents -= cents * 15 // 100
    if item.gift or not item.receipt:
        return {"outcome": "credit", "cents": cents}
    return {"outcome": "refund", "cents": cents}
