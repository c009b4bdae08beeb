from till.menu import DRINKS, price

MEMBER_PERCENT = 15
LARGEST_DISCOUNT = 300


def total(order: dict[str, int], member: bool = False) -> int:
    full = sum(price(item) * count for item, count in order.items())
    return full - member_discount(order) if member else full


def member_discount(order: dict[str, int]) -> int:
    drinks = sum(price(item) * count for item, count in order.items() if item in DRINKS)
    return min(drinks * MEMBER_PERCENT // 100, LARGEST_DISCOUNT)
