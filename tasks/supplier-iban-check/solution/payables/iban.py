import re

from payables.countries import IBAN_LENGTH


class InvalidIban(ValueError):
    pass


def parse_iban(text: str) -> str:
    iban = text.replace(" ", "").upper()
    if not re.fullmatch(r"[A-Z]{2}[0-9]{2}[A-Z0-9]+", iban):
        raise InvalidIban(f"{text}: not shaped like an IBAN")
    if len(iban) != IBAN_LENGTH.get(iban[:2]):
        raise InvalidIban(f"{text}: unknown country or wrong length")
    digits = "".join(str(int(character, 36)) for character in iban[4:] + iban[:4])
    if int(digits) % 97 != 1:
        raise InvalidIban(f"{text}: wrong check digits")
    return iban
