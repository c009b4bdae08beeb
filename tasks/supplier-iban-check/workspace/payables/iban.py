class InvalidIban(ValueError):
    pass


def parse_iban(text: str) -> str:
    iban = text.replace(" ", "").upper()
    if not iban.isalnum():
        raise InvalidIban(text)
    return iban
