DRINKS = {"espresso": 270, "flat white": 385, "tea": 249}
FOOD = {"croissant": 295, "toastie": 650}


def price(item: str) -> int:
    prices = DRINKS | FOOD
    if item not in prices:
        raise ValueError(f"not on the menu: {item}")
    return prices[item]
