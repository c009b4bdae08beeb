import re


def normalise(reference: str) -> str:
    return re.sub(r"[\W_]+", "", reference).casefold()
