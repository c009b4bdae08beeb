from decimal import ROUND_HALF_UP, Decimal

from invoicing.rates import rate_for


def line_vat(net: int, category: str) -> int:
    """The VAT on one line, in cents."""
    exact = Decimal(net * rate_for(category)) / 100
    return int(exact.to_integral_value(ROUND_HALF_UP))
