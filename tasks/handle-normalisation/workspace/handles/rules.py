class InvalidHandle(ValueError):
    pass


def canonical(text: str) -> str:
    return text.lower()
