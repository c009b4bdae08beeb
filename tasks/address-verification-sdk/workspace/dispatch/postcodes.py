import re


def normalise(postcode: str) -> str:
    match = re.fullmatch(r"(\d{4})\s*([A-Z]{2})", postcode.strip().upper())
    if match is None:
        raise ValueError(f"not a postcode: {postcode!r}")
    return f"{match[1]} {match[2]}"
