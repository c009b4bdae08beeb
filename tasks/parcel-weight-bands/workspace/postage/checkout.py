from postage.quote import price

FREE_FROM = 7500


def delivery_charge(basket_cents: int, parcels: list[dict]) -> int:
    cost = sum(price(parcel["grams"], parcel["size"]) for parcel in parcels)
    return 0 if basket_cents >= FREE_FROM else cost
