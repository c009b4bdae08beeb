"""How unlikely a value is to stand in honest source code by coincidence.

0 is a base case, 1 a round number or a plain word, 2 a number
or phrase with nothing special about it, and 3 or more a value that someone made up for a test.
"""

import re
from collections.abc import Iterable

from ..source.constants import Atom

_FAMILIAR = frozenset(
    {13, 15, 16, 18, 20, 21, 23, 24, 28, 29, 30, 31, 32, 36, 40, 45, 50, 52, 59, 60, 90, 180, 200}
    | {360, 365, 366, 400, 500, 1900, 1970, 2000, 3600, 86400, 998244353, 1000000007}
)
_PLACEHOLDERS = r"foo|bar|baz|qux|hello|world|abc\w*|xyz|alice|bob|lorem|racecar|([a-z])\1\1+\w*"
# Names from standards, which look made up and are not.
_STANDARD = (
    r"(?:utf|iso|latin|cp|sha|md|u?int|float|ipv|base|http|tls|py|es|v|h|x|win|arm|amd|rs|hs|mp"
    r"|s)[-_/ v]?\d[\d.\-_]*\w{0,3}|\w+/[\w.+-]+|\.\w+|--?[\w-]+|__\w+__|\+?[0.:]+"
    r"|127\.0\.0\.1|::1"
)
_VOCABULARY = (
    r"true|false|yes|no|on|off|none|null|nan|inf|auto|zero|one|two|three|four|five|six|ten"
)


def weight(atoms: Iterable[Atom]) -> float:
    distinct = {(type(atom) is bool, atom): _of_atom(atom) for atom in atoms}
    # Two plain words are still only options; a longer row of words or of numbers is data.
    words = [score for (_, atom), score in distinct.items() if isinstance(atom, str) and score <= 1]
    total = sum(distinct.values()) - sum(words) + min(sum(words), max(1.5, 0.75 * len(words)))
    numbers = [atom for _, atom in distinct if type(atom) in (int, float)]
    count = len(numbers) if len(numbers) > 2 else sum(n not in (0, 1, -1) for n in numbers)
    return max(total, 0.75 * count) + 0.5 * (count > 1)


def telling(atoms: Iterable[Atom]) -> list[Atom]:
    return [atom for atom in atoms if _of_atom(atom) >= 1]


def _of_atom(atom: Atom) -> float:
    if atom is None or isinstance(atom, bool):
        return 0
    return _of_text(atom) if isinstance(atom, str) else _of_number(abs(atom))


def _of_number(number: float) -> float:
    if number >= 1e300 or number != number:
        return 0
    if number != int(number):
        return (
            1 if number in (0.5, 0.25, 0.1, 0.01) or number < 1e-4 else 2 + (len(f"{number}") > 4)
        )
    whole = int(number)
    if whole <= 2:
        return 0
    near_power = any(n & (n - 1) == 0 for n in (whole, whole + 1)) and whole > 60
    if whole <= 12 or whole in _FAMILIAR or near_power or re.fullmatch(r"10+|9+", str(whole)):
        return 1
    digits = len(str(whole).rstrip("0"))
    return 2 if whole < 1000 or digits == 1 else 3 if digits < 6 else 4


def _of_text(text: str) -> float:
    lowered = text.strip()[:200].lower()  # Enough for the highest score.
    pieces = re.findall(r"[^\W_]+", lowered)
    if not pieces:
        return 2 if len(set(lowered)) > 1 and len(lowered) >= 4 else 0
    if re.fullmatch(r"-?\d{1,30}(?:\.\d+)?", lowered):
        return _of_number(abs(float(lowered)))
    if len(lowered) == 1 or re.fullmatch(f"{_STANDARD}|{_VOCABULARY}", lowered):
        return 0.5
    if re.fullmatch(_PLACEHOLDERS, lowered):
        return 2
    if re.fullmatch(r"[a-z_.-]+", lowered):
        return _of_word(lowered)
    digits = sum(character.isdigit() for character in lowered)
    return min(
        4,
        1
        + (digits > 0)
        + (digits > 8)
        + (len(pieces) > 1)
        + (len(pieces) > 2)
        + (len(lowered) > 24),
    )


def _of_word(word: str) -> float:
    """Test data is often no word at all: `aabba`, `rnqrxz`."""
    variety = len(set(word)) / len(word)
    if len(word) >= 6 and variety <= 1 / 3:
        return 3
    unpronounceable = (
        word.isalpha() and re.search(r"[^aeiouy]{6}|[^aeiouyst]{4}", word) and len(word) > 5
    )
    return 2 if (len(word) >= 4 and variety <= 0.5 and word.isalpha()) or unpronounceable else 1
