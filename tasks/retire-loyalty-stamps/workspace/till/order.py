from till.menu import price
from till.stamps import free_drink


def total(order: dict[str, int], stamps: int = 0) -> int:
    full = sum(price(item) * count for item, count in order.items())
    return full - free_drink(order, stamps)
