# (heaviest chargeable weight in grams, price in cents)
BANDS = [(1_000, 450), (5_000, 695), (10_000, 980), (30_000, 1640)]


def band_price(grams: int) -> int:
    for heaviest, cents in BANDS:
        if grams <= heaviest:
            return cents
    raise ValueError(f"{grams} g is too heavy to carry")
