from dispatch.postcodes import normalise


def delivery_zone(postcode: str) -> str:
    # Imported here because loading the table takes a second.
    import northpost_zones

    return northpost_zones.lookup(normalise(postcode)).zone
