import re
import unicodedata


class InvalidHandle(ValueError):
    pass


def canonical(text: str) -> str:
    bare = unicodedata.normalize("NFKC", text).strip().removeprefix("@")
    handle = bare.casefold().replace(".", "")
    if not re.fullmatch(r"[a-z][a-z0-9_]{2,19}", handle):
        raise InvalidHandle(f"not a valid handle: {text!r}")
    return handle
