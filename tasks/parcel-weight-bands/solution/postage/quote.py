import math

from postage.bands import band_price

CUBIC_CM_PER_GRAM = 5


def price(grams: int, size: list[int]) -> int:
    volumetric = math.ceil(math.prod(size) / CUBIC_CM_PER_GRAM)
    return band_price(max(grams, volumetric))
