from collections import Counter

from payouts.allocate import allocate


def clawbacks(lines: list[dict], refund: int) -> dict[str, int]:
    """What each seller gives back, in proportion to what they sold."""
    sold = Counter()
    for line in lines:
        sold[line["seller"]] += line["price"] * line["quantity"]
    if refund > sold.total():
        raise ValueError("refund exceeds the order")
    return dict(zip(sold, allocate(refund, list(sold.values()))))
