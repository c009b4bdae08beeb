from postage.bands import band_price


def price(grams: int, size: list[int]) -> int:
    return band_price(grams)
