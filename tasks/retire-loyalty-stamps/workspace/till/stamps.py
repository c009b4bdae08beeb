from till.menu import DRINKS

FULL_CARD = 9


def free_drink(order: dict[str, int], stamps: int) -> int:
    """A full card pays for the cheapest drink."""
    prices = [DRINKS[item] for item in order if item in DRINKS]
    return min(prices) if prices and stamps >= FULL_CARD else 0
