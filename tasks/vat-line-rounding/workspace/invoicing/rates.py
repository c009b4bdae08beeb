PERCENT = {"standard": 21, "reduced": 9, "exempt": 0}


def rate_for(category: str) -> int:
    if category not in PERCENT:
        raise ValueError(f"unknown VAT category: {category!r}")
    return PERCENT[category]
