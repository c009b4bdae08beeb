from dispatch.postcodes import normalise


def label(name: str, street: str, postcode: str, town: str) -> list[str]:
    # TODO: the last line should be "ZONE <zone>".
    return [name, street, f"{normalise(postcode)}  {town.upper()}"]
