from invoicing.rates import rate_for


def line_vat(net: int, category: str) -> int:
    """The VAT on one line, in cents."""
    return int(net * rate_for(category) / 100)
